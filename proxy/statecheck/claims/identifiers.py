"""Identifiers that name nothing: invented, mistyped or deleted."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from statecheck.claims.binding.surroundings import is_unknown_name
from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause, Passage
from statecheck.facts.stored import shape
from statecheck.facts.things import Fact
from statecheck.folding.violations import evidence
from statecheck.state import paths
from statecheck.state.values import DELETED
from statecheck.text import english
from statecheck.text.literals import Value
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

_LIKENESS = 0.65
_MOST_COMPARED = 500
_GONE = english.NEGATIONS | listed("grammar", "gone")


def propose_identifiers(context: Context, passage: Passage) -> Iterator[Candidate]:
    for clause in passage.clauses:
        for index in range(clause.borrowed, len(clause.mentions)):
            mention = clause.mentions[index]
            if not mention.known and clause.moods[index] < Mood.QUOTED:
                yield from _invented(context, passage, mention)
        if _states_something(clause):
            yield from _absent(context, passage, clause)


def _invented(context: Context, passage: Passage, mention: Mention) -> Iterator[Candidate]:
    """It fits a pattern in the rules, others like it are known, and nothing has ever mentioned it."""
    catalog = context.catalog
    for value in mention.values:
        if value.type not in catalog.lexicon.patterns:
            continue
        facts = [fact for field in catalog.fields_of_type.get(value.type, ()) for fact in field.facts]
        nearest = _nearest(value, facts)
        has_digit = any(character.isdigit() for character in mention.text)
        if not facts or not (nearest or (has_digit and value.type in context.rules.entities)):
            continue
        if context.dialogue.was_seen(mention.text) or len(mention.text) < 4:
            return
        private = nearest is not None and context.is_private(nearest[0].path)
        hint = f"; the nearest is {nearest[1]}" if nearest and not private else ""
        mismatch = Mismatch(
            "unknown_entity",
            paths.show(nearest[0].path) if nearest else None,
            mention.text,
            nearest[1] if nearest and not private else None,
            mention.start,
            mention.end,
            f"No {value.type.replace('_', ' ')} {mention.text} occurs in this conversation{hint}.",
            evidence=evidence(context.state.cause(nearest[0].path)) if nearest else None,
        )
        yield Candidate(
            passage,
            mention.start,
            mention.end,
            "it fits the pattern of an identifier",
            mismatch=mismatch,
            source="identifier",
        )
        return


def _nearest(value: Value, facts: list[Fact]) -> tuple[Fact, str] | None:
    said = "".join(value.data)
    best, found = _LIKENESS, None
    for fact in facts[:_MOST_COMPARED]:
        for stored in fact.stored if isinstance(fact.stored, list) else [fact.stored]:
            if isinstance(stored, str | int):
                likeness = SequenceMatcher(
                    None, said, "".join(filter(str.isalnum, str(stored).lower()))
                ).ratio()
                best, found = (likeness, (fact, str(stored))) if likeness > best else (best, found)
    return found


def _states_something(clause: Clause) -> bool:
    said = {mention.word for mention in clause.mentions}
    return said.isdisjoint(_GONE) and not said.isdisjoint(english.COPULAS) and max(clause.moods) <= Mood.STEP


def _absent(context: Context, passage: Passage, clause: Clause) -> Iterator[Candidate]:
    """Something is said of a record that was deleted, or that is not in a collection that was set whole."""
    catalog = context.catalog
    for noun, name in pairwise([None, *clause.mentions[clause.borrowed :]]):
        assert name is not None
        if name.things and all(thing.data is DELETED for thing in name.things):
            path, why = name.things[0].path, "was deleted"
        elif noun is not None and is_unknown_name(noun, name) and noun.kinds <= catalog.complete_kinds:
            peers = [thing for kind in sorted(noun.kinds) for thing in catalog.of_kind[kind]]
            alike = [
                t
                for t in peers[:_MOST_COMPARED]
                if isinstance(t.parent and t.parent.data.get(t.path[-2]), dict)
            ]
            if not any(shape(thing.path[-1])[1:] == shape(name.text)[1:] and name.values for thing in alike):
                continue
            path, why = (*peers[0].path[:-1], name.text), "does not exist"
        else:
            continue
        shown, stamp = paths.show(path), context.state.cause(path)
        mismatch = Mismatch(
            "unknown_entity",
            shown,
            name.text,
            None,
            name.start,
            name.end,
            f"{shown} {why}.",
            evidence=evidence(stamp),
        )
        yield Candidate(
            passage, name.start, name.end, "its subject is named", mismatch=mismatch, source="identifier"
        )
