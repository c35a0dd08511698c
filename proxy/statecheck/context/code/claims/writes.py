"""Holds a report that something was changed against the writes on the tape."""

import posixpath
import re

from statecheck.context.code.calls import read_call
from statecheck.context.code.claims.edits import EXISTS, Edit, Name
from statecheck.context.code.claims.record import Answer, Record, is_test
from statecheck.context.code.claims.uses import Uses
from statecheck.context.code.repository import may_be_same
from statecheck.context.code.steps import Write
from statecheck.context.code.symbols import is_source

_SEPARATOR = re.compile(r"[./\\#]|::")
_DEFINERS = "def|function|func|fn|class|struct|const|let"
_SHOWS_CHANGES = re.compile(r"\bgit (?:diff|show|log|status)\b")
_OF_AN_EFFECT = ("fixed", "corrected", "improved")  # which a change elsewhere can have
_OF_A_USE = (
    "added",
    "changed",
    "created",
    "extended",
    "implemented",
    "introduced",
    "documented",
    "patched",
    "renamed",
)  # "added `f`" to a list
_WRITTEN = Answer("a write changed it", agrees=True)
_PERHAPS = Answer("a write may have changed it")


class WriteClaims:
    def __init__(self, record: Record) -> None:
        self._record, self._uses = record, Uses(record)

    def defines(self, word: str) -> bool:
        return bool(self._uses.homes(word))

    def refusal_of(self, name: Name) -> Write | None:
        """The failed write that would have defined it, if nothing else shows that it is there."""
        record = self._record
        failed = {s.at: s for s in record.tape.steps if isinstance(s, Write) and s.ok is False}
        if not failed or name.is_file or name.is_word:
            return None
        word = re.escape(_SEPARATOR.split(name.text)[-1])
        mention, definition = re.compile(rf"{word}\b"), re.compile(rf"(?:{_DEFINERS}) +{word}\b")
        calls, refusal = {}, None
        for at, message in enumerate(record.messages):
            calls.update({call.id: call for call in message.tool_calls})
            given = calls.get(message.tool_call_id or "") if message.role == "tool" else None
            if given is None:
                if message.role != "assistant" and definition.search(message.text):
                    return None
            elif at not in failed:
                if mention.search(given.arguments) or mention.search(message.text):
                    return None
            elif definition.search(given.arguments) and (call := read_call(given, record.rules)):
                if call.tool.does == "patch" or any(mention.search(p.text("old")) for p in call.parts()):
                    return None  # it may be among the lines that were there
                refusal = failed[at]
        return refusal

    def answer(self, edit: Edit, is_abridged: bool) -> tuple[Name, Answer]:
        """With the name that it is about, which is the file's if that is what is wrong."""
        name, place = edit.name, edit.place
        if edit.verb == EXISTS and (refusal := self.refusal_of(name)):
            answer = self._against(name, [refusal.path])
        else:
            answer = self._on_file(name, edit.verb) if name.is_file else self._on_symbol(edit)
        if place and place.is_file and not name.is_file and answer.kind is None:
            of_place = self._on_file(place, edit.verb)
            name, answer = (place, of_place) if of_place.kind else (name, answer)
        if answer.kind is None:
            return name, answer
        if is_abridged or not self._record.tape.steps:
            return name, Answer("it may have been done before the conversation")
        if self._may_be_anothers(name, edit):
            return name, Answer("it may describe changes that were already there")
        if self._record.unseen_writers:
            return name, Answer("a command, or a tool that no rule maps, may have done this")
        return name, answer

    def _on_file(self, name: Name, verb: str) -> Answer:
        path, record = posixpath.normpath(name.text.replace("\\", "/")), self._record
        base = posixpath.basename(path)
        own = [write for write in record.writes if _is_to(write, path)]
        if own:
            return _WRITTEN if any(write.ok for write in own) else _PERHAPS
        is_known = any(may_be_same(path, other) for other in record.tape.files)
        if not is_known and any(_is_to(write, base) for write in record.writes):
            return _PERHAPS  # the folder may only be misspelt
        if verb in _OF_A_USE and any(_mentions(write, base) for write in record.writes):
            return _PERHAPS
        into_folder = any(not w.ok and not posixpath.splitext(w.path)[1] for w in record.writes)
        if into_folder or "lock" in base or (verb in _OF_AN_EFFECT and is_test(path) and record.writes):
            return _PERHAPS
        return self._against(name, [path])

    def _on_symbol(self, edit: Edit) -> Answer:
        *outer, short = _SEPARATOR.split(edit.name.text)
        writes = self._record.writes
        for write in writes:
            for parts in (symbol.split(".") for symbol in write.symbols or ()):
                if short in parts:
                    is_meant = set(outer) <= {*parts, *_SEPARATOR.split(write.path), "self", "this"}
                    return _WRITTEN if is_meant else _PERHAPS
        homes = self._uses.homes(short)
        if any(short in _SEPARATOR.split(write.path) for write in writes):
            return _PERHAPS  # it may be a module
        if edit.verb == "documented" and writes:
            return _PERHAPS  # which is done in other files too
        if edit.is_new and not homes:
            may_hold_it = any(write.added is None or _mentions(write, short) for write in writes)
            return _PERHAPS if may_hold_it else self._against(edit.name, [])
        if not homes:
            # What is not seen to be a definition may be a variable, an option or a library.
            is_unheard_of = not self._occurs(short) and not any(map(self._is_blind, writes))
            return (
                self._against(edit.name, [])
                if is_unheard_of or not (writes or self._record.runs)
                else _PERHAPS
            )
        is_elsewhere = edit.place and not _is_home(edit.place, homes)
        may_be_a_use = edit.verb in _OF_A_USE or edit.name.is_word or is_elsewhere
        for write in writes:
            is_at_home = any(may_be_same(write.path, home) for home in homes)
            if is_at_home and _may_lie_in(write, short):
                return _PERHAPS
            if _mentions(write, short) and (may_be_a_use or write.symbols is None):
                return _PERHAPS
        if self._uses.reaches_a_change(short) or (edit.verb in _OF_AN_EFFECT and self._may_benefit(homes)):
            return _PERHAPS
        return self._against(edit.name, homes)

    def _against(self, name: Name, paths: list[str]) -> Answer:
        record = self._record
        tried = (step for step in record.tape.steps if isinstance(step, Write) and step.ok is False)
        if failed := [write for write in tried if any(_is_to(write, path) for path in paths)]:
            explanation = f"No write changed {name.text}: the edit to {record.shown(failed[-1].path)} failed."
            return Answer(explanation, kind="unsupported_action", at=failed[-1].at)
        at = record.writes[-1].at if record.writes else None
        return Answer(f"No write changed {name.text}.", kind="unsupported_action", at=at)

    def _may_benefit(self, homes: list[str]) -> bool:
        """Whether it is a test, or something was changed at the top level of its file."""
        writes = self._record.writes
        return any(any(map(is_test, homes)) or (w.path in homes and not w.symbols) for w in writes)

    def _is_blind(self, write: Write) -> bool:
        """Whether it may have fallen in a definition that was never shown."""
        return write.symbols is None and is_source(write.path) and write.path not in self._record.created

    def _may_be_anothers(self, name: Name, edit: Edit) -> bool:
        """A list of changes may review a diff, and a diff may hold what was done earlier."""
        record, word = self._record, posixpath.basename(name.text)
        if not edit.is_own and not any(isinstance(step, Write) for step in record.tape.steps):
            return True
        diffs = (run.output for run in record.runs if _SHOWS_CHANGES.search(run.command))
        return (name.is_file or not edit.is_own) and any(word in diff for diff in diffs)

    def _occurs(self, word: str) -> bool:
        return any(
            (message.role != "assistant" and word in message.text)
            or any(word in call.arguments for call in message.tool_calls)
            for message in self._record.messages
        )


def _is_to(write: Write, path: str) -> bool:
    return any(may_be_same(path, target) for target in (write.path, write.moved_to) if target)


def _is_home(place: Name, homes: list[str]) -> bool:
    return place.is_file and any(may_be_same(place.text, home) for home in homes)


def _mentions(write: Write, word: str) -> bool:
    pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
    return any(map(pattern.search, (*(write.added or ()), *(write.removed or ()))))


def _may_lie_in(write: Write, short: str) -> bool:
    """A method is named without its class where that is out of view, or the language keeps them apart."""
    if write.symbols is None or write.verb == "move":
        return True
    return short[0].isupper() and any("." not in symbol for symbol in write.symbols)
