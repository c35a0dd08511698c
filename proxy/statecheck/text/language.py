"""Tells English, which the built-in reader can be sure of, from other languages."""

import re

from statecheck.text import english
from statecheck.text.wordlists import cues

_FOREIGN = cues("foreign")
_WORD = re.compile(r"(?<!['’\w])[^\W\d_]+|(?<=\d)[^\W\d_]+")  # the "ve" of "I've" is no word
_OTHER_SCRIPT = re.compile(r"[¿¡\u0370-\u1dff\u3040-\ud7af]")
_LONGEST_SAMPLE = 600
# Languages that write 1.234,5.
_DECIMAL_COMMA = frozenset(
    [
        "de",
        "fr",
        "es",
        "it",
        "pt",
        "nl",
        "sv",
        "da",
        "nb",
        "no",
        "fi",
        "pl",
        "cs",
        "sk",
        "hu",
        "ro",
        "tr",
        "ru",
        "uk",
        "el",
        "id",
        "vi",
    ]
)
_DECIMAL_POINT_REGIONS = frozenset({"ch", "mx", "us"})


def is_foreign(text: str) -> bool:
    """Whether there is more sign of another language than of English. A name is a sign of neither."""
    words = _WORD.findall(text[:_LONGEST_SAMPLE])
    foreign = sum(word.lower() in _FOREIGN or (word.islower() and not word.isascii()) for word in words)
    foreign += len(_OTHER_SCRIPT.findall(text[:_LONGEST_SAMPLE]))
    return foreign > sum(word.lower() in english.FUNCTION_WORDS for word in words if len(word) > 2)


def uses_decimal_comma(locale: str) -> bool:
    language, *rest = re.split("[-_]", locale.lower())
    return language in _DECIMAL_COMMA and _DECIMAL_POINT_REGIONS.isdisjoint(rest)
