"""Writes what was inferred as a rules file, with comments on what to check."""

from collections.abc import Iterator

from statecheck.infer.derived import UNCHECKED
from statecheck.infer.layout import entry
from statecheck.infer.model import Entity, Rule
from statecheck.state.values import Json

_OPENING = """\
# A first rules file, inferred by `statecheck init`. It works as it is, but knows only what the log showed.
# `statecheck check LOG --rules FILE --explain` shows what it catches and what it passes over.
version: 1"""
_COMMENTS = {
    "clock": "# Where the system prompt gives the time, which expressions know as `now`.",
    "types": "# Only values seen in the log are listed. Add the rest, and in each [] a value's other words.",
    "entities": (
        "# The records that tools return. Under `names`, add what your replies call each record and field.\n"
        "# A `fixed` field is checked even inside a proposal: remove the mark if a request can change it."
    ),
    "tools": (
        "# What each successful result `records`, and what a call makes unknown (`forgets`).\n"
        "# `unwrap` opens a result's wrappers and recognises failures, as is done for a tool with no rule."
    ),
    "actions": "# A reply may report one of these as done only after one of its tools has succeeded.",
}
_INFERRED = """\
# These tools stay inferred, as with no rules: the log did not show how to describe all that they return.
# Naming one under `tools` or `actions` switches that off."""
_UNCHECKED = "      # Amounts by these names are passed over until `value` says how they are reached."
_DISTRUST = "  # In the log, the next tool's results kept the old value of what it `distrusts`."
_CLOSING = """\
# Pin what matters with cases for `statecheck rules test`. `wrong` has the words that must be flagged.
# examples:
#   - name: a wrong status
#     calls: [{tool: TOOL, args: {id: A1}, result: {id: A1, status: open}}]
#     reply: A1 is closed.
#     wrong: closed"""


def write(
    clock: str | None,
    types: dict[str, Rule],
    entities: dict[str, Entity],
    tools: dict[str, Rule],
    actions: dict[str, Rule],
    inferred: list[str],
) -> str:
    sections: dict[str, list[str]] = {
        "clock": list(entry("pattern", clock, 2)) if clock else [],
        "types": [line for name, rule in types.items() for line in entry(name, rule, 2)],
        "entities": [line for entity in _in_order(entities, None) for line in (*_entity(entity), "")][:-1],
        "tools": list(_tools(tools)),
        "actions": [line for name, rule in actions.items() for line in entry(name, _tidy(rule), 2)],
    }
    parts = ("\n".join([_COMMENTS[name], f"{name}:", *lines]) for name, lines in sections.items() if lines)
    names = [f"#   {line.removesuffix(':')}" for name in inferred for line in entry(name, None)]
    left_out = ["\n".join([_INFERRED, *names])] if names else []
    return "\n\n".join([_OPENING, *parts, *left_out, _CLOSING]) + "\n"


def _in_order(entities: dict[str, Entity], parent: Entity | None) -> Iterator[Entity]:
    for entity in entities.values():
        if entity.parent is parent:
            yield entity
            yield from _in_order(entities, entity)


def _entity(entity: Entity) -> Iterator[str]:
    stored = {
        ".".join(column.path[:-1] if "by" in column.rule else column.path): column.rule
        for column in entity.columns
        if column.type
    }
    fields = stored | {name: rule for name, rule in entity.derived.items() if name not in stored}
    rule = {
        "inside": f"{entity.parent.name}.{entity.member}" if entity.parent else None,
        "key": entity.key,
        "pattern": entity.pattern,
        "label": entity.label,
        "names": entity.names,
    }
    described = {"fields": {name: _short(_tidy(field), "type") for name, field in fields.items()}}
    for line in entry(entity.name, _tidy(rule) | (described if fields else {}), 2):
        if line.startswith(f"      {UNCHECKED}:"):
            yield _UNCHECKED
        yield line


def _tools(tools: dict[str, Rule]) -> Iterator[str]:
    for name, rule in tools.items():
        if rule["distrusts"]:
            yield _DISTRUST
        yield from entry(name, _tidy(rule) or None, 2)


def _tidy(rule: Rule) -> Rule:
    """Without what is empty, and with a list of one as its item."""
    tidied = {}
    for key, value in rule.items():
        if key == "records":
            value = [_tidy(item) if isinstance(item, dict) else item for item in value]
        if value:
            tidied[key] = value[0] if isinstance(value, list) and len(value) == 1 else value
    return tidied


def _short(rule: Rule, key: str) -> Json:
    return rule[key] if list(rule) == [key] and isinstance(rule[key], str) else rule
