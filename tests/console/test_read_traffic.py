"""From a reply that only the model reader faults, through the proxy, to its case and the estimates."""

import pytest
from tests.support import chat
from tests.support.provider import Provider
from tests.support.proxy import eventually
from tests.support.reader import HISTORY, MISSED, MISTAKE, report, says

from statecheck.evals.grading import Grader
from statecheck.state.values import loads


@pytest.fixture
def reader():
    server = Provider()
    yield server
    server.stop()


@pytest.mark.parametrize("headers", [{}, {"x-statecheck-session-id": "s"}], ids=["alone", "in a session"])
def test_a_read_reply_is_stored_replayed_and_counted(headers, start_console, provider, reader):
    console = start_console(reader="small", reader_url=reader.url, read="all")
    provider.answer(chat.completion(MISSED))
    reader.answer(says(MISTAKE))
    body = {"model": "m", "messages": HISTORY}
    sent = console.http.post("/v1/chat/completions", json=body, headers=headers)
    case_id = sent.headers["x-statecheck-check-id"]
    eventually(lambda: console.get(f"cases/{case_id}").is_success)

    case = loads(console.get("export", format="jsonl", case=case_id).text)
    assert case["reader"]["answer"] == report(MISTAKE)
    replayed = loads(Grader(None).grade(case).to_json())
    assert replayed["findings"] == case["verdict"]["findings"] != []
    eventually(lambda: "and 1 of 1 other." in console.get("").text)
    assert 'True error rate</dt>\n      <dd class="figure">100%' in console.get("").text
