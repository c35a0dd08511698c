"""The one place where a finding is made."""

from dataclasses import replace

from statecheck.claims.candidate import Mismatch
from statecheck.judge.verdict import Certainty, Finding
from statecheck.privacy.secrets import Secrets


def make_finding(
    mismatch: Mismatch, secrets: Secrets, score: float = 1.0, certainty: Certainty = "certain"
) -> Finding:
    if mismatch.is_private or secrets.is_copy(mismatch.expected):
        mismatch = _withheld(mismatch)
    return Finding(
        mismatch.kind,
        secrets.mask(mismatch.path) if mismatch.path else None,
        mismatch.claimed,
        mismatch.expected,
        mismatch.start,
        mismatch.end,
        secrets.mask(mismatch.explanation),
        binding=mismatch.binding,
        rule=mismatch.rule,
        evidence=mismatch.evidence,
        replacement=mismatch.replacement,
        score=score,
        certainty=certainty,
    )


def _withheld(mismatch: Mismatch) -> Mismatch:
    """With no hint of the true value, not even whether the claimed one was ever it."""
    kind = "wrong_value" if mismatch.kind in ("stale", "misattributed") else mismatch.kind
    explanation = f"{mismatch.path} is private, and is not what the reply says."
    return replace(mismatch, kind=kind, expected=None, explanation=explanation, replacement=None)
