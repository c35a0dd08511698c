import json
import threading

import pytest
from tests.support import chat
from tests.support.apis import APIS
from tests.support.provider import SSE
from tests.support.proxy import eventually
from tests.support.reader import CERTAIN, GERMAN, HISTORY, LIKELY, MISSED, MISTAKE, ORDER, RIGHT, report, says

from statecheck.gate.draft import Draft

both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
BAD_READERS = {
    "absent quote": says(MISTAKE | {"quote": "$99", "claimed": 99}),
    "constant truth": says(MISTAKE | {"quote": "55", "claimed": 55, "truth": "60"}),
    "unknown path": says(MISTAKE | {"quote": "55", "claimed": 55, "truth": "invoice.total"}),
    "misread value": says(MISTAKE | {"quote": "55", "claimed": 56}),
    "prose": chat.completion("Looks fine to me."),
    "html": b"<html>",
    "error": 500,
    "rate limit": 429,
    "stall": threading.Event(),
}


def ask(proxy, provider, text, streamed=False):
    if streamed:
        provider.stream(chat.stream(chat.words(text)))
    else:
        provider.answer(chat.completion(text))
    response = proxy.chat(messages=HISTORY, stream=streamed)
    seen = chat.text_of(response.content) if streamed else response.json()["choices"][0]["message"]["content"]
    return seen, proxy.verdict(response)


@both_ways
@pytest.mark.parametrize("name", APIS)
def test_the_upstream_reads_in_the_callers_api_as_the_caller(start_proxy, provider, name, streamed):
    api, proxy = APIS[name], start_proxy(mode="block", reader="small", read="all")
    kind = SSE if streamed else "application/json"
    provider.upcoming = [((api.answer(MISSED, None, streamed),), 200, [("Content-Type", kind)])]
    provider.answer(api.answer(report(MISTAKE), None, False))
    seen = api.ask(proxy, ORDER, streamed)

    assert "$40" not in seen.everything
    call, question = provider.requests
    assert (question.path, question.json["model"]) == (call.path, "small")
    assert "json_schema" in question.body.decode()
    for header in ("authorization", "x-api-key", "anthropic-version"):
        assert question.headers[header] == call.headers[header]
    verdict = proxy.http.get(f"/statecheck/v1/checks/{seen.check_id}").json()
    assert [(f["certainty"], f["expected"]) for f in verdict["findings"]] == [("confirmed", 55)]
    assert seen.tokens[0] == proxy.metric("statecheck_reader_tokens_total", type="input") > 0


@both_ways
@pytest.mark.parametrize("answer", BAD_READERS.values(), ids=BAD_READERS)
def test_a_bad_reader_changes_no_right_reply_and_leaks_no_certain_one(
    start, provider, reader, answer, streamed
):
    reader.in_turn(answer)
    proxy = start(mode="block", read="all", reader_seconds=0.4)
    seen, verdict = ask(proxy, provider, RIGHT, streamed)
    assert (seen, verdict["verdict"]) == (RIGHT, "agree")
    assert verdict["reader"]["unproven"] == 1 or verdict["reason"] == "reader_failed"
    seen, verdict = ask(proxy, provider, CERTAIN, streamed)
    assert "40" not in seen
    assert [finding["certainty"] for finding in verdict["findings"]] == ["certain"]


def test_a_crash_in_the_proof_leaks_nothing(start, provider, reader, monkeypatch):
    monkeypatch.setattr(Draft, "take", lambda *_: 1 / 0)
    reader.answer(says())
    seen, verdict = ask(start(mode="block"), provider, CERTAIN)
    assert ("40" in seen, verdict["reason"]) == (False, "reader_failed")


def test_a_failed_reader_does_not_make_small_talk_unchecked(start, provider, reader):
    reader.in_turn(500)
    seen, verdict = ask(start(mode="block", read="all", on_failure="block"), provider, "Hello!")
    assert (seen, verdict["verdict"], verdict["reader"]["status"]) == ("Hello!", "no_claims", "failed")


@pytest.mark.parametrize("suspect", [LIKELY, GERMAN])
@pytest.mark.parametrize("mistakes", [[], [MISTAKE]], ids=["cleared", "confirmed"])
def test_a_stream_flows_until_its_first_suspect(start, provider, reader, suspect, mistakes):
    ending, text = threading.Event(), f"Thanks for waiting. {suspect} Anything else?"
    provider.stream(chat.OPENING + b"".join(map(chat.say, chat.words(text))), ending, chat.CLOSING)
    reader.answer(says(*mistakes))
    request, received = chat.request(messages=HISTORY, stream=True), b""
    with start(mode="block").http.stream("POST", "/v1/chat/completions", json=request) as response:
        for data in response.iter_bytes():
            received += data
            if b"waiting" in received:
                ending.set()
    seen = chat.text_of(received)
    assert seen.startswith("Thanks for waiting.")
    assert "40" not in seen if mistakes else seen == text
    assert len(reader.requests) == 1


