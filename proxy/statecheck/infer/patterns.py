"""A regular expression for a set of identifiers, with nothing personal left in it."""

import re
from collections.abc import Collection

from statecheck.text import naming

_RUN = re.compile(r"[A-Z]+|[a-z]+(?:_[a-z]+)*|[0-9]+|.", re.DOTALL)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_FEWEST_SAMPLES = 2
_SHORTEST = 4
_SHORTEST_NUMBER = 7  # a shorter one is as likely to be a year, an amount or a postal code
_LONGEST_PREFIX = 4


def pattern_for(samples: Collection[str], public: Collection[str]) -> str | None:
    """`public` has the only words that may be spelled out. None if other text would fit as well."""
    if len(samples) < _FEWEST_SAMPLES or min(map(len, samples)) < _SHORTEST:
        return None
    if all(re.fullmatch(_UUID, sample) for sample in samples):
        return _UUID
    if any(sample.isdigit() and len(sample) < _SHORTEST_NUMBER for sample in samples):
        return None
    rows = [_RUN.findall(sample) for sample in sorted(samples)]
    if len({tuple(map(_sort, row)) for row in rows}) == 1 and any(run.isdigit() for run in rows[0]):
        return "".join(_part(set(runs), public) for runs in zip(*rows, strict=True))
    is_code = all(re.fullmatch("[A-Z0-9]{6,}", sample) for sample in samples)
    return "[A-Z0-9]" + _length(samples) if is_code and not all(map(str.isalpha, samples)) else None


def _sort(run: str) -> str:
    if not (run.isascii() and run[0].isalnum()):
        return run
    return r"\d" if run.isdigit() else "[A-Z]" if run.isupper() else "[a-z]"


def _part(runs: set[str], public: Collection[str]) -> str:
    first = min(runs)
    sort = _sort(first)
    if sort == first:
        return {"#": "#?", "-": "-"}.get(first, re.escape(first))
    if sort == "[A-Z]" and len(runs) == 1 and len(first) <= _LONGEST_PREFIX:
        return first
    if sort != "[a-z]":
        return sort + _length(runs)
    if all(word in public for run in runs for word in naming.split(run)):
        return first if len(runs) == 1 else f"(?:{'|'.join(sorted(runs))})"
    counts = {run.count("_") for run in runs}
    return "[a-z]+" + "_[a-z]+" * min(counts) if len(counts) == 1 else "[a-z][a-z_]*"


def _length(texts: Collection[str]) -> str:
    shortest, longest = min(map(len, texts)), max(map(len, texts))
    return f"{{{shortest},{longest}}}" if shortest < longest else f"{{{longest}}}" if longest > 1 else ""
