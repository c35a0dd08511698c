"""Finds the records in tools' results, their keys, and which of them are of one entity."""

import re
from collections import Counter
from collections.abc import Iterator

from statecheck.folding.results.records import own_key
from statecheck.infer.model import Entity, Record, Source, flatten, is_scalar
from statecheck.infer.traffic import Call, Tool, Traffic
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.state.values import Json
from statecheck.text import naming
from statecheck.text.wordlists import listed

Found = list[tuple[Call, Record]]

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BOUNDS = listed("schema", "bounds")
_DEEPEST_MEMBER = 3
_ALIKE = 0.6  # the share of fields in common that makes two results the same sort of record


def find_sources(traffic: Traffic, entities: dict[str, Entity]) -> list[Source]:
    """Adds to `entities`. Lookups come first, since their names say best what a record is."""
    sources: list[Source] = []
    for tool in sorted(traffic.tools.values(), key=lambda tool: tool.purpose.effect != "reads"):
        if tool.stays_inferred or tool.purpose.effect == "aside":
            continue
        results = [(call, call.result) for call in tool.calls]
        sources += _search(tool, "result", list(tool.purpose.nouns), results, entities)
    for source in sources:
        _extend_key(source)
    for source in sources:
        _take_key_from_arguments(source)
    return sources


def _search(
    tool: Tool, origin: str, nouns: list[str], values: list[tuple[Call, Json]], entities: dict[str, Entity]
) -> Iterator[Source]:
    found = [(call, item) for call, value in values for item in flatten(value) if isinstance(item, dict)]
    if not found:
        return
    single = not any(isinstance(value, list) for _, value in values)
    key = _common_key(found, nouns)
    # In {"member_id": …, "loans": […]} from `list_loans`, the identifier only repeats the question.
    is_echo = key is not None and naming.identified(key) not in ("", *nouns) and key in tool.arguments
    if single and (key is None or is_echo) and origin.count(".") < _DEEPEST_MEMBER:
        inner = list(_in_members(tool, origin, nouns, found, entities))
        if inner:
            yield from inner
            return
    asked = _asked_key(found, nouns) if single else None
    if asked and (key is None or (naming.identified(asked) in nouns and _is_anothers(key, nouns))):
        key = asked
    if key is None and not (single and _is_sole_record(tool, found)):
        return
    entity = _entity(key, nouns, found, entities)
    entity.records += [record for _, record in found]
    yield Source(tool, entity, origin, found)


def _in_members(
    tool: Tool, origin: str, nouns: list[str], found: Found, entities: dict[str, Entity]
) -> Iterator[Source]:
    """The records that an object only holds, as {"loans": […], "count": 2} does."""
    members = [name for name in _names(found) if naming.is_spellable(name)]
    for name in members:
        own = naming.nouns(name)
        generic = set(own) <= naming.ENVELOPES and not set(own) & set(nouns)
        is_wanted = set(own) <= set(nouns) or "_".join(own) in entities
        # The lines of a basket are parts of it, although they are called items.
        has_content = (
            any(naming.has(other, (*naming.MONEY, "total")) for other in members) and len(members) > 1
        )
        if is_wanted or (generic and not (has_content and own == ["item"])):
            values = [(call, record.get(name)) for call, record in found]
            yield from _search(tool, f"{origin}.{name}", nouns if generic else own, values, entities)


def _names(found: Found) -> list[str]:
    return list(dict.fromkeys(name for _, record in found for name in record))


def _common_key(found: Found, nouns: list[str]) -> str | None:
    """A rule has one key for all its records, so only fields that can serve them all are offered."""
    call, first = found[0]
    usable = [name for name in first if naming.is_usable(name) and _tells_apart(name, found)]
    usable.sort(key=lambda name: -len({record[name] for _, record in found}))
    return own_key({name: first[name] for name in usable}, nouns, list(call.args.values()))


def _tells_apart(name: str, found: Found) -> bool:
    if not all(is_scalar(record.get(name)) for _, record in found):
        return False
    sizes = Counter(call for call, _ in found)
    distinct = Counter(call for call, _ in {(call, record[name]) for call, record in found})
    return all(size == 1 or distinct[call] > 1 for call, size in sizes.items())


def _is_anothers(key: str, nouns: list[str]) -> bool:
    return not set(naming.identified(key).split("_")) <= {"", *nouns}


def _asked_key(found: Found, nouns: list[str]) -> str | None:
    """An identifier that only the call has."""
    candidates = [
        name
        for name in found[0][0].args
        if naming.is_identifier(name)
        and naming.is_spellable(name)
        and all(is_scalar(call.args.get(name)) and name not in record for call, record in found)
    ]
    return max(candidates, key=lambda name: naming.identified(name) in nouns, default=None)


def _is_sole_record(tool: Tool, found: Found) -> bool:
    """A lookup that takes no arguments can only be of one thing, unless it gives a table of names."""
    has_fields = all(naming.is_usable(name) and name[0].islower() for name in _names(found))
    return tool.purpose.effect == "reads" and not tool.arguments and has_fields and bool(_names(found))


def _entity(key: str | None, nouns: list[str], found: Found, entities: dict[str, Entity]) -> Entity:
    name = naming.identified(key or "") or (nouns[-1] if nouns else "record")
    fields, keys = set(_names(found)), [key] if key else []
    for entity in entities.values():
        known = {field for record in entity.records[:50] for field in record}
        is_alike = len(fields & known) >= _ALIKE * len(fields | known)
        if entity.key == keys and (entity.name == name or is_alike):
            return entity
    same = entities.get(name)
    if same is not None and same.key and key is not None and key not in fields:
        return same  # asked for by `loan_id`, and stored under `id`
    name = naming.unused(name, [*entities, *BUILT_IN_TYPES])
    entities[name] = Entity(name, keys)
    return entities[name]


def _extend_key(source: Source) -> None:
    """What a lookup gives for one day, without saying which, holds for that day alone."""
    entity = source.entity
    if source.tool.purpose.effect != "reads" or not entity.key:
        return
    for name in source.tool.arguments:
        given = all(_DAY.fullmatch(str(call.args.get(name))) for call, _ in source.found)
        is_new = name not in source.fields and name not in entity.key and naming.is_spellable(name)
        if given and is_new and not naming.has(name, _BOUNDS | naming.PERSONAL):
            entity.key.append(name)


def _take_key_from_arguments(source: Source) -> None:
    entity = source.entity
    for part in entity.key:
        argument = argument_for(entity, part, source.tool)
        if argument and any(part not in record for _, record in source.found):
            source.extra[part] = f"args.{argument}"
            for call, record in source.found:
                record.setdefault(part, call.args.get(argument))


def argument_for(entity: Entity, part: str, tool: Tool) -> str | None:
    """The argument in which a tool is given this part of an entity's key."""
    is_bare = naming.is_identifier(part) and not naming.identified(part)
    for name in filter(naming.is_spellable, tool.arguments):
        owner = naming.identified(name) or "_".join(tool.purpose.nouns[-1:])
        is_its_id = part == entity.key[0] and naming.is_identifier(name) and owner == entity.name
        if is_its_id or (name == part and not is_bare):
            return name
    return None
