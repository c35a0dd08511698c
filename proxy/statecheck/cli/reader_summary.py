"""What the model reader came to in a run, and what that says about the app."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from statecheck.cli.terminal import counted, plain
from statecheck.evals.estimate import Stratum, estimate
from statecheck.judge.confirming import is_suspect
from statecheck.judge.verdict import Finding, ReaderReport
from statecheck.offline.answers import Answers
from statecheck.transcripts.judging import Judged

_REASONS_SHOWN = 5


class ReaderSummary:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._read = 0
        self._counts: Counter[str] = Counter()
        self._strata: defaultdict[str, Stratum] = defaultdict(Stratum)
        self.failures: Counter[str] = Counter()

    def count(self, report: ReaderReport | None) -> None:
        if report and report.failure:
            self.failures[report.failure] += 1
        elif report:
            self._read += 1
            self._counts.update(
                confirmed=report.confirmed,
                withdrawn=report.withdrawn,
                added=report.added,
                unproven=len(report.unproven),
            )

    def add(self, judged: Judged) -> None:
        """Counts the reply towards the estimates."""
        review, report = judged.review, judged.verdict.reader
        if review is None or not judged.text.strip():
            return
        unflagged = "unreadable" if is_suspect(judged.text, review) else "rest"
        is_read = report is not None and not report.failure
        reply = Stratum(1, is_read, is_read and _in_text(judged.verdict.findings))
        self._strata["flagged" if _in_text(review.findings) else unflagged] += reply

    def lines(self) -> Iterator[str]:
        counts = ", ".join(f"{count:,} {name}" for name, count in self._counts.items())
        yield f"The model reader read {counted(self._read, 'reply', 'replies')}{counts and ': '}{counts}."
        if not self.failures:
            return
        failed = counted(self.failures.total(), "reply", "replies")
        yield f"It failed on {failed}; the built-in findings stand:"
        for reason, count in self.failures.most_common(_REASONS_SHOWN):
            yield f"{count:>8,}  {plain(reason)}"
        if self._answers.unused:
            yield (
                f"{counted(self._answers.unused, 'answer')} matched no question. The input, --rules, --reader"
                " and statecheck's version must be those that the questions were written with."
            )

    def estimates(self) -> Iterator[str]:
        found = estimate(*(self._strata[name] for name in ("flagged", "unreadable", "rest")))
        rates = {
            "replies with a mistake": found.error_rate,
            "built-in reader's precision": found.precision,
            "built-in reader's recall": found.recall,
        }
        yield "Estimates, taking the model reader as right (95% intervals):"
        for name, rate in rates.items():
            yield f"  {name:<29}{rate or 'too few to tell'}"


def _in_text(findings: tuple[Finding, ...]) -> bool:
    """The model reader has no say on tool calls."""
    return any(finding.start is not None for finding in findings)
