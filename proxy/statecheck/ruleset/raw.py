"""Helpers for checks on a rules file before it is validated, when any value may have any shape."""

import difflib
from collections.abc import Collection, Iterator
from typing import Any

from statecheck.ruleset.yaml_reader import Location

Mistakes = Iterator[tuple[Location, str]]


def one_of(location: Location, name: Any, choices: Collection[str], what: str) -> Mistakes:
    if isinstance(name, str) and name not in choices:
        close = difflib.get_close_matches(name, choices, n=1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices) or 'none'}"
        yield location, f"there is no {what} {name}; {hint}"


def field_rules(given: dict[str, Any]) -> Iterator[tuple[Location, Any]]:
    """Each field's rule, at the top level or in an entity."""
    for path, field in mapping(given.get("fields")).items():
        yield ("fields", path), field
    for name, entity in mapping(given.get("entities")).items():
        for path, field in mapping(mapping(entity).get("fields")).items():
            yield ("entities", name, "fields", path), field


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
