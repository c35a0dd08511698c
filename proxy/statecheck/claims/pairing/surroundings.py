"""The words around a value, each with how near it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from statecheck.claims.mentions import Mention
from statecheck.claims.pairing.spans import Span
from statecheck.claims.passage import Passage
from statecheck.claims.reply import Reply
from statecheck.facts.index import Term, terms_of, terms_of_text
from statecheck.facts.things import Field
from statecheck.text import english
from statecheck.text.wordlists import cues

Nearness = dict[Term, float]  # from 0 to 1

_SEPARATORS = cues("separators")
_REACH = 30  # mentions
_LONGEST_LINE = 80
_SIBLINGS_BACK = 6
# What stands between a value and a word lengthens the way by this much.
_SMALL_WORD, _WORD, _SEPARATOR, _OTHER_VALUE = 0.1, 0.3, 0.6, 0.9
_IN_HEADER, _IN_ROW = 0.9, 0.3
_ABOVE, _EARLIER, _SIBLING, _FADING = 1.0, 0.8, 0.6, 0.7


@dataclass(slots=True)
class Sentence:
    """A value's own sentence or cell."""

    before: Nearness = field(default_factory=dict)
    after: Nearness = field(default_factory=dict)
    fields: dict[Field, float] = field(default_factory=dict)  # that it names by their whole name
    kinds: dict[str, float] = field(default_factory=dict)

    def nearness(self, term: Term) -> float:
        return max(self.before.get(term, 0.0), self.after.get(term, 0.0))


class Surroundings:
    """Of the values in one passage."""

    def __init__(self, reply: Reply, passage: Passage, spans: Sequence[Span], terms: "Terms") -> None:
        self._passage, self._terms = passage, terms
        self._sorts = {span.mention: span.sorts[0] for span in spans if span.values}
        self.outline: Nearness = {}  # the headings, lead-ins and sentences before it
        nearness = _ABOVE
        for above in islice(reply.ancestors(passage), 4):
            for back, sentence in enumerate(reply.line(above)):
                self._note(sentence.mentions, nearness * _FADING**back)
            nearness *= _FADING
        for back, sentence in enumerate(islice(reply.line(passage), 1, None)):
            self._note(sentence.mentions, _EARLIER * _FADING**back)
        self.siblings: Nearness = {}  # the lines before it in its list
        sibling, nearness = reply.passage(passage.unit.sibling), _SIBLING
        label = [mention.word for mention in passage.label]
        for _ in range(_SIBLINGS_BACK if passage.unit.form != "row" else 0):
            if sibling is None or (label and [mention.word for mention in sibling.label] == label):
                break
            _note(self.siblings, terms.of_all(sibling.mentions[:_LONGEST_LINE]), nearness)
            sibling, nearness = reply.passage(sibling.unit.sibling), nearness * 0.9

    def sentence(self, span: Span) -> Sentence:
        clause, found = span.clause, Sentence()
        if self._passage.unit.cells:
            row, first = clause.mentions[clause.borrowed :], span.first - clause.borrowed
            others = (m for m in self._passage.mentions[:_LONGEST_LINE] if m not in row)
            _note(found.before, self._terms.of_all(others), _IN_ROW)
        else:
            row = self._passage.mentions
            first = row.index(span.mention)
        for mention in clause.mentions[: clause.borrowed]:
            self._add(found, found.before, mention, _IN_HEADER)
        after = first + span.last - span.first + 1
        for side, mentions in (
            (found.before, row[max(first - _REACH, 0) : first][::-1]),
            (found.after, row[after : after + _REACH]),
        ):
            way = 1.0
            for mention in mentions:
                self._add(found, side, mention, 1 / way)
                way += self._length(mention, span)
        return found

    def _length(self, mention: Mention, span: Span) -> float:
        if self._sorts.get(mention) == span.sorts[0]:
            return _OTHER_VALUE
        if mention.word in _SEPARATORS:
            return _SEPARATOR
        return _WORD if self._terms.of(mention) else _SMALL_WORD

    def _add(self, found: Sentence, side: Nearness, mention: Mention, nearness: float) -> None:
        _note(side, self._terms.of(mention), nearness)
        for named in mention.fields:
            found.fields[named] = max(found.fields.get(named, 0.0), nearness)
        for kind in mention.kinds:
            found.kinds[kind] = max(found.kinds.get(kind, 0.0), nearness)

    def _note(self, mentions: Sequence[Mention], nearness: float) -> None:
        _note(self.outline, self._terms.of_all(mentions[:_LONGEST_LINE]), nearness)


class Terms:
    """The terms of each mention, worked out once."""

    def __init__(self) -> None:
        self._known: dict[Mention, tuple[Term, ...]] = {}

    def of(self, mention: Mention) -> tuple[Term, ...]:
        terms = self._known.get(mention)
        if terms is None:
            is_empty = mention.word in english.FUNCTION_WORDS and not mention.known
            terms = (
                () if is_empty else terms_of_text(mention.text) or (mention.word,) * (mention.word in "%#°")
            )
            for value in (*mention.values, *filter(None, [mention.measure])):
                # A name in the rules stands for the stored value too, as a city does for its code.
                terms += terms_of_text(" ".join(value.data)) if type(value.data) is tuple else terms_of(value)
            self._known[mention] = terms
        return terms

    def of_all(self, mentions: Iterable[Mention]) -> list[Term]:
        return [term for mention in mentions for term in self.of(mention)]


def _note(side: Nearness, terms: Iterable[Term], nearness: float) -> None:
    for term in terms:
        if side.get(term, 0.0) < nearness:
            side[term] = nearness
