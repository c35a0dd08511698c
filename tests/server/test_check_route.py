import json

import pytest
from tests.support import chat, messages, responses

from statecheck import events

ROUTE = "/statecheck/v1/check"
ORDER = json.dumps({"reservation_id": "YAX4DR", "cabin": "economy"})
TOOL, ARGUMENTS = "get_reservation_details", '{"reservation_id": "YAX4DR"}'
LOOKUPS = {
    "chat": [
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": TOOL, "arguments": ARGUMENTS}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": ORDER},
    ],
    "responses": [
        responses.function_call(TOOL, ARGUMENTS, "c"),
        {"type": "function_call_output", "call_id": "c", "output": ORDER},
    ],
    "messages": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": TOOL, "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": ORDER}]},
    ],
}


@pytest.fixture
def start(start_proxy, tmp_path):
    return lambda **settings: start_proxy(**{"store": f"sqlite:///{tmp_path}/s.db"} | settings)


def ask(proxy, reply=chat.WRONG, headers=None, **fields):
    return proxy.http.post(ROUTE, json={"reply": reply, **fields}, headers=headers)


def test_every_shape_of_conversation_and_reply_gives_the_same_finding(start, provider):
    proxy, text = start(rules="airline"), "Reservation YAX4DR is in business class."
    replies = [
        text,
        {"role": "assistant", "content": text},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "x"}, {"type": "text", "text": text}],
        },
        responses.message(text),
        [responses.REASONING, responses.message(text)],
        *map(json.loads, (chat.completion(text), responses.whole(text), messages.whole(text))),
    ]
    for history in LOOKUPS.values():
        for reply in replies:
            [finding] = ask(proxy, reply, messages=history).json()["findings"]
            assert (finding["expected"], text[finding["start"] : finding["end"]]) == ("economy", "business")
    assert not provider.requests


@pytest.mark.parametrize("mode", ["off", "flag", "block", "correct", "retry"])
def test_each_mode_gives_its_action_and_a_case(start, mode):
    proxy = start(mode=mode)
    response = ask(proxy, events=chat.EVENTS, model="mine")
    answer = response.json()
    assert answer["action"] == ("flag" if mode == "off" else mode)
    assert answer.get("corrected") == (chat.RIGHT if mode == "correct" else None)
    assert response.headers["x-statecheck-verdict"] == answer["verdict"] == "disagree"
    kept = proxy.verdict(response)
    assert (kept["findings"], kept["case"]["model"]) == (answer["findings"], "mine")
    assert proxy.metric("statecheck_checks_total", model="mine", verdict="disagree") == 1


def test_a_session_is_read_and_never_written(start, store_url):
    proxy, first = start(store=store_url), {"op": "add", "path": "x", "value": 1, "id": "a"}
    proxy.write("s", events.set("x", 1), first)
    said = [{"role": "user", "content": "More", "state_events": [first, first | {"id": "b"}]}]
    more = [first, {"op": "add", "path": "x", "value": 10}]
    for _ in range(2):
        answer = ask(proxy, "x = 13", session="s", messages=said, events=more).json()
        assert (answer["verdict"], answer["state_version"]) == ("agree", 4)
    assert proxy.state("s").json() == {"state": {"x": 2}, "version": 2, "unknown": []}
    answer = ask(proxy, "Hello.", session="s", complete=True).json()
    assert (answer["omitted"], answer["omitted_more"]) == ([{"path": "x", "value": 2, "action": None}], 0)
    assert ask(proxy, session="other").status_code == proxy.state("other").status_code == 404


def test_a_session_needs_a_second_scope_and_its_own_tenant(start):
    proxy = start(keys="a:all-key:proxy+events,a:bot-key:proxy,a:look-key:review,b:other-key:proxy+review")
    proxy.write("s", events.set("x", 1), headers={"x-statecheck-key": "all-key"})

    def statuses(**fields):
        keys = ({"x-statecheck-key": f"{name}-key"} for name in ("all", "bot", "look", "other", "wrong"))
        return [ask(proxy, headers=key, **fields).status_code for key in keys]

    assert statuses(events=[]) == [200, 200, 403, 200, 401]
    assert statuses(session="s") == [200, 403, 403, 404, 401]


def test_bad_input_names_its_field(start):
    proxy = start()
    mistakes = [
        ("reply", None),
        ("reply", 3),
        ("reply", [{"foo": 1}]),
        ("reply", {"role": "user", "content": "x"}),
        ("reply", {"choices": [{"delta": {}}]}),
        ("messages", "hello"),
        ("messages", [{"role": "ai"}]),
        ("messages", [{"role": "user", "state_events": 1}]),
        ("events", [{"op": "set"}]),
        ("session", "a/b"),
        ("now", "soon"),
        ("complete", "yes"),
        ("mesages", []),
    ]
    for field, value in mistakes:
        response = ask(proxy, **{"events": [], field: value})
        assert response.status_code == 400, field
        assert response.json()["error"]["message"].startswith(field)
    assert "needs messages, state, events or session" in ask(proxy).text
    assert "not valid JSON" in proxy.http.post(ROUTE, content="{").text
    described = proxy.http.get("/statecheck/v1/openapi.json").json()["paths"][ROUTE]["post"]
    assert described["requestBody"]["content"]["application/json"]["schema"]["required"] == ["reply"]


@pytest.mark.parametrize("kind", ["text", "output_text"])
def test_a_reply_may_be_its_content_blocks(start, kind):
    assert (
        ask(start(), [{"type": kind, "text": chat.WRONG}], events=chat.EVENTS).json()["verdict"] == "disagree"
    )
