"""The text around a claim, in rings from the nearest to the farthest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Passage, Support
from statecheck.claims.reply import Reply
from statecheck.facts.catalog import Catalog
from statecheck.facts.things import Thing
from statecheck.text import english
from statecheck.text.tokens import stem
from statecheck.text.wordlists import listed

_SIBLINGS_BACK = 12
_NEIGHBOURS = 40  # mentions on either side, in a long sentence
_LONGEST_LINE = 120
_GENERAL_HEADINGS = english.NEUTRAL | english.OWNERS | listed("grammar", "general_headings")


class Reach(IntEnum):
    SUBJECT = 0
    CLAUSE = 1
    SENTENCE = 2
    BEYOND = 3  # earlier on the line, or in the lines and headings above


@dataclass(slots=True)
class Ring:
    catalog: Catalog
    reach: Reach
    mentions: Sequence[Mention]
    line: Sequence[Mention] = ()  # where the words before them can be found

    def key_type(self, mention: Mention) -> str | None:
        """The entity of which the mention is a key, whether or not that record is known."""
        if not mention.known and not any(character.isdigit() for character in mention.text):
            return None
        return next(
            (value.type for value in mention.values if value.type in self.catalog.rules.entities), None
        )

    def things_meant(self, name: Mention) -> Sequence[Thing]:
        """Of the things with this name, those that the word before it points to, or else all."""
        before = next((mention.word for mention in self.line if mention.end == name.start - 1), "")
        entities = self.catalog.rules.entities
        pointed = [
            thing for thing in name.things if thing.kind in entities and before in entities[thing.kind].after
        ]
        return pointed or name.things

    def names_any(self, things: list[Thing]) -> bool:
        return any(thing in mention.things for mention in self.mentions for thing in things)

    @property
    def has_unknown_name(self) -> bool:
        """Whether it names, as in "order Z9", one of a kind that the state does not have."""
        return any(map(is_unknown_name, self.mentions, self.mentions[1:])) and not self.catalog.rules.entities


def is_unknown_name(noun: Mention, name: Mention) -> bool:
    if not noun.kinds or name.known or name.start - noun.end > 4:
        return False
    return name.has("code") or name.has("number") or (name.text[0].isupper() and name.word != "id")


def rings(reply: Reply, claim: Claim, passage: Passage) -> Iterator[Ring]:
    catalog = reply.catalog
    near = claim.clause.mentions[max(0, claim.position - _NEIGHBOURS) : claim.position + _NEIGHBOURS]
    yield Ring(catalog, Reach.SUBJECT, claim.subject, near)
    yield Ring(catalog, Reach.CLAUSE, near, near)
    yield Ring(catalog, Reach.SENTENCE, passage.mentions[:_LONGEST_LINE] if len(passage.clauses) > 1 else ())
    for earlier in list(reply.line(passage))[1:]:
        yield Ring(catalog, Reach.BEYOND, earlier.mentions[:_LONGEST_LINE])
    yield _siblings(reply, claim, passage)
    for ancestor in reply.ancestors(passage):
        for sentence in reply.line(ancestor):
            mentions = sentence.mentions[:_LONGEST_LINE]
            yield Ring(catalog, Reach.BEYOND, mentions, mentions)
        # "Items:" belongs with the lines before it; "2) Something else:" does not.
        if ancestor.unit.form == "object" or any(m.fields or m.kinds for m in ancestor.label):
            yield _siblings(reply, claim, ancestor)


def _siblings(reply: Reply, claim: Claim, passage: Passage) -> Ring:
    """Earlier `label: value` lines of the same list, back to where it last gave this field."""
    found: list[Passage] = []
    label = _words(passage.label)
    sibling = reply.passage(passage.unit.sibling)
    for _ in range(_SIBLINGS_BACK):
        if sibling is None:
            break
        repeats = any(field in claim.fields for other in sibling.claims for field in other.fields)
        if (label and _words(sibling.label) == label) or (
            repeats and not any(field.derived for field in claim.fields)
        ):
            break
        if sibling.label:
            found.append(sibling)
        sibling = reply.passage(sibling.unit.sibling)
    mentions = [mention for line in found for mention in line.mentions[:_LONGEST_LINE]]
    return Ring(reply.catalog, Reach.BEYOND, mentions)


def _words(label: list[Mention]) -> list[str]:
    return [mention.word for mention in label if not mention.values]


def is_foreign_heading(passage: Passage) -> bool:
    """Whether a short heading names something that is not in the state, such as "Premium plan"."""
    mentions = [mention for mention in passage.mentions if mention.word[0].isalnum()]
    if not 0 < len(mentions) <= 4 or any(mention.things or mention.fields for mention in mentions):
        return False
    if any(is_unknown_name(noun, name) for noun, name in pairwise(mentions)):
        return True
    last = mentions[-1]
    if last.known or last.values or any(mention.word in english.FUNCTION_WORDS for mention in mentions):
        return False
    return (
        stem(last.word) not in _GENERAL_HEADINGS and stem(last.word) == last.word and last.word[-3:] != "ing"
    )


def speaks_of_whole(reply: Reply, claim: Claim, passage: Passage, parts: list[Thing]) -> bool:
    """Whether what was last brought up before the claim is the whole, and not one of its `parts`."""
    alike = {other.values for other in passage.claims if not set(other.fields).isdisjoint(claim.fields)}
    rivals = [values for values in alike if set(values).isdisjoint(claim.values)]
    if len({field.name for field in claim.fields}) > 1 or (rivals and claim.support is not Support.STATED):
        return False
    earlier = [mention for mention in claim.clause.mentions[::-1] if mention.end <= claim.start]
    above = list(reply.line(reply.passage(passage.unit.parent))) if claim.support is Support.STATED else []
    is_sentence = bool(above) and any(mention.word in english.BE for mention in above[0].mentions)
    for line in above:  # in an opening sentence a noun may mean the whole; as a heading it means a part
        earlier += [mention for mention in line.mentions if mention.things or not is_sentence]
    for mention in earlier:
        kinds = {*mention.kinds, *(thing.kind for thing in mention.things)}
        if any(part.kind in kinds for part in parts):
            return False
        if any(part.parent is not None and part.parent.kind in kinds for part in parts):
            return True
    return is_sentence and not _siblings(reply, claim, passage).names_any(parts)


def opens_with_unknown_name(claim: Claim) -> bool:
    """Whether the line opens with a person's name that the state lacks: "Bo Li, born 1990-01-02"."""
    opening = claim.clause.mentions[claim.clause.borrowed :]
    if (
        not claim.fields[0].declared
        or claim.fields[0].identifies
        or claim.mention is opening[0]
        or opening[0].things
    ):
        return False
    is_proper_name = all(mention.is_plain and mention.text.istitle() for mention in opening[:2])
    set_off = len(opening) > 2 and opening[2].word in ("(", ",", "-")
    return (is_proper_name and set_off) or any(value.type.startswith("name:") for value in opening[0].values)
