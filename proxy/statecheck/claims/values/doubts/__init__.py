"""Reasons to pass over a claim that the state does not bear out. A false alarm costs more than a miss.

Each doubt takes a suspect and gives a reason, or None. A claim that raises none becomes a finding.
"""

from collections.abc import Callable

from statecheck.claims.values.doubts import subject, value, wording
from statecheck.claims.values.doubts.suspect import Suspect

_DOUBTS: tuple[Callable[[Suspect], str | None], ...] = (
    wording.not_put_as_true,
    wording.field_unclear,
    value.unknown,
    subject.only_a_name,
    value.describes_as_it_was,
    subject.attribute_of_unnamed_part,
    subject.nothing_in_particular,
    subject.name_too_far,
    subject.thing_of_another_kind,
    value.asked_for,
    value.follows_from_others,
)


def first_doubt(suspect: Suspect) -> str | None:
    return next((reason for doubt in _DOUBTS if (reason := doubt(suspect))), None)
