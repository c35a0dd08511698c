"""Puts replies to the model reader, wherever its answers come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from statecheck.judge.baseline import Baseline
from statecheck.judge.confirming import is_suspect
from statecheck.judge.verdict import Review
from statecheck.offline.answers import Answer, Failure
from statecheck.reader.question import Question
from statecheck.reader.sampling import is_sampled
from statecheck.state.conversation import ToolCall
from statecheck.transcripts.judging import Judged, crash_reason

Source = Callable[[Question], Answer]


@dataclass(frozen=True, slots=True)
class Reader:
    source: Source
    share: float  # of the replies that are not suspects

    def reread(
        self,
        key: str,
        baseline: Baseline,
        text: str,
        review: Review,
        tool_calls: Sequence[ToolCall] = (),
        choice: int = 0,
    ) -> Review:
        """`review` after the model reader, if this reply is one to read. `key` tells equal replies apart."""
        if not text.strip() or not (is_suspect(text, review) or is_sampled(f"{key}\n{text}", self.share)):
            return review
        try:
            answer = self.source(baseline.question(text, review, tool_calls))
            if isinstance(answer, Failure):
                return review.with_reader_failure(answer.reason)
            return baseline.confirm(text, review, answer, tool_calls, choice)
        except OSError:  # a full disk is the run's failure, and not this reply's
            raise
        except Exception as error:
            return review.with_reader_failure(crash_reason(error))

    def rejudge(self, judged: Judged) -> Judged:
        baseline, transcript = judged.baseline, judged.transcript
        if baseline is None or judged.review is None:
            return judged
        key = f"{transcript.id}\n{judged.position}\n{transcript.choice}"
        calls = transcript.conversation.messages[judged.index].tool_calls
        review = self.reread(key, baseline, judged.text, judged.review, calls, transcript.choice)
        return replace(judged, verdict=baseline.verdict(judged.verdict.check_id, [review]))
