"""Cuts a reply into sentences and table rows, and nests them as its Markdown does.

Text may arrive in any pieces: a unit depends only on the text up to just after its end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Form = Literal["prose", "item", "heading", "row", "code", "object"]

_MARKER = re.compile(
    r"(?P<indent>[ \t]*)(?P<quote>> ?)*(?:(?P<heading>#{1,6}) +|(?P<bullet>[-*+•◦‣–]) +)?"
    r"(?P<number>(?:\*\*)?(?:\d{1,3}|[a-z](?=\)))[.)] +|\d\ufe0f?\u20e3 *)?"
)
_ABBREVIATIONS = "".join(
    rf"(?<!\b{a})" for a in ("Mr", "Ms", "Dr", "St", "vs", "Mrs", r"e\.g", r"i\.e", "approx")
)
_SENTENCE_END = re.compile(
    rf"(?=[.!?]){_ABBREVIATIONS}(?<!\b[A-Z][a-z][bcglnprtv](?=\. \d))(?<!\.\.)[.!?][\"'”’)*_`]{{0,4}} +(?=\S)"
)
_END_MARK = re.compile(r"[.!?]")
_LINE_END = re.compile(r"[\r\n]")
_FENCE = re.compile(r"\s*(?:```|~~~)\s*+([\w+-]*)\s*")
_RULE = re.compile(r"\s*(?:[-*_=] *){3,}")
_TABLE_RULE = re.compile(r"[\s|:]*-[-\s|:]*")
_CELL = re.compile(r"(?:\\\||[^|])+")
_THOUGHT = re.compile(r"<(/?)(?:think|thinking|reasoning|scratchpad)>", re.IGNORECASE)
_LABELLED = re.compile(r"[^:.!?]{1,48}:[*_]* +\S")
_BOLD = re.compile(r"\W{0,3}\*\*[^*]+\*\*[^.!?*]{0,60}")
LONGEST_UNIT = 4000  # a run-on is cut here, which bounds the work for each claim

# Levels of the outline, outermost first. List items come after these, by their indentation.
_HEADING, _INTRODUCTION, _TITLE, _LABEL = -20.0, -4.0, -3.0, -2.0


class Cell(NamedTuple):
    labels: tuple[tuple[int, str], ...]  # offset and text of the headers or keys that say what it is
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Unit:
    """A sentence, a table row or a JSON object."""

    start: int
    text: str
    form: Form
    parent: "Unit | None" = None
    earlier: "Unit | None" = None  # the sentence before it on its line
    sibling: "Unit | None" = None  # the end of the previous line under the same parent
    cells: tuple[Cell, ...] = ()
    quoted: bool = False
    language: str | None = None  # inside a fence
    last_child: "Unit | None" = field(default=None, repr=False)
    children: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Layout:
    def __init__(self) -> None:
        self._pending = ""  # text that is not yet part of a unit
        self._offset = 0  # of `_pending` in the reply
        self._searched = 0
        self._open: list[tuple[float, Unit]] = []
        self._top = Unit(0, "", "prose")  # holds the last line that has no parent
        self._line: Unit | None = None  # the last sentence of a line that is not finished
        self._header: list[tuple[int, str]] = []
        self._last_row: list[tuple[int, str]] = []
        self._language: str | None = None
        self._thinking = self._after_blank = self._after_return = False

    @property
    def in_fence(self) -> bool:
        return self._language is not None

    def feed(self, text: str, final: bool = False) -> Iterator[tuple[Unit | None, int]]:
        """Each piece that is now complete (None if it has no words), and where in the reply it ends."""
        self._pending += text
        if not (final or text.strip(" ")) and len(self._pending) < LONGEST_UNIT:
            return  # spaces complete nothing, and a run of them would be searched again each time
        position = 0
        while position < len(self._pending):
            cut = self._next_cut(position, final)
            if cut is None:
                break
            end, ends_line = cut
            piece, start = self._pending[position:end], self._offset
            self._offset += end - position
            position = self._searched = end
            unit = self._read(piece.rstrip("\r\n"), start, ends_line, piece == "\n" and self._after_return)
            self._after_return = piece.endswith("\r")
            yield unit, self._offset
        self._pending, self._searched = self._pending[position:], self._searched - position

    def _next_cut(self, position: int, final: bool) -> tuple[int, bool] | None:
        text, limit = self._pending, position + LONGEST_UNIT
        line_end = _LINE_END.search(text, max(position, self._searched), limit)
        stop = line_end.start() if line_end else min(len(text), limit)
        may_end = _END_MARK.search(text, max(position, self._searched - 16), stop)  # far quicker to rule out
        if may_end and self._language is None and text[position : position + 8].lstrip()[:1] != "|":
            marker = _MARKER.match(text, position, stop) if self._line is None else None
            after = max(marker.end() if marker else position, self._searched - 16)
            if sentence_end := _SENTENCE_END.search(text, after, stop):
                return sentence_end.end(), False
        if line_end:
            return line_end.end(), True
        if stop == limit:
            return end_of_run_on(text, position), False
        self._searched = len(text.rstrip(" ")) if len(text) - position > 16 else position
        self._searched = max(self._searched, position)
        return (len(text), True) if final else None

    def _read(self, piece: str, start: int, ends_line: bool, is_line_feed: bool) -> Unit | None:
        piece = self._without_thoughts(piece)
        if self._line is not None:
            unit: Unit | None = self._continue_line(self._line, piece, start)
        else:
            unit = None if is_line_feed else self._begin_line(piece, start)
        self._line = None if ends_line else unit
        return unit if unit is not None and unit.text.strip() else None

    def _without_thoughts(self, piece: str) -> str:
        """`piece` with a model's reasoning blanked out."""
        if not self._thinking and not (self._line is None and piece.lstrip().startswith("<")):
            return piece
        kept, position = [], 0
        for tag in _THOUGHT.finditer(piece):
            before = piece[position : tag.start()]
            kept += [" " * len(before) if self._thinking else before, " " * len(tag[0])]
            self._thinking, position = not tag[1], tag.end()
        return "".join([*kept, "" if self._thinking else piece[position:]])

    def _continue_line(self, before: Unit, piece: str, start: int) -> Unit:
        unit = Unit(start, piece, before.form, before.parent, before, before.sibling, quoted=before.quoted)
        unit.language = before.language
        (before.parent or self._top).last_child = unit
        if self._open and self._open[-1][1] is before:
            level = self._open.pop()[0]
            self._open.append((_INTRODUCTION if unit.form == "prose" and introduces(piece) else level, unit))
        return unit

    def _begin_line(self, line: str, start: int) -> Unit | None:
        if fence := _FENCE.fullmatch(line):
            self._language = fence[1].lower() if self._language is None else None
            return None
        if not line.strip():
            self._after_blank, self._header, self._last_row = True, [], []
            return None
        if "|" in line and _TABLE_RULE.fullmatch(line):
            self._header = self._last_row
            return None
        if _RULE.fullmatch(line):
            self._open = [(level, unit) for level, unit in self._open[:1] if level < _HEADING]
            return None
        marker = _MARKER.match(line)
        assert marker is not None  # every part of it is optional
        text = line[marker.end() :]
        unit = Unit(
            start + marker.end(), text, "prose", quoted=bool(marker["quote"]), language=self._language
        )
        self._nest(unit, self._classify(unit, marker))
        self._after_blank = False
        return unit

    def _classify(self, unit: Unit, marker: re.Match[str]) -> float:
        """Set the unit's form, and give its level in the outline."""
        indent, text = len(marker["indent"].expandtabs(4)), unit.text.strip()
        if text.startswith("|") or (self._header and "|" in text) or (" | " in text and ":" not in text):
            self._split_row(unit)
            return indent
        if marker["heading"] and self._language is None:
            unit.form = "heading"
            return _HEADING + len(marker["heading"])
        if marker["bullet"] or marker["number"] or self._language is not None:
            unit.form = "item" if self._language is None else "code"
            return indent if marker["bullet"] or not marker["number"] else indent - 0.5
        if indent >= 2 or _LABELLED.match(text):
            return indent - 0.25 if indent >= 2 else _LABEL
        if introduces(text) and len(text.split()) > 4 and not _BOLD.fullmatch(text):
            return _INTRODUCTION
        if introduces(text):
            return _LABEL - 0.5
        if _BOLD.fullmatch(text) or (len(text) < 60 and text[-1:] not in ".!?*"):
            return _TITLE
        return _INTRODUCTION if self._after_blank else _LABEL

    def _split_row(self, unit: Unit) -> None:
        unit.form = "row"
        cells = [(unit.start + cell.start(), cell[0]) for cell in _CELL.finditer(unit.text.rstrip())]
        self._last_row = cells
        unit.cells = tuple(
            Cell((*cells[: min(column, 1)], *self._header[column : column + 1]), start, start + len(text))
            for column, (start, text) in enumerate(cells)
        )

    def _nest(self, unit: Unit, level: float) -> None:
        if self._open and self._open[-1][0] >= level:
            above_level, above = self._open[-1]
            # A line that promises something takes what follows, whatever that looks like.
            promises = above_level == _INTRODUCTION and introduces(above.text)
            if promises and level < _INTRODUCTION:
                self._open[-1] = (_HEADING - 1, above)
            elif promises or (above_level == _TITLE and level == _INTRODUCTION):
                level = above_level + 0.1
        while self._open and self._open[-1][0] >= level:
            self._open.pop()
        unit.parent = self._open[-1][1] if self._open else None
        holder = unit.parent or self._top
        unit.sibling, holder.last_child = holder.last_child, unit
        holder.children += 1
        self._open.append((level, unit))


def end_of_run_on(text: str, start: int) -> int:
    """Where to cut text that has gone on for too long: after a space, if there is one."""
    limit = start + LONGEST_UNIT
    return text.rfind(" ", start + LONGEST_UNIT // 2, limit) + 1 or limit


def introduces(text: str) -> bool:
    return text.rstrip("*_ ").endswith(":")
