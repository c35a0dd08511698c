"""What facts held before. Most records were written once, and one look at the record shows it."""

from itertools import islice
from typing import NamedTuple

from statecheck.facts.stored import as_values
from statecheck.facts.things import Fact, Thing
from statecheck.state.fold import State
from statecheck.state.paths import Path
from statecheck.state.values import Missing
from statecheck.text.literals import Value

VERSIONS = 12


class Past(NamedTuple):
    values: list[Value]  # that it held before, latest first
    turn: int  # in which it got its present value


class Pasts:
    def __init__(self, state: State) -> None:
        self.state = state
        self.known: dict[Fact, Past] = {}
        self._replaced: dict[Thing, bool] = {}

    def may_have_changed(self, thing: Thing, path: Path) -> bool:
        """False only if this place in the thing never held another value."""
        if (replaced := self._replaced.get(thing)) is None:
            earlier = islice(self.state.versions(thing.path), 1, None)
            replaced = self._replaced[thing] = any(not isinstance(old.value, Missing) for old in earlier)
        return replaced or len(path) != len(thing.path) + 1 or self.state.history.is_written(path)

    def values(self, fact: Fact) -> list[Value]:
        return self.of(fact).values if self.may_have_changed(fact.thing, fact.path) else []

    def of(self, fact: Fact) -> Past:
        if (past := self.known.get(fact)) is None:
            is_stored = not (fact.field.derived or fact.field.computed)
            versions = list(islice(self.state.changes(fact.path), VERSIONS)) if is_stored else []
            values = [value for version in versions[1:] for value in as_values(fact.field, version.value)]
            past = self.known[fact] = Past(values, versions[0].stamp.turn if versions else -1)
        return past
