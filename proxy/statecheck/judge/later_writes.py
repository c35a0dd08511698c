"""What was written to a session while the model answered, and the findings that this withdraws."""

from collections.abc import Sequence
from dataclasses import replace

from statecheck.judge.baseline import Baseline
from statecheck.judge.verdict import Finding, Review
from statecheck.state import paths
from statecheck.state.conversation import ToolCall
from statecheck.state.events import Event
from statecheck.state.paths import Path


class LaterWrites:
    def __init__(self, later: Baseline, events: Sequence[Event]) -> None:
        self._later = later
        self._written = {path for event in events for path in _written(event)}

    def spare(self, review: Review, text: str, calls: Sequence[ToolCall], structured: bool) -> Review:
        """A finding stands only if its path was left alone and the later state gives it too.

        The second test is for what has no one path: a derived value, an action, a precondition.
        """
        if not review.findings:
            return review
        again = self._later.review(text, calls, structured=structured)
        for _, answer in review.reader.answers if review.reader else ():
            again = self._later.confirm(text, again, answer, calls)
        recurring = set(map(_identity, again.findings))
        standing = [f for f in review.findings if _identity(f) in recurring and not self._overwrites(f)]
        withdrawn = sum(f.kind != "invariant" and f not in standing for f in review.findings)
        return replace(
            review,
            findings=tuple(standing),
            claims=max(review.claims - withdrawn, 0),
            abstained=review.abstained + withdrawn,
        )

    def _overwrites(self, finding: Finding) -> bool:
        if finding.path is None:
            return False
        path = paths.parse(finding.path)
        return any(paths.within(path, other) or paths.within(other, path) for other in self._written)


def _identity(finding: Finding) -> tuple[int | None, int | None, str | None]:
    return finding.start, finding.end, finding.rule


def _written(event: Event) -> list[Path]:
    if event.op == "merge":
        return [(*event.path, key) for key in event.value]
    if event.op in ("swap", "move"):
        return [event.path, event.other]
    return [] if event.op == "action" else [event.path]
