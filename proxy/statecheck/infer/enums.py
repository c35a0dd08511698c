"""Turns text columns with a small vocabulary into types. Only here are logged values copied."""

import re
from collections.abc import Iterator

from statecheck.infer.model import Column, Entity, Rule
from statecheck.infer.traffic import Traffic
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.text import naming
from statecheck.text.wordlists import listed

# Capitalised words may be names, and words with digits identifiers.
_TERM = re.compile(r"[a-z][a-z_ ()-]{1,29}|[A-Z][A-Z_]{1,19}")
_STATUS = re.compile(r"[A-Za-z][A-Za-z_ ()-]{1,29}")
_CODE = re.compile("[A-Z]{3}")
_PLACE_NAME = re.compile(r"[^\W\d_][\w .'/-]{1,39}")
_ADDRESS_PARTS = listed("schema", "address_parts")
_NAME_PARTS = listed("schema", "name_parts")
_LEDGER_ENTRIES = listed("schema", "ledger_entries")
_MOST_TERMS, _MOST_CODES = 12, 60
_REPEATS = 3  # how many records must share the average value


def find_enums(traffic: Traffic, entities: dict[str, Entity], types: dict[str, Rule]) -> None:
    columns = [column for entity in entities.values() for column in entity.columns]
    personal = {str(v).lower() for c in columns if _is_personal(c) for v in c.scalars if isinstance(v, str)}
    personal |= {
        word for c in columns if _names_people(c) for v in c.scalars for word in naming.split(str(v))
    }
    groups: list[tuple[list[Column], set[str]]] = []
    for column in columns:
        if column.type == "text" and _only_confuses(column):
            column.rule.clear()
        elif column.type == "text" and _is_enum(column, personal):
            members, values = [column], set(column.scalars) - {""}
            for other in [g for g in groups if 2 * len(g[1] & values) >= min(len(g[1]), len(values))]:
                groups.remove(other)
                members, values = other[0] + members, other[1] | values
            groups.append((members, values))
    for members, values in groups:
        name = naming.unused(_name(members, [*types, *entities]), [*types, *entities, *BUILT_IN_TYPES])
        for column in members:
            column.rule["type"] = name
        for column in columns:  # a price for each size
            if column.type in ("money", "count", "number") and not values.isdisjoint(column.members):
                column.rule["by"] = name
                values |= {m for m in column.members if _TERM.fullmatch(m) and m.lower() not in personal}
        glossary = dict(_glossary(traffic, values))
        types[name] = {"values": {value: glossary.get(value, []) for value in sorted(values | set(glossary))}}


def is_status(column: Column) -> bool:
    return naming.stems(column.name)[-1:] in (["status"], ["stage"]) or column.path == ("state",)


def _is_personal(column: Column) -> bool:
    if (
        naming.stems(column.name)[-1:] in (["status"], ["type"], ["tier"], ["level"])
        and len(column.path) == 1
    ):
        return False
    if is_status(column):
        return any(naming.has(other.name, _ADDRESS_PARTS) for other in column.entity.columns)
    return any(naming.has(step, naming.PERSONAL | naming.SECRETS) for step in column.path)


def _names_people(column: Column) -> bool:
    return column.type == "text" and naming.has(column.name, _NAME_PARTS)


def _is_enum(column: Column, personal: set[str]) -> bool:
    scalars = [value for value in column.scalars if value != ""]
    values = set(scalars)
    form = _STATUS if is_status(column) else _TERM
    if column.members or _is_personal(column) or naming.has(column.entity.name, ("address",)):
        return False
    if naming.has(column.name, ("origin", "destination")) and all(map(_CODE.fullmatch, values)):
        return len(values) <= _MOST_CODES
    if not all(form.fullmatch(value) and value.lower() not in personal for value in values):
        return False
    repeats = 1 if naming.has(column.name, naming.CATEGORIES) else _REPEATS
    return len(values) <= _MOST_TERMS and len(scalars) >= repeats * len(values)


def _only_confuses(column: Column) -> bool:
    """Whether replies use its words for other things: "available", or the "refund" of a ledger's entry."""
    values = set(column.scalars)
    is_entry = column.entity.parent is not None and not column.entity.key
    return values == {"available"} or (is_entry and values <= _LEDGER_ENTRIES)


def _name(members: list[Column], taken: list[str]) -> str:
    name = "_".join(naming.split(members[0].name)) or "kind"
    if name in ("origin", "destination"):
        return "place"
    is_vague = name in naming.CATEGORIES or name in taken
    return f"{members[0].entity.name}_{name}" if is_vague else name


def _glossary(traffic: Traffic, values: set[str]) -> Iterator[tuple[str, list[str]]]:
    """A tool that takes nothing and lists a name for each code gives the codes' other words."""
    for tool in traffic.tools.values():
        table = tool.calls[0].result if tool.calls and not tool.arguments else None
        if naming.has(tool.name, naming.PEOPLE) or not isinstance(table, dict) or len(table) > _MOST_CODES:
            continue
        if 2 * len(values & set(table)) > len(values):
            for code, name in table.items():
                if _TERM.fullmatch(code) and isinstance(name, str) and _PLACE_NAME.fullmatch(name):
                    yield code, [name]
