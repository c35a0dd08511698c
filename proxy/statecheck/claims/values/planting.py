"""A wrong value to put in place of a right one."""

from dataclasses import replace

from statecheck.claims.passage import Claim
from statecheck.text.literals import NUMERIC, Date, Value

_MINUTES_A_DAY = 24 * 60


def with_another_value(claim: Claim) -> Claim:
    return replace(claim, values=tuple(map(another_value, claim.values)))


def another_value(value: Value, steps: int = 7) -> Value:
    """One that is near enough to be a slip, and unlikely to be anything else's."""
    data = value.data
    if value.type in NUMERIC:
        data += value.step * (abs(data) // value.step // 8 + (steps if abs(data) > 20 else 1 + steps % 2))
    elif isinstance(data, Date):
        data = data._replace(day=(data.day + steps - 1) % 28 + 1)
    elif value.type == "time":
        data = (data + 15 * steps) % _MINUTES_A_DAY
    elif isinstance(data, bool):
        data = not data
    elif isinstance(data, tuple):
        data = ("?",)
    return value._replace(data=data)
