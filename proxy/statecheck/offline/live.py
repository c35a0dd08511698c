"""Calls the model reader."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from statecheck.model_client.client import ModelClient
from statecheck.model_client.limits import Limits, NoAnswer
from statecheck.offline.answers import Answer, Answers, Failure, question_id
from statecheck.offline.endpoint import Endpoint
from statecheck.offline.reader import Source
from statecheck.reader.question import Question

FAILURES_BEFORE_STOP = 10

Keep = Callable[[str, Answer], None]


def ask_all(endpoint: Endpoint, questions: Iterable[tuple[str, Question]], keep: Keep) -> None:
    """Gives `keep` each answer as it comes. Stops early if every call is failing, as with a wrong key."""
    try:
        asyncio.run(_ask_all(endpoint, questions, keep))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def on_demand(endpoint: Endpoint, answers: Answers, keep: Keep) -> Source:
    """For replies that are not known beforehand. `keep` must add to `answers`."""

    def answer(question: Question) -> Answer:
        if not answers.has(custom_id := question_id(endpoint.model, question)):
            # In a thread, since an eval tool may call from inside its own event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(ask_all, endpoint, [(custom_id, question)], keep).result()
        return answers.to(question)

    return answer


async def _ask_all(endpoint: Endpoint, questions: Iterable[tuple[str, Question]], keep: Keep) -> None:
    limits = Limits(endpoint.seconds, endpoint.concurrency, pause_seconds=0)
    client = ModelClient(endpoint.url, endpoint.key, endpoint.model, limits)
    waiting, failures = iter(questions), 0

    async def work() -> None:
        nonlocal failures
        while failures < FAILURES_BEFORE_STOP and (item := next(waiting, None)):
            custom_id, question = item
            try:
                completion = await client.read(question, patient=True)
            except NoAnswer as error:
                failures += 1
                keep(custom_id, Failure(str(error)))
            else:
                failures = 0
                keep(custom_id, completion.text)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(endpoint.concurrency):
                workers.create_task(work())
    finally:
        await client.close()
