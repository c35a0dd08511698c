"""A state word by word, so that a loosely worded sentence can find the facts that it may be about."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import Literal

from statecheck.facts import computed
from statecheck.facts.past import VERSIONS, Past, Pasts
from statecheck.facts.stored import as_values, shape
from statecheck.facts.things import Fact, Field, Thing
from statecheck.privacy.secrets import is_private
from statecheck.ruleset.rules import Rules
from statecheck.state import paths
from statecheck.state.fold import State
from statecheck.state.values import Json, Missing, is_number
from statecheck.text import english, families, measures
from statecheck.text.keywords import Keyword, key_is, keywords
from statecheck.text.literals import NUMERIC, Date, Value, find_literals
from statecheck.text.tokens import key_words, plain, root

Term = str | float | tuple[int, ...]  # a word's root, a number, a day of the year or a time
Sort = Literal["number", "date", "time", "flag", "state", "name", "code"]

_SORTS: dict[str, Sort] = {"date": "date", "time": "time", "boolean": "flag"}
_SORTS |= dict.fromkeys(NUMERIC, "number")
_LATEST_ACTIONS = 4
_LATEST_NUMBERS = 30
_LONGEST_TEXT = 400
_LONGEST_NAME = 4  # words


@dataclass(eq=False, slots=True)
class Column:
    """A field, with what its key and its values say of it."""

    field: Field
    keywords: tuple[Keyword, ...]
    owners: tuple[Keyword, ...]  # the keys above it
    sorts: set[Sort] = dataclasses.field(default_factory=set)
    shapes: set[str] = dataclasses.field(default_factory=set)
    words: set[Term] = dataclasses.field(default_factory=set)  # of its values, past or present


class WordIndex:
    def __init__(self, things: Iterable[Thing], state: State, rules: Rules) -> None:
        self._pasts = Pasts(state)
        self.columns: dict[Field, Column] = {}
        self.of_sort: dict[Sort, list[Column]] = defaultdict(list)
        self.by_keyword: dict[str, list[Column]] = defaultdict(list)
        self.things: dict[Term, list[Thing]] = defaultdict(list)  # that the term helps to pick out
        self.holders: dict[Term, list[Fact]] = defaultdict(list)
        self.followers: dict[str, set[str]] = defaultdict(set)  # the next word, in a stored name
        self.leaders: dict[str, set[str]] = defaultdict(set)
        self.in_text: set[Term] = set()  # numbers and dates inside stored text
        self.gone: set[Term] = set()  # words of records that were taken out of a list
        self.changes: set[float] = set()  # by which numbers have moved
        for thing in things:
            self._add(thing)
            for fact, read in (*computed.totals(thing), *computed.remainders(thing)):
                if not any(is_private(rules, each.path) for each in read):
                    self._add_fact(fact)
        for action in state.done_actions[-_LATEST_ACTIONS:]:
            if action.name not in rules.actions and not (action.path and is_private(rules, action.path)):
                thing = computed.amounts_of(action)
                self._pasts.known |= dict.fromkeys(thing.facts, Past([], action.stamp.turn))
                self._add(thing)
        for column in self.columns.values():
            for sort in column.sorts:
                self.of_sort[sort].append(column)
        numbers = (term for term in reversed(self.holders) if isinstance(term, float) and 0 < term < 1e30)
        self.numbers = list(islice(numbers, _LATEST_NUMBERS))  # that a reply may have calculated with

    def past(self, fact: Fact) -> Past:
        return self._pasts.of(fact)

    def _add(self, thing: Thing) -> None:
        terms: set[Term] = set()
        if thing.kind.endswith("*") and paths.index_of(thing.path[-1]) is None:
            terms.update(terms_of_text(thing.path[-1]))
        for fact in thing.facts:
            terms.update(self._add_fact(fact))
        for term in terms:
            self.things[term].append(thing)
        for _, value in paths.members(thing.data):
            if isinstance(value, str) and not value.isalpha():
                self.in_text.update(literals_in(value[:_LONGEST_TEXT]))
            elif isinstance(value, list):
                self.in_text.update(abs(float(item)) for item in value if is_number(item))

    def _add_fact(self, fact: Fact) -> set[Term]:
        """Returns the terms of its value."""
        own = fact.field
        column = self.columns.get(own) or self._add_column(own)
        terms: set[Term]
        if own.holds_words:
            terms = set()
            for text in _texts(fact.stored):
                terms.update(self._add_text(column, text))
            for old in () if own.declared else self._pasts.values(fact):
                column.words.update(map(root, old.data))
        else:
            terms = {term for value in as_values(own, fact.stored) for term in terms_of(value, own.unit)}
            self._note_changes(fact)
        for term in terms:
            self.holders[term].append(fact)
        return set() if own.type == "count" else terms

    def _add_column(self, own: Field) -> Column:
        owners = tuple(word for step in own.kind.split("/") if step[:1].isalpha() for word in keywords(step))
        column = self.columns[own] = Column(own, keywords(own.name), owners[-4:])
        if own.type in _SORTS:
            column.sorts.add(_SORTS[own.type])
        for word in {each for keyword in column.keywords for each in (keyword.root, *keyword.related)}:
            self.by_keyword[word].append(column)
        return column

    def _add_text(self, column: Column, text: str) -> tuple[str, ...]:
        column.shapes.add(shape(text))
        column.sorts.update(_sorts_of_text(text, column.field.name))
        terms = terms_of_text(text)
        column.words.update(terms)
        for left, right in pairwise(terms) if " " in text and len(terms) <= _LONGEST_NAME else ():
            self.followers[left].add(right)
            self.leaders[right].add(left)
        return terms

    def _note_changes(self, fact: Fact) -> None:
        if fact.field.declared or fact.field.computed:
            return
        if is_number(fact.stored):
            later = fact.stored
            for old in self._pasts.values(fact):
                for step in (later - old.data, fact.stored - old.data):
                    self.changes.add(float(abs(measures.in_major_units(step, fact.field.unit))))
                later = old.data
        elif fact.field.type == "count" and self._pasts.values(fact):
            held = set(_texts(fact.stored, deep=True))
            for version in islice(self._pasts.state.changes(fact.path), 1, VERSIONS):
                gone = (text for text in _texts(version.value, deep=True) if text not in held)
                self.gone.update(term for text in gone for term in terms_of_text(text))


def terms_of(value: Value, unit: str = "") -> tuple[Term, ...]:
    if isinstance(value.data, Date):
        return (value.data[1:],)
    if value.type == "time":
        return ((value.data,),)
    if value.type in NUMERIC or value.type == "measure":
        return (float(abs(measures.in_major_units(value.data, unit))),)
    return ()


@lru_cache(maxsize=20_000)
def terms_of_text(text: str) -> tuple[str, ...]:
    words = key_words(text)
    return tuple(root(word) for word in words if word not in english.FUNCTION_WORDS or len(words) == 1)


@lru_cache(maxsize=5_000)
def literals_in(text: str) -> frozenset[Term]:
    literals = find_literals(plain(text)).values()
    return frozenset(term for literal in literals for value in literal.values for term in terms_of(value))


@lru_cache(maxsize=20_000)
def _sorts_of_text(text: str, key: str) -> tuple[Sort, ...]:
    words = key_words(text)
    if any(map(str.isdigit, text)) or "@" in text:
        return ("code",) if len(words) < 3 and " " not in text else ("code", "name")
    if key_is(key, "states") or families.is_state(families.state_in(words)):
        return ("state",) if text.islower() or text.isupper() else ("state", "name")
    return ("name",)


def _texts(stored: Json, deep: bool = False) -> Iterator[str]:
    if isinstance(stored, str) or type(stored) is int:
        yield str(stored)[:_LONGEST_TEXT]
    elif isinstance(stored, list) or (deep and isinstance(stored, dict)):
        for step, member in paths.members(stored):
            if not isinstance(member, Missing):
                yield from [step] if isinstance(stored, dict) and isinstance(member, dict) else ()
                yield from _texts(member, deep)
