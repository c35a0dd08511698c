import json

import pytest

from statecheck.assembly import build_checker
from statecheck.ruleset.rules import Rules
from statecheck.state.conversation import Tool
from statecheck.transcripts.reading import read_transcripts
from statecheck.wire.chat.api import CHAT
from statecheck.wire.chat.transcript import transcript_lines
from statecheck.wire.messages.api import MESSAGES
from statecheck.wire.offered import read_tools
from statecheck.wire.responses.api import RESPONSES
from statecheck.wire.shapes import read_any_reply

SEND = {"name": "send", "description": "Sends it."}
SEARCH = {"type": "web_search"}


@pytest.mark.parametrize("tagged", [{}, {"statecheck": {}}])
@pytest.mark.parametrize(
    ("api", "body"),
    [
        (CHAT, {"messages": [], "tools": [{"type": "function", "function": SEND}, SEARCH]}),
        (CHAT, {"messages": [], "functions": [SEND, {"name": "web_search"}]}),
        (MESSAGES, {"messages": [], "tools": [SEND, {"type": "web_search_20250305", "name": "web_search"}]}),
        (RESPONSES, {"input": "Hi", "tools": [{"type": "function", **SEND}, SEARCH]}),
        (RESPONSES, {"input": "Hi", "tools": [{"type": "namespace", "name": "n", "tools": [SEND]}, SEARCH]}),
    ],
)
def test_tools_reach_the_context_live_and_from_a_recorded_line(api, body, tagged):
    rules, expected = Rules(), (Tool("send", "Sends it."), Tool("web_search"))
    request, checker = (
        api.read_request(json.dumps(body | tagged).encode(), rules.tags, None),
        build_checker(rules),
    )
    assert checker.prepare(request.conversation).context.tools == expected

    line = transcript_lines("chk_1", request, read_any_reply("Sent."), str)
    [transcript] = read_transcripts(line.decode(), rules)
    [(_, baseline)] = checker.baselines(transcript.conversation)
    assert baseline.context.tools == expected


def test_odd_entries_are_skipped_and_descriptions_cut():
    odd = [None, 3, {}, {"type": "function"}, {"type": []}, {"name": 7}]
    tools = read_tools({"tools": [*odd, {"name": "a", "description": "x" * 999}], "functions": "no"})
    assert tools == (Tool("a", "x" * 300),)
