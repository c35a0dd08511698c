"""Everything in one state that a reply could speak of, and the words for it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from statecheck.facts.index import WordIndex
from statecheck.facts.lexicon import Lexicon, phrases_in_rules, phrases_of
from statecheck.facts.stored import as_values, index_key, shape
from statecheck.facts.things import Fact, Field, Thing
from statecheck.ruleset.domain import FieldRule
from statecheck.ruleset.rules import Rules
from statecheck.state.fold import State
from statecheck.state.paths import Path
from statecheck.state.values import Json
from statecheck.text import english, families
from statecheck.text.literals import Value
from statecheck.text.tokens import Phrase, alternatives, phrase, spellings

# Parts of a key that say how it is stored, not what it is called.
_AFFIXES = re.compile(
    r"^(?:is|has|num|n|number of|total|current) "
    r"| (?:count|at|on|date|time|cents|usd|id|pct|percent|percentage|amount|kg|km|seconds|minutes)$"
)


class Catalog:
    """Filled once by `build_catalog`, then only read."""

    def __init__(self, rules: Rules, state: State) -> None:
        self.rules, self._state = rules, state
        self.lexicon = _vocabulary(rules).copy()
        self.things: dict[Path, Thing] = {}
        self.of_kind: dict[str, list[Thing]] = defaultdict(list)
        self.fields_of_type: dict[str, list[Field]] = defaultdict(list)
        self.holders: dict[Value, list[Fact]] = defaultdict(list)
        self.keyed: dict[Value, list[Thing]] = defaultdict(list)
        self.shapes: dict[str, set[str]] = defaultdict(set)  # the look of a text -> pools that have it
        self.complete_kinds: set[str] = set()  # of which every one is known
        self.fields: dict[tuple[str, str, str], Field] = {}
        self._pooled: set[tuple[str, str | int]] = set()
        self._filed: dict[tuple[str, str], list[list[Fact]]] = {}  # by pool and text: its lists of holders
        self.size = 0  # in facts

    @cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.things.values(), self._state, self.rules)

    def add_thing(self, kind: str, path: Path, data: Json, parent: Thing | None) -> Thing:
        thing = self.things[path] = Thing(kind, path, data, parent)
        self.of_kind[kind].append(thing)
        if parent is not None:
            parent.children.append(thing)
        return thing

    def name_thing(self, thing: Thing, name: str) -> None:
        self.lexicon.add(phrases_of(name), "things", thing)

    def name_kind(self, kind: str, names: Iterable[str]) -> None:
        self.lexicon.add(phrases_in_rules(names), "kinds", kind)

    def field(self, kind: str, name: str, type_: str, rule: FieldRule, *names: str, **traits: Any) -> Field:
        """The one field of this kind, name and type. Its names enter the lexicon when it is first met."""
        field = self.fields.get((kind, name, type_))
        if field is None:
            free_text = type_ in ("text", "name")
            pool = f"{type_}:{name}" if free_text else type_
            is_open = type_ in self.rules.types and self.rules.types[type_].open
            field = Field(kind, name, pool, rule, free_text=free_text or is_open, is_open=is_open, **traits)
            self.fields[kind, name, type_] = field
            self.fields_of_type[pool].append(field)
            own, opposite = _field_phrases(names, rule.names, rule.opposites, type_ == "boolean")
            self.lexicon.add(own, "fields", field)
            self.lexicon.add(opposite, "opposites", field)
        return field

    def add_fact(self, fact: Fact) -> None:
        field, stored = fact.field, fact.stored
        field.facts.append(fact)
        fact.thing.facts.append(fact)
        self.size += 1
        if not field.is_indexed:
            return
        filed = self._filed.get((field.type, stored)) if type(stored) is str else None
        if filed is None:
            filed = [self.holders[index_key(value)] for value in as_values(field, stored)]
            self.add_words(field, stored)
            if type(stored) is str:
                self._filed[field.type, stored] = filed
        for holders in filed:
            holders.append(fact)

    def add_words(self, field: Field, stored: Json) -> None:
        """Make a value that the field holds, or once held, known as one of its values."""
        if isinstance(stored, list):
            for item in stored:
                self.add_words(field, item)
            return
        if (
            not field.holds_words
            or not isinstance(stored, str | int)
            or not self._is_new(field.type, str(stored))
        ):
            return
        for value in as_values(field, stored):
            self.lexicon.add_value(str(stored), value)
            self.shapes[shape(str(stored))].add(field.type)
        has_synonyms = field.free_text and not field.is_open
        for family in sorted(families.families_of(phrase(str(stored)))) if has_synonyms else ():
            if self._is_new(field.type, family):
                for word in families.words_of(family):
                    self.lexicon.add_value(word, Value(field.type, phrase(word)))

    def _is_new(self, pool: str, entry: str | int) -> bool:
        new = (pool, entry) not in self._pooled
        self._pooled.add((pool, entry))
        return new


@lru_cache(maxsize=8)
def _vocabulary(rules: Rules) -> Lexicon:
    """The words that mean something whatever the state."""
    lexicon = Lexicon()
    for name, rule in rules.types.items():
        for stored, synonyms in rule.values.items():
            for text in (stored, *(choice for synonym in synonyms for choice in alternatives(synonym))):
                lexicon.add_value(text, Value(name, phrase(stored)))
        if rule.pattern is not None:
            lexicon.patterns[name] = rule.pattern
    for kind, entity in rules.entities.items():
        lexicon.add(phrases_in_rules([kind, *entity.names]), "kinds", kind)
        if entity.pattern is not None:
            lexicon.patterns[kind] = entity.pattern
    return lexicon


@lru_cache(maxsize=5_000)
def _field_phrases(
    keys: tuple[str, ...], given: tuple[str, ...], opposites: tuple[str, ...], is_boolean: bool
) -> tuple[frozenset[Phrase], frozenset[Phrase]]:
    """What a field is called, and what says that it is false."""
    names = [name for key in keys for name in _names_from(key)]
    implied = [word for name in names for word in families.opposites_of(name)] if is_boolean else []
    own = [form for name in names for form in phrases_of(name)] + phrases_in_rules(given)
    return frozenset(own), frozenset(phrases_in_rules([*opposites, *implied]))


def _names_from(key: str) -> Iterator[str]:
    if not re.match(r"(?:is|has)[_A-Z]", key):  # "is open" must stay a verb and a word
        yield key
    if key.isalpha() and key.islower():
        yield from english.SYNONYMS.get(key, ())
    elif forms := spellings(key):
        longest = max(forms, key=len)
        spaced = " ".join(longest)
        if (bare := _AFFIXES.sub("", spaced)) != spaced and len(bare) > 1:
            yield bare
            yield from english.SYNONYMS.get(bare, ())
