"""Decides, word by word, whether a sentence states something as true now."""

from collections.abc import Sequence

from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.mood_cues import CUE_WORDS, DEPENDENT, EARLIER, INDEPENDENT, Mood, cue_at, instructs
from statecheck.text.tokens import Word
from statecheck.text.wordlists import listed

__all__ = ["EARLIER", "Mood", "read_moods"]

_SUBJECTS = english.DEFINITE | listed("moods", "clause_subjects")
_PRESENT = listed("moods", "present")
_PRESENT_VERBS = listed("moods", "present_verbs")
_LONGEST_SUBJECT = 12
# Only a cue or one of these words can change a mood, unless it is one that "now" or "current" reverses.
_TURNING_WORDS = INDEPENDENT | DEPENDENT | words("( , and from not")
_REVERSIBLE = (Mood.PAST, Mood.PROPOSED)


def read_moods(mentions: Sequence[Word], inherited: Mood) -> tuple[list[int], list[Mood]]:
    """The clause and mood of each mention. A cue reaches rightwards, to the end of its clause or bracket."""
    scan = _Scan(mentions, inherited)
    for index in range(len(mentions)):
        scan.step(index)
    _mark_quotations(mentions, scan.moods)
    return scan.clauses, scan.moods


class _Scan:
    def __init__(self, mentions: Sequence[Word], inherited: Mood) -> None:
        self._mentions, self._inherited = mentions, inherited
        self._base = Mood.QUESTION if any(mention.word == "?" for mention in mentions[-3:]) else inherited
        self._mood = max(self._base, Mood.PROPOSED) if instructs(mentions) else self._base
        self._interrupted: list[
            tuple[frozenset[str], Mood]
        ] = []  # what ends an aside, and the mood to resume
        self._clause_start, self._subordinate = 0, False
        self.clauses: list[int] = []
        self.moods: list[Mood] = []

    def step(self, index: int) -> None:
        word = self._mentions[index].word
        cue = cue_at(self._mentions, index) if word.partition(" ")[0] in CUE_WORDS else None
        if cue is not None or word in _TURNING_WORDS or self._interrupted or self._mood in _REVERSIBLE:
            self._turn(index, word, cue)
        self.clauses.append(self._clause_start)
        self.moods.append(self._mood)

    def _turn(self, index: int, word: str, cue: Mood | None) -> None:
        if not self._end_aside(word):
            self._begin_aside(index)
        if cue is Mood.CONDITION:
            self._condition_reaches_back(index)
        elif not self._in_brackets:
            self._begin_clause(index)
        if word in ("was", "were") and self._is_only_inherited_plan:
            self._mood = Mood.PAST  # a line in the past tense is no part of the plan above it
        if cue is not None:
            self._mood = max(self._mood, cue)
        elif self._returns_to_now(index):
            self._mood = Mood.ASSERTED

    def _word(self, index: int) -> str:
        return self._mentions[index].word if 0 <= index < len(self._mentions) else ""

    @property
    def _in_brackets(self) -> bool:
        return any(")" in closers for closers, _ in self._interrupted)

    @property
    def _is_only_inherited_plan(self) -> bool:
        return self._mood is self._inherited is Mood.PROPOSED

    def _begin_aside(self, index: int) -> None:
        word, previous = self._word(index), self._word(index - 1)
        if word == "(":
            closers, mood = words(")"), self._mood
        elif word == "from" and (previous in english.CHANGES or previous.endswith("graded")):
            closers, mood = words("to →"), Mood.PAST  # in "changed from A to B", only A is past
        elif (previous, word) == (",", "not"):
            closers, mood = words(", :"), Mood.QUOTED
        else:
            return
        self._interrupted = [*self._interrupted[-8:], (closers, self._mood)]
        self._mood = max(self._mood, mood)

    def _end_aside(self, word: str) -> bool:
        while word == ")" and self._in_brackets and ")" not in self._interrupted[-1][0]:
            self._interrupted.pop()
        if not self._interrupted or word not in self._interrupted[-1][0]:
            return False
        self._mood = self._interrupted.pop()[1]
        return True

    def _condition_reaches_back(self, index: int) -> None:
        """ "It is $5 if you pay now", and "your voucher (if you have one)"."""
        if self._word(index - 1) == "(" or not self._in_brackets:
            start = max(index - 4, 0) if self._word(index - 1) == "(" else self._clause_start
            self.moods[start:] = [max(mood, Mood.CONDITION) for mood in self.moods[start:]]

    def _begin_clause(self, index: int) -> None:
        word, following, after_comma = self._word(index), self._word(index + 1), self._word(index - 1) == ","
        joins = word == "and" and following in _SUBJECTS and (after_comma or self._mood <= Mood.PAST)
        resumes = (
            word == "," and following in _SUBJECTS and (self._subordinate or following in ("please", "let"))
        )
        if not (word in INDEPENDENT or word in DEPENDENT or joins or resumes):
            return
        self._clause_start, self._subordinate, self._interrupted = index, word in INDEPENDENT, []
        stands_alone = (resumes or (joins and after_comma)) and self._mood < Mood.CONDITION
        if word in INDEPENDENT or stands_alone or self._mood in (Mood.PAST, Mood.NEW):
            self._mood = min(self._base, self._inherited) if word in ("since", "because") else self._base

    def _returns_to_now(self, index: int) -> bool:
        word = self._word(index).partition(" ")[0]
        if self._mood is Mood.PAST:
            return word in _PRESENT or (word in _PRESENT_VERBS and not self._subject_is_earlier_value(index))
        # "Current seat: 4A" is a fact even under a proposal; "will now be" is not.
        opens = word in ("current", "existing") and index - self._clause_start < 4
        return self._is_only_inherited_plan and (opens or word in ("currently", "already"))

    def _subject_is_earlier_value(self, verb: int) -> bool:
        """ "The previous total is", but not "the order you placed yesterday is"."""
        for index in range(verb - 1, max(self._clause_start, verb - _LONGEST_SUBJECT), -1):
            mention = self._mentions[index]
            if mention.word in english.COPULAS or mention.word == ",":
                break
            if mention.fields and not mention.kinds and self._word(index - 1) in EARLIER:
                return True
        return False


def _mark_quotations(mentions: Sequence[Word], moods: list[Mood]) -> None:
    """A value in quotes is stated; a sentence in quotes is someone else's."""
    marks = [index for index, mention in enumerate(mentions) if mention.word == '"']
    for opening, closing in zip(marks[::2], [*marks[1::2], len(mentions)], strict=False):
        inside = mentions[opening + 1 : closing]
        if len(inside) > 2 and any(mention.word in english.COPULAS for mention in inside):
            moods[opening:closing] = [Mood.QUOTED] * (closing - opening)
