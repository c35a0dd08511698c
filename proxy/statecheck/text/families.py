"""Sets of ordinary words that exclude each other, so that a wrong one is known though never stored."""

from collections.abc import Iterator

from statecheck.text.tokens import Phrase, phrase

# Members are separated by commas; the ways to say one member, by bars.
_PROGRESS = (
    "pending|processing|in progress|being processed|queued|waiting|on hold|preparing|being prepared, "
    "shipped|dispatched|in transit|on its way|on the way|sent out|out for delivery, "
    "delivered|arrived, cancelled|voided, refunded, returned, completed|complete|finished|done, "
    "failed, approved|accepted, rejected|denied|declined, expired"
)
_FAMILIES = (
    _PROGRESS,
    "open|opened|reopened|unresolved, closed|shut|resolved",
    "locked, unlocked",
    "on|enabled, off|disabled",
    "active, inactive|deactivated|suspended|frozen|paused, cancelled, expired",
    "paid, unpaid|overdue, refunded",
    "online, offline",
    "alive, dead",
    "passed|passing, failed|failing",
    "bronze, silver, gold, platinum, diamond",
    "free, basic, pro, premium, enterprise",
    "low, medium, high, urgent|critical",
    "XS|extra small, S|small, M|medium, L|large, XL|extra large, XXL",
    "debug, info, warn|warning, error",
    "north, south, east, west",
    "monday, tuesday, wednesday, thursday, friday, saturday, sunday",
    "red, orange, yellow, green, blue, purple|violet, pink, brown, grey, black, white, teal, "
    "silver, gold, beige",
    "kitchen, garden, library, office, bedroom, bathroom, garage, attic, basement, cellar, hallway|hall, "
    "living room|lounge, dining room, study, studio, lobby, yard, balcony, porch, pantry, park",
)
_MEMBERS = [[tuple(member.split("|")) for member in family.split(", ")] for family in _FAMILIES]
_FAMILIES_OF: dict[Phrase, list[int]] = {}
_SAME: dict[Phrase, set[Phrase]] = {}
for _index, _family in enumerate(_MEMBERS):
    for _member in _family:
        for _word in _member:
            _FAMILIES_OF.setdefault(phrase(_word), []).append(_index)
            _SAME.setdefault(phrase(_word), set()).update(map(phrase, _member))

# What may still be said of something that has gone further.
_IMPLIED = {
    "delivered": ("shipped", "dispatched", "completed", "complete", "done"),
    "returned": ("shipped", "delivered", "refunded"),
    "refunded": ("cancelled", "returned", "delivered", "shipped"),
    "completed": ("shipped", "delivered", "approved"),
    "shipped": ("approved", "accepted"),
}
_EARLIER = {phrase(word): set(map(phrase, earlier)) for word, earlier in _IMPLIED.items()}


def families_of(value: Phrase) -> list[int]:
    return _FAMILIES_OF.get(value, [])


def words_of(family: int) -> Iterator[str]:
    return (word for member in _MEMBERS[family] for word in member)


def may_be_called(stored: Phrase, said: Phrase) -> bool:
    return said in _SAME.get(stored, ())


def has_been(stored: Phrase, said: Phrase) -> bool:
    return said in _EARLIER.get(stored, ())


def opposites_of(word: str) -> list[str]:
    """For a boolean called "locked" or "open", the words that say it is false."""
    pairs = (_MEMBERS[family] for family in families_of(phrase(word)) if len(_MEMBERS[family]) == 2)
    others = [other for pair in pairs for member in pair if word not in member for other in member]
    return [*others, f"un{word}", f"in{word}", f"dis{word}"] if word.isalpha() and len(word) > 3 else []
