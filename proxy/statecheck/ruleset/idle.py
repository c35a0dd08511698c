"""Rules that are well-formed, but can be seen to do nothing. They are warned of, and the file still loads."""

from fnmatch import fnmatchcase

from statecheck.ruleset.domain import FieldRule
from statecheck.ruleset.names import one_slip_apart
from statecheck.ruleset.raw import Mistakes
from statecheck.ruleset.rules import Rules
from statecheck.ruleset.yaml_reader import Location
from statecheck.state import paths


def idle_rules(rules: Rules) -> Mistakes:
    yield from _top_level_fields(rules)
    yield from _entities(rules)
    yield from _tools(rules)
    for name, action in rules.actions.items():
        for key in ("when", "amount"):
            if getattr(action, key) and not action.tools:
                yield ("actions", name, key), "does nothing without `tools`, as it is asked of a call"
    for name, type_ in rules.types.items():
        if type_.after and not type_.open:
            yield ("types", name, "after"), "does nothing without `open: true`"


def names_in_scope(rules: Rules, entity: str | None) -> set[str]:
    """Those that the file declares for a field's expressions. A record may hold others."""
    names = {"now", "old", "value", *rules.entities}
    for path in filter(None, map(paths.parse, rules.fields)):
        names.update(path if entity is None else path[:1])
    if entity is not None:
        rule = rules.entities[entity]
        names.update(name.partition(".")[0] for name in (*rule.fields, *rule.key, *rule.label))
        names.update(e.inside[1] for e in rules.entities.values() if e.inside and e.inside[0] == entity)
    return names


def _top_level_fields(rules: Rules) -> Mistakes:
    for name, field in rules.fields.items():
        location, path = ("fields", name), paths.parse(name)
        yield from _field(location, field, names_in_scope(rules, None))
        if field.by:
            yield (*location, "by"), "does nothing outside an entity"
        if field.value and path[-1:] == (paths.ANY,):
            yield (*location, "value"), "needs a field with a name, not *"
        places = {entity: rules.place(entity) for entity in rules.entities}
        owners = [e for e, place in places.items() if len(path) > len(place) and paths.overlaps(path, place)]
        for key in ("value", "also", "names", "unit") if owners else ():
            if getattr(field, key):
                yield (*location, key), f"does nothing here; move it to entities.{owners[-1]}.fields"


def _entities(rules: Rules) -> Mistakes:
    for name, entity in rules.entities.items():
        for key in ("key", "label"):
            for index, field_name in enumerate(getattr(entity, key)):
                if "" in field_name.split("."):
                    yield (
                        ("entities", name, key, index),
                        f"{field_name} has a stray dot, so it names no field",
                    )
        for field_name, field in entity.fields.items():
            yield from _field(("entities", name, "fields", field_name), field, names_in_scope(rules, name))


def _field(location: Location, field: FieldRule, known: set[str]) -> Mistakes:
    if field.opposites and field.type not in (None, "boolean"):
        yield (*location, "opposites"), f"does nothing for a field of type {field.type}"
    for key in ("value", "also"):
        for index, formula in enumerate(getattr(field, key)):
            for name in sorted(formula.names - known):
                if close := [other for other in sorted(known) if one_slip_apart(name, other)]:
                    advice = f"did you mean {close[0]}? If not, list it under fields"
                    yield (*location, key, index), f"nothing declares {name}; {advice}"


def _tools(rules: Rules) -> Mistakes:
    names = list(rules.tools)
    for position, (name, tool) in enumerate(rules.tools.items()):
        location = ("tools", name)
        wider = [other for other in names[:position] if "*" in name and fnmatchcase(name, other)]
        if wider:
            yield location, f"is never reached, as {wider[0]} comes first"
        if tool.distrusts and not any(recording.entity for recording in tool.records):
            yield (*location, "distrusts"), "does nothing unless the tool records an entity"
        reads_result = any(not r.source or "result" in r.source.names for r in tool.records)
        if (
            tool.pattern
            and not tool.pattern.groupindex
            and reads_result
            and not any(r.extra for r in tool.records)
        ):
            yield (*location, "pattern"), "has no named group, such as (?P<amount>...), so it gives no field"
        for index, recording in enumerate(tool.records):
            if recording.path and recording.extra:
                yield (*location, "records", index, "with"), "does nothing with `path`; it adds to an entity"
            if recording.path and paths.ANY in recording.path.split("."):
                yield (*location, "records", index, "path"), "cannot be written, as it holds *"
