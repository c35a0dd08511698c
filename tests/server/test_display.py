"""A time zone and a locale, by every way that a conversation comes in or is written down."""

import html
import json
import re
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner
from tests.support import chat, messages, responses
from tests.support.proxy import eventually

from statecheck import StateError, check, events
from statecheck.cli import main
from statecheck.evals.grading import Grader

SHOWN = {"timezone": "America/Los_Angeles", "locale": "de-DE"}
EVENTS = [events.set("departure_time", "2030-01-15T22:30:00Z", id="1"), events.set("points", 8500, id="2")]
LOCAL_TIME, LOCAL_NUMBER = "The departure time is 2:30 PM.", "You have 8.500 points."
RIGHT = f"{LOCAL_TIME} {LOCAL_NUMBER}"
ASKED = [{"role": "user", "content": "Where do I stand?"}]
APIS = {
    "chat/completions": ({"messages": ASKED}, chat.completion),
    "messages": ({"messages": ASKED, "max_tokens": 100}, messages.whole),
    "responses": ({"input": ASKED}, responses.whole),
}
BAD = [
    ("timezone", "Mars/Olympus"),
    ("timezone", "America"),
    ("timezone", "a/" * 2000 + "a"),
    ("timezone", -8),
    ("locale", "German, please"),
    ("locale", ["de"]),
]


@pytest.fixture
def start(start_proxy, tmp_path):
    return lambda **settings: start_proxy(store=f"sqlite:///{tmp_path}/s.db", **settings)


@pytest.fixture
def send(provider):
    def send(proxy, tag, reply=RIGHT, api="chat/completions", **fields):
        body, answer = APIS[api]
        provider.answer(answer(reply))
        return proxy.http.post(f"/v1/{api}", json={"model": "m", **body, "statecheck": tag, **fields})

    return send


def outcome(verdict):
    return verdict["verdict"], verdict["claims"]


def check_lines(path):
    return json.loads(CliRunner().invoke(main, ["check", str(path), "--json"]).stdout.splitlines()[0])


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (LOCAL_TIME, {"timezone": "America/Los_Angeles"}),
        (LOCAL_TIME, {"timezone": ZoneInfo("America/Los_Angeles")}),
        (LOCAL_NUMBER, {"locale": "de-DE"}),
    ],
)
def test_in_python(reply, shown):
    assert check(reply, events=EVENTS, **shown).verdict == "agree"
    assert check(reply, events=EVENTS, timezone="Asia/Tokyo", locale="en-US").verdict != "agree"


@pytest.mark.parametrize("session", [None, "s"])
@pytest.mark.parametrize("api", APIS)
def test_each_request_is_read_in_its_own_way(start, send, provider, api, session):
    proxy, tag = start(), {"events": EVENTS, "session": session}
    assert outcome(proxy.verdict(send(proxy, tag | SHOWN, api=api))) == ("agree", 2)
    assert b"Los_Angeles" not in provider.requests[-1].body
    elsewhere = send(proxy, tag | {"timezone": "Asia/Tokyo"}, LOCAL_TIME, api)
    assert proxy.verdict(elsewhere)["verdict"] != "agree"


def test_a_request_that_continues_a_response(start, send):
    proxy = start()
    first = send(proxy, {"events": EVENTS}, "Noted.", "responses").json()["id"]
    second = send(proxy, SHOWN, api="responses", previous_response_id=first)
    assert outcome(proxy.verdict(second)) == ("agree", 2)


def test_a_request_overrides_the_rules_key_by_key(start, send, tmp_path):
    (tmp_path / "rules.yaml").write_text("{version: 1, timezone: Asia/Tokyo, locale: de-DE}")
    proxy = start(rules=str(tmp_path / "rules.yaml"))
    response = send(proxy, {"events": EVENTS, "timezone": SHOWN["timezone"], "locale": None})
    assert outcome(proxy.verdict(response)) == ("agree", 2)


def test_the_check_route(start):
    response = start().http.post("/statecheck/v1/check", json={"reply": RIGHT, "events": EVENTS, **SHOWN})
    assert outcome(response.json()) == ("agree", 2)


@pytest.mark.parametrize("shown", [SHOWN, {"statecheck": SHOWN}])
def test_a_line_of_a_file(tmp_path, shown):
    line = {"messages": [*ASKED, {"role": "assistant", "content": RIGHT}], "events": EVENTS, **shown}
    (tmp_path / "lines.jsonl").write_text(json.dumps(line))
    assert outcome(check_lines(tmp_path / "lines.jsonl")) == ("agree", 2)


def test_a_record_and_a_case_are_judged_as_the_proxy_judged(start, send, tmp_path):
    record = tmp_path / "record.jsonl"
    proxy, tag = start(record=record), {"events": [*EVENTS, events.set("x", 1)], **SHOWN}
    verdict = proxy.verdict(send(proxy, tag, f"{RIGHT} x = 2"))
    assert outcome(verdict) == ("disagree", 3)
    eventually(record.read_text)
    replayed = check_lines(record)
    assert outcome(replayed) == outcome(verdict)
    assert [finding["path"] for finding in replayed["findings"]] == ["x"]

    query = {"case": verdict["check_id"], "format": "jsonl"}
    eventually(lambda: proxy.http.get("/statecheck/export", params=query).is_success)
    case = proxy.http.get("/statecheck/export", params=query).json()
    assert SHOWN.items() <= case.items()
    assert outcome(Grader(None).grade(case, {"content": RIGHT}).to_dict()) == ("agree", 2)

    page = proxy.http.get("/statecheck/try", params={"case": case["id"]}).text
    context = html.unescape(re.search(r'(?s)name="context"[^>]*>(.*?)</textarea>', page)[1])
    form = {"csrf": re.search(r'name="csrf" value="(\w+)"', page)[1], "context": context, "reply": RIGHT}
    assert SHOWN.items() <= json.loads(context).items()
    assert "disagree" not in proxy.http.post("/statecheck/try", data=form).raise_for_status().text


def test_a_bad_value_is_named(start, send, tmp_path):
    blocking, flagging = start(mode="block"), start()
    for key, value in BAD:
        for api in APIS:
            refused = send(blocking, {key: value}, api=api)
            assert refused.status_code == 400
            assert f"statecheck.{key}: must be" in refused.text
        assert flagging.verdict(send(flagging, {key: value}))["reason"].startswith(f"statecheck.{key}: ")

        refused = flagging.http.post("/statecheck/v1/check", json={"reply": "x", "events": [], key: value})
        assert refused.status_code == 400
        assert f"{key}: must be" in refused.text
        line = {"messages": [{"role": "assistant", "content": RIGHT}], key: value}
        (tmp_path / "lines.jsonl").write_text(json.dumps(line))
        assert check_lines(tmp_path / "lines.jsonl")["reason"].startswith(f"{key}: must be")
        with pytest.raises(StateError, match=f"^{key}: must be"):
            check(RIGHT, **{key: value})
