"""Conversations for the model reader, and a reader that knows their answers."""

import json
from contextlib import contextmanager

from tests.support.provider import Provider

STATE = {"cart": {"total": 55, "shipping": 5}}
RIGHT, WRONG = "Your cart total is $55.", "Your cart total is $40."
# The number is in German words, so the built-in reader has no candidate.
MISSED = "Der Warenkorb kostet mit dem Versand siebzig Dollar, und das ist nicht viel."
NO_MISTAKES = '{"mistakes": []}'
WRONG_TOTAL = '{"mistakes": [{"quote": "siebzig", "claimed": 70, "truth": "cart.total"}]}'  # for MISSED
_MISTAKES = {
    WRONG: {"quote": "$40", "claimed": 40, "truth": "cart.total"},
    MISSED: {"quote": "siebzig", "claimed": 70, "truth": "cart.total + cart.shipping"},
}


def conversations(*replies):
    return "".join(
        json.dumps({"id": n, "state": STATE, "messages": [{"role": "assistant", "content": reply}]}) + "\n"
        for n, reply in enumerate(replies)
    )


def answer_to(messages):
    reply = messages[-1]["content"].partition("# The reply to check")[2]
    return json.dumps({"mistakes": [mistake for text, mistake in _MISTAKES.items() if text in reply]})


def completion(text):
    return {
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]
    }


def batch_output(request):
    response = {"status_code": 200, "body": completion(answer_to(request["body"]["messages"]))}
    return {"id": "batch_req_1", "custom_id": request["custom_id"], "response": response, "error": None}


def body(text):
    return json.dumps(completion(text)).encode()


@contextmanager
def reader_server(answer):
    server = Provider()
    server.answer(body(answer))
    try:
        yield server
    finally:
        server.stop()


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
