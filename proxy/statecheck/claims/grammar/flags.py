"""Claims about booleans, which have no value to find: "the door is not locked", "without insurance"."""

from collections.abc import Iterator

from statecheck.claims.grammar.owners import is_definite, owner
from statecheck.claims.grammar.subjects import is_negated, named_field, refers
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Clause, Support
from statecheck.facts.things import ANY_TYPE, Field
from statecheck.text import english
from statecheck.text.literals import Value
from statecheck.text.wordlists import listed

_AUXILIARIES = english.BE | english.HAVE | english.DO
_BETWEEN = _AUXILIARIES | english.NEGATIONS | english.ADVERBS | listed("grammar", "before_flag_value")
_LEADING = _BETWEEN | listed("grammar", "before_flag_name")
_TAKING = english.HAVE | listed("grammar", "including")
_CLOSERS = listed("grammar", "after_flag") | {""}
_NONE = listed("grammar", "negative_subjects")
_BEFORE_A_SUBJECT = listed("grammar", "before_subject") | {""}
_LONGEST_SUBJECT = 9


def find_flags(clause: Clause) -> Iterator[Claim]:
    answered: set[Field] = set()
    for index in range(clause.borrowed, len(clause.mentions)):
        word = clause.word(index)
        if (word in english.YES or word in english.NO) and (claim := _answer(clause, index)):
            answered.update(claim.fields)
            yield claim
    for index in range(clause.borrowed, len(clause.mentions)):
        mention = clause.mentions[index]
        fields = [
            f for f in (*mention.fields, *mention.opposites) if f.type == "boolean" and f not in answered
        ]
        if fields and (claim := _predicate(clause, index, fields)):
            yield claim


def _answer(clause: Clause, index: int) -> Claim | None:
    """ "Insurance: no", "the alarm is turned off", "insurance was not purchased"."""
    mention = clause.mentions[index]
    literal = mention.word in ("true", "false")
    closed = clause.word(index + 1) in _CLOSERS or not clause.word(index + 1).isalnum()
    if not closed or (mention.word in ("on", "set") and clause.word(index + 1) in ("to", "for", "at")):
        return None
    subject = named_field(
        clause, index, lambda f: f.type == "boolean" or (literal and f.type == ANY_TYPE), "word"
    )
    if subject is None:
        return None
    head = next(n for n in range(index - 1, -1, -1) if subject.fields[0] in clause.mentions[n].fields)
    lead = head - 1 - (clause.word(head - 1) in english.DETERMINERS)
    is_not_had = clause.word(lead) in english.HAVE and clause.word(lead - 1) == "not"
    denied = is_not_had or clause.word(head - 1) in ("no", "without")
    if not subject.links and not denied and not clause.word(index).endswith("ed"):
        return None
    truth = (mention.word in english.YES) ^ is_negated(subject.links) ^ denied
    labelled = ":" in subject.links or "=" in subject.links
    first = head - 1 if denied else index if labelled and not is_negated(subject.links) else head
    support = Support.STATED if subject.tight or denied else Support.LOOSE
    claim = _claim(clause, index, max(first, clause.borrowed), subject.fields, truth, subject.names, support)
    claim.labelled = labelled
    return claim


def _predicate(clause: Clause, index: int, fields: list[Field]) -> Claim | None:
    """ "The door is locked", "it does not include insurance", "Lamp (out of stock)"."""
    mention = clause.mentions[index]
    phrase_of_words = " " in mention.word and fields[0].derived
    first = index
    while first > clause.borrowed and _leads(clause.mentions[first - 1], first == index and phrase_of_words):
        first -= 1
    links = [other.word for other in clause.mentions[first:index]]
    following = clause.mentions[index + 1] if index + 1 < len(clause.mentions) else None
    if following is not None and not phrase_of_words:
        heads_noun = (
            following.word.isalpha() and following.word not in english.FUNCTION_WORDS | _BETWEEN | _CLOSERS
        )
        if heads_noun or following.word in (":", "="):
            return _attribute(clause, index, fields)
    truth = (fields[0] not in mention.opposites) ^ is_negated(links)
    if phrase_of_words and not links and (target := _dated_object(clause, index)) is not None:
        return _claim(clause, index, first, fields, truth, target, Support.IMPLIED)
    names, of_none = _whose(clause, first, links), _is_of_none(clause, first, links)
    if names is None or (of_none and not any(name.things for name in names)):
        return None
    truth ^= of_none
    claim = _claim(clause, index, first, fields, truth, names, Support.IMPLIED)
    claim.presupposed = clause.is_in_brackets_after_name(first)
    claim.labelled = english.COPULAS.isdisjoint(set(links) - {":"}) and _TAKING.isdisjoint(links)
    return claim


