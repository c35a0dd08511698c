"""Judges the model's own tool calls, before the app sees them."""

from collections.abc import Iterator
from functools import partial

from statecheck.claims.candidate import Mismatch
from statecheck.claims.context import Context
from statecheck.facts.derived import Calculator, View
from statecheck.ruleset.constraints import Precondition
from statecheck.ruleset.rules import names_tool
from statecheck.ruleset.tool_events import place_of, read_arguments
from statecheck.state.conversation import ToolCall
from statecheck.state.values import UNKNOWN, Json


def check_call(context: Context, call: ToolCall) -> Iterator[Mismatch | bool]:
    """For each precondition on the call: a finding, True if it holds, or False if that cannot be told."""
    for name, rule in context.rules.preconditions.items():
        if not names_tool(rule.tools, call.name):
            continue
        arguments, holds = read_arguments(call), requirement(context, rule, call)
        if holds is UNKNOWN or holds:
            yield holds is not UNKNOWN
        else:
            reason = rule.message or f"`{rule.require.text}` is false."
            claimed = {"name": call.name, "arguments": None if arguments is UNKNOWN else arguments}
            yield Mismatch(
                "precondition", None, claimed, None, None, None, f"{call.name}: {reason}", rule=name
            )


def requirement(context: Context, rule: Precondition, call: ToolCall) -> Json:
    return rule.require(partial(_lookup, context, read_arguments(call)))


def _lookup(context: Context, arguments: Json, name: str) -> Json:
    """`args`, `now`, the record whose key the arguments give by the name of its entity, or the state."""
    if name == "args":
        return arguments
    if name == "now":
        return context.now or UNKNOWN
    catalog, entity = context.catalog, context.rules.entities.get(name)
    calculator = Calculator(catalog, context.state, context.now)
    if name == "every()":
        return lambda kind: [View(calculator, thing) for thing in catalog.of_kind.get(kind, ())]
    if entity is None or entity.inside is not None:
        return context.state.get((name,))
    path = place_of(context.rules, name, arguments)
    thing = catalog.things.get(path) if path is not None else None
    return View(calculator, thing) if thing else UNKNOWN
