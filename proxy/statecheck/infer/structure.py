"""Takes records apart: into nested entities, and into columns of values."""

from collections import Counter
from collections.abc import Iterator

from statecheck.infer.model import Column, Entity, Record, is_scalar
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.state.paths import ANY, Path
from statecheck.state.values import Json
from statecheck.text import naming
from statecheck.text.wordlists import listed

_DEEPEST = 3
_MOST_FIELDS = 60
_OPEN_ENDED = listed("schema", "open_ended")


def take_apart(entities: dict[str, Entity]) -> None:
    """Fills in each entity's columns, and adds the entities nested in it."""
    for entity in list(entities.values()):
        _take_apart(entity, entities, 0)


def _take_apart(entity: Entity, entities: dict[str, Entity], depth: int) -> None:
    # A record that was looked up ten times is no more evidence than one that was looked up once.
    entity.records = list({repr(record): record for record in entity.records}.values())
    for name, values in _members(entity.records).items():
        nested = [item for value in values for item in _items(value)]
        if not _are_records(values, nested):
            entity.columns += _columns(entity, (name,), values)
        elif depth < _DEEPEST:
            child = _child(entity, name, values, entities)
            entities[child.name] = child
            entity.columns.append(Column(entity, (name,), values))
            _take_apart(child, entities, depth + 1)


def _members(records: list[Record]) -> dict[str, list[Json]]:
    members: dict[str, list[Json]] = {}
    for record in records:
        for name, value in record.items():
            if value is not None and naming.is_usable(name):
                members.setdefault(name, []).append(value)
    return dict(list(members.items())[:_MOST_FIELDS])


def _items(value: Json) -> list[Json]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]


def _are_records(values: list[Json], nested: list[Json]) -> bool:
    if not nested or not all(isinstance(item, dict) for item in nested):
        return False
    objects = [value for value in values if isinstance(value, dict)]
    return not objects or _is_open_ended(objects) or _index_key(objects) is not None


def _index_key(objects: list[Record]) -> str | None:
    """The field in which each member of these objects repeats its own key."""
    pairs = [pair for value in objects for pair in value.items()]
    return next((n for n in pairs[0][1] if all(str(item.get(n)) == key for key, item in pairs)), None)


def _is_open_ended(objects: list[Record]) -> bool:
    """Whether the keys are data, and not the names of fields."""
    counts = Counter(name for value in objects for name in value)
    if not all(naming.is_usable(name) and name[0].islower() for name in counts):
        return True
    return len(objects) > 2 and sum(counts.values()) < len(counts) * len(objects) / 2


def _child(parent: Entity, member: str, values: list[Json], entities: dict[str, Entity]) -> Entity:
    noun = "_".join(naming.nouns(member)) or "entry"
    taken = [*entities, *BUILT_IN_TYPES]
    name = naming.unused(f"{parent.name}_{noun}", taken) if noun in taken else noun
    groups = [_items(value) for value in values]
    objects = [value for value in values if isinstance(value, dict) and value]
    records = [record for group in groups for record in group]
    key = _index_key(objects) if objects else None
    if key is None or not naming.is_usable(key):
        key = next((n for n in _members(records) if _is_key(n, noun, records)), None)
    names = [noun.replace("_", " ")] if name != noun else []
    return Entity(name, [key] if key else [], records, parent, member, bool(objects), names)


def _is_key(name: str, noun: str, records: list[Record]) -> bool:
    is_own = naming.is_identifier(name) and naming.identified(name) in ("", noun)
    return is_own and all(is_scalar(record.get(name)) for record in records)


def _columns(entity: Entity, path: Path, values: list[Json]) -> Iterator[Column]:
    objects = [value for value in values if isinstance(value, dict)]
    if not objects:
        yield Column(entity, path, values)
        return
    inner = [item for value in objects for item in value.values() if item is not None]
    are_figures = not any(isinstance(item, str | bool | dict | list) for item in inner)
    if (
        _is_open_ended(objects)
        or naming.has(path[-1], _OPEN_ENDED)
        or (are_figures and naming.is_plural(path[-1]))
    ):
        members = list(dict.fromkeys(name for value in objects for name in value))
        yield Column(entity, (*path, ANY), inner, members)
    elif len(path) < _DEEPEST:
        for name, members_values in _members(objects).items():
            yield from _columns(entity, (*path, name), members_values)
