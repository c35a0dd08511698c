"""Lists by key, into which those of another index can be taken without copying them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")
Twins = dict[Any, Any]  # a segment's things, fields and facts -> those that stand for them in one catalog


class Postings(Mapping[K, list[V]]):
    """Written, then only read. A reply asks for few keys, so a key's list is put together on demand."""

    def __init__(self, twins: Twins | None = None) -> None:
        self.tail: dict[K, list[V]] = defaultdict(list)  # where to append
        self._layers, self._twins = [self.tail], twins
        self._joined: dict[K, list[V]] = {}

    def include(self, other: "Postings[K, V]") -> None:
        if not self.tail:
            self._layers.pop()
        self.tail = defaultdict(list)
        self._layers += [*other._layers, self.tail]

    def get(self, key: K, default: Any = None) -> Any:
        if len(self._layers) == 1:
            return self.tail.get(key, default)
        if (found := self._joined.get(key)) is None:
            found = [each for layer in self._layers if key in layer for each in layer[key]]
            if not found:
                return default
            self._joined[key] = found = list(map(self._twins.get, found, found)) if self._twins else found
        return found

    def __getitem__(self, key: K) -> list[V]:
        found: list[V] = self.get(key, [])
        return found

    def __contains__(self, key: Any) -> bool:
        return any(key in layer for layer in self._layers)

    def __iter__(self) -> Iterator[K]:
        return iter(dict.fromkeys(chain.from_iterable(self._layers)))

    def __len__(self) -> int:
        return sum(1 for _ in self)
