"""A reply as far as it has been read: its passages, and how they hang together."""

from collections.abc import Iterator
from itertools import islice

from statecheck.claims.grammar.flags import find_flags
from statecheck.claims.grammar.reports import Verbs
from statecheck.claims.grammar.slots import fill_slots
from statecheck.claims.grammar.statements import find_statements
from statecheck.claims.mentions import settle_numbers
from statecheck.claims.passage import Passage, read_passage
from statecheck.facts.catalog import Catalog
from statecheck.facts.things import Thing
from statecheck.text import english
from statecheck.text.layout import Unit
from statecheck.text.mood import Mood

_POINTING = english.ASSIGNMENTS | english.words("following follows below here these this")
_PASSAGES_BACK = 40
_PASSAGES_AROUND = 200
_DEEPEST = 12
_SENTENCES_BACK = 4


class Reply:
    def __init__(self, catalog: Catalog, verbs: Verbs, locale: str | None = None) -> None:
        self._locale = locale
        self.catalog, self._verbs = catalog, verbs
        self.accounts: set[Passage] = set()  # that report what was just done, or list its details
        self.passages: list[Passage] = []
        self._named: tuple[int, frozenset[Thing]] = 0, frozenset()
        self._places: dict[Passage, int] = {}
        self._of_unit: dict[Unit, Passage] = {}

    def add(self, unit: Unit) -> Passage:
        parent = self.passage(unit.parent)
        passage = read_passage(self.catalog, unit, parent, self._inherited_mood(unit, parent))
        for clause in passage.clauses:
            if self._locale:
                settle_numbers(clause.mentions, self._locale)
            fill_slots(self.catalog, clause)
            passage.claims += find_statements(self.catalog, clause)
            passage.claims += find_flags(clause)
            passage.mentions += clause.mentions[clause.borrowed :]
        passage.reports += self._verbs.find(passage)
        above = (line for ancestor in islice(self.ancestors(passage), 2) for line in self.line(ancestor))
        is_introduced = parent is not None and parent.unit.text.rstrip("*_ ").endswith("to:")
        is_detail = (unit.form == "item" or is_introduced) and not self.accounts.isdisjoint(above)
        if is_detail or any(report.tense != "past" for report in passage.reports):
            self.accounts.add(passage)
        if is_detail and not passage.reports and passage.label:
            passage.reports += self._verbs.find_amount(passage)
        if self.accounts:
            passage.outcomes += self._verbs.find_outcomes(passage)
        self._places[passage] = len(self.passages)
        self.passages.append(passage)
        self._of_unit[unit] = passage
        return passage

    def named(self) -> frozenset[Thing]:
        """The things that the last passages name beyond doubt."""
        if self._named[0] != len(self.passages):
            mentions = (
                mention for passage in self.passages[-_PASSAGES_BACK:] for mention in passage.mentions
            )
            self._named = len(self.passages), frozenset(t for m in mentions if m.things for t in m.identified)
        return self._named[1]

    def around(self, passage: Passage) -> list[Passage]:
        place = self._places[passage]
        return self.passages[max(place - _PASSAGES_AROUND, 0) : place + _PASSAGES_AROUND]

    def passage(self, unit: Unit | None) -> Passage | None:
        return self._of_unit.get(unit) if unit is not None else None

    def line(self, passage: Passage | None) -> Iterator[Passage]:
        """A sentence, then those before it on its line."""
        for _ in range(_SENTENCES_BACK):
            if passage is not None:
                yield passage
                passage = self.passage(passage.unit.earlier)

    def ancestors(self, passage: Passage) -> Iterator[Passage]:
        above = self.passage(passage.unit.parent)
        for _ in range(_DEEPEST):
            if above is not None:
                yield above
                above = self.passage(above.unit.parent)

    def _inherited_mood(self, unit: Unit, parent: Passage | None) -> Mood:
        earlier = self.passage(unit.earlier)
        if earlier is not None and earlier.clauses:  # "Step 2. Now x is 3" and "Option 1: …. It costs $5"
            opening = earlier.clauses[0].moods[min(len(earlier.label), len(earlier.clauses[0].moods) - 1)]
            if opening is Mood.STEP or (earlier.label and opening is Mood.PROPOSED):
                return opening
        if parent is None:
            return Mood.ASSERTED
        if parent.unit.form == "object":
            return self._inherited_mood(parent.unit, self.passage(parent.unit.parent))
        is_sentence = parent.unit.form == "prose" and parent.unit.text.rstrip("*_ ")[-1:] in ".!"
        if is_sentence and _POINTING.isdisjoint(mention.word for mention in parent.mentions):
            return self._inherited_mood(parent.unit, self.passage(parent.unit.parent))
        return parent.closing_mood
