"""A ledger as JSON: what a session's store and a session's case keep in place of its whole log."""

from dataclasses import asdict

from statecheck.folding.ledger import Ledger
from statecheck.folding.violations import Evidence, Violation
from statecheck.ruleset.rules import Rules
from statecheck.state import paths, snapshot
from statecheck.state.codec import decode, encode
from statecheck.state.errors import MalformedEvent
from statecheck.state.values import Json

FORMAT = 1


def freeze(ledger: Ledger) -> dict[str, Json]:
    return snapshot.freeze(ledger.state) | {
        "format": FORMAT,
        "turn": ledger.turn,
        "abridged": ledger.abridged,
        "unmapped_tools": sorted(ledger.unmapped_tools),
        "looked_up": {str(index): list(map(paths.show, found)) for index, found in ledger.looked_up.items()},
        "conserved": {name: encode(total) for name, total in ledger.watch.conserved.items()},
        "violations": [asdict(violation) for violation in ledger.watch.violations],
    }


def thaw(frozen: Json, rules: Rules) -> Ledger:
    """The rules need not be those it was frozen under. Raises StateError for what is no snapshot."""
    ledger = Ledger(rules)
    try:
        if frozen["format"] != FORMAT:
            raise ValueError
        ledger.abridged, ledger.unmapped_tools = frozen["abridged"], frozenset(frozen["unmapped_tools"])
        ledger.state, ledger.turn = snapshot.thaw(frozen), frozen["turn"]
        ledger.looked_up = {int(n): list(map(paths.parse, found)) for n, found in frozen["looked_up"].items()}
        conserved = {name: decode(total) for name, total in frozen["conserved"].items()}
        violations = [
            Violation(each["rule"], Evidence(**each["evidence"]), each["explanation"])
            for each in frozen["violations"]
        ]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise MalformedEvent("snapshot", "is not as this release of statecheck writes it") from None
    ledger.watch.resume(ledger.state, conserved, violations)
    return ledger
