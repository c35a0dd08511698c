"""Verbs of action: their forms, and which of them can report the same thing."""

from statecheck.text.tokens import key_words, root
from statecheck.text.wordlists import load

_PARTICIPLES: dict[str, str] = load("verbs")["participles"]
_GROUPS: dict[str, set[int]] = {}
for _number, _line in enumerate(load("verbs")["actions"].strip().splitlines()):
    for _verb in _line.split():
        _GROUPS.setdefault(root(_verb), set()).add(_number)
# "Turn" says little without its particle.
_SWITCHING = frozenset({root("turn"), root("switch"), root("power")})
_PARTICLES = {"on": root("enable"), "off": root("disable")}


def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or (word.endswith("ed") and len(word) > 3)


def verb_of(word: str, following: tuple[str, ...] = ()) -> str:
    """The root of any form of a verb. `following` may hold its particle."""
    own = root(_PARTICIPLES.get(word, word))
    particles = (
        (_PARTICLES[each] for each in following if each in _PARTICLES) if own in _SWITCHING else iter(())
    )
    return next(particles, own)


def verbs_in(name: str) -> tuple[str, ...]:
    """The roots of the words in a name such as `HassTurnOn`, any of which may be its verb."""
    words = key_words(name)
    return tuple(verb_of(word, words[place + 1 :]) for place, word in enumerate(words))


def is_action(verb: str) -> bool:
    return verb in _GROUPS


def likeness(verb: str, other: str) -> float:
    """The share of their senses that two verbs have in common."""
    own, others = _GROUPS.get(verb, set()), _GROUPS.get(other, set())
    return len(own & others) / len(own | others) if own and others else 0.0


def are_alike(verb: str, other: str) -> bool:
    return verb == other or not _GROUPS.get(verb, set()).isdisjoint(_GROUPS.get(other, ()))
