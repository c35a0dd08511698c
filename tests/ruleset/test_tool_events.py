from decimal import Decimal

import pytest

from statecheck.folding.ledger import Ledger, batches
from statecheck.ruleset.parse import parse_rules
from statecheck.state.conversation import Conversation, Message, ToolCall
from statecheck.state.paths import parse
from statecheck.state.values import UNKNOWN, dumps

RULES = parse_rules(r"""
version: 1
entities:
  loan: {key: id}
  copy: {key: [title, branch], path: copies}
tools:
  get_*: loan
  renew: {records: {entity: loan, partial: true}, forgets: loans.*.due, failure: ^Sorry}
  transfer: {records: loan, distrusts: branch}
  search: {records: {entity: copy, from: result.hits, with: {branch: args.branch}}}
  fine: {pattern: 'owes \$(?P<owed>[\d.]+\d)', records: {path: 'fines.{args.who}', from: result.owed}}
  waive: {forgets: 'loans.{args.id}.fine'}
  archive: {records: {path: archive, from: loans}}
  think:
actions:
  extend: {tools: renew, when: result.due > old.due, amount: result.due - old.due}
""")
LOAN = ("get_loan", {"id": "L1"}, {"id": "L1", "due": 5, "title": "Emma"})


def after(*calls):
    """Every call has the same id, as they do with some providers."""
    messages = []
    for name, arguments, result in calls:
        text = result if isinstance(result, str) else dumps(result)
        call = ToolCall("call_0", name, dumps(arguments))
        messages += [Message("assistant", tool_calls=(call,)), Message("tool", text, tool_call_id="call_0")]
    ledger = Ledger(RULES)
    for batch in batches(Conversation(tuple(messages))):
        ledger.enter(batch)
    return ledger


def value(path, *calls):
    return after(*calls).state.get(parse(path))


@pytest.mark.parametrize("result", ["Error: no", "  FAILED.", {"id": "L1", "error": "no"}, {"ok": False}])
def test_a_failed_call_changes_nothing(result):
    assert after(LOAN, ("get_loan", {"id": "L1"}, result)).state.version == 1


@pytest.mark.parametrize("first", [{"error": None}, {"failed": 0}, {"errors_seen": 2}])
def test_a_result_that_says_there_was_no_error_is_recorded(first):
    assert value("loans.L1.due", ("get_loan", {}, {**first, "id": "L1", "due": 5})) == 5


@pytest.mark.parametrize(
    "result", ['{"id": "L1", "du', "{'id': 'L1'", "{'a': " * 500, "", "null", "[" * 99 + "]" * 99]
)
def test_an_unreadable_result_makes_its_record_unknown(result):
    state = after(LOAN, ("get_loan", {"id": "L1"}, result)).state
    assert (state.get(("loans", "L1")), state.failed) == (UNKNOWN, 1)


def test_a_list_gives_a_record_each_with_keys_from_the_arguments():
    hits = {"hits": [{"title": "Emma"}, {"title": "Kim", "branch": "west"}, {"no": "key"}]}
    assert list(value("copies", ("search", {"branch": "east"}, hits))) == ["Emma east", "Kim west"]


def test_a_sentence_is_read_by_its_pattern():
    owes = ("fine", {"who": "a.b"}, "She owes $1.10.")
    assert value("/fines/a.b", owes) == Decimal("1.10")
    assert value("/fines/a.b", owes, ("fine", {"who": "a.b"}, "Who?")) is UNKNOWN


def test_forgetting_spares_what_the_same_result_says():
    loans = value("loans", LOAN, ("get_loan", {}, {"id": 2, "due": 1}), ("renew", {}, {"id": "L1", "due": 9}))
    assert loans == {"L1": {"id": "L1", "due": 9, "title": "Emma"}, "2": {"id": 2, "due": UNKNOWN}}


def test_a_field_that_was_absent_can_be_forgotten():
    assert value("loans.L1.fine", LOAN, ("waive", {"id": "L1"}, "done")) is UNKNOWN


def test_a_distrusted_field_comes_from_the_call():
    assert (
        value("loans.L1.branch", ("transfer", {"branch": "east"}, {"id": "L1", "branch": "west"})) == "east"
    )


def test_a_record_taken_from_the_state_is_a_copy():
    assert list(value("archive", LOAN, ("archive", {}, "done"), ("get_loan", {}, {"id": "L2"}))) == ["L1"]


@pytest.mark.parametrize(
    ("result", "done_actions"),
    [({"id": "L1", "due": 9}, [("extend", ("loans", "L1"), 4)]), ({"id": "L1", "due": 5}, []), ("Sorry", [])],
)
def test_an_action_needs_a_successful_call_that_meets_its_condition(result, done_actions):
    assert [
        done[:3] for done in after(LOAN, ("renew", {"id": "L1"}, result)).state.done_actions
    ] == done_actions


def test_only_tools_without_a_rule_are_unmapped():
    assert after(("think", {}, "hm"), ("weather", {}, "rain")).unmapped_tools == {"weather"}


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("True", True),
        ("-0.1", Decimal("-0.1")),
        ("Decimal('2.50')", Decimal("2.50")),
        ("datetime.date(2031, 3, 4)", "2031-03-04"),
        ("[None, ('a', 1)]", [None, ["a", 1]]),
        ("Fine(amount=3)", {"amount": 3}),
        ("open('/etc/hostname').read()", UNKNOWN),
        ("1e999", UNKNOWN),
    ],
)
def test_a_dict_as_python_prints_it_is_read(printed, expected):
    assert value("loans.L1.due", ("get_loan", {}, f"{{'id': 'L1', 'due': {printed}}}")) == expected
