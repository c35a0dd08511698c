"""Writes a true value the way the reply wrote the wrong one."""

import re
from decimal import Decimal

from statecheck.claims.passage import Claim
from statecheck.facts.things import Fact
from statecheck.state.values import EXACT, Json
from statecheck.text import english, measures
from statecheck.text.literals import MONTHS, NUMERIC, SMALL_NUMBERS, Date, Value

_FIGURE = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[^\d+-]*)(?P<digits>\d[\d,]*(?:\.\d+)?)(?P<after> ?[%€£]| [A-Za-z]+)?"
)
_TIME = re.compile(r"(?P<hour>\d\d?)(?P<minute>:\d\d)?(?P<half> ?[ap]\.?m\.?)?", re.IGNORECASE)
_MONTH = re.compile("sept\\b|" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS), re.IGNORECASE)
_DAY = re.compile(r"\b\d\d?(st|nd|rd|th)?\b")
_PLAIN_TEXT = re.compile(r"[\w][\w .,'@/+-]{0,59}")
_TRUTHS = ({True: "true", False: "false"}, {True: "yes", False: "no"}, {True: "on", False: "off"})
_TRUTHS += ({True: "enabled", False: "disabled"},)  # type: ignore[assignment]
_SCALED = ("thousand", "million", "billion", "cent", "cents")


def restyle(claim: Claim, fact: Fact, truth: Value, stored: Json) -> str | None:
    """What to put in place of the claim's words, or None if no replacement would surely read right."""
    text = claim.mention.text
    if (claim.start, claim.end) != (claim.mention.start, claim.mention.end):
        return None
    if truth.type in NUMERIC:
        return _number(claim, fact, Decimal(truth.data))
    if isinstance(truth.data, Date):
        return _date(text, truth.data)
    if truth.type == "time":
        is_glossed = claim.clause.word(claim.position + 1) in (
            "in",
            "at",
            "o",
            "tonight",
            "this",
        )  # "in the morning"
        return None if is_glossed else _time(text, int(truth.data))
    if truth.type == "boolean":
        pair = next((pair for pair in _TRUTHS if text.lower() in pair.values()), None)
        return _cased(pair[bool(truth.data)], text) if pair else None
    return _words(claim, stored)


def _number(claim: Claim, fact: Fact, number: Decimal) -> str | None:
    text, said = claim.mention.text, claim.mention.number
    position = claim.position
    following = claim.clause.word(position + 1)
    noun_follows = following[:1].isalpha() and following not in english.FUNCTION_WORDS | english.ENDINGS
    if said is None or (noun_follows and (said.data == 1) != (number == 1)):
        return None  # the noun's number would have to change too
    if text.lower() in SMALL_NUMBERS:
        whole = number == number.to_integral_value() and 0 <= number < len(SMALL_NUMBERS)
        return _cased(SMALL_NUMBERS[int(number)], text) if whole else f"{number:f}"
    figure = _FIGURE.fullmatch(text)
    if (
        figure is None
        or (figure["after"] or "").strip().lower() in _SCALED
        or re.search(r",\d\d?$", figure["digits"])
    ):
        return None
    if said.type == "percent" and abs(number) <= 1:
        return None  # 0.5 could be 50% or 0.5%
    if said.type != "number":
        number = measures.in_major_units(number, fact.field.unit)
    if said.type == "number" and said.unit not in ("", fact.field.unit) and fact.field.unit:
        return None  # a converted figure would need rounding
    if said.type == "money" and number < 0 and not figure["sign"]:
        return None
    places = max(
        len(figure["digits"].partition(".")[2]), -int(number.normalize(EXACT).as_tuple().exponent), 0
    )
    places = max(places, 2) if said.type == "money" and places else places
    grouped = "," in figure["digits"] or (
        said.type == "money" and len(figure["digits"].partition(".")[0]) < 4
    )
    grouped = grouped and not claim.clause.quoted_values
    digits = f"{number.copy_abs():{',' if grouped else ''}.{places}f}"
    return f"{'-' if number < 0 else ''}{figure['before']}{digits}{figure['after'] or ''}"


def _date(text: str, date: Date) -> str | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return f"{date.year}-{date.month:02}-{date.day:02}"
    if not _MONTH.search(text):
        return None
    name = MONTHS[date.month - 1].capitalize()
    text = _DAY.sub(lambda day: f"{date.day}{_ordinal(date.day) if day[1] else ''}", text, count=1)
    text = _MONTH.sub(lambda month: name if month[0].lower() in MONTHS else name[:3], text, count=1)
    return re.sub(r"\d{4}", lambda year: str(date.year or year[0]), text)


def _ordinal(day: int) -> str:
    return "th" if 10 < day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


def _time(text: str, minutes: int) -> str | None:
    written = _TIME.fullmatch(text)
    if written is None:
        return None
    hour, minute = divmod(minutes, 60)
    half = written["half"] or ""
    if half:
        letter = "p" if hour >= 12 else "a"
        half, hour = re.sub("[apAP]", letter.upper() if half.isupper() else letter, half), hour % 12 or 12
    width = 2 if written["hour"][0] == "0" or not half else 1
    return f"{hour:0{width}}{f':{minute:02}' if minute or written['minute'] else ''}{half}"


def _words(claim: Claim, stored: Json) -> str | None:
    clause = claim.clause
    before = clause.word(claim.position - 1)
    # Stored text goes into a reply only if it cannot be read there as markup.
    if not isinstance(stored, str) or not _PLAIN_TEXT.fullmatch(stored):
        return None
    if before in ("has", "have") or (
        before in ("a", "an") and (stored[0].lower() in "aeiou") != (before == "an")
    ):
        return None
    if clause.quoted_values or not stored.replace("_", "").replace(" ", "").isalpha():
        return stored
    text = claim.mention.text
    return _cased(stored if "_" in text else stored.replace("_", " "), text) if stored.islower() else stored


def _cased(word: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if like[0].isupper() else word
