"""Plain statements: "Your total is $40.", "x = 3". Nothing else is ever corrected."""

from statecheck.claims.candidate import Candidate

# Each of these leaves room for another meaning.
_NEVER = ("leftovers", "is_a_rate", "money_misfits")
# These do unless the state itself shows where the value came from.
_UNLESS_KNOWN = (
    *("leftovers_before", "in_question", "truth_and_question", "is_signed", "in_code"),
    *("mismatches_beside", "mismatches_before", "later_mismatches"),
)


def is_plain(candidate: Candidate) -> bool:
    """Whether the grammar reads it with no doubt, knows its subject, and accounts for every word."""
    has, mismatch = candidate.features.get, candidate.mismatch
    if not candidate.is_undoubted or "leftovers" not in candidate.features:
        return False
    if mismatch is not None:  # the rules have said what an action or an identifier looks like
        is_read = candidate.source not in ("action", "name") or not has("leftovers")
        return (
            mismatch.binding == "explicit"
            and is_read
            and bool(has("has_rules") or candidate.source == "arithmetic")
        )
    is_known = has("was_true") or has("anothers_value") or candidate.direct
    return (
        candidate.explicit
        and not any(map(has, _NEVER))
        and (bool(is_known) or not any(map(has, _UNLESS_KNOWN)))
    )