def _leads(mention: Mention, after_participle: bool) -> bool:
    participle = mention.word.endswith("ed") or mention.word == "made"
    return mention.word in _LEADING or (after_participle and participle)


def _whose(clause: Clause, first: int, links: list[str]) -> list[Mention] | None:
    """The names of what the flag is said of; none if it is plainly said of whatever is being discussed."""
    if first == clause.borrowed:
        return [] if first and set(links) <= english.NEGATIONS else None
    before = clause.mentions[first - 1]
    if not links:
        return None
    if clause.in_list and links[0] in (":", "-") and set(links[1:]) <= english.NEGATIONS | english.ADVERBS:
        return []
    if before.things or before.word in english.PRONOUNS or before.word == "there":
        return [before] if before.things else []
    if before.kinds and is_definite(clause, first - 1):
        return [before]
    if before.word == "and" and not _AUXILIARIES.isdisjoint(links):  # "it is late and has no insurance"
        first -= 1
    elif not (refers(before) or before.fields or before.word in (")", ",", "ago")):
        return None
    holder = owner(clause, first)
    if holder is not None and holder.names:
        return holder.names
    return [] if any(_is_subject(clause, index) for index in range(min(first, 6))) else None


def _is_of_none(clause: Clause, first: int, links: list[str]) -> bool:
    """ "None of the doors of B7 are locked"."""
    for index in range(first - 1, max(first - _LONGEST_SUBJECT, -1), -1):
        if clause.word(index) in _NONE:
            return clause.word(index - 1) in _BEFORE_A_SUBJECT and not _AUXILIARIES.isdisjoint(links)
        if clause.word(index) in _BEFORE_A_SUBJECT or clause.word(index) in _AUXILIARIES:
            break
    return False


def _dated_object(clause: Clause, index: int) -> list[Mention] | None:
    """What was ordered in "you ordered this lamp less than a week ago", where the verb names a date."""
    for verb in range(max(index - 4, 1), index - 1):
        is_dating = any(field.type == "date" for field in clause.mentions[verb].fields)
        target = [m for m in clause.mentions[verb + 1 : index] if m.word not in english.DEFINITE]
        if (
            is_dating
            and clause.word(verb - 1) == "you"
            and all(m.things or m.kinds or m.word == "it" for m in target)
        ):
            return [mention for mention in target if mention.things]
    return None


def _is_subject(clause: Clause, index: int) -> bool:
    mention = clause.mentions[index]
    particular = mention.word in english.PRONOUNS or (bool(mention.kinds) and is_definite(clause, index))
    return particular and clause.word(index + 1) in english.BE


def _attribute(clause: Clause, index: int, fields: list[Field]) -> Claim | None:
    """ "the cheapest lamp" states nothing by itself, but tells which lamp is meant."""
    truth = fields[0] not in clause.mentions[index].opposites
    return _claim(clause, index, index, fields, truth, [], Support.NONE) if fields[0].derived else None


def _claim(
    clause: Clause,
    index: int,
    first: int,
    fields: list[Field],
    truth: bool,
    names: list[Mention],
    support: Support,
) -> Claim:
    mention, values = clause.mentions[index], (Value("boolean", truth),)
    while first < index and not clause.word(first)[0].isalnum():
        first += 1
    start = clause.mentions[first].start
    return Claim(mention, values, fields, support, clause.moods[index], clause, start, mention.end, names)
