"""Judging the replies of a transcript, each against the state before it."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass

from statecheck.api import new_check_id
from statecheck.folding.violations import Violation
from statecheck.judge.baseline import Baseline
from statecheck.judge.checker import Checker
from statecheck.judge.verdict import Review, Verdict
from statecheck.state.errors import StateError
from statecheck.transcripts.reading import Transcript


@dataclass(frozen=True, slots=True)
class Judged:
    transcript: Transcript
    index: int
    verdict: Verdict
    baseline: Baseline | None = None  # None where the state could not be built
    new_violations: tuple[Violation, ...] = ()  # those that no earlier reply of the transcript came with
    review: Review | None = None  # the built-in reader's; None where the reply is unchecked

    @property
    def position(self) -> int:
        """The reply's index in the file's own `messages` or `input`."""
        return self.transcript.positions[self.index]

    @property
    def text(self) -> str:
        return self.transcript.conversation.messages[self.index].text


def judge_transcript(checker: Checker, transcript: Transcript) -> Iterator[Judged]:
    """One verdict for each of the transcript's replies, even those that follow a malformed event."""
    waiting = set(transcript.replies)
    reported: set[Violation] = set()
    try:
        if transcript.problem:
            raise transcript.problem
        for index, baseline in checker.baselines(transcript.conversation):
            if index not in waiting:
                continue
            waiting.remove(index)
            verdict, review = _judge(checker, baseline, transcript, index)
            new = tuple(violation for violation in verdict.state_violations if violation not in reported)
            reported.update(new)
            yield Judged(transcript, index, verdict, baseline, new, review)
    except Exception as error:
        reason = crash_reason(error)
        for index in sorted(waiting):
            yield Judged(transcript, index, checker.unchecked(new_check_id(), reason))


def _judge(
    checker: Checker, baseline: Baseline, transcript: Transcript, index: int
) -> tuple[Verdict, Review | None]:
    reply = transcript.conversation.messages[index]
    try:
        review = baseline.review(reply.text, reply.tool_calls, transcript.choice, transcript.structured)
    except Exception as error:
        return checker.unchecked(new_check_id(), crash_reason(error)), None
    return baseline.verdict(new_check_id(), [review]), review


def crash_reason(error: Exception) -> str:
    if isinstance(error, StateError):
        return str(error)
    # Left to Python, a crash would end the run with status 1, which here means "findings".
    traceback.print_exception(error)
    return f"statecheck itself failed ({type(error).__name__})"