@both_ways
def test_a_reply_that_is_no_suspect_is_not_read(start, provider, reader, streamed):
    seen, verdict = ask(start(mode="block"), provider, RIGHT, streamed)
    assert (seen, "reader" in verdict, reader.requests) == (RIGHT, False, [])


def test_a_sampled_stream_is_held_whole(start, provider, reader):
    reader.answer(says(MISTAKE))
    seen, verdict = ask(start(mode="correct", read="all"), provider, f"Thanks. {MISSED} Bye.", streamed=True)
    assert not any(word in seen for word in ("Thanks", "40", "55"))
    assert verdict["action"] == "block"


def test_a_stream_with_no_last_event_is_read(start, provider, reader):
    reader.answer(says(MISTAKE))
    provider.stream(chat.OPENING + chat.say(MISSED).rstrip())
    response = start(mode="block", read="all").chat(messages=HISTORY, stream=True)
    assert b"$40" not in response.content
    assert "$40" in reader.requests[0].json["messages"][1]["content"]


@both_ways
def test_each_retry_is_read_though_it_is_no_suspect(start, provider, reader, streamed):
    attempts = [APIS["chat"].answer(text, None, streamed) for text in (LIKELY, MISSED, RIGHT)]
    provider.in_turn(*attempts, content_type=SSE if streamed else "application/json")
    reader.in_turn(says(MISTAKE), says(MISTAKE), says())
    proxy = start(mode="retry")
    seen = APIS["chat"].ask(proxy, ORDER, streamed)
    assert (seen.text, seen.tokens, len(reader.requests)) == (RIGHT, (33, 21), 3)
    assert (
        proxy.metric("statecheck_checks_total")
        == proxy.metric("statecheck_retries_total", outcome="repaired")
        == 1
    )


def test_only_the_suspect_choice_is_read_and_blocked(start, provider, reader):
    provider.answer(chat.completion(RIGHT, LIKELY))
    reader.answer(says(MISTAKE))
    first, second = start(mode="block").chat(messages=HISTORY, n=2).json()["choices"]
    assert (first["message"]["content"], "40" in second["message"]["content"]) == (RIGHT, False)
    assert len(reader.requests) == 1


@pytest.mark.parametrize("mode", ["block", "retry"])
def test_a_client_that_leaves_ends_the_call_and_is_still_counted(start, provider, reader, mode):
    reader.answer(threading.Event())
    provider.stream(chat.stream([CERTAIN]))
    proxy = start(mode=mode)
    with proxy.http.stream(
        "POST", "/v1/chat/completions", json=chat.request(messages=HISTORY, stream=True)
    ) as left:
        eventually(lambda: reader.requests)
    assert reader.abandoned.wait(10)
    verdict = proxy.verdict(left)
    assert (verdict["verdict"], verdict["reason"]) == ("disagree", "reader_failed")
    assert proxy.metric("statecheck_checks_total") == 1


@pytest.mark.parametrize(("path", "is_spared"), [("cart.total", True), ("other", False)])
def test_a_write_during_the_reply_spares_only_its_own_path(
    start, provider, reader, tmp_path, path, is_spared
):
    proxy, written = start(mode="block", read="all", store=f"sqlite:///{tmp_path}/s.db"), threading.Event()
    proxy.write("s", {"op": "set", "path": "cart.total", "value": 55})
    provider.answer(written, chat.completion(MISSED))
    reader.answer(says(MISTAKE | {"truth": "cart.total"}))

    def write():
        eventually(lambda: provider.requests)
        proxy.write("s", {"op": "set", "path": path, "value": 40})
        written.set()

    threading.Thread(target=write).start()
    response = proxy.chat({"x-statecheck-session-id": "s"}, messages=HISTORY[:1])
    assert (MISSED in response.text) == is_spared


def test_no_key_is_in_the_question_and_only_its_own_goes_to_the_reader(start, provider, reader):
    keys = {"reader_key": "reader-0123456789", "upstream_key": "upstream-0123456789"}
    callers = "caller-0123456789"
    provider.answer(chat.completion(LIKELY))
    reader.answer(says())
    pasted = {"role": "user", "content": f"Pasted: {callers} {' '.join(keys.values())}"}
    start(mode="block", **keys).chat({"x-api-key": callers}, messages=[pasted, *HISTORY])
    (question,) = reader.requests
    assert "Pasted" in json.dumps(question.json)
    assert b"0123456789" not in question.body
    assert [value for value in question.headers.values() if "0123456789" in value] == [
        "Bearer reader-0123456789"
    ]


def test_azures_deployment_is_the_readers(start_proxy, provider):
    provider.in_turn(chat.completion(LIKELY), says())
    path = "/v1/openai/deployments/{}/chat/completions?api-version=1"
    fields = {"api-key": "k", "idempotency-key": "once"}
    proxy = start_proxy(mode="block", reader="small")
    proxy.http.post(path.format("large"), json=chat.request(messages=HISTORY), headers=fields)
    question = provider.requests[1]
    assert question.path == path.format("small")
    assert (question.headers["api-key"], question.headers["idempotency-key"]) == ("k", None)
