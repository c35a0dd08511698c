"""What a session makes of histories that are whole, truncated, repeated or very long."""

import json
from contextlib import closing

import pytest

from statecheck import events as make
from statecheck.folding.snapshot import thaw
from statecheck.judge.checker import Checker
from statecheck.ruleset.parse import parse_rules
from statecheck.state.events import read_batch
from statecheck.store.log import SessionKey
from statecheck.store.sessions import Sessions
from statecheck.store.urls import open_database
from statecheck.wire.chat.request import read_request

KEY = SessionKey("shop", "s")
CHECKER = Checker(
    parse_rules(r"""
version: 1
fields:
  stock: {max_age: 1 turn}
  fee: {type: money, value: "5 * len(mentioned('order'))"}
entities:
  order: {key: id, pattern: 'A\d+', fields: {status: {type: status}}}
types:
  status: {values: {pending: [], shipped: [], cancelled: []}}
tools: {get_order: order, cancel_order: order, search: }
actions: {cancel: {tools: cancel_order, verbs: cancelled}}
""")
)


def user(text):
    return [{"role": "user", "content": text}]


def assistant(text):
    return [{"role": "assistant", "content": text}]


def tool(name, content, arguments="{}"):
    call = {"id": "call_0", "type": "function", "function": {"name": name, "arguments": arguments}}
    result = {"role": "tool", "tool_call_id": "call_0", "content": content}
    return [{"role": "assistant", "tool_calls": [call]}, result]


def order(status, name="get_order"):
    return tool(name, json.dumps({"id": "A1041", "status": status}))


def conversation(messages):
    return read_request(json.dumps({"messages": messages}).encode()).conversation


class Session:
    def __init__(self, database):
        self.store = Sessions(database, 3600)

    def write(self, *events):
        self.store.append(KEY, read_batch(list(events), "events"), None)

    def baseline(self, messages):
        request = conversation(messages)
        return CHECKER.baseline(self.store.admit(KEY, request, CHECKER.rules).ledger, request)

    def kinds(self, messages, reply):
        return [finding.kind for finding in self.baseline(messages).review(reply).findings]


@pytest.fixture
def session(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path}/s.db")) as database:
        yield Session(database)


@pytest.mark.parametrize(
    "middle",
    [
        [],
        tool("void_everything", "done"),
        tool("search", "A7747"),
        order("cancelled", "cancel_order"),
        order("shipped") + order("pending"),
        order("shipped") + assistant("Done.") + user("Again") + order("pending"),
    ],
)
def test_a_whole_history_gives_the_same_verdicts_as_without_a_session(session, middle):
    history = user("Hello") + order("pending") + assistant("Yes?") + user("Go on") + middle
    replies = [
        "I have cancelled order A1041.",
        "Order A1041 is shipped.",
        "I found order A1047.",
        "A7747 is yours.",
    ]
    for end in range(1, len(history) + 1):
        if history[end - 1]["role"] != "assistant":
            baselines = session.baseline(history[:end]), CHECKER.prepare(conversation(history[:end]))
            within, without = (
                [baseline.verdict("", [baseline.review(r)]) for r in replies] for baseline in baselines
            )
            assert within == without


def test_an_unmapped_tool_is_remembered_past_truncation_and_snapshots(session):
    reply = "I have cancelled order A1041."
    assert session.kinds(user("Go") + order("pending"), reply) == ["unsupported_action"]
    session.baseline(user("Go") + order("pending") + tool("void_everything", "done"))
    session.write(*[make.set("n", 1)] * 1100)
    baseline = session.baseline(user("Well?"))
    assert not baseline.review(reply).findings
    assert thaw(baseline.snapshot(), CHECKER.rules).unmapped_tools == {"void_everything"}


@pytest.mark.parametrize("questions", [("One", "Two", "Three"), ("Now?",) * 3])
def test_a_result_that_returns_in_a_new_turn_is_not_held_against_the_reply(session, questions):
    for question, status in zip(questions, ("pending", "shipped", "pending"), strict=True):
        assert session.kinds(user(question) + order(status), f"Order A1041 is {status}.") == []


def test_a_disputed_path_stays_unknown_until_it_is_written(session):
    for question, status in [("One", "pending"), ("Two", "shipped"), ("Three", "pending")]:
        session.baseline(user(question) + order(status))
    assert session.store.state(KEY, CHECKER.rules)["unknown"] == ["orders.A1041.status"]
    session.write(make.set("orders.A1041.status", "shipped"))
    assert session.kinds(user("Three") + order("pending"), "Order A1041 is cancelled.") == ["wrong_value"]


def test_a_result_that_is_serialised_again_is_the_same_result(session):
    session.baseline(user("Go") + tool("get_order", '{"id": "A1041", "status": "pending", "due": 10.0}'))
    session.write(make.set("orders.A1041.status", "shipped"))
    again = tool("get_order", '{"due":10,"status":"pending","id":"\\u00411041"}', arguments="{ }")
    assert session.kinds(user("Go") + again, "Order A1041 is pending.") == ["stale"]


@pytest.mark.parametrize("rest", [user("Well?"), user("Go") + assistant("Yes?") + user("Well?")])
def test_an_id_is_not_called_invented_once_messages_are_gone(session, rest):
    history, reply = user("Go") + order("pending") + tool("search", "A1047"), "I found order A1047."
    assert session.kinds(history[:3], reply) == ["unknown_entity"]
    assert session.kinds(history, reply) == session.kinds(rest, reply) == []


def test_values_age_when_the_same_words_are_all_that_is_sent(session):
    session.write(make.set("stock", 3))
    assert [session.kinds(user("Stock?"), "The stock is 4.") for _ in range(2)] == [["wrong_value"], []]


def test_an_action_too_old_to_be_kept_may_still_be_reported(session):
    session.write(make.set("orders.A1041", {"id": "A1041"}), make.action("cancel", "orders.A1041"))
    session.write(*[make.action("view")] * 1100)
    assert session.kinds(user("Well?"), "I have cancelled order A1041.") == []


def test_what_was_mentioned_is_unknown_once_messages_are_gone(session):
    history = user("About A1041") + order("pending") + assistant("Yes?") + user("And the fee?")
    assert [session.kinds(history, f"The fee is ${fee}.") for fee in (5, 7)] == [[], ["wrong_value"]]
    assert session.kinds(history[-1:], "The fee is $5.") == []
