"""Rules on each unit of a reply as it comes, and settles the candidates at the end."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from statecheck.claims.actions.involvement import propose_involvement
from statecheck.claims.actions.reported import ReportedActions
from statecheck.claims.arithmetic import propose_sums
from statecheck.claims.candidate import Candidate
from statecheck.claims.context import Context
from statecheck.claims.identifiers import propose_identifiers
from statecheck.claims.later_text import draws_conclusion, withdraw_findings
from statecheck.claims.passage import Claim, Passage, Support
from statecheck.claims.reply import Reply
from statecheck.claims.unknown_names import propose_unknown_names
from statecheck.claims.values.blame import reassign_blame
from statecheck.claims.values.entries import propose_entry
from statecheck.claims.values.stated import StatedValues
from statecheck.judge.consistency import broken_by
from statecheck.judge.modes import Modes
from statecheck.judge.verdict import Finding
from statecheck.state.conversation import ToolCall
from statecheck.state.errors import LimitExceeded
from statecheck.text.layout import Unit, introduces

MAX_CANDIDATES = 20_000
_MOST_CORRECTIONS = 50
_MOST_RECHECKED = 200  # past this many candidates, the text is held instead of checked after each sentence


class Pipeline:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._reply = Reply(context.catalog, context.verbs)
        self._values = StatedValues(context, self._reply)
        self._done_actions = ReportedActions(context, self._values)
        self._of_extension: list[Candidate] = []  # the extension's own candidates
        self._unknowns = 0
        self.suspect = False  # whether anything so far may end as a finding
        self.candidates: list[Candidate] = []

    def add(self, unit: Unit) -> None:
        passage = self._reply.add(unit)
        candidates = list(self._propose_actions_and_names(passage))
        # "Has been cancelled" is both a report and a status, and one candidate is enough.
        settled = {(candidate.start, candidate.end) for candidate in candidates if candidate.judged}
        verbs = {
            report.clause.mentions[report.verb] for report in passage.reports if settled or report.by_noun
        }
        claims = (claim for claim in passage.claims if claim.mention not in verbs and not _only_names(claim))
        claims = (claim for claim in claims if (claim.mention.start, claim.mention.end) not in settled)
        on_values = [self._values.propose(claim, passage) for claim in claims]
        candidates += reassign_blame(self._context, self._values, on_values)
        candidates += propose_entry(self._values.truths, self._reply, passage, on_values)
        if self._context.extension:
            of_extension = list(self._context.extension.propose(passage, self._reply))
            self._of_extension += of_extension
            candidates += of_extension
        self.candidates += sorted(candidates, key=lambda candidate: candidate.start)
        if len(self.candidates) > MAX_CANDIDATES:
            raise LimitExceeded(f"the reply makes more than {MAX_CANDIDATES:,} claims")

        self.suspect = (
            self.suspect or any(r.finding for r in candidates) or self._may_break_invariant(candidates)
        )

    def _may_break_invariant(self, latest: list[Candidate]) -> bool:
        """Claims about unknown values are wrong only together."""
        self._unknowns += sum(candidate.asserted and not candidate.agrees for candidate in latest)
        if not self._unknowns or not any(candidate.asserted for candidate in latest):
            return False
        return len(self.candidates) > _MOST_RECHECKED or any(broken_by(self._context, self.candidates))

    def settle(self, modes: Modes, released: int, calls: Sequence[ToolCall]) -> list[Finding]:
        """The findings that stand, in the order of the text, each with its action."""
        # A withdrawal may end a breach of an invariant, but must not begin one.
        foreseen = {(finding.rule, finding.start) for finding, _ in broken_by(self._context, self.candidates)}
        withdraw_findings(self._context, self._reply, self.candidates)
        self._values.reconsider(self.candidates)
        if self._context.extension:
            self._context.extension.reconsider(self._of_extension, self._reply, calls)
        decided = self._decide_on_values(modes)
        findings = list(decided.values())
        for finding, culprits in broken_by(self._context, self.candidates):
            if (finding.rule, finding.start) in foreseen and (finding.start or 0) >= released:
                is_mended = all(
                    candidate in decided and decided[candidate].action == "correct" for candidate in culprits
                )
                findings += filter(None, [modes.apply(finding, is_mended)])
                for candidate in culprits:
                    candidate.breaks_invariant = True
        return sorted(findings, key=lambda finding: finding.start or 0)

    def _decide_on_values(self, modes: Modes) -> dict[Candidate, Finding]:
        shared = Counter(
            (candidate.start, candidate.end) for candidate in self.candidates if candidate.judged
        )
        decided: dict[Candidate, Finding] = {}
        for candidate in self.candidates:
            if candidate.finding is None:
                continue
            finding = self._context.secrets.redact(candidate.finding)
            is_alone = shared[candidate.start, candidate.end] == 1 and len(decided) < _MOST_CORRECTIONS
            if not is_alone or (finding.replacement is not None and draws_conclusion(self._reply, candidate)):
                finding = replace(finding, replacement=None)
            if (kept := modes.apply(finding, finding.replacement is not None)) is not None:
                decided[candidate] = kept
        return decided

    def _propose_actions_and_names(self, passage: Passage) -> Iterator[Candidate]:
        yield from propose_identifiers(self._context, passage)
        yield from propose_unknown_names(self._context, passage)
        for report in passage.reports:
            yield from self._done_actions.propose(report, passage)
        for report in passage.outcomes:
            yield from self._done_actions.propose_outcome(report, passage)
        parent = self._reply.passage(passage.unit.parent)
        if parent is not None and passage.unit.form == "item" and passage.unit.earlier is None:
            is_listing = introduces(parent.unit.text) and len(parent.reports) == 1
            for report in parent.reports if is_listing and parent.reports[0].tense == "just" else ():
                yield from self._done_actions.propose_listed(report, passage)
        if passage in self._reply.accounts:
            yield from propose_involvement(self._context, passage)
        yield from propose_sums(self._context, passage)


def _only_names(claim: Claim) -> bool:
    """A name that is no more than mentioned says nothing."""
    return claim.support is Support.NONE and bool(claim.mention.things or claim.mention.kinds)
