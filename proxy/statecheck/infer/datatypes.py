"""Gives each column a type, from its name and its values."""

import re
from collections.abc import Callable

from statecheck.infer.model import Column, Entity, Rule
from statecheck.infer.patterns import pattern_for
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.state.values import Json, is_number
from statecheck.text import naming
from statecheck.text.wordlists import listed

_LONGEST_TEXT = 60  # longer text is prose, which replies paraphrase
_COUNTS = listed("schema", "counts")
_NOT_MONEY = _COUNTS | listed("schema", "not_money")
_PERCENTAGES = listed("schema", "percentages")
_RAW_NUMBERS = listed("schema", "raw_numbers")
_STREET = r"\d{1,4} (?:[A-Z][a-z]+ ){1,2}(?:Drive|Street|Avenue|Lane|Road|Boulevard|Way|Court)"
_EMAIL = r"[\w.+-]+@[\w-]+(?:\.[a-z]+)+"
_LAST_FOUR = r"(?i)(?:ending(?: in| with)?|last (?:four|4)(?: digits)?|\*{4})\W{0,5}(\d{4})"

# The type, what its key looks like, what its stored values look like, and how replies write one.
_WRITTEN = (
    ("email", "", _EMAIL, _EMAIL),
    ("street", "address|street|line", r"\d+ [A-Za-z ]+", _STREET),
    ("last_four", "last_?(four|4)", r"\d{4}", _LAST_FOUR),
    ("zip", "zip|postal", r"\d{5}", r"\d{5}"),
)
_FORMS = (
    ("boolean", "(?i)yes|no|true|false"),
    ("date", r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"),
    ("time", r"\d\d?:\d\d(:\d\d)?(\+\d)?"),
    ("money", r"-?[$€£]\d[\d,.]*"),
)


def assign_types(entities: dict[str, Entity], types: dict[str, Rule]) -> None:
    """A column that is left without a type is left out of the rules."""

    def declare(name: str, pattern: str) -> str:
        rule = {"pattern": pattern}
        if types.get(name) != rule:
            name = naming.unused(name, [*types, *entities, *BUILT_IN_TYPES])
        types[name] = rule
        return name

    for entity in entities.values():
        for column in entity.columns:
            if column.type or list(column.path) == entity.key[:1] or naming.has(column.name, naming.SECRETS):
                continue
            if type_ := _type(column, declare):
                column.rule["type"] = type_


def _type(column: Column, declare: Callable[[str, str], str]) -> str | None:
    values = [value for value in column.scalars if value != ""]
    if not values:
        return None
    if all(isinstance(value, dict) for value in values):
        is_list = all(isinstance(value, list) for value in column.values)
        return "count" if is_list and naming.is_plural(column.name) else None
    if all(isinstance(value, bool) for value in values):
        return "boolean"
    if all(map(is_number, values)):
        return _numeric(column, values)
    if not all(isinstance(value, str) for value in values):
        return None
    for name, key, stored, written in _WRITTEN:
        if re.search(key, column.name, re.IGNORECASE) and _fit(stored, values):
            return declare(name, written)
    for name, form in _FORMS:
        if _fit(form, values):
            return name
    if _fit(r"-?[\d,]+(\.\d+)?", values) and _numeric(column, values) == "money":
        return "money"
    if _fit(r"\d{7,}", values) and not naming.is_identifier(column.name):
        return None  # keys of something that the log never looks up
    if naming.is_identifier(column.name):
        pattern = pattern_for(set(values), ())
        return declare("_".join(naming.stems(column.name)), pattern) if pattern else None
    return "text" if max(map(len, values)) <= _LONGEST_TEXT else None


def _fit(pattern: str, values: list[str]) -> bool:
    return all(re.fullmatch(pattern, value) for value in values)


def _numeric(column: Column, values: list[Json]) -> str | None:
    name = column.name
    # Replies restate cents and timestamps in other units.
    if naming.is_identifier(name) or naming.has(name, _RAW_NUMBERS):
        return None
    if naming.has(name, _PERCENTAGES):
        return "percent"
    is_whole = all(isinstance(value, int) for value in values)
    is_total = naming.split(name)[-1:] == ["total"] and not is_whole
    if (naming.has(name, naming.MONEY) or is_total) and not naming.has(name, _NOT_MONEY):
        return "money"
    is_count = naming.has(name, _COUNTS) or naming.split(name) != naming.stems(name)
    return "count" if is_whole and is_count else "number"
