"""What is known of one file: some of its lines, each with an identity that outlasts its number."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from statecheck.context.code.comparing import Matcher, TooCostly, common_ends
from statecheck.context.code.symbols import definitions, is_source


class Line(NamedTuple):
    id: int
    text: str


class Splice(NamedTuple):
    """From line `start` on, `old` gives way to `new`."""

    start: int
    old: Sequence[str]
    new: Sequence[str]
    is_rough: bool = False  # any of the old lines may be among the new


@dataclass(frozen=True, slots=True)
class File:
    lines: Mapping[int, Line] = field(default_factory=dict)  # by present number, from 1
    adrift: tuple[Line, ...] = ()  # seen, but where they stand now is unknown
    is_whole: bool = False

    def everything(self) -> list[Line]:
        return [*(self.lines[number] for number in sorted(self.lines)), *self.adrift]

    def unmoored(self) -> "File":
        return File({}, tuple(self.everything()))

    def stretches(self) -> Iterator[tuple[int, list[str]]]:
        """Each unbroken stretch of known lines, after the number of its first."""
        for _, group in groupby(enumerate(sorted(self.lines)), lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in group]
            yield numbers[0], [self.lines[number].text for number in numbers]


class Change(NamedTuple):
    """A file after a write, and what the write did to it."""

    file: File
    symbols: frozenset[str] | None = None
    removed: tuple[str, ...] | None = None
    added: tuple[str, ...] | None = None
    ended: frozenset[int] = frozenset()
    doubted: frozenset[int] = frozenset()
    parted: tuple[frozenset[int], ...] = ()
    restored: frozenset[int] = frozenset()
    moved_to: str | None = None


def ids(lines: Iterable[Line]) -> frozenset[int]:
    return frozenset(line.id for line in lines)


def plain(text: str) -> str:
    """Viewers expand tabs and trim the ends of lines."""
    return text.expandtabs().rstrip()


def split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def differences(old: Sequence[str], new: Sequence[str], start: int = 1) -> list[Splice]:
    before, after = [plain(text) for text in old], [plain(text) for text in new]
    head, tail = common_ends(before, after)
    was, now = slice(head, len(old) - tail), slice(head, len(new) - tail)
    old, new, start = old[was], new[now], start + head
    try:
        steps = Matcher(before[was], after[now], autojunk=False).get_opcodes()
    except TooCostly:
        return [Splice(start, old, new, is_rough=True)]
    return [Splice(start + a, old[a:b], new[c:d]) for tag, a, b, c, d in steps if tag != "equal"]


def spliced(path: str, file: File, splices: Sequence[Splice], fresh: Iterator[int]) -> Change:
    """`splices` are in order, and all numbered as the file was before."""
    lines: dict[int, Line] = {}
    waiting = sorted(file.lines, reverse=True)
    gone: list[int] = []
    come: list[int] = []
    parted = []
    shift = 0
    unsure: list[Line] = []
    for start, old, new, is_rough in splices:
        while waiting and waiting[-1] < start + len(old):
            if (number := waiting.pop()) < start:
                lines[number + shift] = file.lines[number]
            elif is_rough:
                unsure.append(file.lines[number])
        gone += range(start, start + len(old))
        for number, text in enumerate(new, start + shift):
            lines[number] = Line(next(fresh), text)
            come.append(number)
        if not old and (sides := ids(file.lines[n] for n in (start - 1, start) if n in file.lines)):
            parted.append(sides)
        shift += len(new) - len(old)
    lines.update((number + shift, file.lines[number]) for number in waiting)
    after = replace(file, lines=lines, adrift=(*file.adrift, *unsure))
    removed = tuple(text for splice in splices for text in splice.old)
    was, now = enclosing(path, file, gone), enclosing(path, after, come)
    return Change(
        after,
        None if was is None or now is None or unsure else was | now,
        removed,
        tuple(text for splice in splices for text in splice.new),
        ids(file.lines[number] for number in gone if number in file.lines) - ids(unsure),
        _near(file.adrift, splices, file) | ids(unsure),
        tuple(parted),
    )


def _near(adrift: Sequence[Line], splices: Sequence[Splice], file: File) -> frozenset[int]:
    """The lines adrift that may be the ones replaced, or stand beside an insertion."""
    texts: set[str] = set()
    for start, old, *_ in splices if adrift else ():
        beside = [file.lines[n].text for n in (start - 1, start) if n in file.lines]
        if not old and not beside:
            return ids(adrift)
        # A view that an insertion parts holds both sides, so the more telling one is enough.
        texts.update(map(plain, old or [max(beside, key=len)]))
    return ids(line for line in adrift if plain(line.text) in texts)


def enclosing(path: str, file: File, numbers: Sequence[int]) -> frozenset[str] | None:
    """The innermost definitions around these lines; None if one of them may be out of view."""
    if not is_source(path) or any(number not in file.lines for number in numbers):
        return None
    names = set()
    for start, texts in file.stretches():
        rows = [n - start for n in numbers if 0 <= n - start < len(texts) and texts[n - start].strip()]
        found = definitions(path, "\n".join(texts)) if rows else ()
        for row in rows:
            if around := [each.name for each in found if each.first <= row <= each.last]:
                names.add(around[-1])
            elif not file.is_whole and texts[row][0].isspace():
                return None
    return frozenset(names)


def rewritten(path: str, file: File, texts: Sequence[str], fresh: Iterator[int]) -> Change:
    """The file now holds `texts` and nothing else. Lines that are still there keep their identity."""
    known = [file.lines[number] for number in sorted(file.lines)]
    packed = File(dict(enumerate(known, 1)), is_whole=True)
    change = spliced(path, packed, differences([line.text for line in known], texts), fresh)
    present = set(map(plain, texts))
    lost = ids(line for line in file.adrift if plain(line.text) not in present)
    adrift = tuple(line for line in (*file.adrift, *change.file.adrift) if line.id not in lost)
    change = change._replace(
        file=replace(change.file, adrift=adrift), ended=change.ended | lost, doubted=ids(adrift)
    )
    if file.is_whole:
        return change
    # What stood in the unseen parts is unknown, unless nothing was ever seen: then it is taken to be new.
    return change._replace(removed=None, symbols=None if known or file.adrift else change.symbols)


def observed(file: File, seen: Mapping[int, str], fresh: Iterator[int]) -> tuple[File, frozenset[int]]:
    """The file with these lines known, and the lines whose place they contradict."""
    clashes = ids(
        line for n, text in seen.items() if (line := file.lines.get(n)) and plain(line.text) != plain(text)
    )
    if clashes:
        file = file.unmoored()
    later_writes = {number: text for number, text in seen.items() if number not in file.lines}
    lines = {**file.lines, **{number: Line(next(fresh), text) for number, text in later_writes.items()}}
    is_whole = file.is_whole and not any(text.strip() for text in later_writes.values())
    return File(lines, file.adrift, is_whole), clashes
