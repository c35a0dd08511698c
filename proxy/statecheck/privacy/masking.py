"""Finds any of many secrets in a text, in time that does not grow with their number."""

import json
import re
from collections import defaultdict
from collections.abc import Collection

MASK = "…"
LOCAL_DIGITS = 7  # the end of a long number that is left when its prefixes are not said

_TELLING_LENGTH = 4  # a shorter secret occurs inside other text by chance
_GROUPED_DIGITS = re.compile(r"\+?\(?\d(?:[ ().-]{0,2}\d)++")
_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))++')
_NESTINGS = 2  # JSON in a string of JSON


class Masker:
    def __init__(self, secrets: Collection[str]) -> None:
        self._secrets = secrets
        self._lengths = defaultdict[str, set[int]](set)  # by how the secrets begin
        for secret in secrets:
            if len(secret) >= _TELLING_LENGTH:
                self._lengths[secret[:_TELLING_LENGTH]].add(len(secret))
        numbers = (_digits(secret) for secret in secrets if _GROUPED_DIGITS.fullmatch(secret))
        self._endings = {number[-LOCAL_DIGITS:] for number in numbers if len(number) >= LOCAL_DIGITS}

    def is_secret(self, text: str) -> bool:
        """Whether all of `text` is one, or is a long number that is one however it is grouped."""
        return text in self._secrets or bool(_GROUPED_DIGITS.fullmatch(text) and self._has_ending(text))

    def mask(self, text: str, nestings: int = _NESTINGS) -> str:
        """A text in which JSON's escapes spell a secret comes back without its escapes."""
        if not self._lengths:
            return text
        text = self._mask_literals(text)
        if self._endings:
            text = _GROUPED_DIGITS.sub(lambda found: MASK if self._has_ending(found[0]) else found[0], text)
        if not nestings or "\\" not in text:
            return text
        plain = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
        masked = self.mask(plain, nestings - 1)
        return text if masked == plain else masked

    def _mask_literals(self, text: str) -> str:
        """Secrets that overlap get one mask, so that no part of either is left."""
        pieces, done = list[str](), 0
        for start in range(len(text) - _TELLING_LENGTH + 1):
            for length in self._lengths.get(text[start : start + _TELLING_LENGTH], ()):
                if done < start + length <= len(text) and text[start : start + length] in self._secrets:
                    if start >= done:
                        pieces += text[done:start], MASK
                    done = start + length
        return "".join([*pieces, text[done:]])

    def _has_ending(self, number: str) -> bool:
        digits = _digits(number)
        starts = range(len(digits) - LOCAL_DIGITS + 1)
        return any(digits[start : start + LOCAL_DIGITS] in self._endings for start in starts)


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
