"""Finds the values that a case must not hold."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from statecheck.judge.verdict import Finding, Review
from statecheck.privacy.secrets import covers
from statecheck.ruleset.rules import Rules
from statecheck.state import paths
from statecheck.state.events import MAX_EVENTS
from statecheck.state.fold import State
from statecheck.state.history import ListEdit
from statecheck.state.paths import Path
from statecheck.state.values import EXACT, Json, is_number
from statecheck.text.english import FUNCTION_WORDS
from statecheck.text.literals import NUMERIC, Date, Value, find_literals, read_whole

_ABOUT_A_VALUE = ("stale", "misattributed", "wrong_value", "unknown_entity")
_IDENTIFIER = re.compile(r"\d{3}|@")  # a key such as this is data, and not the name of a field
_CODE = r"\d{4,}+(?:[ -]\d{2,}+)*+|\d{2,}+(?:[ -]\d{2,}+)++"
_CODE_NEARBY = rf"[^\d\n.,;$€£]{{0,24}}({_CODE})"
_LONG_NUMBER = 100_000  # from here up, it may be an identifier, and be written in groups


@dataclass(slots=True)
class Secrets:
    rules: Rules
    texts: set[str] = field(default_factory=set)
    numbers: set[Decimal] = field(default_factory=set)  # without their signs
    dates: set[Date] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)  # the names of booleans, which no stand-in could hide
    code_names: set[str] = field(default_factory=set)  # of fields that hold digits as text, such as a PIN
    collections: set[Path] = field(default_factory=set)  # of records: a claim about one only counts them

    def __bool__(self) -> bool:
        return bool(self.texts or self.numbers or self.dates or self.flags)

    def covers(self, path: Path) -> bool:
        return covers(self.rules.redacted_paths, path)

    def learn_state(self, state: State) -> None:
        """All that the redacted paths hold or have held."""
        self._learn_at((), state.root)
        for path, writes, _ in state.history.recent(MAX_EVENTS):
            for write in writes:
                if isinstance(write.value, ListEdit):
                    self._learn_at((*path, str(write.value.position)), write.value.item)
                else:
                    self._learn_at(path, write.value)

    def learn_reply(self, text: str, review: Review) -> None:
        """Whatever it says of a redacted path, right or wrong."""
        others = {(f.start, f.end) for f in review.findings if f.kind not in _ABOUT_A_VALUE}
        for note in review.notes:
            if note.path and (note.start, note.end) not in others and self._is_about_a_secret(note.path):
                self._learn_words(text[note.start : note.end])
        self.learn_findings(review.findings)

    def learn_findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.path and finding.kind in _ABOUT_A_VALUE and self._is_about_a_secret(finding.path):
                self._learn_at(paths.parse(finding.path), [finding.claimed, finding.expected])

    def learn_matches(self, text: str) -> None:
        """What the patterns match, and any code after the name of one: a mistyped code is as telling."""
        for pattern in self.rules.redact.patterns:
            for match in pattern.finditer(text):
                self._learn_text(match[0])
        for name in self.code_names:
            spelled = re.escape(name).replace("_", ".?")
            for match in re.finditer(rf"(?i)(?<![a-z]){spelled}(?![a-z]){_CODE_NEARBY}", text):
                self._learn_text(match[1])

    def _is_about_a_secret(self, claimed: str) -> bool:
        path = paths.parse(claimed)
        return self.covers(path) and path not in self.collections

    def _learn_at(self, path: Path, value: Json) -> None:
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            self.collections.add(path)
        if isinstance(value, dict | list):
            for step, member in paths.members(value):
                if isinstance(value, dict) and _IDENTIFIER.search(step) and self.covers(path):
                    self._learn_text(step)
                self._learn_at((*path, step), member)
        elif self.covers(path):
            name = paths.name_of(path)
            if isinstance(value, bool):
                self.flags.add(name)
            elif isinstance(value, str):
                self._learn_text(value)
                if name and re.fullmatch(_CODE, value):
                    self.code_names.add(name)
            elif is_number(value):
                self._learn_number(Decimal(value))
                if "cents" in name.lower():
                    self._learn_number(Decimal(value).scaleb(-2, EXACT))

    def _learn_words(self, words: str) -> None:
        if words.lower() not in FUNCTION_WORDS:
            self._learn_text(words)
        for literal in find_literals(words).values():
            if literal.values[0].type == "money":
                self._learn_literal(literal.values[0])

    def _learn_text(self, text: str) -> None:
        literal = read_whole(text.strip())
        is_code = text.isdecimal() and len(text) > 3
        if not (literal and self._learn_literal(literal)) or is_code:
            self.texts.add(text)
        for rule in self.rules.types.values():
            self.texts.update(rule.values.get(text, ()))

    def _learn_literal(self, literal: Value) -> bool:
        if literal.type in NUMERIC:
            self._learn_number(literal.data)
        elif literal.type == "date":
            self.dates.add(literal.data)
        return literal.type in NUMERIC or literal.type == "date"

    def _learn_number(self, number: Decimal) -> None:
        number = number.copy_abs()
        self.numbers.add(number)
        if number < 1:  # it may be said as a percentage
            self.numbers.add(number.scaleb(2, EXACT))
        if number >= _LONG_NUMBER and number == int(number):
            self.texts.add(str(int(number)))
