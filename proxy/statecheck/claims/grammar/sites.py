"""A value in its clause, with what the words right beside it do to it."""

from collections.abc import Iterable
from dataclasses import dataclass

from statecheck.claims.grammar.subjects import Subject
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Clause, Support
from statecheck.facts.catalog import Catalog
from statecheck.facts.things import ANY_TYPE, Field
from statecheck.text import english, naming
from statecheck.text.literals import NUMERIC, Value
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

_STATED_AS = {
    "number": ("number", "count", "money", "percent"),
    "money": ("money", "number"),
    "percent": ("percent", "number"),
}
_BOUNDS = listed("grammar", "bounds")
_BY_WHICH = listed("grammar", "differences")
_AFTER_A_DISTANCE = listed("grammar", "after_distance")
_SCALES = listed("grammar", "scales")
_CHOICES = listed("grammar", "choices")


def fields_for(catalog: Catalog, values: Iterable[Value]) -> list[Field]:
    """The fields that could hold one of `values`, where nothing names the field."""
    types = dict.fromkeys(value.type for value in values)
    fields = [
        field for type_ in types if type_ != "number" for field in catalog.fields_of_type.get(type_, ())
    ]
    if "money" in types and not catalog.rules.entities:
        fields += catalog.fields_of_type.get("number", ())
    return fields


