"""The actions that replies may report, from the names of the tools that write."""

from collections.abc import Iterator

from statecheck.infer.enums import is_status
from statecheck.infer.model import Entity, Rule, Source
from statecheck.infer.tools import glob
from statecheck.infer.traffic import Tool, Traffic
from statecheck.state.values import is_number
from statecheck.text import naming
from statecheck.text.tool_names import FINAL, FORMS, NEED_AN_OBJECT, VAGUE


def action_rules(
    traffic: Traffic, entities: dict[str, Entity], types: dict[str, Rule], sources: list[Source]
) -> dict[str, Rule]:
    tools = sorted((t for t in traffic.tools.values() if not t.stays_inferred), key=lambda tool: tool.name)
    writers = [tool for tool in tools if tool.purpose.writes]
    editors = [tool for tool in writers if tool.purpose.verb in VAGUE]
    actions: dict[str, Rule] = {}
    for verb in dict.fromkeys(tool.purpose.verb for tool in writers if tool not in editors):
        own = [tool for tool in writers if tool.purpose.verb == verb]
        stand_ins = [t for t in editors if verb not in FINAL or "status" in (*t.arguments, *t.purpose.nouns)]
        done, nouns = FORMS[verb]
        objects = list(dict.fromkeys(noun for tool in own for noun in tool.purpose.nouns[-1:]))
        if verb in NEED_AN_OBJECT and not objects:
            continue
        actions[verb] = {
            "tools": [glob(tool) for tool in (*own, *stand_ins)],
            "verbs": [done],
            "nouns": nouns,
            "objects": objects if verb in NEED_AN_OBJECT else [],
            "amount": "args.amount" if not stand_ins and all(map(_takes_amount, own)) else None,
            "already": " or ".join(dict.fromkeys(_shown_by_status(verb, entities, types))),
        }
    if editors:
        actions["change"] = {
            "tools": [glob(tool) for tool in writers],
            "verbs": ["updated", "changed", "modified"],
            "nouns": ["update", "change", "modification"],
        }
    payers = [
        s.tool for s in sources if s.tool.purpose.effect == "changes" and _has_payments(s.entity, entities)
    ]
    if payers and "refund" not in actions:
        actions["refund"] = {
            "tools": [glob(tool) for tool in writers if tool.purpose.effect != "creates"],
            "verbs": ["refunded"],
            "nouns": ["refund"],
            "already": " or ".join(_shown_by_status("cancel", entities, types)),
        }
    return actions


def _takes_amount(tool: Tool) -> bool:
    return bool(tool.calls) and all(is_number(call.args.get("amount")) for call in tool.calls)


def _has_payments(entity: Entity, entities: dict[str, Entity]) -> bool:
    return any(
        e.parent is entity and naming.has(e.name, ("payment", "transaction")) for e in entities.values()
    )


def _shown_by_status(verb: str, entities: dict[str, Entity], types: dict[str, Rule]) -> Iterator[str]:
    for entity in entities.values():
        for column in entity.columns:
            if is_status(column) and len(column.path) == 1 and naming.is_spellable(column.name):
                for value in types.get(column.type or "", {}).get("values", ()):
                    if any(word.startswith(verb) or word == FORMS[verb][0] for word in naming.split(value)):
                        yield f"{column.name} == '{value}'"
