"""Values that need no vocabulary: numbers, money, percentages, dates, times and codes."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from statecheck.text import measures

NUMERIC = frozenset({"number", "money", "percent", "count"})
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
SMALL_NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")

_ONE = Decimal(1)
_NUMBER_WORDS = {word: n for n, word in enumerate(SMALL_NUMBERS)} | {
    w: 20 + 10 * n for n, w in enumerate(TENS)
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_RANKS = {word: n for n, word in enumerate(_ORDINALS, 1)} | {"once": 1, "twice": 2}
_SCALES = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "b": 10**9,
    "billion": 10**9,
    "lakh": 10**5,
    "crore": 10**7,
}
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}


class Value(NamedTuple):
    type: str
    data: Any  # a number, a Date, minutes since midnight, a truth, or a Phrase
    step: Decimal = _ONE  # of a number's last digit, so that it is held to the precision it states
    unit: str = ""  # of a number: one in `measures`, or how its currency is written


class Date(NamedTuple):
    year: int | None
    month: int
    day: int


class Literal(NamedTuple):
    end: int
    values: tuple[Value, ...]


_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\w:])"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_WORD = "(?:" + "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True)) + r")\b"
_RANK = "(?:" + "|".join(_RANKS) + r")\b"
_MAGNITUDE = r"(?:hundred|thousand|million|billion)\b"
_CODES = "(?-i:" + "|".join(sorted(measures.CODES)) + ")|usd|eur|gbp"
_SIGNS = "".join(measures.SIGNS)
_PREFIXES = "(?-i:" + "|".join(measures.PREFIXES) + r")\.? ?(?=\d)"
_CURRENCY = rf"(?:US|CA?|AU?|NZ|HK|MX|S|R)?\\?[{_SIGNS}] ?|(?:{_CODES}) ?|{_PREFIXES}"
_NAMES = "|".join(measures.NAMES)
_UNIT = (
    rf"(?P<unit> ?%| ?[{_SIGNS}](?! ?\d)| per ?cent\b"
    rf"| (?:{_CODES}|(?:{_NAMES})s?|cents?|pence)(?!\w))?"
)
_DIGITS = (
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d\d?(?:,\d\d){1,4},\d{3}(?!\d)(?:\.\d\d)?"
    r"|(?P<continental>\d{1,3}(?:[. ]\d{3}){1,9},\d\d?(?!\d)|\d{1,3}(?:\.\d{3}){2,9}(?![.\d])"
    rf"|\d{{1,9}},\d\d?(?= ?(?:[%{_SIGNS}]|{_CODES}|kr|zł))|(?<=€)\d{{1,9}},\d\d(?!\d))"
    r"|\d{1,3}(?: \d{3}){1,9}(?![\d,])(?:\.\d\d)?|\d{1,40}(?:\.\d{1,30})?)"
)
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}\.\d{3}")  # 8.500 is eight and a half, or thousands
_UNIT_AFTER = re.compile(r" ?° ?([CF])\b| (?:degrees )?([A-Za-z]+)\b")


def _iso_date(match: re.Match[str]) -> tuple[Value, ...]:
    return _dates((int(match[1]), int(match[2]), int(match[3])))


def _slashed_date(match: re.Match[str]) -> tuple[Value, ...]:
    first, second, year = int(match[1]), int(match[2]), int(match[3])
    year += 2000 if year < 100 else 0
    return _dates((year, first, second), (year, second, first))


def _named_date(match: re.Match[str]) -> tuple[Value, ...]:
    year = int(match["year"]) if match["year"] else None
    return _dates((year, _MONTH_NUMBERS[match["month"][:3].lower()], int(match["day"])))


def _dates(*readings: tuple[int | None, int, int]) -> tuple[Value, ...]:
    return tuple(Value("date", Date(y, m, d)) for y, m, d in readings if 1 <= m <= 12 and 1 <= d <= 31)


def _time(match: re.Match[str]) -> tuple[Value, ...]:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower()
    if hour > 24 or not (half or match["minute"]):
        return ()
    if half and hour <= 12:
        hours = [hour % 12 + (12 if half == "p" else 0)]
    else:  # a bare "3:30" may be in the afternoon; "03:30" is not
        hours = [hour % 24, (hour + 12) % 24] if hour <= 12 and match["hour"][0] != "0" else [hour % 24]
    return tuple(Value("time", hour * 60 + minute) for hour in hours)


def _named_time(match: re.Match[str]) -> tuple[Value, ...]:
    return (Value("time", 720 if match[0].lower() == "noon" else 0),)


def _figure(match: re.Match[str]) -> tuple[Value, ...]:
    digits = match["digits"].replace(" ", "")
    digits = digits.replace(".", "").replace(",", ".") if match["continental"] else digits.replace(",", "")
    scale = _SCALES.get((match["scale"] or "").strip().lower(), 1)
    if scale > 1000 and len(match["scale"]) == 1 and not (match["currency"] or match["scale"] == "M"):
        return ()  # metres, or seat 12B
    if _GOES_ON.match(match.string, match.end()):
        return ()
    number = Decimal(("-" if "-" in (match["sign"], match["inner_sign"]) else "") + digits)
    step = _ONE.scaleb(-len(digits.partition(".")[2]))
    scales = (1, 1000) if scale == 1 and _TWO_WAYS.fullmatch(match["digits"]) else (scale,)
    return tuple(_with_unit(number * each, step * each, match, match["currency"]) for each in scales)


def _spelled(match: re.Match[str]) -> tuple[Value, ...]:
    total = group = 0
    for word in re.findall("[a-z]+", match["words"].lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _NUMBER_WORDS.get(word, 0)
    half = Decimal("0.5") if match["half"] else 0
    number = (Decimal(total + group) + half) * (-1 if match["minus"] else 1)
    return (_with_unit(number, _ONE / 10 if half else _ONE, match),)


def _with_unit(number: Decimal, step: Decimal, match: re.Match[str], currency: str | None = None) -> Value:
    unit = (match["unit"] or currency or "").strip(" .\\").lower()
    if unit in ("%", "percent", "per cent"):
        return Value("percent", number, step)
    if unit in ("cent", "cents", "pence"):
        return Value("money", number / 100, step / 100)
    if unit:
        return Value("money", number, step, unit[-1] if unit[-1] in _SIGNS else unit)
    after = _UNIT_AFTER.match(match.string, match.end())
    return Value("number", number, step, measures.unit_named(after[1] or after[2]) if after else "")


def _code(match: re.Match[str]) -> tuple[Value, ...]:
    return (Value("code", match[0].lower()),)


def _measure(match: re.Match[str]) -> tuple[Value, ...]:
    """ "12km", "5-day", "3rd" and "x2" are codes, which may also be taken for their number."""
    digits, suffix = match["digits"] or match["times"], (match["suffix"] or "x").lower()
    unit = measures.unit_named(suffix.lstrip("-"))
    if not (unit or suffix[0] == "-" or suffix in ("x", "st", "nd", "rd", "th")):
        return ()
    step = _ONE.scaleb(-len(digits.partition(".")[2]))
    return (*_code(match), Value("measure", Decimal(digits.replace(",", "")), step, unit))


def _ranked(match: re.Match[str]) -> tuple[Value, ...]:
    word, _, unit = match[0].lower().partition("-")
    return (
        Value("measure", Decimal(_RANKS.get(word) or _NUMBER_WORDS[word]), _ONE, measures.unit_named(unit)),
    )


def _duration(match: re.Match[str]) -> tuple[Value, ...]:
    return (*_code(match), Value("measure", Decimal(int(match[1]) * 60 + int(match[2])), _ONE, "minute"))


_GOES_ON = re.compile(
    r",\d\d(?![\d,])| \d{3}\b|\^|[eE][-+]?\d| [KMB]\b| and a (?:half|quarter)| \d/\d| ?[¼½¾]"
)
Reader = Callable[[re.Match[str]], tuple[Value, ...]]


def _forms(*forms: tuple[str, Reader]) -> tuple[tuple[re.Pattern[str], Reader], ...]:
    return tuple((re.compile(pattern, re.IGNORECASE | re.ASCII), reader) for pattern, reader in forms)


_EMAIL = (r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", _code)
_CODE = (r"(?=[a-z_-]{0,40}\d)[a-z0-9]{1,64}(?:[-_][a-z0-9]{1,64}){0,8}\b", _code)
_FIGURE = (
    rf"(?P<sign>(?<![\w)%])[-+])?(?P<currency>{_CURRENCY})?(?P<inner_sign>(?<=[{_SIGNS}])-)?"
    rf"{_DIGITS}(?P<scale>(?:k|m|bn|b)\b| (?:thousand|million|billion|lakh|crore)\b)?"
    rf"(?!\w|-[a-z]|[.:]\d){_UNIT}",
    _figure,
)
_MEASURE = (
    r"(?:(?P<digits>\d[\d,]{0,12}(?:\.\d{1,9})?)(?P<suffix>-?[a-z]{1,12})"
    r"|x(?P<times>\d{1,3}))\b(?![-_]\w)",
    _measure,
)
_FROM_DIGIT = _forms(
    _EMAIL,
    (r"(\d{4})[-/](\d\d)[-/](\d\d)(?:T[\d:.]{5,15}(?:Z|[-+][\d:]{4,5})?)?(?!\d)", _iso_date),
    (r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b", _slashed_date),
    (rf"{_DAY}(?: of)? {_MONTH}{_YEAR}", _named_date),
    (
        r"(?P<hour>\d\d?)(?:(?::|\.(?=\d\d ?[ap]m))(?P<minute>[0-5]\d)(?::\d\d)?)?"
        r"(?: ?(?P<half>[ap])(?:m\b|\.m\.?))?(?:\+1\b)?",
        _time,
    ),
    (r"(\d{1,3}) ?(?:h|hrs?|hours?),? (?:and )?(\d\d?) ?(?:m|mins?|minutes?)\b", _duration),
    _FIGURE,
    _MEASURE,
    _CODE,
)
_FROM_WORD = _forms(
    _EMAIL,
    (rf"{_MONTH} {_DAY}{_YEAR}", _named_date),
    (r"(?:noon|midnight)\b", _named_time),
    _FIGURE,
    (
        rf"(?P<minus>(?:minus|negative) )?(?P<words>(?:(?:{'|'.join(TENS)})[- ])?{_WORD}"
        rf"(?: {_MAGNITUDE}(?:(?: and)? {_WORD}(?:[- ]{_WORD})?)?){{0,6}})"
        rf"(?P<half> and a half)?(?!-[a-z]){_UNIT}",
        _spelled,
    ),
    (rf"{_RANK}|{_WORD}-[a-z]+", _ranked),
    _MEASURE,
    _CODE,
)
_FROM_MARK = _forms(_FIGURE)
# Where a literal may begin. One pass of this spares most words all of the patterns above.
_START = re.compile(
    rf"""[-+{_SIGNS}]|(?<![^\W_])(?:\d|(?=[\w.+-]{{1,64}}@|[a-z_-]{{1,40}}\d)
    |[a-z]{{1,2}}\$|(?:{_CODES})\b|(?:{"|".join(measures.PREFIXES)})\.?\ \d
    |(?:{"|".join(_MONTH_NUMBERS)})[a-z]*\.?\ \d|(?:noon|midnight|minus|negative)\b|{_WORD}|{_RANK})""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


