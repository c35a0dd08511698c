"""The one place where a checker is put together from rules."""

from functools import partial

from statecheck.judge.checker import Checker
from statecheck.ruleset.rules import Rules


def build_checker(rules: Rules, mode: str = "flag") -> Checker:
    if rules.context.coding is None:
        return Checker(rules, mode)
    # Imported here so that rules which do not ask for it load none of it.
    from statecheck.context.code.claims.extension import CodingClaims

    return Checker(rules, mode, partial(CodingClaims, rules.context.coding))
