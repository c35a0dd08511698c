"""What English and the habits of JSON say about the name of a key or a tool."""

import keyword
import re
from collections.abc import Collection

from statecheck.text.english import FUNCTION_WORDS
from statecheck.text.tokens import stem
from statecheck.text.wordlists import listed

IDENTIFIERS = listed("schema", "identifiers")
MONEY = listed("schema", "money")
BALANCES = listed("schema", "balances")
CATEGORIES = listed("schema", "categories")
PEOPLE = listed("schema", "people")
PERSONAL = PEOPLE | listed("schema", "personal")
SECRETS = listed("schema", "secrets")
ENVELOPES = listed("schema", "envelopes")
_NOT_IDENTIFIERS = listed("schema", "not_identifiers")
_FILLERS = FUNCTION_WORDS | listed("schema", "fillers")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_USABLE_KEY = re.compile(r"[^\W\d][\w -]{0,59}")


def split(name: str) -> list[str]:
    """`dueDates` and `due_dates` as ["due", "dates"]."""
    return [word.lower() for word in _WORD.findall(name)]


def stems(name: str) -> list[str]:
    return [stem(word) for word in split(name)]


def is_plural(name: str) -> bool:
    return split(name)[-1:] != stems(name)[-1:]


def has(name: str, vocabulary: Collection[str]) -> bool:
    return any(word in vocabulary or stem(word) in vocabulary for word in split(name))


def nouns(name: str) -> list[str]:
    """The words of a name that say what it is about, in the singular."""
    return [word for word in stems(name) if word not in _FILLERS]


def is_identifier(key: str) -> bool:
    parts = stems(key)
    return bool(parts) and parts[-1] in IDENTIFIERS and not has(key, _NOT_IDENTIFIERS)


def identified(key: str) -> str:
    """What an identifier is of: `loan` for `loan_id`, and nothing for `id`."""
    return "_".join(stems(key)[:-1])


def is_usable(key: str) -> bool:
    """Whether a key can be a step of a path in a rules file."""
    return bool(_USABLE_KEY.fullmatch(key))


def is_spellable(key: str) -> bool:
    """Whether an expression can hold the key as a name."""
    return is_usable(key) and key.isidentifier() and key[0] != "_" and not keyword.iskeyword(key)


def unused(name: str, taken: Collection[str]) -> str:
    return next(n for n in (name, *(f"{name}_{i}" for i in range(2, len(taken) + 3))) if n not in taken)
