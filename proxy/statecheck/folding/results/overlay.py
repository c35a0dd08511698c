"""A ledger with what the conversation's other tools have returned."""

from collections.abc import Sequence
from typing import NamedTuple

from statecheck.folding.ledger import Ledger, batches
from statecheck.folding.results.calls import Call, read_call
from statecheck.folding.results.fold import fold_results
from statecheck.ruleset.rules import Rules, names_tool
from statecheck.state.conversation import Conversation, Message, Tool


class Overlay(NamedTuple):
    ledger: Ledger
    calls: Sequence[Call] = ()


def with_results(ledger: Ledger, messages: Sequence[Message], tools: Sequence[Tool], turn: int) -> Overlay:
    """`turn` is the number of the last, which in a session may be more than the messages show."""
    rules = ledger.rules
    answers = [
        batch
        for batch in batches(Conversation(tuple(messages)))
        if batch.call and is_inferred(rules, batch.call.name)
    ]
    if not answers:
        return Overlay(ledger)
    shift = turn - sum(message.role == "user" for message in messages)
    identity = shift, tools, [(batch.index, batch.turn, batch.call, batch.text) for batch in answers]
    # Most replies follow no new result, so the ledger keeps its last overlay.
    if (kept := ledger.overlay) is not None and kept[0] == identity:
        return Overlay(*kept[1])
    described = {tool.name: tool.description for tool in tools}
    calls = [
        read_call(
            batch.call, batch.text, described.get(batch.call.name, ""), batch.source, batch.turn + shift
        )
        for batch in answers
        if batch.call
    ]
    reserved = [
        rules.home(name)[0]
        for name, rule in rules.entities.items()
        if rule.inside is None and rules.home(name)
    ]
    results = fold_results(ledger.state, calls, reserved)
    laid = ledger.fork()
    laid.state = results.state
    laid.looked_up |= {batch.index: results.written.get(batch.source, []) for batch in answers}
    ledger.overlay = identity, (laid, calls)
    return Overlay(laid, calls)


def is_inferred(rules: Rules, tool: str) -> bool:
    """Whether no rule names the tool."""
    coding = rules.context.coding
    named = (*rules.lines.tools, *(pattern for action in rules.actions.values() for pattern in action.tools))
    is_named = rules.tool(tool) is not None or names_tool(named, tool)
    return (
        rules.infer
        and bool(tool)
        and not is_named
        and not (coding and any(tool in each.names for each in coding.tools))
    )
