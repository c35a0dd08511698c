"""What a run of `check` came to, and how much of the file the rules could see."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from statecheck.cases.certainty import CERTAINTIES
from statecheck.cli.reader_summary import ReaderSummary
from statecheck.cli.terminal import counted, plain
from statecheck.judge.rule_use import RuleUse
from statecheck.transcripts.judging import Judged

_REASONS_SHOWN = 5
_RULES_SHOWN = 20
_OUTCOMES = {
    "agree": "agree",
    "disagree": "disagree",
    "no_claims": "with no claims",
    "unchecked": "unchecked",
}


@dataclass
class Summary:
    use: RuleUse
    outcomes: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    unmapped_tools: set[str] = field(default_factory=set)
    findings: Counter[str] = field(default_factory=Counter)  # by certainty
    claims: int = 0
    abstained: int = 0
    replies_with_state: int = 0
    replies_after_failed_events: int = 0
    reader: ReaderSummary | None = None

    def add(self, judged: Judged) -> None:
        verdict = judged.verdict
        self.outcomes[verdict.verdict] += 1
        self.findings.update(finding.certainty for finding in verdict.findings)
        self.claims += verdict.claims
        self.abstained += verdict.abstained
        self.reasons.update(note.reason for note in verdict.notes if note.outcome == "passed_over")
        if self.reader:
            self.reader.add(judged)
        if judged.baseline and verdict.verdict != "unchecked":
            self.replies_with_state += judged.baseline.has_results
            self.use.observe(
                judged.baseline, judged.transcript.conversation.messages[judged.index].tool_calls
            )
        if judged.baseline:
            self.unmapped_tools |= judged.baseline.unmapped_tools
            self.replies_with_state += bool(judged.baseline.events_applied or judged.baseline.has_extension)
            self.replies_after_failed_events += bool(judged.baseline.events_failed)

    @property
    def exit_status(self) -> int:
        if self.findings:
            return 1
        return 3 if self.outcomes["unchecked"] or (self.reader and self.reader.failures) else 0

    def lines(self, with_estimates: bool = False) -> Iterator[str]:
        if not self.outcomes:
            yield "No assistant messages to check."
            return
        outcomes = (f"{self.outcomes[key]:,} {word}" for key, word in _OUTCOMES.items() if self.outcomes[key])
        replies = counted(self.outcomes.total(), "reply", "replies")
        yield f"{counted(self.findings.total(), 'finding')} in {replies}: {', '.join(outcomes)}."
        if levels := [f"{self.findings[level]:,} {level}" for level in CERTAINTIES if self.findings[level]]:
            yield f"Findings by certainty: {', '.join(levels)}."
        yield f"{counted(self.claims, 'claim')} judged, {self.abstained:,} passed over."
        yield from self._gaps()
        if self.reader:
            yield from self.reader.lines()
            yield from self.reader.estimates() if with_estimates else ()

    def _gaps(self) -> Iterator[str]:
        if not self.replies_with_state and not self.outcomes["unchecked"]:
            yield "No reply had any state to check against: tag events, or map tools with --rules."
        if self.replies_after_failed_events:
            replies = counted(self.replies_after_failed_events, "reply", "replies")
            yield f"{replies} followed an event that could not apply, which left its target unknown."
        if self.unmapped_tools:
            yield f"Tools that no rule maps: {plain(', '.join(sorted(self.unmapped_tools)))}"
        if idle := self.use.outermost:
            more = f" and {len(idle) - _RULES_SHOWN:,} more" if len(idle) > _RULES_SHOWN else ""
            yield f"Rules that never applied: {plain(', '.join(idle[:_RULES_SHOWN]))}{more}"
        yield from (plain(f"Warning: {fault}") for fault in self.use.faults)
        if self.reasons:
            yield "Commonest reasons for passing a candidate over (--explain shows each):"
            for reason, count in self.reasons.most_common(_REASONS_SHOWN):
                yield f"{count:>8,}  {plain(reason)}"
