"""Findings and notes as a person reads them: the words in their line, marked and explained."""

from collections.abc import Iterator, Sequence

import click
from rich.cells import cell_len

from statecheck.cli.terminal import plain
from statecheck.folding.violations import Evidence, Violation
from statecheck.judge.verdict import Finding, Note
from statecheck.state.values import dumps

_CONTEXT = 44  # characters shown on either side of the marked words
_LONGEST_VALUE = 60
_NOTE_COLOURS = {"agrees": "green", "disagrees": "red", "passed_over": "yellow"}


def show_remarks(remarks: Sequence[Note | Finding], reply: str) -> Iterator[str]:
    """In reading order. Words with several remarks are quoted once."""
    quoted = None
    for remark in sorted(remarks, key=lambda remark: len(reply) if remark.start is None else remark.start):
        lines = list(_note(remark, reply) if isinstance(remark, Note) else _finding(remark, reply))
        span = None if remark.start is None else (remark.start, remark.end)
        yield from lines[1:] if span and span == quoted else lines
        quoted = span


def _finding(finding: Finding, reply: str) -> Iterator[str]:
    label = finding.kind.replace("_", " ")
    if finding.rule:
        label += f" ({finding.rule})"
    if finding.expected is not None:
        about = finding.expression or finding.path  # a sum is not the value of its first term
        subject = f"{about} is" if about else "expected"
        label += f": {subject} {_shortened(dumps(finding.expected))}"
    if finding.evidence:
        label += f" [{_event(finding.evidence)}]"
    if finding.start is None or finding.end is None:
        yield "  " + click.style(plain(f"tool call, {label}"), fg="red")
    else:
        yield from _marked(reply, finding.start, finding.end, label, "red")
    yield f"  {plain(finding.explanation)} ({finding.certainty}, score {finding.score:.2f})"


def _note(note: Note, reply: str) -> Iterator[str]:
    about = f" [{note.path}]" if note.path else ""
    label = f"{note.outcome.replace('_', ' ')}{about}: {note.reason}"
    yield from _marked(reply, note.start, note.end, label, _NOTE_COLOURS[note.outcome])
    score = "" if note.score is None else f"score {note.score:.2f}"
    if why := ": ".join(filter(None, (score, "; ".join(note.features)))):
        yield f"  {plain(why)}"


def show_violation(violation: Violation) -> str:
    text = f"the app's events broke {violation.rule} [{_event(violation.evidence)}]: {violation.explanation}"
    return "  " + click.style(plain(text), fg="yellow")


def _event(evidence: Evidence) -> str:
    return f"event {evidence.event}, from {evidence.source}"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def _marked(reply: str, start: int, end: int, label: str, colour: str) -> Iterator[str]:
    """The words in their line, over carets: colour alone would be lost in a pipe or a log."""
    before = reply[:start].rpartition("\n")[2].lstrip()
    after = reply[end:].partition("\n")[0].rstrip()
    before = plain(before if len(before) <= _CONTEXT else "..." + before[-_CONTEXT:])
    after = plain(after if len(after) <= _CONTEXT else after[:_CONTEXT] + "...")
    words = plain(_shortened(reply[start:end]))
    yield f"  | {before}{click.style(words, fg=colour, bold=True)}{after}"
    carets = "^" * max(1, cell_len(words))
    yield f"  | {' ' * cell_len(before)}{click.style(f'{carets} {plain(label)}', fg=colour)}"
