"""Naming a tool switches inference off for it, so a rule must not know less than no rule would."""

from statecheck.infer.model import Column, Entity, Rule, Source
from statecheck.infer.tools import glob
from statecheck.infer.traffic import Call, Tool, Traffic
from statecheck.state.paths import dig, members
from statecheck.state.values import is_number
from statecheck.text import naming

_OF_THE_LIST = ("count", "message", "limit", "offset", "query")


def lossy_tools(
    traffic: Traffic, entities: dict[str, Entity], sources: list[Source], tools: dict[str, Rule]
) -> set[Tool]:
    """Those whose rules, as drafted, check less than inference does."""
    columns = (column for entity in entities.values() for column in entity.columns)
    poor = {column.entity.root for column in columns if _is_unchecked(column, entities)}
    # If what a write returns cannot be described, what it changes is better left inferred too.
    for tool in traffic.tools.values():
        rule = tools.get(glob(tool))
        if rule is None or rule["records"] or not any(call.is_state for call in tool.calls):
            continue
        homes = {path.split(".")[0] for path in rule["forgets"]}
        poor |= {source.entity for source in sources if source.entity.place.split(".")[0] in homes}
    lossy = {tool for tool in {source.tool for source in sources} if _loses_state(tool, sources)}
    return lossy or {source.tool for source in sources if source.entity in poor}


def _is_unchecked(column: Column, entities: dict[str, Entity]) -> bool:
    """Of an entity, only the fields that have a type are checked."""
    if any(isinstance(value, dict) for value in column.scalars):
        return not any(
            e.parent is column.entity and e.member == ".".join(column.path) for e in entities.values()
        )
    is_key = column.name in column.entity.key or naming.is_identifier(column.name)
    return not column.type and not is_key and any(map(is_number, column.scalars))


def _loses_state(tool: Tool, sources: list[Source]) -> bool:
    """Whether its results hold something that these records would leave out."""
    own = [source for source in sources if source.tool is tool]
    recorded = {call for source in own for call, _ in source.found}
    places = {tuple(source.origin.split(".")[1:]) for source in own}
    return any(_has_more(call, places, (), call in recorded) for call in tool.calls if call.is_state)


def _has_more(call: Call, places: set[tuple[str, ...]], path: tuple[str, ...], is_recorded: bool) -> bool:
    value = dig(call.result, path)
    if path in places:
        return not is_recorded and value not in (None, [], {})
    if isinstance(value, dict) and any(place[: len(path)] == path for place in places):
        return any(_has_more(call, places, (*path, step), is_recorded) for step, _ in members(value))
    if not path:
        return True
    is_a_length = path[-1] == "total" and type(value) is int and not naming.has(call.tool, naming.MONEY)
    return not (value in (None, [], {}) or path[-1] in (*call.args, *_OF_THE_LIST) or is_a_length)
