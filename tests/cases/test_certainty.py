from typing import get_args

import pytest

from statecheck.cases.certainty import CERTAINTIES
from statecheck.judge.modes import Modes
from statecheck.judge.verdict import Certainty, Finding
from statecheck.ruleset.parse import parse_rules


def test_every_level_is_ranked():
    assert sorted(CERTAINTIES) == sorted(get_args(Certainty))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "enforce: likely",
        "enforce_inferred: true",
        "fields: {cart.total: {enforce: likely}}",
        "enforce: likely\nfields: {cart.total: {enforce: certain}}",
        "fields: {cart.*: {enforce: likely}, cart.total: {enforce: certain}}",
        "fields: {cart: {enforce: certain}, cart.*: {enforce: likely}}",
    ],
)
def test_a_level_is_enforced_where_block_mode_would_block(text):
    rules = parse_rules(f"version: 1\n{text}")
    for path in (None, "cart.total", "cart.items.0", "x"):
        for level in CERTAINTIES:
            finding = Finding("stale", path, 1, 2, 0, 1, "", certainty=level)
            blocks = Modes(rules, "block").apply(finding, False).action == "block"
            assert Modes(rules, "flag").is_enforced(finding) == blocks, (path, level)
