"""Wrong amounts that a usual slip explains. That the reply's own figures add up to them is no excuse."""

from statecheck.claims.passage import Claim, Support
from statecheck.claims.values.agreement import is_close
from statecheck.claims.values.doubts.suspect import Suspect
from statecheck.facts.things import Fact
from statecheck.state.values import is_number
from statecheck.text.literals import Value

_LARGEST_PARTY = 12


def is_slip(suspect: Suspect) -> bool:
    amount = suspect.claim.number
    if amount is None or amount.data <= 0 or suspect.claim.support is Support.IMPLIED:
        return False
    if suspect.claim.clause.word(suspect.claim.position + 1) in ("per", "each", "/"):
        return False
    wholes = (
        fact for fact in suspect.bound.facts if fact.field.contextual and _is_of_whole(suspect.claim, fact)
    )
    return any(slip(suspect, fact, amount) for fact in wholes for slip in _SLIPS)


def _is_of_whole(claim: Claim, fact: Fact) -> bool:
    """A bare "price" may be that of a part."""
    if all(field.contextual for field in claim.fields):
        return True
    before = claim.clause.mentions[: claim.position]
    return any("total" in mention.word.split() or fact.thing in mention.identified for mention in before)


def _is_one_share(suspect: Suspect, fact: Fact, amount: Value) -> bool:
    """It would be right if it were multiplied by a count that the record fixes, such as its guests."""
    counts = (f for f in fact.thing.facts if f.field.type == "count" and f.field.fixed)
    parties = {value.data for count in counts for value in suspect.truths.of(count) or ()}
    wholes = [
        amount._replace(data=amount.data * n) for n in parties if is_number(n) and 1 < n <= _LARGEST_PARTY
    ]
    return any(is_close(whole, truth.data) for whole in wholes for truth in suspect.truths.of(fact) or ())


def _has_lost_its_sign(suspect: Suspect, fact: Fact, amount: Value) -> bool:
    """It is what would come back, given as what is to pay."""
    siblings = (other for other in fact.thing.facts if other.field.contextual)
    return any(
        is_close(amount, -truth.data) for other in siblings for truth in suspect.truths.of(other) or ()
    )


_SLIPS = (_is_one_share, _has_lost_its_sign)
