from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from statecheck import check
from statecheck import events as e
from statecheck.folding.invariants import View, breaches, identity
from statecheck.folding.ledger import Ledger
from statecheck.ruleset.parse import parse_rules
from statecheck.state.events import read_batch

MOVES = "transitions: jobs.*.status, allowed: {queued: [running], running: done}"


def rules(invariant, more=""):
    return parse_rules(f"version: 1\ninvariants: {{law: {{{invariant}}}}}\n{more}")


def violations(ruleset, *batches):
    ledger = Ledger(ruleset)
    for batch in batches:
        ledger = ledger.fork()
        ledger.apply(read_batch(batch, "events"), "events")
    return [
        (v.evidence.event, v.explanation.removeprefix("law is broken: ")) for v in ledger.watch.violations
    ]


def sets(**values):
    return [e.set(path, value) for path, value in values.items()]


@pytest.mark.parametrize(
    ("invariant", "said"),
    [
        ("unique: [x, y]", "x and y are both 2."),
        ("permutation: [x, y], of: [1, 2]", "x and y are both 2."),
        ("sum: [x, y]", "the sum is 4, not 3."),
        ("sum: [x, y], equals: z", "the sum is 4, not 3."),
        ("range: x, min: 0, max: 1", "x is 2, above 1."),
        ("one_of: x, values: [0, 1.0]", "x is 2, which is not one of the values."),
        ("transitions: x, allowed: {1: 0}", "x cannot go from 1 to 2."),
        ("holds: x < y", "`x < y` is false."),
    ],
)
class TestEachForm:
    def test_the_app_breaks_it_once(self, invariant, said):
        batches = sets(x=1, y=2, z=3), sets(x=2), sets(x=2)
        assert violations(rules(invariant), *batches) == [(4, said)]
        assert violations(rules(invariant + ", mode: off"), *batches) == []

    def test_a_reply_breaks_it(self, invariant, said):
        verdict = check("x = 2, y = 2", events=sets(x=1, y=2, z=3), rules=rules(invariant))
        assert [f.explanation for f in verdict.findings if f.rule == "law"] == [f"law is broken: {said}"]
        assert not verdict.state_violations

    def test_a_reply_is_not_blamed_for_the_app(self, invariant, said):
        messages = [{"role": "user", "content": "", "state_events": sets(x=1, y=2, z=3)}]
        verdict = check("x = 2, y = 2", messages=messages, events=sets(x=2), rules=rules(invariant))
        assert (verdict.verdict, len(verdict.state_violations)) == ("agree", 1)

    def test_a_private_value_is_not_shown(self, invariant, said):
        ruleset = rules(invariant, "fields: {x: {private: true}}")
        assert violations(ruleset, sets(x=1, y=2, z=3), sets(x=2)) == [
            (4, "law is broken by a private value.")
        ]


@pytest.mark.parametrize(
    "invariant",
    [
        *("unique: [x, y]", "permutation: [x, y], of: [1, 2]", "sum: [x, y], equals: 3"),
        *("range: [x, y], max: 1", "one_of: x, values: [1]", "holds: x < y"),
    ],
)
def test_a_reply_can_break_it_while_the_truth_is_unknown(invariant):
    assert {f.kind for f in check("x = 2, y = 2", rules=rules(invariant)).findings} == {"invariant"}
    assert not check("x = 1", rules=rules(invariant)).findings


def test_it_may_be_broken_within_a_batch():
    transfer = [e.add("x", Decimal("-0.1")), e.add("y", Decimal("0.1"))]
    assert violations(rules("sum: [x, y]"), sets(x=10**30, y=0), transfer) == []


def test_learning_of_another_part_does_not_break_a_sum():
    batches = [e.set("pots.a", 5)], [e.set("pots.b", 5)], [e.add("pots.b", 1)]
    assert violations(rules("sum: pots.*"), *batches) == [(3, "the sum is 11, not 10.")]


def test_a_sum_over_an_unknown_container_is_unknown():
    assert violations(rules("sum: [pots.*, cash], equals: 10"), sets(cash=4), sets(pots=[6])) == []


def test_a_private_total_is_not_shown():
    ruleset = rules("sum: [x, y], equals: bank.z", "fields: {bank.z: {private: true}}")
    assert violations(ruleset, sets(x=1, y=1, bank={"z": 7})) == [(3, "law is broken by a private value.")]


def test_transitions_follow_each_event_and_not_a_lists_shifting():
    start = sets(jobs=[{"status": "queued"}, {"status": None}, {"status": "queued"}])
    steps = [e.set("jobs.0.status", "running"), e.merge("jobs.0", {"status": "done"})]
    shift = [e.set("jobs.1.status", "running"), e.delete("jobs.0")]
    assert violations(rules(MOVES), start, steps, shift) == []
    assert violations(rules(MOVES), start, steps, start) == [
        (4, "jobs.0.status cannot go from done to queued.")
    ]


def test_holds_of_each_object_counts_a_missing_field_as_false():
    ruleset = rules("each: jobs.*, holds: not done or owner")
    jobs = [{"done": False}, {"done": True, "owner": "Al"}, {"done": True}]
    assert violations(ruleset, sets(jobs=jobs)) == [(1, "`not done or owner` is false of jobs.2.")]


def test_long_numbers_keep_their_identity():
    assert identity(10**400) != identity(10**400 + 1)
    assert identity(Decimal("1.50E+2")) == identity(150)


def test_violations_are_bounded():
    assert len(violations(rules("range: xs.*, max: 0"), sets(xs=[1] * 50))) == 20


def test_swaps_need_no_rule():
    verdict = check("x = 2, y = 2", events=[*sets(x=1, y=2), e.swap("x", "y")])
    assert [f.expected for f in verdict.findings if f.kind == "invariant"] == [1]


places = st.sampled_from(["xs", "xs.0", "xs.1", "xs.7", "xs.0.k", "y", ""])
values = st.sampled_from([0, 1, 2, None, [], [1, 2], [0, 2, 1], {"0": 2}])
events = st.one_of(
    *(st.builds(op, places, values) for op in (e.set, e.append, e.remove)),
    *(st.builds(op, places, source=places) for op in (e.copy, e.move)),
    st.builds(e.swap, places, places),
    *(st.builds(op, places) for op in (e.delete, e.forget)),
    st.builds(e.add, places, st.just(1)),
    st.builds(e.merge, places, st.just({"1": 2})),
)


@pytest.mark.parametrize("invariant", ["unique: [xs.*, y]", "range: xs.*, max: 1", "sum: xs.*, equals: y"])
def test_watching_what_was_written_equals_checking_everything(invariant):
    ruleset = rules(invariant)

    @seed(1)
    @settings(max_examples=150, deadline=None, database=None)
    @given(st.lists(st.lists(events, min_size=1, max_size=3), min_size=2, max_size=5))
    def run(batches):
        ledger, was_broken = Ledger(ruleset), False
        for batch in [sets(xs=[0, 1], y=1 if "sum" in invariant else 2), *batches]:
            ledger, count = ledger.fork(), len(ledger.watch.violations)
            ledger.apply(read_batch(batch, "events"), "events")
            broken = any(breaches(ruleset.invariants["law"], View(ledger.state.root)))
            if not (broken and was_broken):
                assert (len(ledger.watch.violations) > count) == broken
            was_broken = broken

    run()
