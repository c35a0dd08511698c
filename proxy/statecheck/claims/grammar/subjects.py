"""Reads leftwards from a value to find the field that is named for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause
from statecheck.facts.things import Field
from statecheck.text import english
from statecheck.text.literals import NUMERIC
from statecheck.text.wordlists import listed, tabled

Fits = Callable[[Field], bool]

REACH = 24
_FILLERS = (
    english.ADVERBS
    | english.DETERMINERS
    | english.NEGATIONS
    | english.QUOTES
    | listed("grammar", "subject_fillers")
)
LINKS = (
    english.COPULAS | english.CHANGES | english.PREPOSITIONS | _FILLERS | listed("grammar", "subject_links")
)
STOPS = listed("grammar", "subject_stops") | (english.OPERATORS - {"-", "x"})
_BRINGS = listed("grammar", "bringing") | english.CHANGES
_BARE_PREPOSITIONS = tabled("grammar", "bare_prepositions")
_AFTER_COPULA = tabled("grammar", "prepositions_after_copula") | {"word": english.PREPOSITIONS}


@dataclass(slots=True)
class Subject:
    """A field's name, with the other names around it and the words that link it to the value."""

    fields: list[Field]
    first: int  # where its noun phrase begins
    names: list[Mention] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # nearest the value first
    tight: bool = True  # no unknown word stands in it

    @property
    def has_verb(self) -> bool:
        return any(word in english.COPULAS and word != ":" for word in self.links)


def refers(mention: Mention) -> bool:
    """Whether it can pick out a thing: by name, by kind or by an attribute."""
    if mention.things or mention.kinds:
        return True
    return any(value.type not in NUMERIC and value.type != "code" for value in mention.values)


def is_negated(links: list[str]) -> bool:
    near = takewhile(lambda word: word not in (",", "(", ")"), links)
    return sum(word in english.NEGATIONS for word in near) % 2 == 1


def named_field(
    clause: Clause, index: int, fits: Fits, sort: str, links: tuple[str, ...] = ()
) -> Subject | None:
    """The field that the words before `index` name, as in "the total of your cart is now"."""
    subject = Subject([], index, links=list(links))
    position, joined = index - 1, bool(links)
    while position >= max(0, index - REACH):
        mention = clause.mentions[position]
        if mention.word == ")" and joined and _is_tuple(clause, position):
            pass
        elif mention.word == ")" and (opening := opening_bracket(clause, position)) is not None:
            subject.names += filter(refers, clause.mentions[opening + 1 : position])
            position = opening
        elif fields := [f for f in mention.fields if fits(f) and not _is_one_of_them(mention, f)]:
            subject.fields = fields
            if not _heads(clause, position, index) or not _links_state(clause, position, subject.links, sort):
                return None
            subject.names += [mention] if mention.things or mention.kinds else []
            subject.tight &= position + 1 == index or not _is_participle(clause.word(position + 1))
            return _with_modifiers(clause, position, subject, fits)
        elif refers(mention) and (joined or not mention.values or mention.things):
            subject.names.append(mention)
        elif sort == "date" and _is_day_before_time(clause, position, index):
            subject.links = [word for word in subject.links if word != "at"]
        elif joined and mention.word == "and" and clause.word(position + 1) not in english.DEFINITE:
            subject.tight = False
        elif mention.word in LINKS and not (mention.word in english.BE and not subject.tight):
            subject.links.append(mention.word)
            joined = joined or mention.word in english.COPULAS
        elif (mention.word == "number" and position + 1 == index) or _is_we_have(clause, position):
            pass
        elif mention.word in STOPS or mention.word in LINKS or not joined:
            return None
        elif mention.word not in english.NEUTRAL and mention.word not in english.OWNERS:
            subject.tight = False
        position -= 1
    return None


def opening_bracket(clause: Clause, closing: int) -> int | None:
    reach = range(closing - 1, max(-1, closing - REACH), -1)
    return next((index for index in reach if clause.word(index) == "("), None)


def _heads(clause: Clause, position: int, value_index: int) -> bool:
    """Whether the name is the head of its phrase: "price", but not in "price difference"."""
    following = clause.mentions[position + 1]
    if position + 1 == value_index or following.word in LINKS | {")"} or following.word in english.NEUTRAL:
        return True
    return refers(following) or _is_participle(following.word) or following.word in ("about", "over", "~")


