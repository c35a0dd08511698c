"""Where a value came from, and the invariants that the app's own events broke."""

from dataclasses import dataclass

from statecheck.state.history import Stamp


@dataclass(frozen=True, slots=True)
class Evidence:
    """The event behind the true value: its number, counted from 1, and where it came from."""

    event: int
    source: str


@dataclass(frozen=True, slots=True)
class Violation:
    """An invariant that the app's own events broke."""

    rule: str
    evidence: Evidence
    explanation: str


def evidence(stamp: Stamp | None) -> Evidence | None:
    return Evidence(stamp.event, stamp.source) if stamp else None
