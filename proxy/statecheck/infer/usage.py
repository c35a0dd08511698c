"""Names for fields that the log's own replies use."""

import re
from collections import Counter

from statecheck.infer.model import Column, Entity, Rule
from statecheck.text import naming
from statecheck.text.english import FUNCTION_WORDS, NEUTRAL

_LABELLED = re.compile(
    r"(?m)^[^\w\n]*([A-Za-z]+(?: [A-Za-z]+){0,2})\**:[* ]*([A-Za-z][A-Za-z_ -]{1,29})\W*?$"
)
_FEWEST_USES = 3


def learn_names(replies: list[str], entities: dict[str, Entity], types: dict[str, Rule]) -> None:
    columns = [column for entity in entities.values() for column in entity.columns if column.type]
    stored = {
        value for e in entities.values() for c in e.columns for value in c.scalars if isinstance(value, str)
    }
    # A word that some record holds may be personal, and one that opens any phrase names nothing.
    barred = {word for value in stored for word in naming.split(value) if not value.islower() or "@" in value}
    barred |= FUNCTION_WORDS | NEUTRAL
    labels = Counter(
        (label.lower(), tuple(naming.split(value)))
        for reply in replies
        for label, value in set(_LABELLED.findall(reply))
    )
    for column in columns:
        terms = {tuple(naming.split(term)) for term in types.get(column.type or "", {}).get("values", ())}
        if terms and sum(other.type == column.type for other in column.entity.columns) == 1:
            names = _labels(terms, labels)
        else:
            names = _compounds(column, replies) if column.type == "boolean" else []
        known = [" ".join(naming.split(column.name)), *column.rule.get("names", ())]
        if new := [name for name in names if name not in known and barred.isdisjoint(name.split())]:
            column.rule["names"] = [*known[1:], *new]


def _labels(terms: set[tuple[str, ...]], labels: Counter[tuple[str, tuple[str, ...]]]) -> list[str]:
    """The labels that are mostly followed by one of these values: "Cover: hardback"."""
    own: Counter[str] = Counter()
    every: Counter[str] = Counter()
    for (label, value), uses in labels.items():
        every[label] += uses
        own[label] += uses * (value in terms)
    return sorted(label for label, uses in own.items() if uses >= _FEWEST_USES and 2 * uses > every[label])


def _compounds(column: Column, replies: list[str]) -> list[str]:
    """The word that usually stands before the key: "breakdown cover" for `cover`."""
    key = " ".join(naming.split(column.name))
    pattern = re.compile(rf"\b([a-z]+) {re.escape(key)}\b")
    before = Counter(word for reply in replies for word in set(pattern.findall(reply)))
    return [
        f"{word} {key}" for word, uses in before.items() if uses >= _FEWEST_USES and 2 * uses > before.total()
    ]
