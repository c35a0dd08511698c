"""Rewrites the dates and large numbers of some other languages in forms that `literals` reads."""

import re

from statecheck.text.literals import MONTHS
from statecheck.text.wordlists import load

_WORDS = load("other_languages")
_MONTHS = {word: MONTHS[n] for n, words in enumerate(_WORDS["months"]) for word in words.split()}
_POWERS = {word: int(power) for power, words in _WORDS["scales"].items() for word in words.split()}
_NAMED_DATE = re.compile(
    rf"(\d\d?)(?:\.|er|º)? (?:de )?({'|'.join(_MONTHS)})\b(?: de(?= \d))?", re.IGNORECASE
)
_NUMBERED_DATE = re.compile(r"(?<!\d)(1[0-2]|[1-9])[月월] ?(\d\d?)[日일]")
_SCALE = re.compile(rf" ?({'|'.join(_POWERS)})(?![a-z])", re.IGNORECASE)


def with_english_dates(text: str) -> str:
    text = _NAMED_DATE.sub(lambda date: f"{date[1]} {_MONTHS.get(date[2].lower(), date[2])}", text)
    return _NUMBERED_DATE.sub(lambda date: f" {date[2]} {MONTHS[int(date[1]) - 1]} ", text)


def power_at(text: str, position: int) -> int:
    """Of ten, by which the word there scales the number before it."""
    scale = _SCALE.match(text, position)
    return _POWERS.get(scale[1].lower(), 0) if scale else 0
