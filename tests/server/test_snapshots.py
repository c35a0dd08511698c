"""State that is sent as it is now, with no events."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support import cases, chat, responses

from statecheck import events
from statecheck.ruleset.rules import Tags
from statecheck.wire.chat.api import CHAT
from statecheck.wire.messages.api import MESSAGES
from statecheck.wire.responses.api import RESPONSES

SESSION = {"x-statecheck-session-id": "s"}
ASK = [{"role": "user", "content": "And now?"}]
FIFTY = "Your cart total is $50."


def cart(total):
    return {"state": {"cart": {"total": total, "currency": "USD"}}}


def put(proxy, body):
    return proxy.http.put("/statecheck/v1/sessions/s/state", json=body)


def found(verdict):
    return [(finding["kind"], finding["expected"]) for finding in verdict["findings"]]


@pytest.fixture
def start(start_proxy, provider, tmp_path):
    provider.answer(chat.completion(FIFTY))
    return lambda **settings: start_proxy(**{"store": f"sqlite:///{tmp_path}/s.db"} | settings)


@pytest.mark.parametrize(("api", "key"), [(CHAT, "messages"), (MESSAGES, "messages"), (RESPONSES, "input")])
@pytest.mark.parametrize("enabled", [True, False])
def test_it_is_removed_from_a_request(api, key, enabled):
    request = api.read_request(
        json.dumps({key: ASK, "statecheck": cart(1)}).encode(), Tags(body=enabled), None
    )
    assert json.loads(request.body) == {key: ASK}
    assert (len(request.conversation.tags), request.problem) == (enabled, None)


def test_a_value_may_come_back_on_any_replica(start, store_url, tmp_path):
    replicas = [start(store=store_url), start(store=store_url)]
    for turn, total in enumerate([100, 50, 100, 100]):
        proxy = replicas[turn % 2]
        verdict = proxy.verdict(proxy.chat(SESSION, messages=ASK, statecheck=cart(total)))
    assert (
        found(verdict)
        == found(cases.replayed(verdict["case"] | {"verdict": {}}, tmp_path))
        == [("stale", 100)]
    )
    assert replicas[0].state("s").json() == cart(100) | {"version": 3, "unknown": []}
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda proxy: put(proxy, cart(7)).json(), replicas * 2)
    assert sorted(answer["applied"] for answer in answers) == [0, 0, 0, 1]


def test_a_retry_does_not_undo_the_events_after_the_snapshot(start):
    proxy, added = start(), {"events": [events.add("cart.total", 5, id="1")]}
    for total, expected in [(100, 105), (100, 105), (50, 50), (100, 100)]:
        proxy.chat(SESSION, messages=ASK, statecheck=cart(total) | added)
        assert proxy.state("s").json()["state"] == cart(expected)["state"]


def test_the_api_refuses_what_it_should(start, tmp_path):
    proxy = start()
    assert put(proxy, cart(1) | {"expected_version": 0}).json() == {"version": 1, "applied": 1}
    assert put(proxy, cart(1) | {"expected_version": 0}).json() == {"version": 1, "applied": 0}
    assert put(proxy, cart(2) | {"expected_version": 0}).status_code == 409
    assert "state: must be an object" in put(proxy, {"state": [1]}).text
    assert "an object with state" in put(proxy, {"cart": {}}).text
    (tmp_path / "off.yaml").write_text("version: 1\ntags: {api: false}")
    assert put(start(rules=str(tmp_path / "off.yaml")), cart(3)).status_code == 403


def test_a_bad_snapshot_is_named(start):
    proxy, deep = start(mode="block"), json.loads('{"a":' * 70 + "1" + "}" * 70)
    for state, problem in [("x", "must be an object"), (deep, "is nested more than 64")]:
        assert f"statecheck.state: {problem}" in proxy.chat(messages=ASK, statecheck={"state": state}).text


def test_a_check_reads_a_session_and_leaves_it(start):
    proxy = start()
    put(proxy, cart(50))
    for session, kind in [(None, "wrong_value"), ("s", "stale")]:
        answer = proxy.http.post(
            "/statecheck/v1/check", json={"reply": FIFTY, "session": session} | cart(100)
        )
        assert found(answer.json()) == [(kind, 100)]
    assert proxy.state("s").json()["version"] == 1


@pytest.mark.parametrize("headers", [None, SESSION])
def test_along_previous_responses(start, provider, tmp_path, headers):
    proxy, previous = start(), None
    for turn, options in enumerate([cart(100), cart(50), cart(100), None]):
        provider.answer(responses.whole(FIFTY, None, id=f"r{turn}"))
        body = {"model": "m", "input": "Go on.", "statecheck": options, "previous_response_id": previous}
        verdict, previous = (
            proxy.verdict(proxy.http.post("/v1/responses", json=body, headers=headers)),
            f"r{turn}",
        )
    assert (
        found(verdict)
        == found(cases.replayed(verdict["case"] | {"verdict": {}}, tmp_path))
        == [("stale", 100)]
    )
    assert verdict["state_version"] == 3


def test_a_line_has_state_and_a_case_is_redacted_and_replays(tmp_path):
    line = {"messages": [*ASK, {"role": "assistant", "content": FIFTY}]} | cart(100)
    assert found(cases.replayed(line, tmp_path)) == [("wrong_value", 100)]

    rules = "version: 1\nredact: {paths: [email]}"
    options = {
        "state": cart(100)["state"] | {"email": "ann@example.com"},
        "events": [events.add("cart.total", 5)],
    }
    case = cases.case(ASK, FIFTY, rules=rules, statecheck=options)
    assert "ann@" not in str(case)
    assert found(cases.replayed(case, tmp_path, rules)) == [("wrong_value", 105)]
    plain = cases.case(ASK, FIFTY, statecheck=options)
    assert cases.replayed(plain, tmp_path)["state_version"] == plain["verdict"]["state_version"]
