"""What reports of tests and of edits share: their text, and whether it is put forward as fact."""

import re

from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage
from statecheck.text.mood import Mood, read_moods
from statecheck.text.tokens import plain, tokenize

_EMPHASIS = re.compile(r"\*|(?<![\w`./])_+(?=[A-Za-z]+ )|[✅✓✔☑🎉\ufe0f]|^\[[xX]\]")
_QUOTATION = re.compile(r"\"[^\"]*(?:\"|$)|`[^`]*`|(?<!\w)'.*?'(?!\w)")
# Headings and lead-ins of what is still to do, which no word of mood marks.
_AHEAD = re.compile(
    r"(?i)\b(?:to-?dos?|to do|plan|next steps?|criteria|definition of done|checklist|goals?|requirements?"
    r"|remaining|make sure|ensure|verify|check that|commit message|git log|changelog|upstream)\b"
)
# These propose nothing in an account of work, though their words do elsewhere.
_SETTLED = re.compile(r"(?i)\bas expected\b|(?<=made the )requested\b")
_MENDED = re.compile(r"(?i)\b(?:previously|originally)(?=[ -](?:fail|broken))")
_DEEPEST = 4


def text_of(passage: Passage) -> str:
    """Without emphasis, and with every character in its place. Empty for code and for JSON."""
    unit = passage.unit
    if unit.language is not None or unit.form in ("code", "object"):
        return ""
    return _EMPHASIS.sub(lambda mark: " " * len(mark[0]), plain(unit.text))


def doubt_at(passage: Passage, position: int) -> str | None:
    """Why the word at `position` of the passage is not put forward as fact, if it is not."""
    text, above = text_of(passage), passage.unit.parent
    if any(quoted.start() < position < quoted.end() for quoted in _QUOTATION.finditer(text)):
        return "a quotation"
    mood = Mood.ASSERTED
    for clause in passage.clauses:
        for mention, its_mood in zip(clause.mentions, clause.moods, strict=True):
            if passage.unit.start <= mention.start <= passage.unit.start + position:
                mood = its_mood
    if mood is Mood.PROPOSED:
        mood = _without_settled_wishes(passage, position)
    if mood is Mood.PAST and _MENDED.search(text):  # it is the failure that is past
        mood = _mood(_MENDED.sub(lambda word: " " * len(word[0]), text), position, Mood.ASSERTED)
    if mood > Mood.NEW:
        return "it is said of the past" if mood is Mood.PAST else "not a statement of fact"
    for _ in range(_DEEPEST):
        if above is not None:
            if above.text.rstrip("*_ ")[-1:] not in ".!" and _AHEAD.search(above.text):
                return "part of a plan"
            above = above.parent
    return "part of a plan" if text.startswith("[ ]") else None


def _without_settled_wishes(passage: Passage, position: int) -> Mood:
    """The mood of what seems a proposal, once "as expected" is taken out of it and of its lead-in."""
    above, text = passage.unit.parent, text_of(passage)
    lead = plain(above.text) if above else ""
    if not (_SETTLED.search(text) or _SETTLED.search(lead)):
        return Mood.PROPOSED
    return _mood(text, position, _mood(lead, len(lead), Mood.ASSERTED))


def _mood(text: str, position: int, inherited: Mood) -> Mood:
    tokens = tokenize(_SETTLED.sub(lambda wish: " " * len(wish[0]), text))
    _, moods = read_moods([Mention(start, end, word, word) for start, end, word in tokens], inherited)
    return [inherited, *moods][sum(start <= position for start, _, _ in tokens)]
