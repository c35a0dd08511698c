"""A JSON reply as units: each object is one, with a cell for each member."""

import re
from collections.abc import Iterator

from statecheck.state.values import flaw, loads
from statecheck.text.layout import LONGEST_UNIT, Cell, Unit, end_of_run_on

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\]]|[^\s,:{}\[\]"]+')
_LONGEST_KEY = 100  # a key is read again for each item of its array
_Label = tuple[tuple[int, str], ...]


def json_units(text: str, offset: int = 0) -> list[Unit] | None:
    """None if `text` is not a JSON object or array. Parents come before their children."""
    try:
        value = loads(text)
    except ValueError:
        return None
    if not isinstance(value, dict | list) or flaw(value):
        return None
    reader = _Reader(text, offset)
    reader.read_value(next(reader.tokens), None, (), [])
    return reader.units


class _Reader:
    def __init__(self, text: str, offset: int) -> None:
        self._text, self._offset = text, offset
        self.tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text)
        self.units: list[Unit] = []

    def read_value(self, token: re.Match[str], owner: Unit | None, key: _Label, cells: list[Cell]) -> None:
        if token[0] == "{":
            self._read_object(token, self._heading(key, owner))
        elif token[0] == "[":
            while (item := next(self.tokens))[0] != "]":
                is_scalar = item[0] not in ("{", "[")
                self.read_value(
                    item, owner, (*key, (self._offset + token.start(), "[")) if is_scalar else key, cells
                )
        else:
            quote = token[0].startswith('"')
            start, end = self._offset + token.start() + quote, self._offset + token.end() - quote
            if quote and (token[0].count(" ") >= 3 or end - start > LONGEST_UNIT):
                self._read_sentence(token[0][1:-1], start, self._heading(key, owner))
            else:
                cells.append(Cell(key, start, end))

    def _read_sentence(self, text: str, offset: int, parent: Unit | None) -> None:
        start, earlier = 0, None
        while start < len(text):
            end = end_of_run_on(text, start) if len(text) - start > LONGEST_UNIT else len(text)
            earlier = Unit(offset + start, text[start:end], "prose", parent, earlier)
            self.units.append(earlier)
            start = end

    def _heading(self, key: _Label, owner: Unit | None) -> Unit | None:
        if not key or key[0][1] == "[":
            return owner
        self.units.append(Unit(*key[0], "heading", owner))
        return self.units[-1]

    def _read_object(self, opening: re.Match[str], parent: Unit | None) -> None:
        unit = Unit(self._offset + opening.start(), "", "object", parent)
        self.units.append(unit)
        cells: list[Cell] = []
        while (name := next(self.tokens))[0] != "}":
            key = ((self._offset + name.start() + 1, name[0][1:-1][:_LONGEST_KEY]),)
            self.read_value(next(self.tokens), unit, key, cells)
        unit.text, unit.cells = self._text[opening.start() : name.end()], tuple(cells)
