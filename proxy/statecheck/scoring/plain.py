"""Plain statements: "Your total is $40.", "x = 3". Nothing else is ever corrected."""

from statecheck.claims.candidate import Candidate

# Each of these leaves room for another meaning.
_NEVER = ("leftovers", "is_a_rate", "money_misfits")
# These do unless the state itself shows where the value came from.
_UNLESS_KNOWN = ("leftovers_before", "in_question", "truth_and_question", "is_signed", "in_code")


def is_plain(candidate: Candidate) -> bool:
    """Whether the grammar reads it with no doubt, knows its subject, and accounts for every word."""
    has, mismatch = candidate.features.get, candidate.mismatch
    if not candidate.is_undoubted or "leftovers" not in candidate.features or any(map(has, _NEVER)):
        return False
    if mismatch is not None:
        return mismatch.binding == "explicit" and (candidate.source != "action" or bool(has("has_rules")))
    is_known = has("was_true") or has("anothers_value")
    return candidate.explicit and (bool(is_known) or not any(map(has, _UNLESS_KNOWN)))
