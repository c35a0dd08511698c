"""The words that make a sentence something other than a statement of what is true now."""

from collections.abc import Sequence
from enum import IntEnum

from statecheck.text import english
from statecheck.text.tokens import Word
from statecheck.text.wordlists import listed, load, tabled


class Mood(IntEnum):
    """From the most committed to the least."""

    ASSERTED = 0
    STEP = 1  # of a worked trace: it counts unless more follows
    NEW = 2  # "new total" is a fact after a change and a proposal before one
    PAST = 3
    PROPOSED = 4
    POLICY = 5
    CONDITION = 6
    QUESTION = 7
    QUOTED = 8
    EXAMPLE = 9


EARLIER = listed("moods", "earlier")
_MOOD_OF = dict.fromkeys(EARLIER, Mood.PAST) | {
    word: Mood[mood.upper()] for mood, cues in tabled("moods", "cues").items() for word in cues
}
_HARMLESS_BEFORE = tabled("moods", "harmless_before")
_HARMLESS_AFTER = tabled("moods", "harmless_after")
_HARMLESS_AFTER["plan"] |= english.DETERMINERS

_SUMMING_UP = listed("moods", "summing_up")
_VERBS_OR_NOUNS = listed("moods", "verbs_or_nouns")
_INSTRUCTIONS = listed("moods", "imperatives")
_GUESSES = (("i", "believe"), ("i", "think"))
_SHOWING = listed("moods", "showing")
INDEPENDENT = listed("moods", "independent_openers")
DEPENDENT = listed("moods", "dependent_openers")
_REFERRING = listed("moods", "referring")
_NOT_NOUNS = english.OPENERS | INDEPENDENT | DEPENDENT | EARLIER
_PAIRS = {("to", verb): Mood.PROPOSED for verb in _INSTRUCTIONS} | {
    tuple(pair.split()): Mood[mood.upper()]
    for mood, pairs in load("moods")["cue_pairs"].items()
    for pair in pairs
}
CUE_WORDS = frozenset({*_MOOD_OF, *(first for first, _ in _PAIRS), "true", "case"})


def cue_at(mentions: Sequence[Word], index: int) -> Mood | None:
    mention, word = mentions[index], mentions[index].word
    previous = mentions[index - 1].word if index else ""
    following = mentions[index + 1].word if index + 1 < len(mentions) else ""
    if mention.known:  # a cue may still begin a longer name, as in "new total"
        first = word.partition(" ")[0]
        return Mood.NEW if first != word and mention.fields and _MOOD_OF.get(first) is Mood.NEW else None
    if following in _HARMLESS_BEFORE.get(word, ()) or previous in _HARMLESS_AFTER.get(word, ()):
        return None
    if (word, following) in _PAIRS:
        return _PAIRS[word, following]
    if word in ("true", "case") and following == "that" and previous in ("not", "the"):
        return Mood.QUOTED
    if word == "if" and previous in ("know", "confirm"):
        return Mood.PROPOSED
    return None if word not in _MOOD_OF or _is_aside(mentions, index) else _MOOD_OF[word]


def _is_aside(mentions: Sequence[Word], index: int) -> bool:
    """A cue that only describes a noun: "the items you mentioned"."""
    if index < 2:
        return False
    noun, pronoun, word = (mention.word for mention in mentions[index - 2 : index + 1])
    is_noun = noun[0].isalpha() and noun not in _NOT_NOUNS
    return is_noun and pronoun == "you" and word in _REFERRING


def presents_facts(mentions: Sequence[Word]) -> bool:
    """ "I believe it is this one:" and "Let me review it:" cast no doubt on the details that follow."""
    opening = tuple(mention.word for mention in mentions[:3])
    if opening[:2] not in _GUESSES and not (opening[:2] == ("let", "me") and opening[-1] in _SHOWING):
        return False
    return not any(cue_at(mentions, index) for index in range(3, len(mentions)))


def instructs(mentions: Sequence[Word]) -> bool:
    """Whether it opens with an imperative or with "To …", rather than with a label like "Return:"."""
    if len(mentions) < 2 or mentions[0].word not in _INSTRUCTIONS:
        return False
    second = mentions[1]
    if mentions[0].word != "to" and any(mention.word in ("is", "was", "has") for mention in mentions[1:3]):
        return False  # "Transfer T7 is scheduled"
    if mentions[0].word == "to":
        return second.word not in _SUMMING_UP
    if mentions[0].known or mentions[0].word in _VERBS_OR_NOUNS:
        return second.word in english.DETERMINERS or second.word in ("to", "all") or bool(second.things)
    return second.word not in english.COPULAS
