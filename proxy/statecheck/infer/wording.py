"""What replies call records and their fields, going by the keys."""

import re
from typing import Any

from statecheck.infer.enums import is_status
from statecheck.infer.model import Column, Entity, Rule
from statecheck.infer.patterns import pattern_for
from statecheck.state.values import Json
from statecheck.text import naming
from statecheck.text.wordlists import load

_WORDINGS: list[dict[str, Any]] = load("schema")["wordings"]
_SYNONYMS: dict[str, list[str]] = load("schema")["record_synonyms"]
_NAME_PARTS: list[list[str]] = load("schema")["name_pairs"]


def add_wording(entities: dict[str, Entity], types: dict[str, Rule]) -> None:
    for entity in entities.values():
        _label(entity, types)
        _pattern(entity, types)
        entity.names += [name for name in _SYNONYMS.get(entity.name, ()) if name not in entities]
        for column in entity.columns:
            if column.type:
                _word(column)
            if "values" in types.get(column.type or "", ()) and "after" not in column.rule:
                _extend(column.rule, {"names": _category_names(column)})


def _word(column: Column) -> None:
    key = " ".join(naming.stems(column.name))
    for wording in _WORDINGS:
        if wording.get("type") in (None, column.type) and re.search(wording.get("key", ""), key):
            _extend(column.rule, wording["rule"])
    if column.type == "money" and key == "amount" and column.entity.indexed:
        _extend(column.rule, {"names": ["balance"]})
    if column.type == "count" and (
        match := re.fullmatch(r"(available) (\w+)", " ".join(naming.split(column.name)))
    ):
        _extend(column.rule, {"names": [match[2], f"{match[2]} {match[1]}"]})


def _category_names(column: Column) -> list[str]:
    """`cancel_reason` is also the "reason", and `membership` the "membership level" or a "full member"."""
    *qualifiers, head = naming.split(column.name) or [""]
    if head in naming.CATEGORIES:
        owner = column.entity.name.replace("_", " ")
        return [head] if qualifiers else [f"{owner} {head}"] + ([owner] if head in ("source", "kind") else [])
    key = " ".join([*qualifiers, head])
    return [
        f"{key} (type|class|level|tier|status)",
        key.removesuffix("ship") if key.endswith("ship") else "class",
    ]


def _extend(rule: Rule, more: dict[str, list[Json]]) -> None:
    for key, items in more.items():
        rule[key] = [*rule.get(key, ()), *items]


def _label(entity: Entity, types: dict[str, Rule]) -> None:
    columns = {".".join(column.path): column for column in entity.columns}
    for column in entity.columns:  # "Ada" alone says too little to be checked
        if any(column.name in parts for parts in _NAME_PARTS):
            column.rule.clear()
    for first, last in _NAME_PARTS:
        if first in columns and last in columns and "name" not in columns:
            names = [entity.name.replace("_", " ")]
            entity.derived["name"] = {"type": "name", "names": names, "value": f"{first} + ' ' + {last}"}
            entity.label = ["name"]
            return
    for name in ("name", "title", f"{entity.name}_name"):
        if name in columns and columns[name].type == "text":
            entity.label = [name]
            columns[name].rule.clear()
            return
    # Nobody reads out a card's id: it goes by its kind and its last digits.
    if digits := [name for name, column in columns.items() if column.type == "last_four"]:
        kinds = [
            name
            for name, column in columns.items()
            if "values" in types.get(column.type or "", ())
            and len(column.values) == len(entity.records)
            and not is_status(column)
        ]
        entity.label = [*kinds[:1], *digits]


def _pattern(entity: Entity, types: dict[str, Rule]) -> None:
    own = next((column for column in entity.columns if list(column.path) == entity.key[:1]), None)
    if own is None or own.type is not None:
        return
    terms = (term for column in entity.columns for term in types.get(column.type or "", {}).get("values", ()))
    entity.pattern = pattern_for(entity.known_keys(), naming.split(" ".join([entity.name, *terms])))
