"""Proves that nothing bears out an action which the reader says was not done."""

from collections.abc import Sequence

from statecheck.claims.actions.attempts import Attempt, Attempts
from statecheck.facts.index import terms_of_text
from statecheck.reader.answer import Mistake
from statecheck.reader.comparison import Quote
from statecheck.reader.truth import Unproven
from statecheck.reader.view import View
from statecheck.text import verbs

_BORNE_OUT = "a call or an event bears it out"


class Actions:
    def __init__(self, view: View, reply: str, calling: Sequence[str]) -> None:
        """`calling` are the tools that the reply itself calls."""
        self._view, self._context, self._reply, self._calling = view, view.context, reply, calling
        self._attempts = Attempts(view.context)

    def is_known(self, name: str) -> bool:
        context = self._context
        return name in (
            *context.actions,
            *(t.name for t in context.tools),
            *(c.tool for c in self._view.calls),
        )

    def prove_undone(self, mistake: Mistake, quote: Quote) -> str:
        """Why it counts as not done. Raises Unproven."""
        name, said = mistake.action, _action_verbs(quote.text)
        if quote.is_english and (quote.is_negated or not (said or self.is_known(name))):
            raise Unproven("the quote does not say what is claimed")
        if name in self._calling or not self._attempts.are_known:
            raise Unproven("it may have been done")
        calls = [call for call in self._view.calls if call.tool == name]
        if done := [each for each in self._attempts.done if each.name == name]:
            is_undone = self._is_other_object(mistake, quote, done) or self._is_later_request(done)
        else:
            is_undone = all(call.failed for call in calls) and not self._is_done_otherwise(
                name, said, bool(calls)
            )
        if not is_undone:
            raise Unproven(_BORNE_OUT)
        if calls and calls[-1].failed:
            return f"The call to {name} failed."
        return f"No {name if self.is_known(name) else 'such action'} is on record for this."

    def _is_other_object(self, mistake: Mistake, quote: Quote, done: list[Attempt]) -> bool:
        """Rice was added, and lemons were not. In another language, one thing may have two names."""
        named = mistake.claimed if isinstance(mistake.claimed, str) else ""
        words = set(terms_of_text(named)) if named.casefold() in self._reply.casefold() else set()
        is_comparable = quote.is_english or any(words & each.words for each in self._attempts.failed)
        return bool(words) and is_comparable and all(words.isdisjoint(each.words) for each in done)

    def _is_later_request(self, done: list[Attempt]) -> bool:
        """It was asked for or tried again since, and the reply is not telling of the earlier time."""
        context, name = self._context, done[0].name
        if any(each.turn == context.turn for each in done):
            return False
        asked = next((each.text for each in reversed(context.messages) if each.role == "user"), "")
        is_asked = "?" not in asked and any(done[0].is_like(verb) for verb in _action_verbs(asked))
        is_tried = any(each.name == name and each.turn == context.turn for each in self._attempts.failed)
        general = {*terms_of_text(name), *terms_of_text(asked)}
        recalled = {word for each in done for word in each.words} - general
        return (is_asked or is_tried) and recalled.isdisjoint(terms_of_text(self._reply))

    def _is_done_otherwise(self, name: str, said: list[str], was_tried: bool) -> bool:
        """The reader may name the wrong tool for what another did."""
        done = self._attempts.done
        has_like = any(each.is_like(verb) for each in done for verb in said)
        if not self.is_known(name):
            return has_like or any(each.turn == self._context.turn for each in done)
        is_apt = was_tried or any(verbs.are_alike(verb, own) for own in verbs.verbs_in(name) for verb in said)
        return has_like and not is_apt


def _action_verbs(text: str) -> list[str]:
    return [verb for verb in verbs.verbs_in(text[:400]) if verbs.is_action(verb)]
