"""Lookups whose result is a bare value, or a sentence with an amount in it."""

import re
from collections.abc import Iterator

from statecheck.infer.model import Entity, Source, is_scalar
from statecheck.infer.sources import argument_for
from statecheck.infer.traffic import Tool, Traffic
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.ruleset.tool_events import scalar
from statecheck.text import naming

# Only these are copied from a result into its pattern, because its other words may be personal.
_AMOUNT = r"[$€£]\s?(?P<{}>\d+(?:,\d{{3}})*(?:\.\d+)?)"
_ANY_AMOUNT = re.compile(_AMOUNT.format("amount"))
_BARE = re.compile(r"[\w#.:-]{1,40}")


def find_plain_sources(traffic: Traffic, entities: dict[str, Entity]) -> Iterator[Source]:
    for tool in traffic.tools.values():
        is_plain = (
            tool.calls and not tool.stays_inferred and all(is_scalar(call.result) for call in tool.calls)
        )
        if is_plain and tool.purpose.effect == "reads" and tool.purpose.nouns:
            source = _key_lookup(tool, entities) or _field_lookup(tool, entities)
            if source is not None:
                source.entity.records += [record for _, record in source.found]
                yield source


def _key_lookup(tool: Tool, entities: dict[str, Entity]) -> Source | None:
    """`find_member_id(email)`: the arguments are fields of the record whose key is returned."""
    for entity in entities.values():
        if len(entity.key) != 1 or not set(entity.name.split("_")) <= set(tool.purpose.nouns):
            continue
        if not entity.known_keys().isdisjoint(str(call.result) for call in tool.calls):
            found = [(call, {entity.key[0]: call.result}) for call in tool.calls]
            return Source(tool, entity, "args", found, {entity.key[0]: "result"})
    return None


def _field_lookup(tool: Tool, entities: dict[str, Entity]) -> Source | None:
    """`get_balance(member_id)`: the result is one field of the record that the arguments name."""
    name, texts = tool.purpose.nouns[-1], [str(call.result) for call in tool.calls]
    if not naming.is_spellable(name) or name in entities or naming.is_identifier(name):
        return None
    if all(_BARE.fullmatch(text) for text in texts):
        pattern, values = None, [call.result for call in tool.calls]
    elif name in naming.MONEY and all(len(_ANY_AMOUNT.findall(text)) == 1 for text in texts):
        pattern, values = _AMOUNT.format(name), [scalar(_ANY_AMOUNT.findall(text)[0]) for text in texts]
    else:
        return None
    entity = _subject(tool, entities)
    if entity is None:
        return None
    arguments = {part: argument_for(entity, part, tool) or "" for part in entity.key}
    found = [
        (call, {part: call.args.get(argument) for part, argument in arguments.items()} | {name: value})
        for call, value in zip(tool.calls, values, strict=True)
    ]
    extra = {part: f"args.{argument}" for part, argument in arguments.items()}
    if pattern:
        return Source(tool, entity, "result", found, extra, pattern)
    return Source(
        tool, entity, "args", found, {k: v for k, v in extra.items() if k != v[5:]} | {name: "result"}
    )


def _subject(tool: Tool, entities: dict[str, Entity]) -> Entity | None:
    """The entity whose key is all that the tool is given. Any other argument may change the answer."""
    for entity in entities.values():
        if entity.key and {argument_for(entity, part, tool) for part in entity.key} == set(tool.arguments):
            return entity
    keys = list(tool.arguments)
    if len(keys) > 1 or not all(naming.is_identifier(key) and naming.is_spellable(key) for key in keys):
        return None
    name = naming.identified(keys[0]) if keys else "account"
    if not keys and name in entities and not entities[name].key:
        return entities[name]
    if not name or name in entities or name in BUILT_IN_TYPES:
        return None
    entities[name] = Entity(name, keys)
    return entities[name]