def _links_state(clause: Clause, position: int, links: list[str], sort: str) -> bool:
    """Whether the links give the field its value, and do not merely lead on to something else."""
    copula = next((index for index, word in enumerate(links) if word in english.COPULAS), None)
    prepositions = {word for word in links[:copula] if word in english.PREPOSITIONS}
    if "by" in links and sort != "word":
        return False
    if "from" in prepositions or (copula is None and "-" in links and sort == "number" and len(links) > 1):
        return False
    if copula is not None:
        moved = (
            sort == "number" and "to" not in prepositions and not english.CHANGES.isdisjoint(links[:copula])
        )
        return prepositions <= _AFTER_COPULA[sort] and not moved and not {"up", "down"} & set(links[:1])
    before = {mention.word for mention in clause.mentions[max(0, position - 5) : position]}
    if "to" in prepositions and (_BRINGS & before or _BRINGS.intersection(links)):
        return True
    if "to" in prepositions and not clause.word(position).endswith("ed"):
        return False
    return prepositions <= _BARE_PREPOSITIONS[sort] and english.CHANGES.isdisjoint(links)


def _with_modifiers(clause: Clause, head: int, subject: Subject, fits: Fits) -> Subject | None:
    """Take in the words before the name. An unknown one may make it something else: "minimum balance"."""
    position = head - 1
    while position >= max(0, head - REACH):
        mention, word = clause.mentions[position], clause.word(position)
        if word in english.OPERATORS and word != "-" and not mention.known and position:
            return None
        if word in ("of", "for", "on", "in") and position and english.COPULAS.intersection(subject.links):
            owner = clause.mentions[position - 1]
            if not (owner.word in english.NEUTRAL or owner.word in english.OPENERS or refers(owner)):
                subject.tight = False
                break
        elif word in english.DETERMINERS:
            if clause.word(position - 1) not in ("of", "for", "on", "in"):
                position -= 1
                break
        elif word == "'s" or (word == ":" and position < clause.borrowed):
            pass  # an owner, a row's first cell or a label above belongs to the phrase
        elif refers(mention):
            subject.names.append(mention)
        elif word == "total" and not any(map(fits, mention.fields)) and _is_price_of_a_part(subject):
            subject.tight = False
        elif any(field.type == fitting.rule.by for field in mention.fields for fitting in subject.fields):
            pass  # "size prices"
        elif also := [candidate for candidate in mention.fields if fits(candidate) and candidate.declared]:
            subject.fields += [candidate for candidate in also if candidate not in subject.fields]
        elif (
            word in english.OPENERS
            or word in english.PREPOSITIONS
            or (not word[:1].isalnum() and word != "'s")
        ):
            break
        elif word not in english.NEUTRAL and word not in english.ADVERBS and word != "'s":
            subject.tight = subject.tight and (bool(mention.values) or _is_heading(clause, position))
            break
        position -= 1
    subject.first = position + 1
    return subject


def _is_heading(clause: Clause, position: int) -> bool:
    return (
        position < clause.borrowed
        and clause.word(position + 1) == ":"
        and position + 2 == clause.borrowed - 2
    )


def _is_participle(word: str) -> bool:
    return word not in LINKS and (word.endswith("ed") or word in ("due", "paid"))


def _is_one_of_them(name: Mention, counted: Field) -> bool:
    """ "Orders" may label a count of them; "Order" does not."""
    return counted.type == "count" and bool(name.kinds or name.things) and not name.word.endswith("s")


def _is_day_before_time(clause: Clause, position: int, value_index: int) -> bool:
    """In "Departure: May 5, at 9:00" the label also reaches the time."""
    day = position - (clause.word(position) == ",")
    return day >= 0 and clause.mentions[day].has("date") and clause.mentions[value_index].has("time")


def _is_tuple(clause: Clause, closing: int) -> bool:
    """The names in "(x, y, z) = (1, 2, 3)"."""
    return (
        closing > 2
        and bool(clause.mentions[closing - 1].fields and clause.mentions[closing - 3].fields)
        and clause.word(closing - 2) == ","
    )


def _is_price_of_a_part(subject: Subject) -> bool:
    return all(field.declared and field.type == "money" and not field.derived for field in subject.fields)


def _is_we_have(clause: Clause, position: int) -> bool:
    """In "the address we have on file is"."""
    return clause.word(position) in ("we", "i") and (
        clause.word(position + 1),
        clause.word(position + 2),
    ) == ("have", "on")
