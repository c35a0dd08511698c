"""Judges arithmetic on money that a reply writes out."""

from collections.abc import Iterator
from decimal import Decimal

from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.grammar.calculations import find_calculations, terms_of
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage
from statecheck.claims.values.agreement import is_close
from statecheck.state.values import is_number
from statecheck.text.mood import Mood

_SHOWN = "the reply shows its working"


def propose_sums(context: Context, passage: Passage) -> Iterator[Candidate]:
    """A right result may still be a wrong value of some field."""
    for clause in passage.clauses:
        for calculation in find_calculations(clause):
            index, truth = calculation.result, calculation.value
            if (
                index is None
                or truth is None
                or not calculation.is_money
                or clause.moods[index] >= Mood.QUOTED
            ):
                continue
            mention = clause.mentions[index]
            said = mention.number
            if said is not None and (is_close(said, truth) or is_close(said, -truth)):
                yield Candidate(passage, mention.start, mention.end, _SHOWN, agrees=True, source="arithmetic")
            elif said is not None:
                explanation = f"The sum comes to {truth}, not {said.data}."
                doubted = _doubted(context, terms_of(clause, calculation), abs(said.data) - abs(truth))
                start = next(doubted, mention).start
                mismatch = Mismatch("wrong_value", None, said.data, truth, start, mention.end, explanation)
                yield Candidate(
                    passage,
                    mention.start,
                    mention.end,
                    _SHOWN,
                    mismatch=mismatch,
                    source="arithmetic",
                )


def _doubted(context: Context, terms: list[Mention], gap: Decimal) -> Iterator[Mention]:
    """Terms that may be the mistake: amounts that no record has, or where one that it has would fit."""
    fields = context.catalog.fields_of_type.get("money", ())
    stored = [abs(Decimal(fact.stored)) for field in fields for fact in field.facts if is_number(fact.stored)]
    for term in terms if stored else ():
        if (said := term.number) is not None and said.type == "money":
            mended = (said._replace(data=said.data + change) for change in (gap, -gap))
            is_known = any(is_close(said, amount) for amount in stored) or context.dialogue.is_in_prompt(said)
            if not is_known or any(is_close(other, amount) for other in mended for amount in stored):
                yield term
