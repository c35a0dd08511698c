"""Replaces secrets in text, however they are spelled, and never moves a character."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from statecheck.cases.pseudonyms import TOKEN, Pseudonyms
from statecheck.cases.secrets import Secrets
from statecheck.privacy.masking import LOCAL_DIGITS
from statecheck.text.english import FUNCTION_WORDS
from statecheck.text.literals import NUMERIC, Date, Value, find_literals

Edits = Iterator[tuple[int, str]]  # a position, and the character that belongs there

# Any number of backslashes, since tools put JSON inside JSON.
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|([bfnrt]))?")
_CONTROLS = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_JSON = re.compile(r'\s*(?:\[\s*)*[{"]')
_DIGITS = re.compile(r"\d+")
_PLAIN_NUMBER = re.compile(r"(?<![\d.])(?=[\d.]{3})\d+(?:\.\d+)?")
_NUMBER_WORDS = re.compile(r"(?i)(?:minus |negative )?(.+?)(?: (?:dollars?|euros?|bucks|per ?cent))?")
_PREFIXED_CODE = re.compile(r"[A-Z]{1,3}[-_]?\d{4,}")
_NAME_WORDS = 8  # anything longer is prose, whose single words tell little
_TAIL = 4  # of a long number, as in "ending in 1234"
_LONGEST_NUMBER = 20


def unescaped(text: str) -> tuple[str, list[int] | range]:
    """`text` with its JSON escapes read, and where each character of that ends in `text`."""
    if "\\" not in text:
        return text, range(1, len(text) + 1)
    pieces, ends, position = [], list[int](), 0
    for escape in _ESCAPE.finditer(text):
        meant = chr(int(escape[1], 16)) if escape[1] else _CONTROLS.get(escape[2], "")
        pieces += [text[position : escape.start()], meant]
        ends += [*range(position + 1, escape.start() + 1), *([escape.end()] if meant else [])]
        position = escape.end()
    return "".join([*pieces, text[position:]]), [*ends, *range(position + 1, len(text) + 1)]


class Speller:
    def __init__(self, secrets: Secrets, pseudonyms: Pseudonyms) -> None:
        self._secrets, self._pseudonyms = secrets, pseudonyms
        self._phrases: dict[str, str] = {}  # letters and digits alone, and their stand-ins
        for text in sorted(secrets.texts):
            self._add_phrase(text)
        self._sorted = sorted(self._phrases)
        self._years: dict[tuple[int, int], set[int | None]] = {}
        for date in secrets.dates:
            self._years.setdefault((date.month, date.day), set()).add(date.year)
        self._done: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._done:
            self._done[text] = self._respell(text)
        return self._done[text]

    def _add_phrase(self, text: str) -> None:
        tokens = TOKEN.findall(text)
        stand_ins = [self._pseudonyms.token(_folded(token)) for token in tokens]
        if _PREFIXED_CODE.fullmatch(text):  # the rules may know such a code by its letters
            stand_ins[0] = _folded(tokens[0])
        parts = [("".join(tokens), "".join(stand_ins))]
        for token, stand_in in zip(tokens, stand_ins, strict=True):
            if token.isdecimal() and len(token) >= _TAIL:
                parts.append((token, stand_in))
                parts += [(token[-_TAIL:], stand_in[-_TAIL:])] if len(token) > 2 * _TAIL else []
            elif len(tokens) <= _NAME_WORDS and _is_name(token):
                parts.append((token, stand_in))
        number, disguise = parts[0]
        if number.isdecimal() and len(number) <= _LONGEST_NUMBER:  # it may be said without its prefixes
            parts += [(number[-size:], disguise[-size:]) for size in range(LOCAL_DIGITS, len(number))]
        for part, stand_in in parts:
            self._phrases.setdefault(_folded(part), stand_in)

    def _respell(self, text: str) -> str:
        characters = list(text)
        plain, ends = unescaped(text)
        if plain != text and not _JSON.match(text):  # its backslashes may be mere backslashes
            for position, character in self._edits(text).items():
                characters[position] = character
        for position, character in self._edits(plain).items():
            end = ends[position]
            is_escape = end - (ends[position - 1] if position else 0) >= len(r"\u0000")
            written = f"{ord(character):04x}" if is_escape else character
            characters[end - len(written) : end] = written
        return "".join(characters)

    def _edits(self, text: str) -> dict[int, str]:
        """Where two readings overlap, the later one here has its way."""
        has_literals = self._secrets.numbers or self._years
        literals = find_literals(text) if has_literals else {}
        readings = [(at, text[at:end], value) for at, (end, values) in literals.items() for value in values]
        numbers = (self._number(*reading) for reading in readings if reading[2].type in NUMERIC)
        dates = (self._date(at, words, value.data) for at, words, value in readings if value.type == "date")
        return dict(
            chain(self._endings(text), self._plain_numbers(text), *numbers, self._phrases_in(text), *dates)
        )

    def _phrases_in(self, text: str) -> Edits:
        """Whole words, in any case and with any punctuation between them."""
        tokens = list(TOKEN.finditer(text)) if self._phrases else []
        done = 0
        for first in range(len(tokens)):
            joined, found = "", ""
            for last in range(first, len(tokens) if first >= done else 0):
                joined += _folded(tokens[last][0])
                place = bisect_left(self._sorted, joined)
                if place == len(self._sorted) or not self._sorted[place].startswith(joined):
                    break
                if joined in self._phrases and self._is_telling(
                    text[tokens[first].start() : tokens[last].end()]
                ):
                    found, done = joined, last + 1
            if found:
                positions = (at for token in tokens[first:done] for at in range(*token.span()))
                for at, character in zip(positions, self._phrases[found], strict=True):
                    yield at, character.upper() if text[at].isupper() else character

    def _endings(self, text: str) -> Edits:
        """A long number behind a prefix that the secret lacks."""
        for run in _DIGITS.finditer(text):
            for size in range(min(len(run[0]) - 1, _LONGEST_NUMBER), LOCAL_DIGITS - 1, -1):
                if stand_in := self._phrases.get(run[0][-size:]):
                    yield from enumerate(stand_in, run.end() - size)
                    break

    def _is_telling(self, written: str) -> bool:
        """The code IN is not the word "in"."""
        return len(written) > 2 or written in self._secrets.texts or written not in FUNCTION_WORDS

    def _plain_numbers(self, text: str) -> Edits:
        """Those that prose would read otherwise, as in [100,200] or x_1234.5."""
        for match in _PLAIN_NUMBER.finditer(text) if self._secrets.numbers else ():
            if Decimal(match[0]) in self._secrets.numbers:
                yield from self._digits(match.start(), match[0])

    def _number(self, start: int, words: str, value: Value) -> Edits:
        number = Decimal(value.data).copy_abs()
        if number not in self._secrets.numbers or not number:
            return
        if _DIGITS.search(words):
            yield from self._digits(start, words)
        elif spelled := _NUMBER_WORDS.fullmatch(words):
            figure = self._pseudonyms.digits(str(int(number))).zfill(len(spelled[1]))
            yield from enumerate(figure[: len(spelled[1])], start + spelled.start(1))

    def _digits(self, start: int, words: str) -> Edits:
        positions = [start + at for at, character in enumerate(words) if character.isdecimal()]
        return zip(positions, self._pseudonyms.digits("".join(_DIGITS.findall(words))), strict=True)

    def _date(self, start: int, words: str, date: Date) -> Edits:
        """The month stays: few others have a name as long."""
        years = self._years.get((date.month, date.day))
        if not years or (date.year and years.isdisjoint({date.year, None})):
            return
        runs = list(_DIGITS.finditer(words))[:3]
        if date.year:
            year = runs.pop(0 if len(runs[0][0]) == len("yyyy") else -1)
            yield from enumerate(
                f"{self._pseudonyms.year(date.year):04}"[-len(year[0]) :], start + year.start()
            )
        day = [run for run in runs if int(run[0]) == date.day][-1]
        yield from enumerate(str(self._pseudonyms.day(date.day)).zfill(len(day[0])), start + day.start())


def _folded(token: str) -> str:
    """In lower case, and as long as before."""
    lower = token.lower()
    return lower if len(lower) == len(token) else "".join(character.lower()[0] for character in token)


def _is_name(token: str) -> bool:
    return len(token) > 2 and token[0].isupper() and token.lower() not in FUNCTION_WORDS
