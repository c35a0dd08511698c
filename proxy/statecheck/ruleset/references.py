"""Names in a rules file that point at nothing.

These checks read the raw YAML, so that they are reported along with mistakes of form.
"""

from typing import Any

from statecheck.ruleset.constraints import KINDS
from statecheck.ruleset.domain import BUILT_IN_TYPES
from statecheck.ruleset.raw import Mistakes, field_rules, items, mapping, one_of
from statecheck.ruleset.templates import compile_template
from statecheck.ruleset.yaml_reader import Location
from statecheck.state import paths
from statecheck.state.errors import MalformedEvent
from statecheck.state.events import read_batch


def broken_references(given: dict[str, Any]) -> Mistakes:
    entities = mapping(given.get("entities"))
    declared_types = [*mapping(given.get("types")), *entities]
    for kind in mapping(given.get("modes")):
        yield from one_of(("modes", kind), kind, KINDS, "kind of finding")
    for location, field in field_rules(given):
        yield from _field(location, field, declared_types)
    for name in entities:
        yield from _nesting(name, entities)
    top_level = [name for name, entity in entities.items() if "inside" not in mapping(entity)]
    for name, tool in mapping(given.get("tools")).items():
        yield from _tool(("tools", name), tool, top_level)
    for index, example in enumerate(items(given.get("examples"))):
        for number, event in enumerate(items(mapping(example).get("events"))):
            try:
                read_batch([event], "events")
            except MalformedEvent as error:
                yield ("examples", index, "events", number), error.problem


def _field(location: Location, field: Any, declared_types: list[str]) -> Mistakes:
    try:
        paths.parse(str(location[-1]))
    except ValueError as error:
        yield location, str(error)
    rule = {"type": field} if isinstance(field, str) else mapping(field)
    if "type" in rule:
        yield from one_of((*location, "type"), rule["type"], [*BUILT_IN_TYPES, *declared_types], "type")
    if "by" in rule:
        yield from one_of((*location, "by"), rule["by"], declared_types, "type")


def _nesting(name: str, entities: dict[str, Any]) -> Mistakes:
    location, chain = ("entities", name, "inside"), [name]
    while isinstance(inside := mapping(entities.get(chain[-1])).get("inside"), str):
        parent = inside.partition(".")[0]
        if len(chain) == 1:
            yield from one_of(location, parent, entities, "entity")
        if parent in chain:
            yield location, "an entity cannot be inside itself"
            return
        chain.append(parent)


def _tool(location: Location, tool: Any, entities: list[str]) -> Mistakes:
    rule = {"records": tool} if isinstance(tool, str) else mapping(tool)
    for index, record in enumerate(items(rule.get("records"))):
        recording = {"entity": record} if isinstance(record, str) else mapping(record)
        if "entity" in recording:
            yield from one_of(
                (*location, "records", index), recording["entity"], entities, "top-level entity"
            )
        yield from _template((*location, "records", index, "path"), recording.get("path"))
    for index, template in enumerate(items(rule.get("forgets"))):
        yield from _template((*location, "forgets", index), template)


def _template(location: Location, template: Any) -> Mistakes:
    if isinstance(template, str):
        try:
            compile_template(template)
        except ValueError as error:
            yield location, str(error)
