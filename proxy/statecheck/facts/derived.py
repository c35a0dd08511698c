"""Evaluates the rules' expressions about things."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from statecheck.facts.things import Fact, Thing
from statecheck.ruleset.expressions import Expression
from statecheck.state.fold import State
from statecheck.state.paths import Path, dig
from statecheck.state.values import DELETED, UNKNOWN, Json, Missing

if TYPE_CHECKING:
    from statecheck.facts.catalog import Catalog


class Calculator:
    """Without a state, a clock or a conversation, expressions that need them are unknown."""

    def __init__(
        self,
        catalog: "Catalog",
        state: State | None = None,
        now: datetime | None = None,
        functions: Mapping[str, Callable[..., Json]] | None = None,
    ) -> None:
        self.catalog, self._state, self._now, self._functions = catalog, state, now, functions or {}
        self.read: set[Path] = set()  # the stored values that expressions have used
        self.has_listed = False  # whether an expression has asked for every thing of a kind
        self._members: dict[tuple[Thing, str], Json] = {}

    def begin(self, read: set[Path]) -> None:
        """Start on another fact, noting in `read` what it uses. The conversation may have moved on."""
        self.read, self._members = read, {}

    def readings(self, fact: Fact) -> Json:
        """Every accepted reading of a derived fact, or UNKNOWN if one of them is unknown or an object."""
        results = [self.evaluate(formula, fact.thing) for formula in fact.field.rule.value]
        return results if is_reading(results) else UNKNOWN

    def evaluate(self, formula: Expression, thing: Thing, **given: Json) -> Json:
        if given:
            return formula(lambda name: given[name] if name in given else self.lookup(thing, name))
        return formula(partial(self.lookup, thing))

    def member(self, thing: Thing, name: str) -> Json:
        """Its parts, a stored or derived field, its earlier self, or a relative by the name of its kind."""
        key = thing, name
        if key not in self._members:
            self._members[key] = UNKNOWN  # which is what a field finds if it is derived from itself
            self._members[key] = self._find(thing, name)
        return self._members[key]

    def _find(self, thing: Thing, name: str) -> Json:
        stored = dig(thing.data, (name,))
        if isinstance(stored, (list, dict)) and (
            parts := [c for c in thing.children if c.path[-2:-1] == (name,)]
        ):
            return [View(self, part) for part in parts]
        if stored is not DELETED:
            self.read.add((*thing.path, name))
            return stored
        entity = self.catalog.rules.entities.get(thing.kind)
        if entity is not None and name in entity.fields and entity.fields[name].value:
            return self.evaluate(entity.fields[name].value[0], thing)
        if name == "old":
            return self._before(thing)
        if name in self.catalog.rules.entities:
            relative = next(
                (other for other in (*thing.ancestors(), *thing.links) if other.kind == name), None
            )
            rule = self.catalog.rules.entities[name]
            if relative is None and not rule.key and rule.inside is None:  # there is only one
                self.has_listed = True
                relative = next(iter(self.catalog.of_kind.get(name, ())), None)
            return View(self, relative) if relative else UNKNOWN
        return DELETED

    def as_seen_by_rules(self, value: Json) -> Json:
        if isinstance(value, list):
            return [View(self, item) if isinstance(item, Thing) else item for item in value]
        return value

    def _before(self, thing: Thing) -> Json:
        """The record as the conversation first saw it."""
        if self._state is None:
            return UNKNOWN
        versions = [version.value for version in self._state.versions(thing.path)]
        return next((value for value in reversed(versions) if isinstance(value, dict)), thing.data)

    def lookup(self, thing: Thing, name: str) -> Json:
        if name == "every()":
            self.has_listed = True
            return lambda kind: [View(self, other) for other in self.catalog.of_kind.get(kind, ())]
        if name.endswith("()"):
            return self._functions.get(name, UNKNOWN)
        value = self.member(thing, name)
        if not isinstance(value, Missing) or (isinstance(thing.data, dict) and name in thing.data):
            return value
        if name == "now":
            return self._now or UNKNOWN
        if self._state is None or self._is_own(thing, name):
            return value
        outer = self._state.get((name,))
        if isinstance(outer, Missing):
            return value
        self.read.add((name,))
        return outer

    def _is_own(self, thing: Thing, name: str) -> bool:
        """Whether a record that lacks `name` just lacks it, though the state has a key of that name."""
        rules = self.catalog.rules
        entity = rules.entities.get(thing.kind)
        homes = (rules.home(kind)[:1] for kind, rule in rules.entities.items() if rule.key)
        return entity is not None and (name in entity.fields or name in rules.entities or (name,) in homes)


def is_reading(value: Json) -> bool:
    """Whether a reply could state it, or each of its items."""
    if isinstance(value, list):
        return all(map(is_reading, value))
    return value is not UNKNOWN and not isinstance(value, dict | View | datetime)


class View:
    """A thing as expressions see it."""

    __slots__ = ("_calculator", "_thing")

    def __init__(self, calculator: Calculator, thing: Thing) -> None:
        self._calculator, self._thing = calculator, thing

    def member(self, name: str) -> Json:
        return self._calculator.member(self._thing, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and other._thing is self._thing

    def __hash__(self) -> int:
        return hash(self._thing)
