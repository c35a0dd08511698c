"""The words that make a sentence something other than a statement of what is true now."""

from collections.abc import Sequence
from enum import IntEnum

from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.tokens import Word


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


EARLIER = words(
    """previously previous originally original initially initial earlier before old former formerly prior
    used started starting start began begin beginning yesterday last ago opening"""
)
_CUES: dict[Mood, frozenset[str]] = {
    Mood.STEP: words("step after next iteration round"),
    Mood.NEW: words("new updated revised resulting changes modifications"),
    Mood.PAST: EARLIER | words("was were had"),
    Mood.PROPOSED: words(
        """will would can could should shall may might must want wants wanted wish like need needs plan
        planning going please let ready able unable intend proposed proposal requested desired
        preferred suggested recommend recommended suggest option options alternative alternatives
        alternatively estimated estimate projected expected target goal tomorrow once until upon try
        trying hope hoping maybe perhaps probably possibly likely"""
    ),
    Mood.POLICY: words(
        """policy policies allowance allowances entitled entitles allowed allows allow typically usually
        normally generally always often sometimes limit maximum minimum budget requires require
        required every average"""
    ),
    Mood.CONDITION: words(
        "if unless whether suppose supposing assuming assume imagine hypothetically otherwise whenever when"
    ),
    Mood.QUOTED: words(
        """said say says saying mentioned asked told stated wrote believe believed believes think thinks
        thought claimed claim indicated reported quoted assumed incorrect incorrectly wrong wrongly
        mistakenly untrue"""
    ),
    Mood.EXAMPLE: words("example examples eg instance such format sample template"),
}
_MOOD_OF = {word: mood for mood, cues in _CUES.items() for word in cues}
# A cue that means something else beside one of these words.
_HARMLESS_BEFORE = {
    "can": words("confirm see tell report verify assure share find"),
    "please": words("note"),
    "last": words("name four digits 4"),
    "round": words("trip"),
    "next": words("day"),
    "original": words("payment"),
}
_HARMLESS_AFTER = {
    "to": words("used"),
    "plan": english.DETERMINERS | words("of"),
    "requested": words("as"),
    "mentioned": words("as"),
}

_INSTRUCTIONS = words(
    """to add change update upgrade downgrade cancel return exchange replace use keep remove move switch
    set make book pay send apply modify charge choose select pick enter put swap transfer reply type
    run"""
)
_GUESSES = (("i", "believe"), ("i", "think"))
_SHOWING = words("review explain show share")
INDEPENDENT = words("; but however since because although though whereas while")  # open a clause afresh
DEPENDENT = words("which so therefore")
# Pairs of words that are cues only together.
_PAIRS = {
    ("e", "g"): Mood.EXAMPLE,
    ("instead", "of"): Mood.QUOTED,
    ("rather", "than"): Mood.QUOTED,
    ("if", "so"): Mood.PROPOSED,
    ("if", "yes"): Mood.PROPOSED,
    ("soon", "as"): Mood.CONDITION,
    ("to", "be"): Mood.PROPOSED,
    **{("to", verb): Mood.PROPOSED for verb in _INSTRUCTIONS},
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
    if word in ("required", "needed") and index and mentions[index - 1].fields and following in (":", "="):
        return None  # "amount required: $5" is no rule
    if word == "if" and previous in ("know", "confirm"):
        return Mood.PROPOSED
    return None if word not in _MOOD_OF or _is_aside(mentions, index) else _MOOD_OF[word]


def _is_aside(mentions: Sequence[Word], index: int) -> bool:
    """A cue that only describes a noun: "the items you mentioned", "orders that can be returned:"."""
    if index < 2:
        return False
    noun, pronoun, word = (mention.word for mention in mentions[index - 2 : index + 1])
    if word in ("mentioned", "requested", "asked") and pronoun == "you":
        return noun[0].isalpha() and noun not in english.OPENERS | INDEPENDENT | DEPENDENT | EARLIER
    return word == "can" and pronoun == "that" and mentions[-1].word == ":"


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
        return second.word not in ("summarize", "summarise", "recap", "answer", "clarify", "sum", "be", ":")
    if mentions[0].known or mentions[0].word in ("return", "exchange", "change", "transfer", "update"):
        return second.word in english.DETERMINERS or second.word in ("to", "all") or bool(second.things)
    return second.word not in english.COPULAS
