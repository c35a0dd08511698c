"""Reads leftwards from a value that no field name introduces, to find the thing that it is said of."""

from statecheck.claims.grammar.subjects import LINKS, REACH, STOPS, Subject, opening_bracket, refers
from statecheck.claims.passage import Clause
from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.wordlists import listed

_APPOSITION = listed("grammar", "apposition")
_BEFORE_TO = english.CHANGES | listed("grammar", "linking_before_to")
_MOTION = listed("grammar", "motion")
_TRANSPARENT = (english.NEUTRAL - {"available"}) | words("which that")
_INSIDE_A_NAME = english.DETERMINERS | english.NEUTRAL | words("( )")


def owner(clause: Clause, index: int) -> Subject | None:
    """The particular thing that the value at `index` is said of: "your order is …", "Order 7 (…)".

    The subject has no names if the value opens a line of a list, which then describes what is above it.
    """
    subject = Subject([], index)
    joined = bracketed = False
    for position in range(index - 1, max(-1, index - REACH), -1):
        mention, word = clause.mentions[position], clause.word(position)
        subject.first = position
        if word == ")" and clause.word(position + 1) == "," and _holds_key(clause, position):
            return None  # the previous entry of a list
        if _is_someone(clause, position, joined):
            subject.names.append(mention)
            subject.names += [
                m for m in clause.mentions[max(position - 1, 0) : position] if m.things and mention.kinds
            ]
            follows_on = joined and not subject.tight and clause.mentions[position + 1].is_plain
            if follows_on and clause.word(position + 1) not in english.PREPOSITIONS | _APPOSITION:
                return None  # "the key Ann dropped is in the hall"
            if clause.word(position + 1) in english.CHANGES and not english.BE.isdisjoint(subject.links[:-1]):
                return None
            return (
                subject if _describes(subject, joined) and _is_particular(clause, position, joined) else None
            )
        if word in english.COPULAS or word in english.CHANGES:
            if joined and not subject.tight:
                return None
            joined = joined or word not in english.ASSIGNMENTS
        if word in LINKS or word in _APPOSITION or _is_doing(clause, position):
            if joined and word == "and":
                return _first_subject(clause, position, subject)
            subject.links.append(word)
            bracketed = bracketed or word in (",", "(")
        elif word.endswith("ed") and clause.word(position - 1) in english.BE and subject.links[-1:] == ["in"]:
            pass  # "is booked in"
        elif (mention.fields or mention.opposites) and not refers(mention):
            if not _has_its_value(clause, position, index):
                return None  # the value belongs with this field, and not with the thing
            subject.links.append(",")
        elif mention.is_plain and word not in _TRANSPARENT:
            if not (joined or bracketed) or word in STOPS:
                return None
            subject.tight = False
    opens_line = subject.tight and index <= REACH and clause.is_terse
    return subject if opens_line and _describes(subject, joined=False) else None


def is_definite(clause: Clause, position: int) -> bool:
    """Whether the noun at `position` is a particular one: "your blue order", not "an order"."""
    for index in range(position - 1, max(-1, position - 6), -1):
        mention = clause.mentions[index]
        if mention.word in english.DEFINITE:
            return True
        if mention.is_plain and (mention.word in english.FUNCTION_WORDS or not mention.word.isalpha()):
            return mention.word == "'s"
    return False


def has_unknown_subject(clause: Clause, verb: int) -> bool:
    """Whether the verb's subject is something indefinite or unknown, as in "a quiver holds 20 arrows"."""
    if clause.word(verb) not in english.COPULAS - english.ASSIGNMENTS or verb <= 0:
        return False
    position = verb - 1
    while position > 0 and clause.word(position) in LINKS - english.DETERMINERS:
        position -= 1
    noun = clause.mentions[position]
    if (
        noun.word in english.PRONOUNS
        or noun.word in english.OPENERS
        or noun.word in ("i", "we", "there", "here")
    ):
        return False
    indefinite = any(clause.word(position - back) in ("a", "an", "each", "every") for back in (1, 2))
    return indefinite or (noun.is_plain and noun.word not in english.OWNERS)


def _is_someone(clause: Clause, position: int, joined: bool) -> bool:
    mention = clause.mentions[position]
    if mention.word in ("which", "that") and position:
        return False
    if mention.things or (joined and mention.word in english.PRONOUNS):
        return True
    return bool(mention.kinds) and is_definite(clause, position)


def _is_doing(clause: Clause, position: int) -> bool:
    """ "Is waiting in the hall" says where, as "is in the hall" does."""
    return (
        clause.word(position).endswith("ing")
        and clause.word(position) not in _MOTION
        and clause.word(position - 1) in english.BE
        and clause.word(position + 1) in ("in", "at")
    )


def _describes(subject: Subject, joined: bool) -> bool:
    links = subject.links
    near = links[: next((index for index, word in enumerate(links) if word in english.COPULAS), len(links))]
    if "from" in near or ("to" in near and _BEFORE_TO.isdisjoint(links)) or "→" in links:
        return False
    return "for" not in near or (joined and subject.tight)


def _is_particular(clause: Clause, position: int, is_subject: bool) -> bool:
    """Not in "swap it for a lamp with …", nor in "the refund for order 7 is …", where the refund is."""
    if clause.word(position - 1) in ("a", "an") and (
        is_subject or clause.word(position - 2) in ("for", "to")
    ):
        return False
    for index in range(position - 1, max(-1, position - REACH), -1) if is_subject else ():
        mention = clause.mentions[index]
        if mention.word in english.PREPOSITIONS and index:
            if not refers(clause.mentions[index - 1]) and clause.word(index - 1) != ")":
                return False
        elif mention.is_plain and mention.word not in _INSIDE_A_NAME:
            return True
    return True


def _has_its_value(clause: Clause, name: int, value: int) -> bool:
    """Whether the field named at `name` is an earlier entry of a list, as in "(size: M, blue)"."""
    between = clause.mentions[name + 1 : value]
    return any(mention.word == "," for mention in between) or bool(name and clause.mentions[name - 1].values)


def _first_subject(clause: Clause, conjunction: int, subject: Subject) -> Subject | None:
    """In "order 7 is paid and is on its way", the second verb shares the first one's subject."""
    verb = next((n for n in range(conjunction) if clause.word(n) in english.COPULAS - english.ASSIGNMENTS), 0)
    names = [clause.mentions[n] for n in range(verb) if _is_someone(clause, n, joined=True)]
    if clause.word(conjunction + 1) not in english.BE | english.HAVE or not names or not subject.tight:
        return None
    subject.names += names
    return subject if _describes(subject, joined=True) else None


def _holds_key(clause: Clause, closing: int) -> bool:
    opening = opening_bracket(clause, closing) or closing
    named_outside = bool(clause.mentions[opening - 1].things)
    return not named_outside and any(mention.things for mention in clause.mentions[opening:closing])
