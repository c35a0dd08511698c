from pathlib import Path

import pytest
from tests.support import chat, hire
from tests.support.cases import case, replayed, setting, spans

from statecheck.state.values import dumps, loads

VERSION_1 = [loads(line) for line in (Path(__file__).parent / "version1.jsonl").read_text().splitlines()]


def test_a_case_holds_the_state_and_how_it_came_about(tmp_path):
    tools = [{"type": "function", "function": {"name": "save"}}]
    record = case(chat.MESSAGES, chat.WRONG, tools=tools)
    assert record["messages"] == [*chat.MESSAGES, {"role": "assistant", "content": chat.WRONG}]
    assert (record["state"], record["tools"]) == ({"x": 2, "y": 3, "z": 2}, tools)
    assert record["timelines"] == {
        "z": [
            {"status": "known", "value": 2, "event": 6, "source": "messages[0]"},
            {"status": "known", "value": 3, "event": 3, "source": "messages[0]"},
        ]
    }
    assert "snapshot" not in record
    assert replayed(record, tmp_path)["findings"] == record["verdict"]["findings"] != []


def test_the_first_choice_with_a_finding_is_kept():
    record = case(chat.MESSAGES, chat.RIGHT, chat.WRONG, "z = 9")
    assert (record["choice"], record["messages"][-1]["content"]) == (1, chat.WRONG)


def test_credentials_are_masked_without_moving_the_findings(tmp_path):
    secret = "sk-0123456789abcdef"
    record = case([setting(x=1, note=secret)], f"Your key is {secret}.\nx = 2", credentials=[secret])
    assert secret not in dumps(record)
    assert spans(replayed(record, tmp_path)) == spans(record["verdict"]) != []


@pytest.mark.parametrize("record", VERSION_1, ids=["tags", "snapshot"])
def test_version_1_always_replays(record, tmp_path):
    stored, found = record["verdict"]["findings"], replayed(record, tmp_path)["findings"]
    assert [{key: finding[key] for key in stored[0]} for finding in found] == stored


def test_version_1_has_every_key_that_is_written():
    assert case(chat.MESSAGES, chat.WRONG).keys() == VERSION_1[0].keys()


def test_like_failures_share_a_group():
    def rental(id, status, said):
        record = {"id": id, "status": status}
        rules = "version: 1\n" + hire.RULES
        return case([setting(**{f"rentals__{id}": record})], f"Rental {id} is {said}.", rules=rules)

    first, second = rental("R4417", "active", "overdue"), rental("R9052", "overdue", "cancelled")
    assert first["summary"] == "wrong_value at rentals.*.status"
    assert first["group"] == second["group"] != case(chat.MESSAGES, chat.WRONG)["group"]


@pytest.mark.parametrize(
    ("state", "reply", "summary"),
    [
        ({"users": {"alice": {"score": 4}}}, "users.alice.score = 5", "wrong_value at users.*.score"),
        ({"scores": {"A17": 4, "B20": 9}}, "scores.A17 = 5", "wrong_value at scores.*"),
        ({"cart": {"total": 4}}, "cart.total = 5", "wrong_value at cart.total"),
        ({"x": 4}, "x = 4", "agree"),
    ],
)
def test_keys_are_told_from_fields_without_rules(state, reply, summary):
    assert case([setting(**state)], reply)["summary"] == summary
