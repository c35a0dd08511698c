"""Gives a value to words that the state has never held, where they can only be one: "Name: Bo Li"."""

import itertools
import re

from statecheck.claims.grammar.open_values import is_open_value
from statecheck.claims.grammar.subjects import Subject, named_field
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause
from statecheck.facts.catalog import Catalog
from statecheck.facts.stored import shape
from statecheck.facts.things import ANY_TYPE, Field
from statecheck.text import english
from statecheck.text.literals import Value
from statecheck.text.tokens import phrase
from statecheck.text.wordlists import listed

_LONGEST = 3
_BEFORE = english.COPULAS | english.QUOTES | listed("grammar", "before_slot")
_AFTER = listed("grammar", "after_slot") | {""}
_NOT_VALUES = english.FUNCTION_WORDS | english.ADVERBS | english.COPULAS | listed("grammar", "not_values")
_CONTAINS = listed("grammar", "containing")
_STATE_KEYS = listed("grammar", "state_keys")
_EMPTY = listed("grammar", "empty")


def fill_slots(catalog: Catalog, clause: Clause) -> None:
    """Rewrites the clause's mentions in place."""
    index, listed = max(clause.borrowed, 1), list[Field]()
    while index < len(clause.mentions):
        mention, before = clause.mentions[index], clause.mentions[index - 1].word
        if mention.word == "no" or mention.word in _EMPTY:
            _read_as_zero(clause, index)
        is_dashed = before == "-" and index > 1 and _names_open_field(clause.mentions[index - 2])
        if before in _BEFORE or is_dashed or (mention.values and _is_noun_before_code(clause, index)):
            end = _end_of_run(clause, index)
            subject = _subject(clause, index) if end > index or clause.mentions[index].values else None
            continues = before in (",", "and") or clause.word(index - 2) in (",", "and")
            if subject is not None:
                listed = [
                    field for field in subject.fields if field.is_list or field.type.startswith("name:")
                ]
            elif continues and listed and end > index:
                subject = Subject(listed, index, links=[":"])
            if subject is not None and subject.tight and end > index:
                _fill(catalog, clause, index, end, subject)
        index += 1


def _names_open_field(mention: Mention) -> bool:
    return any(field.is_open for field in mention.fields)


def _subject(clause: Clause, index: int) -> Subject | None:
    start = index - 1 if _is_noun_before_code(clause, index) else index
    subject = named_field(clause, start, lambda field: field.free_text or field.type == ANY_TYPE, "word")
    if subject is not None and start < index and subject.tight:
        clause.mentions[start].word = "at"  # "in seat 4A" links as "in 4A" does
    return subject


def _is_noun_before_code(clause: Clause, index: int) -> bool:
    noun = clause.mentions[index - 1]
    is_noun = noun.is_plain and noun.word.isalpha() and noun.word not in _NOT_VALUES
    return (
        is_noun and clause.mentions[index].has("code") and clause.word(index - 2) in ("in", "at", "has", "to")
    )


def _read_as_zero(clause: Clause, index: int) -> None:
    """ "no items" and "the cart is empty" are counts."""
    mention = clause.mentions[index]
    following = clause.mentions[index + 1].fields if index + 1 < len(clause.mentions) else ()
    counted = mention.word == "no" and any(field.type in ("count", "number") for field in following)
    if counted or (mention.word in _EMPTY and mention.is_plain and clause.word(index + 1) in _AFTER):
        mention.values, mention.word = (Value("count", 0),), "0"


def _end_of_run(clause: Clause, index: int) -> int:
    """The end of the unknown words from `index`, if they close their phrase; else `index`."""
    end = index
    while end < min(index + _LONGEST, len(clause.mentions)):
        mention = clause.mentions[end]
        if not mention.text[0].isalnum() or mention.word in _NOT_VALUES or mention.number is not None:
            break
        end += 1
    run = clause.mentions[index:end]
    if (len(run) == 1 and run[0].known) or clause.word(end) not in _AFTER:
        return index
    return end if any(not mention.values or not mention.known for mention in run) else index


def _fill(catalog: Catalog, clause: Clause, index: int, end: int, subject: Subject) -> None:
    run = clause.mentions[index:end]
    text = "".join(m.text + " " * (n.start - m.end) for m, n in itertools.pairwise(run)) + run[-1].text
    fields = [
        field for field in subject.fields if _could_be(catalog, clause, index, text, field, subject.links)
    ]
    if fields:
        values = tuple(Value(field.type if field.free_text else "text", phrase(text)) for field in fields)
        clause.mentions[index:end] = [Mention(run[0].start, run[-1].end, text.lower(), text, values)]
        del clause.moods[index + 1 : end]


def _could_be(
    catalog: Catalog, clause: Clause, index: int, text: str, field: Field, links: list[str]
) -> bool:
    look, before = shape(text), clause.word(index - 1)
    alike = field.type in catalog.shapes.get(look, ())
    if field.is_open:
        return is_open_value(text.lower(), links, catalog.rules.types[field.type].after)
    if field.declared:
        return alike and (field.type.startswith("name:") or look == "@")
    if field.is_list:
        return not _CONTAINS.isdisjoint(links) and (alike or before in ("a", "an")) and " of " not in text
    if field.type == ANY_TYPE or clause.quoted_values or before in english.QUOTES or before in ("=", "→"):
        return alike or field.type == ANY_TYPE or " " not in text
    if not re.fullmatch(r"a(?: a)*", look):  # a proper name or a code, like the true one
        return alike and (before != ":" or not _is_capitalised_word(field))
    return alike and before == "the" and "in" in links


def _is_capitalised_word(field: Field) -> bool:
    """After a label, "Confirmed" may be another word for a stored "Active"; a name cannot."""
    return field.name.lower() in _STATE_KEYS
