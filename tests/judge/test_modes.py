import pytest

from statecheck.judge.modes import Modes
from statecheck.judge.verdict import Finding
from statecheck.ruleset.parse import parse_rules

RULES = """\
version: 1
modes: {stale: off, invariant: correct}
invariants: {refund: {unique: xs.*, mode: flag}, plain: {unique: ys.*}}
preconditions: {refund: {tools: t, require: args.ok, mode: block}}
"""


def action(kind, rule=None, *, default="correct", correctable=True, certainty="certain", more=""):
    finding = Finding(kind, "x", 1, 2, 0, 1, "", certainty=certainty, rule=rule)
    decided = Modes(parse_rules(RULES + more), default).apply(finding, correctable)
    return decided and decided.action


@pytest.mark.parametrize(
    ("kind", "rule", "expected"),
    [
        ("wrong_value", None, "correct"),
        ("stale", None, None),
        ("invariant", "plain", "correct"),
        ("invariant", "refund", "flag"),
        ("precondition", "refund", "block"),
        ("unsupported_action", "refund", "correct"),
    ],
)
def test_a_rules_mode_comes_before_its_kinds_and_the_proxys(kind, rule, expected):
    assert action(kind, rule) == expected
    assert action(kind, rule, default="off") is None


def test_what_cannot_be_corrected_is_blocked():
    assert action("wrong_value", correctable=False) == "block"


@pytest.mark.parametrize(
    ("certainty", "more", "expected"),
    [
        ("confirmed", "", "correct"),
        ("likely", "", "flag"),
        ("likely", "enforce: likely", "correct"),
        ("likely", "enforce_inferred: true", "correct"),
        ("likely", "fields: {x: {enforce: likely}}", "correct"),
        ("likely", "fields: {y: {enforce: likely}}", "flag"),
        ("likely", "enforce: likely\nfields: {x: {enforce: certain}}", "flag"),
        ("likely", "fields: {x: {mode: block}}", "flag"),
        ("certain", "fields: {x: {mode: block}}", "block"),
        ("certain", "fields: {'*': {mode: block}, x: {mode: flag}}", "flag"),
        ("certain", "fields: {x: {mode: off}}", None),
    ],
)
def test_certainty_and_the_fields_own_settings_decide_what_is_enforced(certainty, more, expected):
    assert action("wrong_value", certainty=certainty, more=more) == expected


def test_one_strict_field_makes_a_flagging_proxy_enforce():
    assert Modes(parse_rules("version: 1\nfields: {x: {mode: block}}"), "flag").enforcing


def test_one_strict_rule_makes_a_flagging_proxy_enforce():
    strict, plain = parse_rules(RULES), parse_rules("version: 1")
    cases = [(strict, "flag"), (strict, "off"), (plain, "flag"), (plain, "block")]
    assert [Modes(*case).enforcing for case in cases] == [True, False, False, True]
