"""A rule for each tool: what it records, and what it makes unknown."""

import re
from collections.abc import Iterator

from statecheck.infer.changes import Revision, is_balance
from statecheck.infer.model import Entity, Rule, Source, is_scalar
from statecheck.infer.sources import argument_for
from statecheck.infer.traffic import Tool, Traffic
from statecheck.state.values import Json
from statecheck.text import naming
from statecheck.text.tool_names import purpose


def glob(tool: Tool) -> str:
    """The tool's name as a pattern that matches nothing else, and that YAML cannot take for `<<`."""
    return re.sub(r"[*?\[<]", r"[\g<0>]", tool.name)


def tool_rules(
    traffic: Traffic, entities: dict[str, Entity], sources: list[Source], revisions: list[Revision]
) -> dict[str, Rule]:
    rules = {}
    for tool in sorted(traffic.tools.values(), key=lambda tool: (tool.purpose.writes, tool.name)):
        own = [source for source in sources if source.tool is tool]
        may_write = tool.purpose.writes
        forgets = list(dict.fromkeys(_forgets(tool, own, entities))) if may_write else []
        # Inference takes nothing from an aside, and naming one tells the actions that it did none of them.
        is_named = own or tool.purpose.effect == "aside" or _needs_a_rule(tool, forgets)
        if not is_named:
            continue
        rules[glob(tool)] = {
            "pattern": next((source.pattern for source in own), None),
            "records": [_recording(source) for source in own],
            "unwrap": tool.purpose.effect != "aside",
            "forgets": forgets,
            "distrusts": _distrusts(tool, revisions) if may_write else [],
        }
    return rules


def _needs_a_rule(tool: Tool, forgets: list[str]) -> bool:
    """With no rule, a write forgets only the records that it names, and would leave stale balances."""
    return bool(forgets and purpose(tool.name).verb)


def _is_partial(source: Source) -> bool:
    """Whether it lacks a field that most of the entity's records have."""
    records = source.entity.records
    missing = {name for record in records for name in record} - source.fields
    if source.origin == "args" or source.pattern:
        return True
    fuller = [record for record in records if not record.keys() <= source.fields]
    return 2 * len(missing) > len(source.fields) or any(
        sum(name in record for record in fuller) * 2 > len(records) for name in missing
    )


def _recording(source: Source) -> Json:
    details = {
        "from": source.origin if source.origin != "result" else None,
        "with": source.extra,
        "partial": _is_partial(source),
    }
    return {"entity": source.entity.name, **details} if any(details.values()) else source.entity.name


def _forgets(tool: Tool, own: list[Source], entities: dict[str, Entity]) -> Iterator[str]:
    whole = [source.entity for source in own if not _is_partial(source)]
    named = False
    for entity in entities.values():
        if entity.parent or entity in whole:
            continue
        argument = argument_for(entity, entity.key[0], tool) if entity.key else None
        is_subject = any(s.entity is entity for s in own) if own else entity.name in tool.purpose.nouns
        # The result does not say what became of the record, so nothing in it can be relied on.
        if argument and (is_subject or not own):
            named = True
            yield f"{entity.name}s.{{args.{argument}}}" if len(entity.key) == 1 else entity.place
        elif tool.purpose.writes and (not entity.key or (is_subject and tool.purpose.effect == "changes")):
            yield entity.place
    for entity in entities.values() if tool.purpose.writes or named else ():
        for column in entity.columns if entity.root not in whole else ():
            is_list = any(isinstance(value, list) for value in column.values)
            grows = tool.purpose.effect == "creates" and is_list and any(column.type == e.name for e in whole)
            if is_balance(column) or grows:
                yield ".".join((entity.place, *column.path))


def _distrusts(tool: Tool, revisions: list[Revision]) -> list[str]:
    """Fields for which the result kept the old value each time that another was asked for."""
    own = [revision for revision in revisions if revision.source.tool is tool]
    ignored = []
    for name in filter(naming.is_usable, tool.arguments):
        asked = [
            revision
            for revision in own
            if is_scalar(revision.call.args.get(name))
            and is_scalar(revision.old.get(name))
            and revision.call.args[name] != revision.old[name]
        ]
        is_figure = any(not isinstance(r.old[name], str) for r in asked)  # `amount` may be how much to add
        if len(asked) > 1 and not is_figure and all(r.new.get(name) == r.old[name] for r in asked):
            ignored.append(name)
    return ignored
