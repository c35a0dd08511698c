"""Judges claims about values."""

from itertools import islice

from statecheck.claims.binding import Anchor, Binder, Bound
from statecheck.claims.candidate import Candidate
from statecheck.claims.context import Context
from statecheck.claims.passage import Claim, Passage, Support
from statecheck.claims.reply import Reply
from statecheck.claims.values.doubts import first_doubt
from statecheck.claims.values.doubts.suspect import Suspect
from statecheck.claims.values.doubts.value import DERIVABLE, UNKNOWN_TRUTH
from statecheck.claims.values.doubts.wording import MOOD_REASONS, is_present
from statecheck.claims.values.slips import is_slip
from statecheck.claims.values.truths import Truths
from statecheck.judge.findings import wrong_value
from statecheck.text.mood import Mood

_HOW = {
    Anchor.NAMED: "its subject is named",
    Anchor.SOLE: "nothing else could be meant",
    Anchor.DESCRIBED: "its subject is described",
    Anchor.FOCUS: "the conversation was about this one",
    Anchor.NOTHING: "its subject is not named, so all candidates were compared",
}


class StatedValues:
    def __init__(self, context: Context, reply: Reply) -> None:
        self._context, self.reply = context, reply
        self.truths = Truths(context, reply)
        self.binder = Binder(reply, context.dialogue, context.acted_on)

    def propose(self, claim: Claim, passage: Passage) -> Candidate:
        candidate = Candidate(passage, claim.start, claim.end, "", claim)
        if claim.mood is Mood.QUOTED or (
            claim.mood >= Mood.PAST and not any(f.declared or f.fixed for f in claim.fields)
        ):
            candidate.reason = MOOD_REASONS[claim.mood]
            return candidate
        bound = self.binder.bind(claim, passage)
        if bound.elsewhere or not bound.facts:
            candidate.reason = (
                "it is about something whose details are unknown" if bound.elsewhere else UNKNOWN_TRUTH
            )
            return candidate

        borne_out = [fact for fact in bound.facts if self.truths.bears_out(claim, fact)]
        if claim.of_each and borne_out and self._is_whole_group(claim, bound):
            rest = [fact for fact in bound.facts if fact.thing not in {true.thing for true in borne_out}]
            bound.facts, borne_out = (rest, []) if rest else (bound.facts, borne_out)
        candidate.facts, candidate.named = borne_out or bound.facts, bound.anchor is Anchor.NAMED
        lines = (passage, *islice(self.reply.ancestors(passage), 1))
        candidate.direct = bound.is_keyed and any(
            line.unit.start <= bound.names[0].start < line.unit.end for line in lines
        )
        sure = claim.support >= Support.IMPLIED and bound.anchor >= Anchor.SOLE and len(bound.facts) == 1
        candidate.asserted = sure and claim.relation == "=" and is_present(claim, self._context)
        if (
            borne_out
            and claim.mood > Mood.NEW
            and not any(f.field.fixed or f.field.derived for f in borne_out)
        ):
            candidate.reason = MOOD_REASONS[claim.mood]
            return candidate
        if borne_out:
            candidate.agrees, candidate.reason = True, _HOW[bound.anchor]
            return candidate

        suspect = Suspect(claim, passage, bound, self.reply, self._context, self.truths, self.binder)
        if (doubt := first_doubt(suspect)) is not None:
            candidate.reason = doubt
            candidate.asserted = candidate.asserted and doubt == UNKNOWN_TRUTH
        else:
            candidate.finding, candidate.reason = wrong_value(suspect), _HOW[bound.anchor]
            candidate.slip = is_slip(suspect)
        return candidate

    def reconsider(self, candidates: list[Candidate]) -> None:
        """Derived readings draw on what the reply mentions, and the rest of it may have supplied more."""
        for candidate in candidates:
            claim, derived = candidate.claim, (fact for fact in candidate.facts if fact.field.contextual)
            if candidate.finding and claim and any(self.truths.bears_out(claim, fact) for fact in derived):
                candidate.withdraw(DERIVABLE)

    def _is_whole_group(self, claim: Claim, bound: Bound) -> bool:
        """Whether "both" or "all" surely covers every one of the bound things."""
        said = {mention.word for mention in claim.clause.mentions}
        things = {fact.thing for fact in bound.facts}
        if len({thing.kind for thing in things}) > 1:
            return False
        return (
            len(things) == 2
            if "both" in said
            else bound.anchor is Anchor.NOTHING and not claim.fields[0].declared
        )
