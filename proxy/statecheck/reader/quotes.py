"""Finds a reader's quote in the reply."""

import re
import unicodedata

from statecheck.reader.answer import Mistake
from statecheck.reader.comparison import Quote
from statecheck.text import english
from statecheck.text.language import is_foreign
from statecheck.text.wordlists import cues

_LONGEST = 400
_MARKUP = re.compile(r"[\s*_`]+")
_CLAUSE_END = re.compile(r"[\n,;:—]|[.!?] ")
_WORD = re.compile(r"n['’]t\b|[a-z]+?(?=n['’]t\b|\b)")
_GROUP = re.compile(r"\d{3}(?!\d)")  # which may be the end of "1 234"
_SIGN = re.compile(r"[-\u2212\u2013(]\D?\d")
_LOOKED_BACK = 80


def locate(reply: str, mistake: Mistake) -> tuple[int, int] | None:
    """Never part of a longer number or word: "$4" is not in "$40"."""
    quote = mistake.quote.strip()
    if not 0 < len(quote) <= _LONGEST:
        return None
    opening = r"(?<![A-Za-z0-9])(?<!\d[.,])" if _is_alphanumeric(quote[0]) else ""
    opening += r"(?<!\d[ \u00a0\u202f])" if _GROUP.match(quote) else ""
    closing = r"(?![A-Za-z0-9]|[.,]\d)" if _is_alphanumeric(quote[-1]) else ""
    spans = [match.span() for match in re.finditer(opening + re.escape(quote) + closing, reply)]
    if len(spans) > 1:
        spans = [span for span in spans if _follows(reply, span[0], mistake.before)]
    return spans[0] if spans else None


def quote_at(reply: str, start: int, end: int) -> Quote:
    clause = _CLAUSE_END.split(reply[max(start - _LOOKED_BACK, 0) : start])[-1] + reply[start:end]
    is_negated = any(
        word[1:2] in ("'", "’") or word in english.NEGATIONS for word in _WORD.findall(clause.lower())
    )
    around = reply[max(start - _LOOKED_BACK, 0) : end + _LOOKED_BACK].lower()
    has_sign = _SIGN.search(reply, max(start - 2, 0), end) is not None
    is_english = not is_foreign(reply)
    may_be_negative = has_sign or not is_english or not cues("below_zero").isdisjoint(_WORD.findall(around))
    return Quote(unicodedata.normalize("NFKC", reply[start:end]), is_english, is_negated, may_be_negative)


def _is_alphanumeric(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _follows(reply: str, start: int, before: str) -> bool:
    """With nothing before it, it must open a line."""
    leading = reply[max(start - 2 * len(before) - _LOOKED_BACK, 0) : start]
    if wanted := _MARKUP.sub("", before):
        return _MARKUP.sub("", leading).endswith(wanted)
    return not _MARKUP.sub("", leading.rpartition("\n")[2])
