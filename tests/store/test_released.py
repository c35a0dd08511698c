"""A store as each released schema version wrote it still opens, whole. Never edit those dumps: add one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from tests.support import responses

from statecheck import events
from statecheck.store.schema import MIGRATIONS

FOR_EVER = 100_000  # days


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_sessions_cases_and_turns_are_all_there(version, tmp_path, start_proxy, provider):
    with closing(sqlite3.connect(tmp_path / "s.db")) as db:
        db.executescript((Path(__file__).parent / f"released/{version}.sql").read_text())
        [(check_id,)] = db.execute("SELECT id FROM cases")
        db.execute("UPDATE cases SET label = 'real_error'")  # or it would have expired by now
        db.commit()
    proxy = start_proxy(store=f"sqlite:///{tmp_path}/s.db", session_days=FOR_EVER)

    state = {"cart": {"total": 55.5, "items": ["tea", "jam"]}, "a": 2, "b": 1}
    assert proxy.state("s").json() == {"state": state, "version": 8, "unknown": ["note"]}
    assert proxy.write("s", events.add("cart.total", 15.5, id="2")).json()["applied"] == 0
    case = proxy.http.get(f"/statecheck/v1/checks/{check_id}").json()
    assert (case["findings"][0]["kind"], case["case"]["state"]) == ("stale", state)
    assert case["findings"][0]["certainty"] == "certain"
    assert (case["findings"][0]["score"] is None) == (version == 1)
    assert check_id in proxy.http.get("/statecheck/cases?certainty=certain").text
    page = proxy.http.get(f"/statecheck/cases/{check_id}").text
    assert 'class="badge certain"' in page and ("quiet score" in page) == (version > 1)
    provider.answer(responses.whole("x = 8", id="resp_2"))
    body = responses.request(events=[], previous_response_id="resp_1")
    assert proxy.verdict(proxy.http.post("/v1/responses", json=body))["findings"][0]["expected"] == 7
