"""An order, replies about it, and what a scripted model reader answers."""

import json

from tests.support import chat

ORDER = {"order_id": "A17", "total": 55, "status": "shipped"}
RIGHT = "The total is $55."
CERTAIN = "The total is $40."
LIKELY = "Your order comes to $40."
MISSED = "It will set you back $40."  # by the built-in reader
GERMAN = "Der Gesamtbetrag ist 40 und das ist alles."
MISTAKE = {"quote": "40", "before": "", "claimed": 40, "truth": "calls[0].result.total"}
HISTORY = [
    {"role": "user", "content": "What do I owe?"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "function", "function": {"name": "get_order", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "c", "content": json.dumps(ORDER)},
]


def report(*mistakes: dict) -> str:
    return json.dumps({"mistakes": mistakes})


def says(*mistakes: dict) -> bytes:
    return chat.completion(report(*mistakes))
