"""Names in expressions and invariants that can be seen to mean nothing.

Events may write any path, so an undeclared name is a mistake only when it is one slip away from a declared
one, or when tags are switched off and nothing could write it.
"""

from collections.abc import Collection, Iterator
from typing import Any

from statecheck.ruleset.constraints import PATH_FORMS
from statecheck.ruleset.expressions import Expression
from statecheck.ruleset.raw import Mistakes, items, mapping, one_of
from statecheck.ruleset.yaml_reader import Location
from statecheck.state import paths
from statecheck.state.paths import ANY, Path

_SHORTEST_CHECKED = 4  # x and y, or min and max, are one slip apart on purpose


def meaningless_names(given: dict[str, Any]) -> Mistakes:
    names = _Names(given)
    for name, rule in mapping(given.get("invariants")).items():
        yield from names.invariant(("invariants", name), mapping(rule))
    for name, rule in mapping(given.get("preconditions")).items():
        own = ("args", "now", "every()", *names.entities)
        yield from names.over_state(("preconditions", name, "require"), mapping(rule).get("require"), own)
    for name, rule in mapping(given.get("actions")).items():
        for key in ("when", "amount"):
            own = ("args", "result", "old")
            yield from names.over_state(("actions", name, key), mapping(rule).get(key), own)
        yield from names.kinds(("actions", name, "already"), mapping(rule).get("already"))
    for location, formula in _tool_formulas(given):
        yield from names.over_state(location, formula, ("args", "result"))
    for location, formula in _field_formulas(given):
        yield from names.kinds(location, formula)


def _tool_formulas(given: dict[str, Any]) -> Iterator[tuple[Location, Any]]:
    for name, tool in mapping(given.get("tools")).items():
        for index, recording in enumerate(map(mapping, items(mapping(tool).get("records")))):
            location = ("tools", name, "records", index)
            yield (*location, "from"), recording.get("from")
            yield from (((*location, "with", k), v) for k, v in mapping(recording.get("with")).items())


def _field_formulas(given: dict[str, Any]) -> Iterator[tuple[Location, Any]]:
    entities = mapping(given.get("entities"))
    owners: list[tuple[Location, Any]] = [((), given), *((("entities", k), v) for k, v in entities.items())]
    for location, owner in owners:
        for name, field in mapping(mapping(owner).get("fields")).items():
            for key in ("value", "also"):
                for index, formula in enumerate(items(mapping(field).get(key))):
                    yield (*location, "fields", name, key, index), formula


class _Names:
    def __init__(self, given: dict[str, Any]) -> None:
        self.entities = mapping(given.get("entities"))
        self._types = mapping(given.get("types"))
        tags = mapping(given.get("tags"))
        self._closed = all(tags.get(way) is False for way in ("messages", "body", "inline", "api"))
        self._declared = [_path(path) for path in mapping(given.get("fields"))]
        for name, entity in self.entities.items():
            place, rule = self._place(name, 0), mapping(entity)
            fields = [*mapping(rule.get("fields")), *items(rule.get("key")), *items(rule.get("label"))]
            self._declared += [place, *(place + _path(field) for field in fields)]
        tools = mapping(given.get("tools")).values()
        writers = [recording for tool in tools for recording in items(mapping(tool).get("records"))]
        writers += items(mapping(given.get("lines")).get("statements"))
        for template in filter(None, (mapping(writer).get("path") for writer in writers)):
            fixed, brace, _ = str(template).partition("{")
            self._declared.append(_path(fixed + ANY if brace else fixed))

    def _place(self, name: str, depth: int) -> Path:
        rule = mapping(self.entities.get(name))
        if (inside := _path(rule.get("inside"))) and depth < len(self.entities):
            return (*self._place(inside[0], depth + 1), *inside[1:], ANY)
        home = _path(rule.get("path")) or (f"{name}s" if rule.get("key") else name,)
        return (*home, ANY) if rule.get("key") else home

    def invariant(self, location: Location, rule: dict[str, Any]) -> Mistakes:
        for key in (*PATH_FORMS, "each"):
            for index, text in enumerate(items(rule.get(key))):
                yield from self._exists((*location, key, index), _path(text), ())
        yield from self.over_state((*location, "equals"), rule.get("equals"), ())
        yield from self.over_state((*location, "holds"), rule.get("holds"), (), _path(rule.get("each")))

    def over_state(self, location: Location, text: Any, own: Collection[str], home: Path = ()) -> Mistakes:
        """For an expression whose names are those in `own`, or else paths below `home`."""
        if (formula := _compiled(text)) is None:
            return
        for name in sorted(formula.names):
            if name.endswith("()") and name not in own:
                yield location, f"{name} cannot be used here"
        for chain in sorted(formula.chains):
            if chain[0] not in own:
                yield from self._exists(location, home + chain, own)
            elif chain[0] in self.entities and chain[1:]:
                yield from self._exists(location, self._place(chain[0], 0) + chain[1:], ())
        yield from self.kinds(location, text)

    def kinds(self, location: Location, text: Any) -> Mistakes:
        for function, kind in formula.kinds if (formula := _compiled(text)) else ():
            if function == "every":
                yield from one_of(location, kind, self.entities, "entity")
            else:
                yield from one_of(location, kind, [*self.entities, *self._types], "entity or type")

    def _exists(self, location: Location, path: Path, own: Collection[str]) -> Mistakes:
        for depth, step in enumerate(path):
            above = path[:depth]
            known = {p[depth] for p in self._declared if len(p) > depth and _agree(above, p)}
            if step == ANY or step in known or ANY in known:
                continue
            known |= set() if depth else set(own)
            close = [name for name in sorted(known) if one_slip_apart(step, name)]
            problem = f"nothing declares {paths.show((*above, step))}"
            if close:
                yield location, f"{problem}; did you mean {close[0]}? If not, list it under fields"
            elif self._closed and not depth:
                yield location, f"{problem}, and with tags off no event can write it"
            return


def _agree(left: Path, right: Path) -> bool:
    return all(a == b or ANY in (a, b) for a, b in zip(left, right, strict=False))


def one_slip_apart(given: str, known: str) -> bool:
    """A letter added, dropped or exchanged with the next. A changed one is often meant: cart and card."""
    short, long = sorted((given, known), key=len)
    if len(long) < _SHORTEST_CHECKED or any(character.isdigit() for character in given + known):
        return False
    dropped = (long[:n] + long[n + 1 :] for n in range(len(long)))
    exchanged = (long[:n] + long[n + 1] + long[n] + long[n + 2 :] for n in range(len(long) - 1))
    return short in (*dropped, *exchanged)


def _path(text: Any) -> Path:
    try:
        return paths.parse(text) if isinstance(text, str) else ()
    except ValueError:  # reported with the mistakes of form
        return ()


def _compiled(text: Any) -> Expression | None:
    try:
        return Expression(text) if isinstance(text, str) else None
    except ValueError:
        return None
