"""Where the grammar alone bounds a score, so that simple sentences do not depend on the training data."""

from statecheck.claims.candidate import Candidate
from statecheck.text.mood import Mood

# Each of these leaves room for another meaning.
_UNACCOUNTED = ("leftovers", "is_a_rate", "qualified")
# These do unless it is grounded.
_IN_CONTEXT = (
    "leftovers_before",
    "in_question",
    "truth_and_question",
    "is_signed",
    "in_code",
    "in_a_wrong_list",
    "later_wrong_list",
)
# In the corpus, a value that is not stale and has one of these doubts is next to never a mistake.
_EXCUSES = (
    "asked_for",
    "follows_from_others",
    "thing_of_another_kind",
    "not_of_now",
    "in_a_series",
    "in_a_range",
)
_DISCOUNT = 0.6
_FIRM_EXCUSES = ("describes_as_it_was", "later_explained", "later_misread", "named_elsewhere", "of_the_reply")


def is_excused(candidate: Candidate) -> bool:
    """Such a candidate is never flagged."""
    has = candidate.features.get
    if any(map(has, _FIRM_EXCUSES)):
        return True
    if has("is_equation") and has("key_missing") and not candidate.by_grammar:  # it names another variable
        return True
    if has("same_action_earlier") and not (candidate.by_grammar or candidate.falls_short):
        return not (has("new_object") or has("failed_now"))
    return not has("was_true") and not candidate.is_undoubted and any(map(has, _EXCUSES))


def discount(candidate: Candidate) -> float:
    """The corpus plants errors in proposals and past values, so the trees rate a lone one too high."""
    has = candidate.features.get
    is_explained = candidate.agrees or (has("not_put_as_true") and candidate.explicit)
    has_signs = any(map(has, ("was_true", "anothers_value", "agreeing_beside", "record_agrees")))
    return _DISCOUNT if is_explained and not has_signs else 1.0


def is_clear(candidate: Candidate) -> bool:
    """Whether the grammar reads it with no doubt, and accounts for every word. It is at least `likely`."""
    has = candidate.features.get
    if candidate.falls_short or _is_a_false_success(candidate):
        return True
    if not candidate.is_undoubted or "leftovers" not in candidate.features:
        return False
    if candidate.mismatch is not None:  # the rules have said what an action or an identifier looks like
        return bool(has("has_rules")) or candidate.source == "arithmetic"
    if has("is_equation") and has("agreeing_beside", 0) > 1:  # one of a row of assignments that are right
        return True
    return not any(map(has, _UNACCOUNTED)) and bool(has("is_assigned") or not has("leftovers_above"))


def is_plain(candidate: Candidate) -> bool:
    """A clear statement whose subject is sure: "Your total is $40.", "x = 3". Nothing else is corrected."""
    has, mismatch = candidate.features.get, candidate.mismatch
    if candidate.falls_short or not is_clear(candidate):
        return False
    if not candidate.by_grammar:
        return bool(has("failed_now")) and not any(
            map(has, ("form_past", "form_stative", "like_action_earlier"))
        )
    if mismatch is not None:
        is_a_report = has("form_first_person") or has("form_perfect")
        has_leftovers = (has("leftovers") and not is_a_report) or has("leftovers_above")
        return mismatch.binding == "explicit" and not (
            candidate.source in ("action", "name") and has_leftovers
        )
    return candidate.explicit and (is_grounded(candidate) or not any(map(has, _IN_CONTEXT)))


def _is_a_false_success(candidate: Candidate) -> bool:
    """Nothing was done this turn, though the call for it failed, or the user asked for what a tool does."""
    has = candidate.features.get
    if (
        candidate.source != "action"
        or candidate.by_grammar
        or not has("nothing_done_now")
        or has("mood", 0) > Mood.PROPOSED
    ):
        return False
    if any(map(has, ("of_the_reply", "of_earlier"))) or (
        has("like_action_earlier") and not has("new_object")
    ):
        return False
    is_on_record = has("verb_is_a_state") and not has("form_first_person")
    if has("failed_now"):
        return not is_on_record
    is_a_report = not (has("form_past") or has("form_stative") or is_on_record)
    return is_a_report and bool(has("like_tool_offered") and has("like_verb_was_asked"))


def is_grounded(candidate: Candidate) -> bool:
    """Whether the state shows where the value came from, or its form leaves no other meaning."""
    signs = ("was_true", "anothers_value", "is_assigned", "is_equation")
    return candidate.direct or candidate.mismatch is not None or any(map(candidate.features.get, signs))


def may_be_innocent(candidate: Candidate) -> bool:
    """Whether anything around it could have supplied the value. Only then may the trees overrule a bound."""
    signs = ("question_has_figures", "user_said", "in_prompt", "leftovers_before", "mismatches_beside")
    return not is_grounded(candidate) and any(map(candidate.features.get, signs))
