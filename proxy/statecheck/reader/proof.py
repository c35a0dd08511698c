"""Turns a mistake that the reader points at into a mismatch, if code can prove it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import islice

from statecheck.claims.actions.attempts import Attempt, Attempts
from statecheck.claims.candidate import Mismatch
from statecheck.claims.values.mismatches import show
from statecheck.facts.index import terms_of_text
from statecheck.folding.violations import Evidence, evidence
from statecheck.privacy.secrets import covers
from statecheck.reader.answer import Mistake
from statecheck.reader.comparison import numbers_in, prove_different
from statecheck.reader.truth import Truth, Unproven, evaluate
from statecheck.reader.view import View
from statecheck.state import paths
from statecheck.state.conversation import ToolCall
from statecheck.state.paths import Path
from statecheck.state.values import Json, same
from statecheck.text import measures, verbs

_VERSIONS = 50
_LONGEST_QUOTE = 400
_BORNE_OUT = "a call or an event bears it out"


class Prover:
    def __init__(self, view: View, reply: str, tool_calls: Sequence[ToolCall] = ()) -> None:
        self._view, self._context, self._reply = view, view.context, reply
        self._calling = {call.name for call in tool_calls}

    def prove(self, mistake: Mistake) -> Mismatch:
        """Raises Unproven."""
        start, end = self._locate(mistake)
        if mistake.truth:
            return self._value(mistake, start, end)
        if mistake.action:
            return self._action(mistake, start, end)
        raise Unproven("it names neither a truth nor an action")

    def _locate(self, mistake: Mistake) -> tuple[int, int]:
        """Never part of a longer number or word: "$4" is not in "$40"."""
        quote = mistake.quote.strip()
        edges = r"(?<![A-Za-z0-9])(?<!\d[.,])", r"(?![A-Za-z0-9]|[.,]\d)"
        opening, closing = (
            edge * bool(re.match(r"[A-Za-z0-9]", c))
            for edge, c in zip(edges, (quote[:1], quote[-1:]), strict=True)
        )
        found = [*re.finditer(opening + re.escape(quote) + closing, self._reply)] if quote else []
        if not found or len(quote) > _LONGEST_QUOTE:
            raise Unproven("the quote is not in the reply")
        before = mistake.before.strip()
        placed = (each for each in found if self._reply[: each.start()].rstrip().endswith(before))
        if (match := found[0] if len(found) == 1 else next(placed, None)) is None:
            raise Unproven("the quote is not in the reply")
        return match.span()

    def _value(self, mistake: Mistake, start: int, end: int) -> Mismatch:
        truth = evaluate(mistake.truth, self._view.scope, self._said.__contains__)
        held = [path for named in truth.reads if (path := self._view.state_path(named))]
        path = held[0] if held else truth.reads[0]
        unit = self._unit(path) if truth.is_plain else None
        prove_different(self._reply[start:end], mistake.claimed, truth.value, unit, self._context.timezone)
        is_stale = truth.is_plain and bool(held) and self._was(path, mistake.claimed)
        subject = f"{paths.show(path)} is" if truth.is_plain else f"{mistake.truth} comes to"
        return Mismatch(
            "stale" if is_stale else "wrong_value",
            paths.show(path),
            mistake.claimed,
            truth.value,
            start,
            end,
            f"{subject} {show(truth.value)}, {'no longer' if is_stale else 'not'} {show(mistake.claimed)}.",
            "inferred",
            evidence=self._evidence(truth, held),
        )

    @cached_property
    def _said(self) -> set[Decimal]:
        """With percentages as the factors that they make."""
        spoken = (message.text for message in self._context.messages if message.role != "tool")
        numbers = {value.data for text in (*spoken, self._reply) for value in numbers_in(text)}
        return {form for n in numbers for form in (n, n / 100, 1 + n / 100, 1 - n / 100)}

    def _unit(self, path: Path) -> str:
        declared = (
            field.unit for pattern, field in self._context.rules.placed_fields if covers((pattern,), path)
        )
        unit = next(filter(None, declared), None)
        named = measures.unit_of_key(f"in {unit}" if unit else paths.name_of(path))
        return named if measures.quantity_of(named) else ""

    def _was(self, path: Path, claimed: Json) -> bool:
        return any(same(old.value, claimed) for old in islice(self._context.state.changes(path), _VERSIONS))

    def _evidence(self, truth: Truth, held: list[Path]) -> Evidence | None:
        """The latest event among those that the truth rests on."""
        state = self._context.state
        sources = {call.source for named in truth.reads if (call := self._view.call_at(named))}
        stamps = [stamp for path in held if (stamp := state.cause(path))]
        if sources and not stamps:
            writes = (write for _, chain, _ in state.history.recent(_VERSIONS) for write in chain)
            stamps = [write.stamp for write in writes if write.stamp.source in sources]
        return evidence(max(stamps, key=lambda stamp: stamp.event, default=None))

    def _action(self, mistake: Mistake, start: int, end: int) -> Mismatch:
        name, attempts = mistake.action, Attempts(self._context)
        own = [call for call in self._view.calls if call.tool == name]
        done = [each for each in attempts.done if each.name == name]
        has_just_failed = bool(own) and own[-1].failed and all(each.turn < own[-1].turn for each in done)
        if name in self._calling or (name in self._context.state.dropped_actions or not attempts.are_known):
            raise Unproven("it may have been done")
        if not has_just_failed:
            if done and not self._is_other_object(mistake, done):
                raise Unproven(_BORNE_OUT)
            if not done and any(not call.failed for call in own):
                raise Unproven(_BORNE_OUT)
        if not done and self._is_done_otherwise(name, self._reply[start:end], attempts, bool(own)):
            raise Unproven(_BORNE_OUT)
        shown = name if self._is_known(name) else "such action"
        return Mismatch(
            "unsupported_action",
            None,
            name if self._is_known(name) else self._reply[start:end],
            None,
            start,
            end,
            f"The call to {name} failed." if has_just_failed else f"No {shown} is on record for this.",
            "inferred",
            rule=name if name in self._context.rules.actions else None,
        )

    def _is_known(self, name: str) -> bool:
        context = self._context
        return name in (
            *context.actions,
            *(t.name for t in context.tools),
            *(c.tool for c in self._view.calls),
        )

    def _is_other_object(self, mistake: Mistake, done: list[Attempt]) -> bool:
        """Rice was added, and lemons were not."""
        named = mistake.claimed if isinstance(mistake.claimed, str) else ""
        words = set(terms_of_text(named)) if named.casefold() in self._reply.casefold() else set()
        return bool(words) and all(words.isdisjoint(each.words) for each in done)

    def _is_done_otherwise(self, name: str, quote: str, attempts: Attempts, was_tried: bool) -> bool:
        """The reader may name the wrong tool for what another did."""
        said = [verb for verb in verbs.verbs_in(quote) if verbs.is_action(verb)]
        lately = [each for each in attempts.done if each.turn == self._context.turn]
        if not self._is_known(name):
            return bool(lately) or any(each.is_like(verb) for each in attempts.done for verb in said)
        is_apt = was_tried or any(verbs.are_alike(verb, own) for own in verbs.verbs_in(name) for verb in said)
        return not is_apt and any(each.is_like(verb) for each in attempts.done for verb in said)
