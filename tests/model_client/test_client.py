import asyncio
import threading
import time

import httpx
from tests.support import chat

from statecheck.model_client.client import ModelClient, Target
from statecheck.model_client.limits import FAILURES_BEFORE_PAUSE, Limits, NoAnswer
from statecheck.reader.question import Question

OK = chat.completion("ok")


async def outcome(client, target=None, **options):
    try:
        return (await client.read(Question("?"), target, **options)).text
    except NoAnswer as error:
        return error.code


def run(provider, script, **limits):
    async def main():
        client = ModelClient(provider.url, "key", "small", Limits(**limits))
        try:
            return await script(client)
        finally:
            await client.close()

    return asyncio.run(main())


def in_turn(provider, count, **limits):
    async def script(client):
        return [await outcome(client) for _ in range(count)]

    return run(provider, script, **limits)


def refusal(message, status=400, headers=()):
    return (message.encode(),), status, list(headers)


def test_each_refused_part_is_dropped_and_that_is_remembered(provider):
    complaints = ("use max_completion_tokens", "temperature is fixed", "no such format")
    provider.upcoming = [refusal(each) for each in complaints]
    provider.answer(OK)
    assert in_turn(provider, 2) == ["ok", "ok"]
    first, *_, fourth, fifth = (set(each.json) - {"model", "messages"} for each in provider.requests)
    assert first == {"max_tokens", "temperature", "response_format"}
    assert (len(provider.requests), fourth, fifth) == (5, {"max_completion_tokens"}, fourth)


def test_a_refusal_with_another_cause_does_not_cost_structured_output(provider):
    provider.in_turn(400, 400, OK)
    assert in_turn(provider, 2) == ["http_4xx", "ok"]
    assert "response_format" in provider.requests[-1].json


def test_a_429_is_waited_out(provider):
    provider.upcoming = [refusal("{}", 429, [("Retry-After", "0.7")])]
    provider.answer(OK)
    started = time.monotonic()
    assert in_turn(provider, 1) == ["ok"]
    assert time.monotonic() - started >= 0.7


def test_a_back_off_past_the_time_limit_fails_at_once_and_makes_no_more_calls(provider):
    provider.answer(b"{}", status=429, headers=[("Retry-After", "50")])
    assert (in_turn(provider, 3), len(provider.requests)) == (["http_429"] * 3, 1)


def test_repeated_failures_pause_only_their_credential_and_only_for_a_while(provider):
    provider.in_turn(*[401] * FAILURES_BEFORE_PAUSE, OK)
    other = Target(httpx.URL(f"{provider.url}/chat/completions"), ((b"authorization", b"Bearer other"),))

    async def script(client):
        seen = [await outcome(client) for _ in range(FAILURES_BEFORE_PAUSE + 1)]
        seen.append(await outcome(client, other))
        await asyncio.sleep(0.5)
        return [*seen, await outcome(client)]

    assert run(provider, script, pause_seconds=0.5)[-4:] == ["http_4xx", "paused", "ok", "ok"]


def test_calls_a_minute_are_capped(provider):
    provider.answer(OK)
    assert in_turn(provider, 3, per_minute=2) == ["ok", "ok", "limited"]


def test_a_patient_caller_waits_for_its_turn_and_another_does_not(provider):
    provider.in_turn(threading.Event(), threading.Event(), OK)

    async def script(client):
        patient = [outcome(client, patient=True) for _ in range(3)]
        return await asyncio.gather(*patient, outcome(client))

    assert run(provider, script, concurrency=1, seconds=0.4) == ["timeout", "timeout", "ok", "limited"]


def test_a_cookie_is_not_passed_to_the_next_call(provider):
    provider.answer(OK, headers=[("Set-Cookie", "who=first")])
    in_turn(provider, 2)
    assert provider.requests[1].headers["cookie"] is None
