"""Sorts checks by their chance of reaching the model reader, and by what it made of them.

It reads text, so replies with none and findings on tool calls are left out.
"""

from typing import Literal

from statecheck.judge.verdict import Finding, Verdict
from statecheck.text.language import is_foreign
from statecheck.wire.reply import Reply

StratumName = Literal["flagged", "foreign", "other"]
ReadOutcome = Literal["unread", "right", "wrong"]


def stratum_of(verdict: Verdict, reply: Reply) -> StratumName | None:
    """From the final verdict, in which the built-in findings are kept, confirmed or withdrawn."""
    if verdict.verdict == "unchecked" or not any(choice.text.strip() for choice in reply.choices):
        return None
    was_replaced = verdict.reader is not None and verdict.reader.confirmed + verdict.reader.withdrawn > 0
    if was_replaced or any(finding.certainty != "confirmed" for finding in _in_text(verdict)):
        return "flagged"
    return "foreign" if any(is_foreign(choice.text) for choice in reply.choices) else "other"


def read_outcome(verdict: Verdict) -> ReadOutcome:
    if verdict.reader is None or verdict.reader.failure:
        return "unread"
    return "wrong" if _in_text(verdict) else "right"


def _in_text(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.findings if finding.start is not None]
