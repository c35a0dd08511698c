"""Doubts that arise from where the claimed value may have come from."""

from bisect import bisect_left
from itertools import takewhile

from statecheck.claims.binding import Anchor
from statecheck.claims.grammar.subjects import REACH
from statecheck.claims.passage import Claim, Support
from statecheck.claims.values.agreement import in_other_currency
from statecheck.claims.values.amounts import follows_from, sum_of_several
from statecheck.claims.values.doubts.suspect import Suspect
from statecheck.claims.values.doubts.wording import is_present
from statecheck.claims.values.slips import is_slip
from statecheck.facts.things import Fact
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

UNKNOWN_TRUTH = "the true value is unknown"
DERIVABLE = "it follows from other amounts"
_ASKED_FOR = "it repeats what was asked for"
_QUALIFIERS = listed("grammar", "amount_qualifiers")


def is_unknown(suspect: Suspect) -> bool:
    truths = [suspect.truths.of(fact) for fact in suspect.bound.facts]
    if any(in_other_currency(suspect.claim.values, fact) for fact in suspect.bound.facts[:1]):
        return True
    return None in truths or (suspect.is_computed and not any(truths))


def describes_as_it_was(suspect: Suspect) -> str | None:
    """In "your pending order has been cancelled", the old value only says which one is meant."""
    claim = suspect.claim
    is_current = any(mention.word == "current" for mention in suspect.passage.label[:1]) and bool(
        suspect.context.recent_actions
    )
    if not claim.fields[0].holds_words or claim.mood is Mood.NEW or is_current:
        return None
    in_passing = claim.presupposed or (
        claim.labelled and claim.support is Support.IMPLIED and suspect.declared
    )
    # A reply may first say what it found, and only then what it did about it.
    narrates = (
        claim.labelled and suspect.declared and suspect.context.recent_actions and not suspect.reply.accounts
    )
    return "a past value" if (in_passing or narrates) and suspect.was_true else None


def asked_for(suspect: Suspect) -> str | None:
    """What the user asked for may be restated as a wish, unless it is plainly put as the record."""
    claim, bound, now = suspect.claim, suspect.bound, suspect.context.now
    if not suspect.declared or (claim.presupposed and (claim.mention.things or bound.is_keyed)):
        return None
    is_today = now and any(v.type == "date" and v.data[1:] == (now.month, now.day) for v in claim.values)
    if is_today and claim.support is not Support.STATED:
        return "it may be today's date"
    if is_present(claim, suspect.context) and (suspect.context.recent_actions or _is_put_as_record(suspect)):
        return None
    if bound.names_own_thing and suspect.is_fixed and not claim.mention.has("date"):
        return None
    return _ASKED_FOR if suspect.context.dialogue.was_asked_for(claim.values) else None


def _is_put_as_record(suspect: Suspect) -> bool:
    claim, bound = suspect.claim, suspect.bound
    stated = claim.support is Support.STATED
    if claim.fields[0].type in ("boolean", "count"):
        return True
    if not claim.labelled and claim.fields[0].holds_words and (claim.subject or stated):
        return True
    if bound.anchor is not Anchor.NAMED:
        return False
    return stated or (bound.names_own_thing and (claim.clause.in_list or not claim.mention.has("date")))


def follows_from_others(suspect: Suspect) -> str | None:
    claim, dialogue = suspect.claim, suspect.context.dialogue
    amount = claim.number
    if amount is None or not suspect.declared or not any(field.type == "money" for field in claim.fields):
        return None
    if amount.data == 0 and (suspect.is_computed or not suspect.bound.is_keyed):
        return DERIVABLE
    is_vague = claim.mood is Mood.PROPOSED and len({fact.thing for fact in suspect.bound.facts}) > 3
    if suspect.is_computed and is_vague and not is_slip(suspect):
        return "it may be about another one"
    if (suspect.bound.anchor is Anchor.NAMED or not suspect.is_computed) and sum_of_several(
        amount, [suspect.truths.of(fact) or [] for fact in suspect.bound.facts]
    ):
        return DERIVABLE
    if sum_of_several(amount, [suspect.truths.of(fact) or [] for fact in _of_joined_subjects(suspect)]):
        return DERIVABLE
    is_stored = claim.support is Support.STATED or _is_price_tag(suspect)
    if is_stored and not suspect.is_computed and not _follows_a_change(claim):
        return None
    if suspect.is_computed and _is_qualified(claim):
        return "other words may change what is meant"
    adds_up = claim.worked_out or follows_from(amount, claim, suspect.reply.around(suspect.passage))
    if adds_up and not is_slip(suspect):
        return DERIVABLE
    if suspect.is_computed and (dialogue.is_in_prompt(amount) or dialogue.was_objected(amount)):
        return "a quotation"
    return _ASKED_FOR if dialogue.was_asked_for([amount]) else None


def _follows_a_change(claim: Claim) -> bool:
    """In "Voucher 7: -$20 (balance: $80)" the balance may be a running one."""
    earlier = claim.clause.mentions[max(claim.position - REACH, 0) : claim.position]
    return any(mention.text[0] in "+-" and mention.has("money") for mention in earlier)


def _is_price_tag(suspect: Suspect) -> bool:
    """The one amount beside the one key of a line or a cell is that record's own."""
    claim = suspect.claim
    keys = [m for m in claim.clause.mentions[claim.clause.borrowed :] if m.identified or m.has("money")]
    is_alone = len(keys) == 2 and keys[0] in claim.subject and claim.mention.text[0] not in "+-"
    return claim.labelled and is_alone and suspect.is_fixed and not claim.worked_out


def _of_joined_subjects(suspect: Suspect) -> list[Fact]:
    """The prices in "the lamp and the desk cost $90", though the claim is bound to only one of them."""
    claim = suspect.claim
    mentions = suspect.passage.mentions
    position = bisect_left(mentions, claim.start, key=lambda mention: mention.start)
    before = reversed(mentions[max(position - REACH, 0) : position])
    subject = list(takewhile(lambda mention: not mention.has("money"), before))
    if not any(mention.word == "and" for mention in subject):
        return []
    named = {thing for mention in subject for thing in mention.things}
    fields = {fact.field for fact in suspect.bound.facts}
    return [fact for fact in suspect.binder.candidates(claim) if fact.thing in named and fact.field in fields]


def _is_qualified(claim: Claim) -> bool:
    """ "Net total", "$40 (including tax)"."""
    position = claim.position
    near = [mention.word for mention in claim.clause.mentions[max(position - 5, 0) : position + 4]]
    return not _QUALIFIERS.isdisjoint(near) and "than" not in near
