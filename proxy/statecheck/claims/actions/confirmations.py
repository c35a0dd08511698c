"""Finds confirmations as they are written: "Saved.", "Email sent!", "No problem, I've turned it on"."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from statecheck.claims.passage import Clause, Passage
from statecheck.text import english, verbs
from statecheck.text.mood import Mood
from statecheck.text.wordlists import cues, listed

Form = Literal["first_person", "perfect", "stative", "past", "terse", "progressive", "promise", "field"]

_BETWEEN = cues("before_a_participle")
_OPENERS = cues("verdicts") | {",", "!", "-", ":"}
_PROMISES = cues("promises")
_SUBJECTS = english.DEFINITE | listed("moods", "clause_subjects")
_LONGEST_SUBJECT = 12
_SHORT = 6  # words
_PARTICLE_REACH = 6


class Confirmation(NamedTuple):
    clause: Clause
    first: int
    place: int  # of its verb
    verb: str
    form: Form


def find_confirmations(passage: Passage) -> Iterator[Confirmation]:
    earlier: Form | None = None
    if fields := list(_fields(passage)):
        yield from fields
        return
    for clause in passage.clauses if passage.unit.form not in ("row", "code") else ():
        for index in range(clause.borrowed, len(clause.mentions)):
            word = clause.word(index).partition(" ")[0]
            if not word.isalpha() or clause.moods[index] >= Mood.CONDITION:
                continue
            if not (verbs.is_participle(word) or word.endswith("ing") or word in _PROMISES):
                continue
            if _is_awaited(clause, index):
                continue
            following = [
                *clause.word(index).split()[1:],
                *map(clause.word, range(index + 1, index + _PARTICLE_REACH)),
            ]
            verb = verbs.verb_of(word, tuple(following))
            if verbs.is_action(verb) and (read := _form(clause, index, word, earlier)):
                earlier = read[1]
                yield Confirmation(clause, read[0], index, verb, read[1])


def _is_awaited(clause: Clause, index: int) -> bool:
    """As in "Once I've cancelled it, …"."""
    for place in range(index - 1, max(index - _LONGEST_SUBJECT, -1), -1):
        word, following = clause.word(place), clause.word(place + 1)
        if word in (",", ":", "-"):
            break
        if word in cues("awaiting") and following not in cues("repeating"):
            return True
        if word in cues("awaiting_a_subject") and following in _SUBJECTS:
            return True
    return False


def _fields(passage: Passage) -> Iterator[Confirmation]:
    """As in {"cancellation": "confirmed"}."""
    for clause in passage.clauses if passage.unit.form == "object" else ():
        if len(clause.mentions) == clause.borrowed + 1 and clause.word(clause.borrowed) in cues("done"):
            named = (
                verbs.verb_of(word)
                for mention in clause.mentions[: clause.borrowed]
                for word in mention.word.split()
            )
            if verb := next(filter(verbs.is_action, named), None):
                yield Confirmation(clause, clause.borrowed, clause.borrowed, verb, "field")


def _form(clause: Clause, index: int, word: str, earlier: Form | None) -> tuple[int, Form] | None:
    place = index - 1
    while clause.word(place) in _BETWEEN or (clause.word(place), clause.word(place - 1)) == ("and", "ahead"):
        place -= 1
    before, two_before = clause.word(place), clause.word(place - 1)
    opening = [mention.word for mention in clause.mentions[clause.borrowed : place + 1]]
    opens = all(each in _OPENERS or not each[0].isalnum() for each in opening)
    if not english.NEGATIONS.isdisjoint(opening[-3:]) or "nothing" in opening[-4:]:
        return None
    if word.endswith("ing"):
        return (index, "progressive") if (opens and opening) or (before, two_before) == ("am", "i") else None
    if not verbs.is_participle(word):
        return (max(place - 1, 0), "promise") if (before, two_before) == ("will", "i") else None
    if before in ("i", "we"):
        return index, "first_person"
    if before == "have" and two_before in ("i", "we"):
        return index, "first_person"
    if before == "been":
        return index, "perfect"
    if before in english.BE - {"be"}:
        return index, "past" if before in ("was", "were") else "stative"
    if before in ("and", ",") and earlier:
        return index, earlier
    is_headline = (
        len(opening) < _SHORT
        and english.FUNCTION_WORDS.isdisjoint(opening[-1:])
        and not clause.word(index + 1).isalpha()
    )
    return (index, "terse") if opens or is_headline else None
