"""The model reader's metrics and span. They exist only where it is switched on."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from opentelemetry import trace
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from statecheck.judge.verdict import ReaderReport

_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 60, 300)


@dataclass(slots=True)
class ReaderUse:
    """What reading one reply took, and gave."""

    results: list[str] = field(default_factory=list)  # one for each question
    input_tokens: int = 0
    output_tokens: int = 0
    report: ReaderReport = field(default_factory=ReaderReport)

    @property
    def findings(self) -> dict[str, int]:
        report = self.report
        return {
            "confirmed": report.confirmed,
            "withdrawn": report.withdrawn,
            "added": report.added,
            "unproven": len(report.unproven),
        }

    def describe(self, span: trace.Span) -> None:
        span.set_attributes(
            {
                "gen_ai.usage.input_tokens": self.input_tokens,
                "gen_ai.usage.output_tokens": self.output_tokens,
                "statecheck.reader.calls": len(self.results),
                **{f"statecheck.reader.{outcome}": count for outcome, count in self.findings.items()},
            }
        )
        if failure := next((result for result in self.results if result != "answered"), None):
            span.set_attribute("error.type", failure)
            span.set_status(trace.StatusCode.ERROR)


class ReaderMetrics:
    def __init__(self, registry: CollectorRegistry, failures: Iterable[str]) -> None:
        def counter(name: str, description: str, label: str, values: Iterable[str]) -> Counter:
            made = Counter(f"statecheck_reader_{name}", description, [label], registry=registry)
            for value in values:
                made.labels(value)
            return made

        self._calls = counter("calls", "Questions for the model reader.", "result", ("answered", *failures))
        self._tokens = counter("tokens", "Tokens that the model reader used.", "type", ("input", "output"))
        self._findings = counter("findings", "What its answers came to.", "outcome", ReaderUse().findings)
        self.skipped = counter(
            "skipped", "Replies that left its queue unread.", "reason", ("queue_full", "shutdown")
        )
        self.waiting = Gauge("statecheck_reader_waiting", "Replies in its queue.", registry=registry)
        self._seconds = Histogram(
            "statecheck_reader_seconds",
            "Reading one reply, waits included.",
            buckets=_BUCKETS,
            registry=registry,
        )

    def count(self, use: ReaderUse, seconds: float, exemplar: dict[str, str] | None) -> None:
        for result in use.results:
            self._calls.labels(result).inc(1, exemplar)
        self._tokens.labels("input").inc(use.input_tokens)
        self._tokens.labels("output").inc(use.output_tokens)
        for outcome, count in use.findings.items():
            self._findings.labels(outcome).inc(count)
        self._seconds.observe(seconds, exemplar)
