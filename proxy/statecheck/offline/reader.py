"""Puts replies to the model reader, wherever its answers come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from statecheck.judge.confirming import is_suspect
from statecheck.judge.verdict import ReaderReport
from statecheck.offline.answers import Answer, Failure
from statecheck.reader.question import DEFAULT_TOKENS, Question
from statecheck.reader.sampling import is_sampled
from statecheck.transcripts.judging import Judged, crash_reason

Source = Callable[[Question], Answer]


@dataclass(frozen=True, slots=True)
class Reader:
    source: Source
    share: float  # of the replies that are not suspects
    tokens: int = DEFAULT_TOKENS
    observe: Callable[[ReaderReport | None], None] = lambda _: None

    def rejudge(self, judged: Judged) -> Judged:
        """With its verdict after the model reader, if this reply is one to read."""
        baseline, review, transcript, text = judged.baseline, judged.review, judged.transcript, judged.text
        if baseline is None or review is None or not text.strip():
            return judged
        key = f"{transcript.id}\n{judged.position}\n{transcript.choice}\n{text}"
        if not (is_suspect(text, review) or is_sampled(key, self.share)):
            return judged
        calls = transcript.conversation.messages[judged.index].tool_calls
        try:
            question = baseline.question(text, review, calls, self.tokens)
        except Exception as error:
            answer: Answer = Failure(crash_reason(error))
        else:
            answer = self.source(question)  # its errors, such as a full disk, are the whole run's
        if isinstance(answer, Failure):
            review = review.with_reader_failure(answer.reason)
        else:
            try:
                review = baseline.confirm(text, review, answer, calls, transcript.choice)
            except Exception as error:
                review = review.with_reader_failure(crash_reason(error))
        self.observe(review.reader)
        return replace(judged, verdict=baseline.verdict(judged.verdict.check_id, [review]))
