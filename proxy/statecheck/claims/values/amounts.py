"""Whether an amount is a plain consequence of others, though the reply does not show the working."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations

from statecheck.claims.passage import Claim, Passage
from statecheck.claims.values.agreement import is_close
from statecheck.text.literals import Value

_MOST_AMOUNTS = 24
_NEAR = 6000  # characters
_QUANTITIES = frozenset(range(2, 13))


def sum_of_several(amount: Value, readings: Sequence[Sequence[Value]]) -> bool:
    """One price given for a few named things may be theirs together."""
    firsts = [Decimal(values[0].data) for values in readings if values]
    if not 1 < len(firsts) <= 6:
        return False
    return any(
        is_close(amount, sum(chosen)) for n in range(2, len(firsts) + 1) for chosen in combinations(firsts, n)
    )


def follows_from(amount: Value, claim: Claim, passages: Sequence[Passage], only_sums: bool = False) -> bool:
    """Whether the reply's other amounts give it, by a sum, a difference or a multiple."""
    size = Value(amount.type, abs(amount.data), amount.step)
    near = (passage for passage in passages if abs(passage.unit.start - claim.start) <= _NEAR)
    numbers = [m.number for p in near if not _builds_on(size, claim, p) for m in p.mentions if m.number]
    amounts = [abs(n.data) for n in numbers if n.type == "money" or n.step < 1]
    amounts = [value for value in amounts if not is_close(size, value)][-_MOST_AMOUNTS:]
    quantities = {1, *(n.data for n in numbers if n.type == "number" and n.data in _QUANTITIES)}
    results = chain(
        (value / quantity for value in amounts for quantity in quantities),
        (
            value * quantity
            for value in chain(amounts, _combined(amounts, only_sums))
            for quantity in quantities
        ),
    )
    return any(is_close(size, result) for result in results)


def is_multiplied(amount: Value, passages: Sequence[Passage]) -> bool:
    """Whether the reply also gives a multiple of it, and so may mean it as one share."""
    others = {m.number.data for p in passages for m in p.mentions if m.number and m.has("money")}
    return any(amount.data * quantity in others for quantity in _QUANTITIES)


def _builds_on(amount: Value, claim: Claim, passage: Passage) -> bool:
    """Whether a later line uses the amount in a sum of its own, whose result then cannot vouch for it."""
    if passage.unit.start <= claim.start:
        return False
    uses = [
        (c, n)
        for c in passage.clauses
        for n, m in enumerate(c.mentions)
        if m.number and is_close(amount, m.number.data)
    ]
    return bool(uses) and all(clause.word(index - 1) != "=" for clause, index in uses)


def _combined(amounts: list[Decimal], only_sums: bool) -> Iterator[Decimal]:
    for first in range(len(amounts)):
        total = rest = amounts[first]
        for later in amounts[first + 1 :]:
            total, rest = total + later, rest - later
            yield from (total, amounts[first] + later)
            yield from () if only_sums else (abs(rest), abs(amounts[first] - later))