@dataclass(slots=True)
class Site:
    catalog: Catalog
    clause: Clause
    index: int
    start: int  # where the value's own words begin: at "over" in "over $40", at 1 in "1 → 3"
    relation: str = "="
    links: tuple[str, ...] = ()
    subject: Subject | None = None  # left by the construction that read it

    @classmethod
    def at(cls, catalog: Catalog, clause: Clause, index: int, start: int) -> "Site":
        site = cls(catalog, clause, index, start)
        if site.sort == "number":
            for length in (2, 1):
                before = tuple(clause.word(start - back) for back in range(length, 0, -1))
                if before in english.RELATIONS:
                    site.relation, site.start = english.RELATIONS[before], start - length
                    break
        site._skip_earlier_values()
        return site

    @property
    def mention(self) -> Mention:
        return self.clause.mentions[self.index]

    @property
    def is_money(self) -> bool:
        return self.mention.has("money")

    @property
    def sort(self) -> str:
        types = {value.type for value in self.mention.values}
        if types <= NUMERIC or (types & NUMERIC and not self._identifier(types)):
            return "number"
        return "date" if types & {"date", "time"} else "word"

    @property
    def is_bound(self) -> bool:
        """ "after 11 AM" does not state a time."""
        return self.clause.word(self.start - 1) in _BOUNDS

    def fits(self, field: Field) -> bool:
        for value in self.mention.values:
            if value.type == field.type or field.type == ANY_TYPE:
                return True
            if field.type in _STATED_AS.get(value.type, ()):
                countable = field.type != "count" or (
                    value.data >= 0 and value.step == 1 and not self._is_in_series()
                )
                if (
                    field.type == "money"
                    and field.declared
                    and value.step == 1
                    and not self.clause.quoted_values
                ):
                    continue  # a bare whole number is likelier an ordinal or a count
                return countable and (value.type == "number" or not field.declared)
        return False

    def fits_named(self, field: Field) -> bool:
        """A field that is named may also take a value of its neighbours: Bob's room, said of Alice."""
        if self.fits(field):
            return True
        if not field.free_text or field.declared:
            return field.free_text and field.derived and not field.identifies and bool(self.mention.things)
        if field.kind.endswith("*") or naming.is_identifier(field.name):
            return False  # the fields of a record are not alike, as the entries of a map are
        pools = (self.catalog.fields_of_type.get(value.type, ()) for value in self.mention.values)
        return any(other.kind == field.kind and other.free_text for pool in pools for other in pool)

    def cued(self, fields: list[Field]) -> list[Field]:
        return self.pointed_to(fields) or fields

    def pointed_to(self, fields: list[Field]) -> list[Field]:
        """Those of `fields` that a word beside the value points to."""
        before = self.index - 1
        while before > max(self.index - 6, 0) and self._is_gloss(before):
            before -= 1
        after = self.index + 1
        while after < min(self.index + 5, len(self.clause.mentions)) and self._is_gloss(after):
            after += 1
        preceding = [field for field in fields if self.clause.word(before) in field.rule.after]
        following = [field for field in fields if self.clause.word(after) in field.rule.before]
        return list(dict.fromkeys(preceding + following))

    def is_for_a(self, fields: list[Field]) -> bool:
        """ "Request 7 for a full backup" describes it, if that is nothing that could be asked for."""
        earlier = self.clause.mentions[: self.start]
        if [mention.word for mention in earlier[-2:]] != ["for", "a"] or not any(
            m.things for m in earlier[-4:]
        ):
            return False
        return all(field.fixed and not field.free_text for field in fields)

    def stands_apart(self, fields: list[Field]) -> bool:
        """A choice that is an entry of its own in a line of details: "A to B, May 5, small size"."""
        clause, after = self.clause, self.index + 1
        after += any(field in fields for m in clause.mentions[after : after + 1] for field in m.fields)
        return (
            clause.word(self.start - 1) in (",", "-", "(")
            and clause.word(after) in (",", ")", "")
            and all(field.declared and not (field.free_text or field.identifies) for field in fields)
            and clause.is_terse
        )

    def before_fillers(self) -> int:
        """The index of the nearest earlier word that is not an adverb, a determiner or a negation."""
        position = self.start - 1
        fillers = english.ADVERBS | english.DETERMINERS | english.NEGATIONS
        while self.clause.word(position) in fillers:
            position -= 1
        return position

    def claim(
        self, fields: list[Field], support: Support, subject: list[Mention], negated: bool = False
    ) -> Claim:
        clause, mention = self.clause, self.mention
        mood = clause.moods[self.index]
        if self._is_replaced():
            mood = max(mood, Mood.PAST)
        is_difference = all(field.derived for field in fields) and support is Support.STATED
        if (
            self._is_not_the_value() and not (is_difference and clause.word(self.index + 1) in _BY_WHICH)
        ) or (self.links and not self._has_happened()):
            support = Support.NONE
        relation = english.OPPOSITE_RELATIONS[self.relation] if negated else self.relation
        start = mention.start
        if self.relation != "=":
            start = clause.mentions[self.start].start
        elif negated:
            reach = clause.mentions[max(self.index - 4, clause.borrowed) : self.index]
            start = next((other.start for other in reach if other.word in english.NEGATIONS), start)
            start = next(
                (other.start for other in clause.mentions[: self.index] if other.end == start), start
            )
        return Claim(
            mention, mention.values, fields, support, mood, clause, start, mention.end, subject, relation
        )

    def _is_in_series(self) -> bool:
        """One of "5, 6 and 7" or "[5]", and so not how many there are."""
        clause = self.clause
        goes_on = clause.word(self.index + 1) in (",", "and") and self._alike(self.index + 2)
        return goes_on or any(
            mention.word == "[" for mention in clause.mentions[max(self.index - 8, 0) : self.index]
        )

    def _denies_all(self, position: int) -> bool:
        return self.clause.word(position) == "nor" or (
            self.clause.word(position),
            self.clause.word(position + 1),
        ) == ("none", "of")

    def _has_happened(self) -> bool:
        """Whether "from A to B" tells of a change that was made."""
        done = english.BE | english.HAVE | english.CHANGES | {":"}
        return any(
            mention.word in done for mention in self.clause.mentions[max(self.start - 12, 0) : self.start]
        )

    def _identifier(self, types: set[str]) -> bool:
        """Digits that also fit a word, such as a postcode, are that word if there are enough of them."""
        return len(self.mention.text) > 3 and self.mention.text.isdigit() and bool(types - NUMERIC)

    def _is_gloss(self, position: int) -> bool:
        """Part of "Boston Logan (BOS)", between a cue and the value."""
        mention = self.clause.mentions[position]
        same = not set(mention.values).isdisjoint(self.mention.values)
        return (
            same
            or mention.word in ("(", ")", "the")
            or (mention.is_plain and mention.text[0].isupper() and position > 0)
        )

    def _alike(self, position: int) -> bool:
        if not self.clause.borrowed <= position < len(self.clause.mentions):
            return False
        other = self.clause.mentions[position]
        if self.sort == "number":
            return other.number is not None
        shared = {value.type for value in other.values} & {value.type for value in self.mention.values}
        routes = any(
            field.rule.after for type_ in shared for field in self.catalog.fields_of_type.get(type_, ())
        )
        return bool(shared) and not routes and self.sort != "date"

    def _skip_earlier_values(self) -> None:
        """In "x: 1 → 2 → 3" and "rose from 1 to 3", the name stands before the earlier values."""
        clause = self.clause
        while clause.word(self.start - 1) == "→" and self._alike(self.start - 2):
            self.start -= 2
        if (
            clause.word(self.start - 1) == "to"
            and self._alike(self.start - 2)
            and clause.word(self.start - 3) == "from"
        ) or (
            clause.word(self.start - 1) == "to"
            and self._alike(self.start - 2)
            and clause.word(self.start - 3) == "by"
        ):
            self.start, self.links = self.start - 3, ("to", "changed")

    def _is_replaced(self) -> bool:
        position = self.index + 1
        if self.clause.word(position) == "(":
            closing = (n for n in range(position, position + 20) if self.clause.word(n) == ")")
            position = next(closing, position) + 1
        return self.clause.word(position) == "→" and any(self._alike(position + ahead) for ahead in (1, 2, 3))

    def _is_not_the_value(self) -> bool:
        """One of several choices, the end of a range, or an amount by which something differs."""
        before, after = self.clause.word(self.start - 1), self.clause.word(self.index + 1)
        if any(self._denies_all(position) for position in range(max(self.index - 8, 0), self.index)):
            return True
        if (
            before in _CHOICES
            or after in _CHOICES
            or (after == "," and self.clause.word(self.index + 2) == "or")
        ):
            return True
        if self.sort != "number":
            return before == "/" or (after == "/" and self._alike(self.index + 2) and self.sort == "date")
        if after in ("to", "-", "/") and self._alike(self.index + 2):  # of "62/100", the first is the value
            return after != "/" or self.clause.word(self.index + 2) not in _SCALES
        if before in ("/", "^"):
            return True
        if after in english.OPERATORS - {"-", "/"} and self.index + 2 < len(self.clause.mentions):
            return not self.clause.mentions[self.index + 1].known
        beyond = self.clause.word(self.index + 2)
        if after == "per" or (after == "of" and self.is_money):
            return not self.catalog.rules.entities
        return after in english.RELATIVE or (after.isalpha() and beyond in _AFTER_A_DISTANCE)
