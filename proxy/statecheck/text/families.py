"""Ordinary words for states: which say the same, and which exclude each other."""

from collections.abc import Iterator

from statecheck.text.tokens import Phrase, phrase
from statecheck.text.wordlists import load

_STATES = load("states")
_STAGE_COUNT = _STATES["stages"].count(",") + 1
_FAMILIES = [
    [member.strip().split("|") for member in family.split(",")]
    for family in (f"{_STATES['stages']},{_STATES['endings']}", *_STATES["families"])
]
_PLACES: dict[Phrase, set[tuple[int, int]]] = {}  # the families and members in which a word stands
for _family, _members in enumerate(_FAMILIES):
    for _member, _words in enumerate(_members):
        for _word in _words:
            _PLACES.setdefault(phrase(_word), set()).add((_family, _member))
_NOWHERE: frozenset[tuple[int, int]] = frozenset()
_NEGATING_PREFIXES = ("un", "in", "dis", "non")


def families_of(value: Phrase) -> set[int]:
    return {family for family, _ in _PLACES.get(value, ())}


def words_of(family: int) -> Iterator[str]:
    return (word for member in _FAMILIES[family] for word in member)


def is_state(value: Phrase) -> bool:
    return value in _PLACES


def state_in(value: Phrase) -> Phrase:
    """The part of "payment failed" or "pending review" that is a state; all of it if there is none."""
    return next((part for part in (value, value[-1:], value[:1]) if part in _PLACES), value)


def may_be_called(stored: Phrase, said: Phrase) -> bool:
    return not _PLACES.get(stored, _NOWHERE).isdisjoint(_PLACES.get(said, _NOWHERE))


def excludes(stored: Phrase, said: Phrase) -> bool:
    return not may_be_called(stored, said) and not families_of(stored).isdisjoint(families_of(said))


def has_been(stored: Phrase, said: Phrase) -> bool:
    """Whether what is now `stored` may have passed through `said`: what is finished was started."""
    now = [member for family, member in _PLACES.get(stored, ()) if family == 0]
    then = [member for family, member in _PLACES.get(said, ()) if family == 0 and member < _STAGE_COUNT]
    return bool(now and then) and max(then) < min(now) < _STAGE_COUNT


def opposites_of(word: str) -> list[str]:
    """For a boolean called "locked" or "open", the words that say it is false."""
    own = phrase(word)
    pairs = (family for family in sorted(families_of(own)) if len(_FAMILIES[family]) == 2)
    others = [other for family in pairs for other in words_of(family) if excludes(own, phrase(other))]
    return (
        [*others, *(start + word for start in _NEGATING_PREFIXES)] if word.isalpha() and len(word) > 3 else []
    )
