"""One choice's review, between the built-in reader and the model reader."""

from dataclasses import dataclass

from statecheck.judge.baseline import Baseline
from statecheck.judge.verdict import Review
from statecheck.reader.question import Question
from statecheck.wire.reply import Choice


@dataclass(slots=True)
class Draft:
    """The shell puts the `question`, and comes back to `take` the answer or to `fail`."""

    baseline: Baseline
    choice: Choice
    text: str  # with any prefill, which is what `review` indexes
    review: Review
    is_wanted: bool = False

    @property
    def awaits_reader(self) -> bool:
        return self.is_wanted and self.review.reader is None

    def question(self, tokens: int) -> Question:
        return self.baseline.question(self.text, self.review, self.choice.tool_calls, tokens)

    def take(self, answer: str) -> None:
        choice = self.choice
        self.review = self.baseline.confirm(self.text, self.review, answer, choice.tool_calls, choice.index)

    def fail(self, reason: str) -> None:
        if self.awaits_reader:
            self.review = self.review.with_reader_failure(reason)
