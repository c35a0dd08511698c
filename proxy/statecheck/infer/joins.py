"""Finds the fields that hold another entity's key."""

from statecheck.infer.model import Column, Entity
from statecheck.text import naming

_SHORTEST_TELLING = 5  # shorter keys, such as 17, coincide by chance
_SHARED = 0.2  # a log looks up only some of the records that it refers to


def join(entities: dict[str, Entity]) -> None:
    # Where two entities have the same keys, they belong to the one that is looked up or indexed by them.
    owners: dict[Entity, set[str]] = {}
    for entity in sorted(entities.values(), key=lambda e: (e.parent is not None, not e.indexed)):
        own = next((column for column in entity.columns if list(column.path) == entity.key[:1]), None)
        owner = _owner(own, owners) if own and entity.parent else None
        if own and owner:
            own.rule["type"] = owner.name
            if own.name != owner.key[0] and naming.identified(own.name):
                entity.key = []  # a payment's `payment_id` may be that of the card
        elif entity.key:
            owners[entity] = entity.known_keys()
    for entity in entities.values():
        for column in entity.columns:
            if list(column.path) != entity.key[:1] and (owner := _owner(column, owners)):
                column.rule["type"] = owner.name


def _owner(column: Column, owners: dict[Entity, set[str]]) -> Entity | None:
    scalars = column.scalars
    if not scalars or any(isinstance(value, dict | bool) for value in scalars):
        return None
    values = {str(value) for value in scalars}
    telling = {value for value in values if len(value) >= _SHORTEST_TELLING}
    for entity, keys in owners.items():
        is_named = naming.is_identifier(column.name) and naming.identified(column.name) == entity.name
        if is_named or len(telling & keys) >= _SHARED * min(len(values), len(keys)) > 0:
            return entity
    return None
