"""Reasons to think that a claim which the state does not bear out is no mistake. Each is a feature.

A doubt takes a suspect and gives its reason, or None.
"""

from collections.abc import Callable, Iterator

from statecheck.claims.values.doubts import subject, value, wording
from statecheck.claims.values.doubts.suspect import Suspect

_DOUBTS: tuple[Callable[[Suspect], str | None], ...] = (
    wording.not_put_as_true,
    wording.field_unclear,
    subject.only_a_name,
    value.describes_as_it_was,
    subject.attribute_of_unnamed_part,
    subject.nothing_in_particular,
    subject.name_too_far,
    subject.thing_of_another_kind,
    value.asked_for,
    value.follows_from_others,
)


def doubts_about(suspect: Suspect) -> Iterator[tuple[str, str]]:
    """The name and the reason of each."""
    return ((doubt.__name__, reason) for doubt in _DOUBTS if (reason := doubt(suspect)))
