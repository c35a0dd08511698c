"""A wrong value to put in place of a right one."""

from collections.abc import Iterator
from dataclasses import replace

from statecheck.claims.passage import Claim
from statecheck.claims.values.restyle import restyle
from statecheck.facts.stored import as_values
from statecheck.facts.things import Fact
from statecheck.state.values import Json
from statecheck.text.literals import NUMERIC, Date, Value

_NEIGHBOURS = 20
_MINUTES_A_DAY = 24 * 60


def with_another_value(claim: Claim) -> Claim:
    return replace(claim, values=tuple(map(another_value, claim.values)))


def wrong_wordings(claim: Claim, fact: Fact) -> Iterator[str]:
    """What could stand in place of a true claim's words: a neighbour's value, and then a new one."""
    own = as_values(fact.field, fact.stored)
    if claim.relation != "=" or fact.field.is_list or len(own) != 1:
        return
    neighbours = (other.stored for other in fact.field.facts[:_NEIGHBOURS] if other.stored != fact.stored)
    others: list[tuple[Value, Json]] = [
        (v, stored) for stored in neighbours for v in as_values(fact.field, stored)
    ]
    for value, stored in (*others[:1], (another_value(own[0]), None)):
        if (words := restyle(claim, fact, value, stored)) and words != claim.mention.text:
            yield words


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
