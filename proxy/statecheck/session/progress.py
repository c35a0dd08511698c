"""The fold of a session's log, which is cut back to a snapshot now and then so that it stays small."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from statecheck.folding.ledger import Ledger
from statecheck.folding.snapshot import freeze, thaw
from statecheck.ruleset.rules import Rules
from statecheck.session.entries import Entry, Turn
from statecheck.state.fold import State
from statecheck.state.values import dumps, loads

SNAPSHOT_EVERY = 1000  # events and entries, at least
_VIOLATIONS_KEPT = 10  # which leaves room for new ones
_BYTES_PER_EVENT = 200  # a snapshot this much larger waits for one event more, so its cost is spread evenly
_NO_TURN = Turn()


class Snapshot(NamedTuple):
    position: int
    version: int
    body: str


@dataclass(frozen=True, slots=True)
class Progress:
    """Where it is cut back depends on the log alone, so every replica holds the same history."""

    ledger: Ledger
    position: int = 0
    turn: Turn = _NO_TURN
    snapshot_due: int = SNAPSHOT_EVERY

    @classmethod
    def start(cls, rules: Rules) -> "Progress":
        ledger = Ledger(rules)
        ledger.state = State(durable=True)
        return cls(ledger)

    @classmethod
    def resume(cls, snapshot: str, rules: Rules) -> "Progress":
        """Raises LookupError, TypeError or ValueError if it is damaged or in another format."""
        written = loads(snapshot)
        ledger, position = thaw(written["ledger"], rules), written["position"]
        wait = max(SNAPSHOT_EVERY, len(snapshot) // _BYTES_PER_EVENT)
        return cls(ledger, position, Turn(*written["turn"]), ledger.state.version + position + wait)

    def after(self, entries: Iterable[Entry]) -> tuple["Progress", list[Snapshot]]:
        """With these entries too; and the snapshots that fell due on the way."""
        ledger, position, turn, due = self.ledger, self.position, self.turn, self.snapshot_due
        snapshots = []
        for entry in entries:
            if (entry.events or entry.unmapped) and ledger is self.ledger:
                ledger = ledger.fork()
            position, turn = position + 1, enter(ledger, entry, turn)
            if ledger.state.version + position >= due:
                snapshots.append(Snapshot(position, ledger.state.version, _snapshot(ledger, position, turn)))
                resumed = Progress.resume(snapshots[-1].body, ledger.rules)
                ledger, due = resumed.ledger, resumed.snapshot_due
        return Progress(ledger, position, turn, due), snapshots


def enter(ledger: Ledger, entry: Entry, turn: Turn) -> Turn:
    """Apply an entry that was made during `turn`, and give the turn that follows."""
    turn = entry.begins or turn
    stamped = turn.number if entry.turn is None else entry.turn
    ledger.watch.apply(ledger.state, entry.events, entry.source, stamped)
    ledger.unmapped_tools = ledger.unmapped_tools.union(entry.unmapped)
    return turn


def _snapshot(ledger: Ledger, position: int, turn: Turn) -> str:
    frozen = freeze(ledger)
    frozen["violations"] = frozen["violations"][-_VIOLATIONS_KEPT:]
    return dumps({"position": position, "turn": turn, "ledger": frozen})
