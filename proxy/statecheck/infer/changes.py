"""What the log shows calls to change, and so which fields are fixed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from statecheck.infer.enums import is_status
from statecheck.infer.model import Column, Entity, Record, Rule, Source
from statecheck.infer.traffic import Call, Traffic
from statecheck.state.paths import expand
from statecheck.state.values import Json
from statecheck.text import naming
from statecheck.text.wordlists import listed

_PERMANENT = listed("schema", "permanent")
_TRIALS = 5


@dataclass(frozen=True, slots=True)
class Revision:
    """A record seen twice in one conversation."""

    source: Source
    call: Call
    old: Record
    new: Record


def find_revisions(traffic: Traffic, sources: list[Source]) -> list[Revision]:
    given: dict[Call, list[tuple[Source, Record]]] = defaultdict(list)
    for source in sources:
        for call, record in source.found:
            given[call].append((source, record))
    revisions = []
    for thread in traffic.threads:
        latest: dict[tuple[Entity, tuple[str, ...]], Record] = {}
        for call in thread:
            for source, record in given[call]:
                place = source.entity, source.entity.identity(record)
                if place in latest:
                    revisions.append(Revision(source, call, latest[place], record))
                latest[place] = latest.get(place, {}) | record
    return revisions


def is_balance(column: Column) -> bool:
    """A figure that calls about other things use up or refill."""
    is_stored_value = column.name == "amount" and column.entity.indexed
    return column.type in ("money", "count", "number") and (
        is_stored_value or naming.has(column.name, naming.BALANCES)
    )


def mark_fixed(
    traffic: Traffic,
    entities: dict[str, Entity],
    types: dict[str, Rule],
    sources: list[Source],
    revisions: list[Revision],
) -> None:
    writers = [tool for tool in traffic.tools.values() if tool.purpose.effect == "changes"]
    asked = {name for tool in writers for call in tool.calls for name in _keys(call.args)}
    asked = {name.removeprefix("new_") for name in asked.union(*(tool.arguments for tool in writers))}
    acted_on = {source.entity.name for source in sources if source.tool.purpose.writes}
    acted_on |= {naming.identified(name) for tool in writers for name in tool.arguments}
    acted_on |= {noun for tool in writers for noun in tool.purpose.nouns[:1]}
    for entity in entities.values():
        # A catalogue is only ever read. So is a part that others refer to or that has a name of its own.
        is_constant = entity.root.name not in acted_on and not naming.has(entity.root.name, naming.PEOPLE)
        is_constant = (is_constant and bool(entity.root.key)) or bool(
            entity.parent and entity.key and entity.label
        )
        for column in entity.columns:
            if not column.type or column.type in entities or is_status(column) or is_balance(column):
                continue
            is_key = column.name in entity.key
            is_choice = column.type == "boolean" or "values" in types.get(column.type, ())
            is_likely = (
                is_constant
                or (is_choice and _is_tried(column, revisions))
                or naming.has(column.name, _PERMANENT)
            )
            is_asked = column.name in asked and not (is_key or naming.has(column.name, _PERMANENT))
            if is_likely and not is_asked and not any(_changed(column, r) for r in revisions):
                column.rule["fixed"] = True


def _is_tried(column: Column, revisions: list[Revision]) -> bool:
    """Whether enough calls changed its record for it to matter that they left this field alone."""
    own = (r for r in revisions if r.source.entity is column.entity and column.path[0] in r.old)
    return sum(revision.old != revision.new for revision in own) >= _TRIALS


def _keys(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(item)


def _changed(column: Column, revision: Revision) -> bool:
    entity = column.entity
    if entity.root is not revision.source.entity or (entity.parent and not entity.key):
        return False
    old, new = (_values(column, record) for record in (revision.old, revision.new))
    return any(old[key] != new[key] for key in old.keys() & new.keys())


def _values(column: Column, root: Record) -> dict[tuple[str, ...], list[Json]]:
    entity = column.entity
    steps = tuple(entity.place.removeprefix(entity.root.place).split(".")[1:])
    return {
        entity.identity(record): [value for _, value in expand(record, column.path)]
        for _, record in expand(root, steps)
        if isinstance(record, dict) and column.path[0] in record
    }


def add_implications(entities: dict[str, Entity], types: dict[str, Rule], revisions: list[Revision]) -> None:
    """A status that only qualifies the one before it, or notes a request, leaves that one true."""
    for column in (c for entity in entities.values() if not entity.parent for c in entity.columns):
        rule = types.get(column.type or "", {})
        if not is_status(column) or "values" not in rule:
            continue
        steps = [(r.old.get(column.name), r.new.get(column.name)) for r in revisions]
        for new in rule["values"]:
            earlier = [
                old
                for old in rule["values"]
                if old != new
                and (new.startswith(f"{old} ") or ("request" in new.lower() and (old, new) in steps))
            ]
            if earlier:
                rule.setdefault("implies", {})[new] = earlier
