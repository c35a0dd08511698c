"""What became of one claim. A candidate against it is provisional until the reply ends."""

from dataclasses import dataclass, field

from statecheck.claims.passage import Claim, Passage
from statecheck.facts.things import Fact
from statecheck.judge.verdict import Finding, Note
from statecheck.privacy.secrets import Secrets
from statecheck.state import paths


@dataclass(eq=False, slots=True)
class Candidate:
    passage: Passage
    start: int
    end: int
    reason: str
    claim: Claim | None = None
    facts: list[Fact] = field(default_factory=list)
    agrees: bool = False
    finding: Finding | None = None
    asserted: bool = False  # it surely says this of one fact, even if that fact's value is unknown
    named: bool = False  # the reply names its subject
    direct: bool = False  # and does so by key, on the same line or the one that it hangs from
    foretold: bool = False  # it rests on "will" telling of what was done, and not of a further plan
    slip: bool = False  # a usual slip explains the wrong amount
    breaks_invariant: bool = False

    @property
    def judged(self) -> bool:
        return self.agrees or self.finding is not None or self.breaks_invariant

    def withdraw(self, reason: str) -> None:
        self.finding, self.agrees, self.asserted, self.reason = None, False, False, reason

    def note(self, secrets: Secrets) -> Note:
        # Of several candidates, none of which agrees, no one path is the claim's.
        own = paths.show(self.facts[0].path) if (self.agrees and self.facts) or len(self.facts) == 1 else None
        path = self.finding.path if self.finding else own
        path = secrets.mask(path) if path else None
        if not self.judged:
            return Note(self.start, self.end, "passed_over", self.reason, path)
        return Note(self.start, self.end, "agrees" if self.agrees else "disagrees", self.reason, path)
