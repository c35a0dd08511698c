from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statecheck import StateError, check, events
from statecheck.state.events import Event
from statecheck.state.fold import State
from statecheck.state.replacing import replacements
from statecheck.state.values import known, same

KEYS = st.sampled_from(["a", "b", "0", "x.y"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2, "a"]),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner) | st.lists(st.dictionaries(KEYS, inner)),
    max_leaves=8,
)
A, B, C = ({"id": name, "n": 1} for name in "abc")


def replace(state, snapshot):
    written = replacements(state, snapshot)
    for event in written:
        state.apply(event, "state")
    return [(event.op, ".".join(event.path)) for event in written]


@given(st.lists(st.dictionaries(KEYS, VALUES), max_size=4))
def test_each_key_ends_as_given_and_a_repeat_writes_nothing(snapshots):
    state, expected = State(), {}
    for snapshot in snapshots:
        replace(state, snapshot)
        expected |= snapshot
        assert same(known(state.root), expected)
        assert (replace(state, snapshot), state.failed) == ([], 0)


@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        ({"a": 1, "b": 2}, {"a": 3}, [("set", "x.a"), ("delete", "x.b")]),
        ([A, B], [A, B | {"n": 2}, C], [("set", "x.1.n"), ("append", "x")]),
        ([A, B, C], [A, C], [("delete", "x.1")]),
        ([A, B, C], [C, A], [("set", "x")]),
        (["a"], ["b"], [("set", "x")]),
        (1, True, [("set", "x")]),
        (1, Decimal("1.0"), []),
        (dict.fromkeys("abcdefghij", 1), dict.fromkeys("abcdefghij", 2), [("set", "x")]),
    ],
)
def test_only_what_changed_is_written(before, after, written):
    state = State()
    replace(state, {"x": before})
    assert replace(state, {"x": after}) == written
    assert same(known(state.get(("x",))), after)


@pytest.mark.parametrize("earlier", [Event("set", ("x", "a"), 1), Event("set", (), [1]), Event("forget")])
def test_a_key_is_whole_whatever_was_there(earlier):
    state = State()
    state.apply(earlier, "events")
    replace(state, {"x": {"a": 1}})
    assert (type(state.get(("x",))), state.failed) == (dict, 0)


def test_python_takes_what_a_database_gives_before_the_events():
    @dataclass
    class Cart:
        total: Decimal
        due: date

    state = MappingProxyType({"cart": Cart(Decimal("0.10"), date(2031, 1, 2))})
    [finding] = check(
        "Your cart total is $0.10.", state=state, events=[events.add("cart.total", 0.2)]
    ).findings
    assert (finding.kind, finding.expected) == ("stale", Decimal("0.3"))


@pytest.mark.parametrize("depth", [70, 100_000])
def test_python_names_a_bad_state(depth):
    deep = {}
    for _ in range(depth):
        deep = {"a": deep}
    with pytest.raises(StateError, match="state: is nested"):
        check("Hi.", state=deep)
    with pytest.raises(StateError, match="state: must be an object"):
        check("Hi.", state=[1])
