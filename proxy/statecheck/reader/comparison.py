"""Whether a quote says what the reader claims, and whether that differs from the truth."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import NamedTuple

from statecheck.reader.truth import Unproven
from statecheck.state.values import Json, is_number
from statecheck.text import english, families, measures
from statecheck.text.literals import NUMERIC, Date, Value, find_literals
from statecheck.text.other_languages import power_at, with_english_dates
from statecheck.text.tokens import key_words, phrase

Parts = dict[str, list[Json]]  # "date" and "time", each with its readings

_DIGITS = re.compile(r"\d+(?:(?:[.,']|[ \u00a0\u202f](?=\d{3}(?!\d)))\d+)*")
_SEPARATORS = re.compile(r"[\W_]+")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d")
_FILLERS = english.BE | english.HAVE | english.DETERMINERS | english.ADVERBS | english.NEGATIONS
_MINOR_UNITS = (1, 100, Decimal("0.01"))
_AGREES, _MISREAD = "the quote agrees with the truth", "the quote does not say what is claimed"
_UNLIKE = "the claim and the truth cannot be compared"


class Quote(NamedTuple):
    text: str
    is_english: bool  # so that code can tell more of what it says
    is_negated: bool  # by a word in it or before it in its clause
    may_be_negative: bool  # as "$20" is in "overdrawn by $20"


class Field(NamedTuple):
    """What is known of the place that the truth comes from."""

    name: str
    unit: str | None  # "" if it is unknown, and None if the expression has converted it
    zone: tzinfo | None


def prove_different(quote: Quote, claimed: Json, truth: Json, field: Field) -> None:
    """Raises Unproven."""
    if claimed is None or isinstance(claimed, dict | list):
        raise Unproven(_UNLIKE)
    if is_number(claimed):
        _readings(quote, [Decimal(claimed)], field.unit)
    if isinstance(truth, list) and not isinstance(claimed, bool):  # the claim is that it holds this
        for item in truth:
            prove_different(quote, claimed, item, field)
    elif truth is None:
        if not claimed:
            raise Unproven(_UNLIKE)
    elif isinstance(truth, bool) or isinstance(claimed, bool):
        _booleans(quote, claimed, truth, field.name)
    elif is_number(truth) or is_number(claimed):
        _numbers(quote, claimed, truth, field.unit)
    elif _MOMENT.match(truth):
        _moments(quote, claimed, truth, field.zone)
    else:
        _words(quote, claimed, truth)


def _booleans(quote: Quote, claimed: Json, truth: Json, name: str) -> None:
    if type(truth) is not type(claimed):
        raise Unproven(_UNLIKE)
    if truth == claimed:
        raise Unproven(_AGREES)
    if (
        quote.is_english
        and _content(quote.text) == _content(" ".join(key_words(name)))
        and claimed == quote.is_negated
    ):
        raise Unproven(_MISREAD)


def numbers_in(text: str) -> Iterator[Value]:
    """Each reading of each number, since the text may be in any language."""
    for literal in find_literals(text).values():
        yield from (value for value in literal.values if value.type in (*NUMERIC, "measure"))
    for match in _DIGITS.finditer(text):
        for point in ".,":
            whole, _, fraction = match[0].partition(point)
            groups = re.split(r"\D", whole)
            is_grouped = len(groups) == 1 or len(groups[-1]) == 3
            if is_grouped and (fraction.isdecimal() or not fraction) and len(match[0]) < 40:
                number = Decimal(f"{''.join(groups)}.{fraction}")
                for power in sorted({0, power_at(text, match.end())}):
                    yield Value("number", number.scaleb(power), Decimal(1).scaleb(power - len(fraction)))


def _numbers(quote: Quote, claimed: Json, truth: Json, unit: str | None) -> None:
    claims, truths = (_as_numbers(each) for each in (claimed, truth))
    if not claims or not truths:
        raise Unproven(_UNLIKE)
    if not {*claims}.isdisjoint(truths):
        raise Unproven(_AGREES)
    if not quote.may_be_negative and all(claim > 0 > each for claim in claims for each in truths):
        return
    if not {*map(abs, claims)}.isdisjoint(map(abs, truths)):
        raise Unproven(_AGREES)
    for value in _readings(quote, claims, unit):
        if any(_rounds_to(form, value) for each in truths for form in _forms(each, value, unit)):
            raise Unproven(_AGREES)


def _readings(quote: Quote, claims: list[Decimal], unit: str | None) -> list[Value]:
    """Of "3 of 5", only the number that is claimed is at issue, but in each way that it can be read."""
    said = [*numbers_in(quote.text)]
    meant = [value for value in said if any(_may_be(value, claim, unit or "") for claim in claims)]
    # "Free", "a" and "both" say a number with none in them.
    is_wordless = not said and (not quote.is_english or all(claim in (0, 1, 2) for claim in claims))
    if not (meant or is_wordless):
        raise Unproven(_MISREAD)
    digits = {_digits(value) for value in meant}
    return [value for value in said if _digits(value) in digits]


def _as_numbers(value: Json) -> list[Decimal]:
    return [Decimal(value)] if is_number(value) else [each.data for each in numbers_in(value)]


def _digits(value: Value) -> tuple[int, ...]:
    return tuple(value.data.normalize().as_tuple().digits)


def _may_be(value: Value, claim: Decimal, unit: str) -> bool:
    forms = [*_forms(claim, value, unit), *(claim * factor for factor in _MINOR_UNITS)]
    is_converted = (
        bool(measures.quantity_of(value.unit)) and not unit
    )  # into a unit that only the reader knows
    return any(_rounds_to(form, value) for form in forms) or (is_converted and value.type != "money")


def _forms(number: Decimal, value: Value, unit: str | None) -> list[Decimal]:
    """How a stored number may be shown beside the unit that `value` has."""
    if not unit:  # a whole number may be in cents, and a fraction may be shown as a percentage
        is_cents = (
            unit == "" and number == number.to_integral_value() and (value.type == "money" or value.step < 1)
        )
        return [number, *([number / 100] * is_cents), *([number * 100] * (value.type == "percent"))]
    if measures.are_convertible(unit, value.unit):
        return measures.converted(number, unit, value.unit)
    is_bare = value.type != "money" and not (measures.quantity_of(unit) == "money" and value.step < 1)
    return [measures.in_major_units(number, unit), *([number] * is_bare)]


def _rounds_to(number: Decimal, value: Value) -> bool:
    return bool(abs(abs(number) - abs(value.data)) * 2 <= value.step)


def _moments(quote: Quote, claimed: str, truth: str, zone: tzinfo | None) -> None:
    claims, said, truths = _parts(claimed), _parts(quote.text), _parts(truth, zone)
    if not claims or claims.keys().isdisjoint(truths):
        return _words(quote, claimed, truth)
    if any(not _meet(said[part], claims[part]) for part in said.keys() & claims.keys()) and zone is None:
        raise Unproven(_MISREAD)
    # A quote that was only partly read, as in another language, may be wrong in the rest.
    is_read = said.keys() >= claims.keys() & truths.keys() or _is_all_read(quote.text)
    if _agree(claims, truths) or (is_read and _agree(said, truths)):
        raise Unproven(_AGREES)
    return None


def _agree(stated: Parts, truths: Parts) -> bool:
    shared = stated.keys() & truths.keys()
    return bool(shared) and all(_meet(stated[part], truths[part]) for part in shared)


def _is_all_read(quote: str) -> bool:
    literal = find_literals(quote).get(0)
    return literal is not None and literal.end == len(quote)


def _parts(text: str, zone: tzinfo | None = None) -> Parts:
    """The dates and the times that a text may mean."""
    parts: Parts = {}
    texts = [text]
    try:
        if zone and (moment := datetime.fromisoformat(text)).tzinfo:
            texts.append(moment.astimezone(zone).isoformat())
    except (ValueError, OverflowError):
        pass
    for each in texts:
        plain = re.sub(r"(?<=\d)T(\d\d:\d\d)\S*", r" \1", with_english_dates(each))
        for value in (value for literal in find_literals(plain).values() for value in literal.values):
            if value.type in ("date", "time"):
                parts.setdefault(value.type, []).append(value.data)
    return parts


def _meet(some: list[Json], others: list[Json]) -> bool:
    return any(_is_same_moment(one, other) for one in some for other in others)


def _is_same_moment(one: Json, other: Json) -> bool:
    if isinstance(one, Date) and not (one.year and other.year):
        return bool(one[1:] == other[1:])
    return bool(one == other)


def _words(quote: Quote, claimed: str, truth: str) -> None:
    said, claim, true = (f" {_plain(text)} " for text in (quote.text, claimed, truth))
    if not claim.strip():
        raise Unproven(_UNLIKE)
    is_prose = true.count(" ") > 6  # a result in sentences bears out whatever it holds
    if (
        claim.replace(" ", "") == true.replace(" ", "")
        or (said == true and not quote.is_negated)
        or (is_prose and claim in true)
    ):
        raise Unproven(_AGREES)
    if true in said and claim not in said:
        raise Unproven(_MISREAD)
    if (
        quote.is_english
        and quote.is_negated
        and claim in said
        and english.NEGATIONS.isdisjoint(claim.split())
    ):
        raise Unproven(_MISREAD)
    is_untranslated = not quote.is_english and claim in said and not families.is_state(phrase(claimed))
    if is_untranslated and families.is_state(phrase(truth)):
        raise Unproven(_UNLIKE)
    words = _content(quote.text)
    is_truth = words == _content(truth) or families.may_be_called(phrase(truth), phrase(" ".join(words)))
    if quote.is_english and words and is_truth and not quote.is_negated:
        raise Unproven(_AGREES)


def _content(text: str) -> list[str]:
    return [word for word in _plain(text).split() if word not in _FILLERS]


def _plain(text: str) -> str:
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()
