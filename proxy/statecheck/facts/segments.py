"""Runs of records, each indexed by itself, so that a new state need not index the unchanged ones again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from statecheck.facts.catalog import Catalog
from statecheck.facts.index import Words
from statecheck.facts.things import Thing
from statecheck.state.history import History
from statecheck.state.paths import Path
from statecheck.state.values import Json

Records = Sequence[tuple[Path, Json]]
_EMPTY_SEGMENT = 200  # what one weighs, in facts, before it has any


class Segment(NamedTuple):
    """Never changed, and never seen by a reader: each catalog makes its own twins of what is in it."""

    catalog: Catalog
    words: Words
    owner: Thing  # stands in for the thing that holds the collection


class Segments:
    """The most recently used ones. Which of them are kept decides only how long a build takes."""

    def __init__(self, most_facts: int, length: int = 64) -> None:
        self.length = length  # in records
        self._room, self._lock = most_facts, threading.Lock()
        self._kept: OrderedDict[object, tuple[Segment, object]] = OrderedDict()

    def get(self, scope: object, records: Records, history: History, make: Callable[[], Segment]) -> Segment:
        """`scope` is whatever else than the records and their past the segment depends on."""
        # A write inside a record copies it, and any other that reaches it is at or above its path.
        sources = [source for path, record in records for source in (record, *history.reaching(path))]
        key = scope, tuple(path for path, _ in records), tuple(map(id, sources))
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][0]
        segment = make()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = segment, sources  # holding them keeps their ids from being reused
                self._room -= _weight(segment)
            while self._room < 0:
                self._room += _weight(self._kept.popitem(last=False)[1][0])
        return segment


def _weight(segment: Segment) -> int:
    return segment.catalog.size + _EMPTY_SEGMENT
