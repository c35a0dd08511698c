"""What each path has held, and which event put it there."""

import heapq
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from statecheck.state.paths import Path, dig, index_of, within
from statecheck.state.values import Json, same

# Earlier forms of a list are rebuilt by undoing its edits, a copy each.
MAX_LIST_VERSIONS = 50


class Stamp(NamedTuple):
    """Which event, counted from 1, from where, after how many user turns, and when if known."""

    event: int
    source: str
    turn: int = 0
    at: datetime | None = None


class ListEdit(NamedTuple):
    added: bool
    position: int
    item: Json


class Write(NamedTuple):
    """A link in the chain of writes to one path, newest first, which snapshots share."""

    order: int
    stamp: Stamp
    value: Json  # or a ListEdit
    previous: "Write | None"


class Version(NamedTuple):
    value: Json
    stamp: Stamp


class _Appends(NamedTuple):
    """The run of appends with which a chain begins."""

    latest: Write
    by_position: dict[int, Write]
    before: Write | None


class History:
    __slots__ = ("_appends", "_count", "_horizons", "_last_turn", "_latest", "dropped_until")

    def __init__(self) -> None:
        self._latest: dict[Path, Write] = {}
        self._appends: dict[Path, _Appends] = {}  # worked out on demand
        self._last_turn: int | None = None  # likewise
        self._count = 0
        # For each chain whose older writes were left out of a snapshot, the order of the oldest one kept.
        self._horizons: dict[Path, int] = {}
        self.dropped_until = 0  # the last event of any chain that a snapshot left out altogether

    @classmethod
    def of(cls, chains: Iterable[tuple[Path, list[Write], bool]]) -> "History":
        """The reverse of `recent`."""
        history = cls()
        for path, writes, whole in chains:
            for write in reversed(writes):
                history._latest[path] = write._replace(previous=history._latest.get(path))
            history._count = max(history._count, writes[0].order)
            if not whole:
                history._horizons[path] = writes[-1].order
        return history

    def recent(self, count: int) -> Iterator[tuple[Path, list[Write], bool]]:
        """Each path, its last writes with the newest first, and whether those are all of them."""
        for path in self._latest:
            writes = [write for _, write in islice(self._chain(path), count)]
            yield path, writes, writes[-1].previous is None and path not in self._horizons

    def horizon(self, path: Path) -> int:
        """The order of the write before which the path's past is not kept; 0 if all of it is."""
        return max(self._horizons.get(path[:depth], 0) for depth in range(len(path) + 1))

    @property
    def paths(self) -> int:
        return len(self._latest)

    @property
    def last_turn(self) -> int:
        """The turn of the latest write; -1 if there was none."""
        if self._last_turn is None:
            self._last_turn = max((write.stamp.turn for write in self._latest.values()), default=-1)
        return self._last_turn

    def is_written(self, path: Path) -> bool:
        """Whether an event wrote this very path, and not only something around it."""
        return path in self._latest

    def floor(self, path: Path) -> int:
        """The last event whose writes at, above or inside `path` may not be kept; 0 if all are."""
        cut = (other for other in self._horizons if within(other, path) or within(path, other))
        return max([self.dropped_until, *(min(self.events(other)) - 1 for other in cut)])

    def newest_first(self) -> list[Path]:
        """The written paths, by their last write."""
        return sorted(self._latest, key=lambda path: -self._latest[path].order)

    def last_order(self, path: Path) -> int:
        """The order of the last write at or above `path`; 0 if there was none."""
        writes = (self._latest.get(path[:depth]) for depth in range(len(path) + 1))
        return max((write.order for write in writes if write), default=0)

    def reaching(self, path: Path) -> list[Write]:
        """The last write at each step of `path` that bears on it. These settle all of its `versions`."""
        depths = (depth for depth in range(len(path) + 1) if path[:depth] in self._latest)
        return [link[1] for depth in depths if (link := next(self._links(path, depth), None))]

    def inside(self, path: Path) -> list[Path]:
        """The written paths below this one."""
        return [inner for inner in self._latest if inner != path and within(inner, path)]

    def events(self, path: Path) -> set[int]:
        """Those that wrote this very path."""
        return {write.stamp.event for _, write in self._chain(path)}

    def written(self, path: Path, most: int) -> Iterator[tuple[Path, Json]]:
        """What the last writes of this very path put where. An edit of a list gives its item."""
        for _, write in islice(self._chain(path), most):
            edit = write.value
            yield ((*path, str(edit.position)), edit.item) if isinstance(edit, ListEdit) else (path, edit)

    def fork(self) -> "History":
        copy = History()
        copy._latest, copy._count = dict(self._latest), self._count
        copy._horizons, copy.dropped_until = self._horizons, self.dropped_until
        return copy

    def record(self, path: Path, stamp: Stamp, value: Json) -> None:
        self._count += 1
        self._last_turn = None
        self._latest[path] = Write(self._count, stamp, value, self._latest.get(path))

    def versions(self, path: Path, current: Json) -> Iterator[Version]:
        """Each write of `path` or of something above it, newest first, with the value it left there."""
        chains = [self._links(path, depth) for depth in range(len(path) + 1) if path[:depth] in self._latest]
        links = chains[0] if len(chains) == 1 else heapq.merge(*chains, key=lambda link: -link[1].order)
        rebuilt, undone, rewritten = current, 0, False
        horizon = self.horizon(path) if self._horizons else 0
        for depth, write in links:
            if write.order < horizon:
                return
            edit = write.value
            if not isinstance(edit, ListEdit):
                yield Version(dig(edit, path[depth:]), write.stamp)
                rebuilt, rewritten = None, True
            elif depth == len(path):
                if isinstance(rebuilt, list) and undone < MAX_LIST_VERSIONS:
                    yield Version(rebuilt, write.stamp)
                    rebuilt, undone = _undo(rebuilt, edit), undone + 1
            elif (index := index_of(path[depth])) is None:
                continue
            elif edit.added and edit.position == index:
                yield Version(dig(edit.item, path[depth + 1 :]), write.stamp)
                rebuilt, rewritten = None, True
            elif not edit.added and edit.position <= index:
                if not rewritten:
                    yield Version(current if rebuilt is None else rebuilt, write.stamp)
                return  # before this, the path named another item

    def cause(self, path: Path, current: Json) -> Stamp | None:
        """The last event that wrote `path`, or anything inside it."""
        stamps = [version.stamp for version in islice(self.versions(path, current), 1)]
        if isinstance(current, dict | list):
            stamps += [write.stamp for inner, write in self._latest.items() if within(inner, path)]
        return max(stamps, key=lambda stamp: stamp.event, default=None)

    def changes(self, path: Path, current: Json) -> Iterator[Version]:
        """Like `versions`, with a run of equal values reduced to the write that began it."""
        run: Version | None = None
        for version in self.versions(path, current):
            if run is not None and not same(run.value, version.value):
                yield run
            run = version
        if run is not None:
            yield run

    def _chain(self, path: Path) -> Iterator[tuple[int, Write]]:
        return self._links(path, len(path))

    def _links(self, path: Path, depth: int) -> Iterator[tuple[int, Write]]:
        """The writes `depth` steps along `path`. An item of a list skips the latest appends of others."""
        write = self._latest.get(path[:depth])
        if write is not None and depth < len(path) and isinstance(write.value, ListEdit):
            run = self._appends.get(path[:depth])
            if run is None or run.latest is not write:
                run = self._appends[path[:depth]] = _appends_from(write)
            if (index := index_of(path[depth])) is not None and index in run.by_position:
                yield depth, run.by_position[index]
            write = run.before
        while write is not None:
            yield depth, write
            write = write.previous


def _appends_from(latest: Write) -> _Appends:
    run: dict[int, Write] = {}
    write: Write | None = latest
    while write and isinstance(edit := write.value, ListEdit) and edit.added and edit.position not in run:
        run[edit.position], write = write, write.previous
    return _Appends(latest, run, write)


def _undo(items: list[Json], edit: ListEdit) -> list[Json]:
    if edit.added:
        return items[: edit.position] + items[edit.position + 1 :]
    return [*items[: edit.position], edit.item, *items[edit.position :]]
