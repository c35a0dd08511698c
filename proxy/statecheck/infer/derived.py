"""Fields that replies work out: how many of something there are, and what the parts come to."""

from statecheck.infer.changes import is_balance
from statecheck.infer.model import Column, Entity
from statecheck.text import naming
from statecheck.text.wordlists import load

UNCHECKED = "worked_out"
_SUMS: dict[str, list[str]] = load("schema")["sums"]


def add_derived(entities: dict[str, Entity]) -> None:
    for entity in entities.values():
        for column in entity.columns:
            _count_references(entity, column, entities)
        children = [child for child in entities.values() if child.parent is entity]
        _total(entity, children)
        _reserve_sums(entity, children)


def _count_references(entity: Entity, column: Column, entities: dict[str, Entity]) -> None:
    is_list = len(column.path) == 1 and all(isinstance(value, list) for value in column.values)
    noun = "_".join(naming.stems(column.name))
    if not is_list or noun not in entities:
        return
    if column.type == noun and naming.is_spellable(column.name):
        names = [" ".join(naming.split(column.name))]
        entity.derived[f"{noun}_count"] = {"type": "count", "names": names, "value": f"len({column.name})"}
    elif column.type == "count" and entities[noun].parent is not entity:
        column.rule.clear()  # "three of them" may as well count the results of a search


def _reserve_sums(entity: Entity, children: list[Entity]) -> None:
    """The log does not show how a total is reached. Unless a field takes the word, it would mean a price."""
    columns = [c for owner in (entity, *children) for c in owner.columns if c.type == "money"]
    if entity.parent or all(map(is_balance, columns)):
        return
    stored = {word for c in entity.columns if c.type == "money" for word in naming.stems(c.name)}
    names = [name for word, names in _SUMS.items() if word not in stored for name in names]
    if names:
        entity.derived[UNCHECKED] = {"type": "money", "names": names, "value": "[]"}


def _total(entity: Entity, children: list[Entity]) -> None:
    """Any selection of the parts is accepted, since a reply may be about only some of them."""
    if entity.parent or any(c.type == "money" and naming.has(c.name, ("total",)) for c in entity.columns):
        return
    amounts = [
        f"{child.member}.{column.name}"
        for child in children
        for column in child.columns
        if column.type == "money" and len(column.path) == 1 and not child.indexed and not is_balance(column)
        if naming.is_spellable(child.member) and naming.is_spellable(column.name)
    ]
    has_quantities = any(naming.has(c.name, ("quantity", "qty")) for child in children for c in child.columns)
    if not amounts or has_quantities or any(column.path == ("total",) for column in entity.columns):
        return
    people = [
        child.member for child in children if "name" in child.derived and naming.is_spellable(child.member)
    ]
    readings = [f"sums({amount})" for amount in amounts]
    readings += [f"sums(old.{amount})" for amount in amounts]
    readings += [f"[part * len({group}) for part in sums({amounts[0]})]" for group in people]
    names = list(load("schema")["amount_paid"])
    entity.derived["amount_paid"] = {"type": "money", "names": names, "value": readings}
