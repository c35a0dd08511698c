"""Doubts about whether the words state this field's value at all."""

from statecheck.claims.binding import Anchor
from statecheck.claims.context import Context
from statecheck.claims.passage import Claim, Support
from statecheck.claims.values.doubts.suspect import Suspect
from statecheck.facts.stored import index_key
from statecheck.text import english
from statecheck.text.mood import EARLIER, Mood
from statecheck.text.wordlists import listed

MOOD_REASONS = {
    Mood.NEW: "a proposal",
    Mood.PAST: "a past value",
    Mood.PROPOSED: "a proposal",
    Mood.POLICY: "a general statement",
    Mood.CONDITION: "a condition",
    Mood.QUESTION: "a question",
    Mood.QUOTED: "a quotation",
    Mood.EXAMPLE: "an example",
}
_GENERAL_ROWS = english.NEUTRAL | listed("grammar", "general_rows")


def is_present(claim: Claim, context: Context) -> bool:
    """Whether the claim is put as true now."""
    if claim.mood is Mood.NEW:
        return bool(context.recent_actions) or not claim.fields[0].declared
    return claim.mood <= Mood.STEP


def not_put_as_true(suspect: Suspect) -> str | None:
    """Some things are checked in any mood: what no request can change, and what the model worked out."""
    mood = suspect.claim.mood
    if is_present(suspect.claim, suspect.context):
        return None
    holds = (
        _holds_in_past
        if mood is Mood.PAST
        else _holds_in_proposal
        if mood <= Mood.PROPOSED
        else _holds_anywhere
    )
    return None if holds(suspect) else MOOD_REASONS[mood]


def _holds_in_past(suspect: Suspect) -> bool:
    if suspect.was_true:
        return False
    if suspect.is_fixed or _is_worked_out(suspect):
        return True
    # A plain "was" of a named record is about the record as it stands; "previously" may predate it.
    lines = (suspect.passage, *suspect.reply.ancestors(suspect.passage))
    predates = any(mention.word in EARLIER for line in lines for mention in line.mentions)
    named = suspect.bound.anchor is Anchor.NAMED and not predates and suspect.declared
    return named or (
        suspect.claim.support is Support.STATED and any(f.field.fixed for f in suspect.bound.facts)
    )


def _holds_in_proposal(suspect: Suspect) -> bool:
    claim, bound = suspect.claim, suspect.bound
    if claim.presupposed and suspect.declared:
        return bound.names_own_thing or suspect.is_fixed or not claim.labelled
    if bound.names_own_thing and any(fact.field.fixed for fact in bound.facts) and not claim.mention.things:
        return bound.is_keyed or not claim.fields[0].free_text
    named = bound.anchor is Anchor.NAMED
    if named and suspect.is_fixed and len(bound.facts) == 1 and claim.labelled and claim.mention.has("money"):
        return True  # the listed price of something that is described
    return _is_worked_out(suspect) or (named and is_unheard_of(suspect.context, claim, bound.names_own_thing))


def _holds_anywhere(suspect: Suspect) -> bool:
    """Beside a key, even a question or a condition takes that record's details for granted."""
    claim, bound = suspect.claim, suspect.bound
    if claim.presupposed and claim.mood is Mood.QUESTION and claim.fields[0].type == "count":
        return True
    if not bound.is_keyed or bound.names[0] not in claim.clause.mentions:
        return False
    if claim.presupposed and claim.mood in (Mood.POLICY, Mood.QUESTION):
        return True
    return suspect.is_fixed and (claim.support is Support.STATED or claim.labelled or claim.presupposed)


def _is_worked_out(suspect: Suspect) -> bool:
    return suspect.is_computed and suspect.claim.support is not Support.IMPLIED


def is_unheard_of(context: Context, claim: Claim, own_thing: bool) -> bool:
    """Whether a name or a date comes from nowhere, and so cannot be what is being proposed."""
    field, dialogue = claim.fields[0], context.dialogue
    if not field.declared or not (field.type.startswith("name:") or (field.type == "date" and own_thing)):
        return False
    if any(index_key(value) in context.catalog.holders for value in claim.values):
        return False
    return not dialogue.was_asked_for(claim.values) and not dialogue.was_seen(claim.mention.text)


def field_unclear(suspect: Suspect) -> str | None:
    support = Support.IMPLIED if suspect.bound.is_outcome else suspect.claim.support
    if support is Support.NONE or (support is Support.IMPLIED and not _type_tells_field(suspect)):
        return "nothing says which field this is"
    if (support is Support.LOOSE and not suspect.is_computed) or _is_in_foreign_row(suspect):
        return "other words may change what is meant"
    return None


def _type_tells_field(suspect: Suspect) -> bool:
    claim, label = suspect.claim, suspect.passage.label
    fields = [fact.field for fact in suspect.bound.facts]
    if all(f.derived and f.holds_words and not (f.identifies or f.rule.after) for f in fields):
        return False
    if len(fields) > 1 and any(field.type == "number" for field in fields):
        return False
    if not suspect.declared or claim.mention.things:
        return True
    if claim.mention.has("date") and not any(field.rule.after or field.name == "date" for field in fields):
        return False  # a bare date is no birthday
    # A value that labels a line says only what the line is about.
    return claim.mention not in label or any(m.things for m in label) or bool(claim.fields[0].rule.after)


def _is_in_foreign_row(suspect: Suspect) -> bool:
    """Under "Price", a row that starts "Handling fee" and names nothing is not the price of what is known."""
    passage, claim = suspect.passage, suspect.claim
    if passage.unit.form != "row" or claim.clause is passage.clauses[0] or len(claim.fields[0].name) == 1:
        return False
    head = [m for m in claim.clause.mentions[: claim.clause.borrowed] if m.start >= passage.unit.start]
    if any(m.things for m in passage.mentions) or any(
        field in m.fields for m in head for field in claim.fields
    ):
        return False
    return any(m.word[0].isalpha() and not m.values and m.word not in _GENERAL_ROWS for m in head)