def find_literals(text: str) -> dict[int, Literal]:
    """The literals in `text`, by where they start."""
    found: dict[int, Literal] = {}
    position = 0
    while (opening := _START.search(text, position)) and (start := opening.start()) < len(text):
        first = text[start]
        position = start + 1
        for pattern, reader in (
            _FROM_DIGIT if first.isdigit() else _FROM_WORD if first.isalpha() else _FROM_MARK
        ):
            if (match := pattern.match(text, start)) and (values := reader(match)):
                found[start], position = Literal(match.end(), values), match.end()
                break
    return found


def read_measure(text: str) -> Value | None:
    """The quantity that a text begins with."""
    literal = find_literals(text).get(0)
    return next((value for value in literal.values if value.unit), None) if literal else None


def in_locale(text: str, readings: Sequence[Value], decimal_comma: bool) -> Value:
    if not decimal_comma:
        return readings[0]
    if re.fullmatch(r"\D*\d{1,3},\d{3}\D*", text):
        return readings[0]._replace(data=readings[0].data / 1000, step=readings[0].step / 1000)
    return readings[-1]


def read_whole(text: str) -> Value | None:
    """The literal that the whole of a stored text is, if it is one."""
    literal = find_literals(text).get(0) if len(text) <= 64 else None
    is_whole = literal and literal.end == len(text) and literal.values[0].type != "measure"
    return literal.values[0] if literal and is_whole else None
