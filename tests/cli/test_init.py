import importlib
import itertools
import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from statecheck.cli import main
from statecheck.ruleset.parse import parse_rules

CALL = {"id": "1", "type": "function", "function": {"name": "get_locker", "arguments": "{}"}}
ASKED = {"role": "assistant", "tool_calls": [CALL]}
ANSWERED = {"role": "tool", "tool_call_id": "1", "content": '{"locker_id": "K12", "fee": 3, "deposit": 20}'}


def init(text, *flags):
    return CliRunner().invoke(main, ["init", "-", *flags], input=text, catch_exceptions=False)


def test_standard_output_has_the_rules_alone():
    result = init(json.dumps({"messages": [ASKED, ANSWERED]}), "--seconds", "0")
    assert result.exit_code == 0
    assert parse_rules(result.stdout).entities["locker"].fields["fee"].type == "money"
    assert result.stderr == "Inferring rules from 1 result of 1 tool.\n"


def log(reply):
    return json.dumps({"messages": [ASKED, ANSWERED, {"role": "assistant", "content": reply}]})


def test_the_report_counts_planted_errors_by_field():
    lines = init(log("The fee for locker K12 is $3.")).stderr.splitlines()
    assert lines[3].split() == ["locker.fee", "1", "1"]
    assert lines[-1] == "No reply states: locker.deposit"


def test_nothing_is_planted_in_a_value_that_is_already_wrong():
    said = init(log("The fee for locker K12 is $9.")).stderr
    assert "No error could be planted" in said
    assert "locker.fee" not in said


def test_the_report_stops_when_its_time_is_up(monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(step=30).__next__)
    monkeypatch.setattr(importlib.import_module("statecheck.cli.init"), "time", clock)
    assert "Stopped at line 1;" in init(log("The fee for locker K12 is $3.")).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps({"messages": [{"role": "user", "content": "Hi"}]}), "has no tool calls"),
        (json.dumps({"messages": [ASKED]}), "no successful result"),
        (json.dumps({"messages": [ASKED, ANSWERED]}) + "\n{oops\n", ":2:"),
        ("", "holds no conversations"),
    ],
    ids=["no calls", "no results", "broken line", "empty"],
)
def test_a_file_that_gives_no_rules_says_why(text, said):
    result = init(text)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr
