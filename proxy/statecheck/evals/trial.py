"""Putting cases to another model or prompt, several at a time."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import httpx

from statecheck.evals.asking import Candidate, ProviderError, ask
from statecheck.evals.case import Case, JsonObject
from statecheck.evals.grading import Grader
from statecheck.evals.score import Score
from statecheck.judge.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Sample:
    """A reply and its verdict, or else the provider's error."""

    case: Case
    number: int
    reply: JsonObject | None = None
    verdict: Verdict | None = None
    error: str | None = None

    @property
    def outcome(self) -> str:
        return self.verdict.verdict if self.verdict else "provider_error"


@dataclass
class Results:
    outcomes: Counter[str] = field(default_factory=Counter)

    def add(self, sample: Sample) -> None:
        self.outcomes[sample.outcome] += 1

    @property
    def score(self) -> Score:
        unjudged = self.outcomes["unchecked"] + self.outcomes["provider_error"]
        return Score(self.outcomes["disagree"], self.outcomes.total() - unjudged, unjudged)


async def run_trial(
    cases: Iterable[Case],
    candidate: Candidate,
    grader: Grader,
    report: Callable[[Sample], None],
    *,
    samples: int,
    concurrency: int,
) -> None:
    """Reports each sample as it ends. Cases are taken as they are needed, so any number fits in memory."""
    waiting = ((case, number) for case in cases for number in range(1, samples + 1))

    async def work(client: httpx.AsyncClient) -> None:
        for case, number in waiting:
            grader.require_rules(case)  # before the reply is paid for
            try:
                reply = await ask(client, candidate, case)
            except ProviderError as error:
                report(Sample(case, number, error=str(error)))
            else:
                verdict = await asyncio.to_thread(grader.grade, case, reply)  # it may wait for a model
                report(Sample(case, number, reply, verdict))

    limits = httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency)
    try:
        async with httpx.AsyncClient(timeout=None, limits=limits) as client, asyncio.TaskGroup() as workers:
            for _ in range(concurrency):
                workers.create_task(work(client))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
