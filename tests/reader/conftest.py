import json

import pytest

from statecheck.assembly import build_checker
from statecheck.rulefiles import load_rules
from statecheck.ruleset.rules import Rules
from statecheck.state.conversation import Conversation, Message, Tag, Tool, ToolCall
from statecheck.state.events import snapshot_tags
from statecheck.state.values import loads


@pytest.fixture
def prepare(tmp_path):
    def baseline(state=None, events=(), calls=(), tools=(), user="Hello", rules=None, mode="block"):
        """`calls` are (tool, arguments, result)."""
        messages = [Message("user", user)]
        for n, (tool, arguments, result) in enumerate(calls):
            messages += [
                Message("assistant", tool_calls=(ToolCall(str(n), tool, json.dumps(arguments)),)),
                Message("tool", json.dumps(result), tool_call_id=str(n)),
            ]
        tags = (*snapshot_tags(loads(json.dumps(state))), Tag(json.dumps(events).encode(), "events"))
        if rules:
            (tmp_path / "rules.yaml").write_text(rules)
        checker = build_checker(load_rules(tmp_path / "rules.yaml") if rules else Rules(), mode)
        return checker.prepare(Conversation(tuple(messages), tags, tools=tuple(map(Tool, tools))))

    return baseline


@pytest.fixture
def answered():
    def review(baseline, text, *mistakes):
        return baseline.confirm(text, baseline.review(text), json.dumps({"mistakes": mistakes}))

    return review
