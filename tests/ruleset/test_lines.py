"""Lines of text as events."""

from decimal import Decimal

import pytest
from tests.support.wording import World

from statecheck import events as e
from statecheck.folding import ledger
from statecheck.judge.checker import Checker
from statecheck.ruleset.line_events import line_events
from statecheck.ruleset.parse import parse_rules
from statecheck.ruleset.problems import RulesError
from statecheck.state.conversation import Conversation, Message, Tag, ToolCall
from statecheck.state.values import UNKNOWN, dumps, known

GAME = r"""
temporaries: hand
lines:
  roles: system
  tools: 'pay_*'
  ignore: '^\s*#'
  statements:
    - {pattern: '(?P<who>\w+) has (?P<n>\S+);', op: set, path: '{who}', value: n}
    - {pattern: '(?P<who>\w+) wins (?P<n>\S+);', op: add, path: '{who}', value: n}
    - {pattern: '(?P<who>\w+) pays (?P<n>\S+);', op: add, path: '{who}', value: -n}
    - {pattern: 'the clock moves (?P<n>\d+);', op: add, path: hour, value: n, modulus: 12}
    - {pattern: '(?P<a>\w+) copies (?P<b>\w+);', op: copy, path: '{a}', from: '{b}'}
    - {pattern: '(?P<a>\w+) replaces (?P<b>\w+);', op: move, path: '{a}', from: '{b}'}
    - {pattern: '(?P<a>\w+) trades with (?P<b>\w+);', op: swap, path: '{a}', with: '{b}'}
    - {pattern: 'new bag;', op: set, path: bag, value: '[]'}
    - {pattern: 'take (?P<it>\w+);', op: append, path: bag, value: it}
    - {pattern: 'drop (?P<it>\w+);', op: remove, path: bag, value: it}
    - {pattern: '(?P<who>\w+) joins;', op: merge, path: '{who}', value: {team: "'red'", name: who}}
    - {pattern: '(?P<who>\w+) quits;', op: delete, path: '{who}'}
    - {pattern: '(?P<who>\w+) hides;', op: forget, path: '{who}'}
    - {pattern: '(?P<who>\w+) rolls;', op: action, name: roll, path: '{who}'}
    - {pattern: 'door (?P<n>\d)? ?opens;', op: set, path: 'doors.{n}', value: 'true'}
    - {pattern: 'nobody has 1; ', op: set, path: never, value: 1}
"""
RULES = parse_rules(f"version: 1\n{GAME}")


def state(text, role="system", rules=RULES):
    return Checker(rules).prepare(Conversation((Message(role, text),))).state


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ann has 0.1; ann wins 0.2;", {"ann": Decimal("0.3")}),
        ("[9:00] ann has 5; and later ann pays 7;", {"ann": -2}),
        ("\ufeff# ann has 1;\r\n\r\nbo has 2;\r\n  # bo has 3;", {"bo": 2}),
        ("hour has 11; the clock moves 3;", {"hour": 2}),
        ("a has 1; b copies a; a has 2; a trades with b;", {"a": 1, "b": 2}),
        ("a has 1; b replaces a; c has 2; c quits; d has 3; d hides;", {"b": 1}),
        ("new bag; take map; take key; drop map; new bag; take rope;", {"bag": ["rope"]}),
        ("ann joins;", {"ann": {"team": "red", "name": "ann"}}),
        ("nobody has 1; a has 2;", {"nobody": 1, "a": 2}),
        ("ann has\n5;", {}),
        ("# pasted\u2028ann has 5;", {}),
        ("ann has 1,200; ann wins 5; bo has 1,2;", {"ann": 1205, "bo": "1,2"}),
    ],
)
def test_statements_apply_in_the_order_of_the_text(text, expected):
    assert known(state(text).root) == expected


def test_a_statement_may_be_an_action():
    assert [(done.name, done.path) for done in state("ann rolls;").done_actions] == [("roll", ("ann",))]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("a has 1; a wins lots;", "a"),
        ("a has 1; a pays dearly;", "a"),
        ("door 1 opens; door opens;", "doors"),
    ],
)
def test_words_that_make_no_event_leave_their_target_unknown(text, path):
    folded = state(text)
    assert (folded.get((path,)), folded.failed) == (UNKNOWN, 1)


@pytest.mark.parametrize(
    ("role", "read"), [("system", 1), ("developer", 1), ("tool", 0), ("user", 0), ("assistant", 0)]
)
def test_only_the_named_roles_are_read(role, read):
    assert state("a has 1;", role).version == read


def test_a_messages_tags_apply_after_its_lines():
    world = World(RULES).said("system", "x has 1;", state_events=[e.add("x", 2)])
    world.assert_catches("x is «1|3».")


def test_a_resent_message_is_not_read_again(monkeypatch):
    read = []
    monkeypatch.setattr(ledger, "line_events", lambda *given: read.append(given[1]) or line_events(*given))
    checker, first = Checker(RULES), (Message("system", "a has 1;"), Message("user", "Go on."))
    checker.prepare(Conversation(first))
    baseline = checker.prepare(Conversation((*first, Message("system", "a wins 2;"))))
    assert (read, baseline.state.get(("a",))) == (["a has 1;", "a wins 2;"], 3)


def test_text_that_spells_a_tag_is_not_taken_for_it_by_the_cache():
    checker, batch = Checker(RULES), dumps([e.set("a", 1)])
    checker.prepare(Conversation((Message("system", tags=(Tag(batch.encode(), "messages[0]"),)),)))
    assert checker.prepare(Conversation((Message("system", batch),))).state.version == 0


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("{pattern: '(', op: delete, path: x}", "pattern: not a valid regular expression"),
        ("{pattern: a, op: put, path: x}", "op: must be one of set, merge"),
        ("{pattern: a, op: copy, path: x}", "copy needs from"),
        ("{pattern: a, op: delete, path: x, value: 1}", "delete takes no value"),
        ("{pattern: a, op: merge, path: x, value: 1}", "merge needs a mapping"),
        ("{pattern: a, op: set, path: x, value: {k: red}}", "the pattern has no group (?P<red>...)"),
        ("{pattern: a, op: set, path: x, value: red}", "value: the pattern has no group (?P<red>...)"),
        ("{pattern: a, op: swap, path: x, with: '{who}'}", "with: the pattern has no group (?P<who>...)"),
        ("{pattern: a, op: delete, path: 'x.*'}", "path: must name one place"),
        ("{pattern: a, op: delete, path: 'x..y'}", "path: must be a dotted path"),
        ("{pattern: a, op: set, path: x, valeu: 1}", "did you mean value?"),
    ],
)
def test_a_mistake_in_a_statement_has_its_line(statement, problem):
    with pytest.raises(RulesError) as caught:
        parse_rules(f"version: 1\nlines:\n  roles: user\n  statements:\n    - {statement}\n")
    [found] = caught.value.problems
    assert found.line == 5
    assert problem in found.message


@pytest.mark.parametrize(
    ("roles", "problem"), [("assistant", "must be 'system'"), ("[]", "no message is read")]
)
def test_roles_must_be_named_and_exclude_the_assistant(roles, problem):
    with pytest.raises(RulesError, match=problem):
        parse_rules(f"version: 1\nlines: {{roles: {roles}, statements: {{pattern: a, op: delete, path: x}}}}")


def swap(left, right, through="hand"):
    return f"{through} copies {left}; {left} copies {right}; {right} copies {through}; "


@pytest.mark.parametrize(
    ("log", "groups"),
    [
        (swap("a", "b"), ["ab"]),
        (swap("a", "b") + swap("c", "d"), ["ab", "cd"]),
        (swap("a", "b") + swap("c", "d") + swap("b", "c"), ["abcd"]),
        ("hand copies c; hand copies d; " + swap("a", "b"), ["ab"]),
        (swap("a", "b") + swap("b", "c") + "b has 9;", ["ac"]),
        (swap("a", "b", through="c"), []),
        (swap("a", "a"), []),
        ("hand copies a; a copies b; hand has 7; b copies hand;", []),
        ("hand copies a; a copies b; c copies hand;", []),
        ("b quits; " + swap("a", "b"), []),
    ],
)
def test_three_copies_through_a_temporary_are_a_swap(log, groups):
    folded = state("a has 1; b has 2; c has 3; d has 4; " + log)
    assert sorted("".join(sorted(path[0] for path in group)) for group in folded.swaps.groups()) == groups


def test_tagged_copies_are_a_swap_only_through_a_declared_temporary():
    world = World().after(e.set("x", 1), e.set("y", 2), e.set("z", 3))
    world = world.after(*(e.copy(target, source=source) for target, source in ("xy", "yz", "zx")))
    reply = "x = 2, y = 2, z = 2"
    assert [f.rule for f in world.check(reply).findings] == [None]
    assert [f.rule for f in world.ruled("temporaries: x").check(reply).findings] == [None, "swap"]


def test_copies_in_different_messages_are_no_swap():
    said = ("a has 1; b has 2; hand copies a; a copies b;", "b copies hand;")
    baseline = Checker(RULES).prepare(Conversation(tuple(Message("system", text) for text in said)))
    assert not list(baseline.state.swaps.groups())


@pytest.mark.parametrize(
    ("tool", "result", "read"),
    [
        ("pay_out", "a has 1;", 1),
        ("search", "a has 1;", 0),
        ("pay_out", "Error: a has 1;", 0),
        ("pay_out", '{"error": "a has 1;"}', 0),
    ],
)
def test_only_the_named_tools_are_read_and_not_their_failures(tool, result, read):
    called = Message("assistant", tool_calls=(ToolCall("1", tool, "{}"),))
    conversation = Conversation((called, Message("tool", result, tool_call_id="1")))
    assert Checker(RULES).prepare(conversation).state.version == read


@pytest.mark.parametrize(("is_whole", "read"), [(True, 1), (False, 0)])
def test_instructions_are_not_read_before_an_unknown_history(is_whole, read):
    conversation = Conversation((Message("system", "a has 1;", source="instructions"),), is_whole=is_whole)
    assert Checker(RULES).prepare(conversation).state.version == read
