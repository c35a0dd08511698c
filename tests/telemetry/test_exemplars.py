import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from tests.support import chat
from tests.support.proxy import eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
# What Prometheus 2 sends.
ACCEPT = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1"
LINKED = {"checks", "findings", "findings_by_certainty", "disagreements"}
LINKED |= {"check_seconds", "hold_seconds", "upstream_seconds"}


@pytest.mark.parametrize(("flags", "linked"), [("01", LINKED), ("00", set())])
def test_only_a_sampled_trace_is_an_exemplar(provider, start_proxy, flags, linked):
    provider.stream(chat.stream([chat.WRONG]))
    proxy = start_proxy(mode="block")
    proxy.chat({"traceparent": f"00-{TRACE}-00f067aa0ba902b7-{flags}"}, stream=True)
    eventually(lambda: proxy.metric("statecheck_upstream_seconds_count"))  # taken once the call is closed
    response = proxy.http.get("/metrics", headers={"accept": ACCEPT})
    assert response.headers["content-type"].startswith("application/openmetrics-text; version=1.0.0")
    found = {
        family.name.removeprefix("statecheck_"): sample.exemplar.labels
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
        if sample.exemplar
    }
    assert found == {name: {"trace_id": TRACE} for name in linked}

    plain = proxy.http.get("/metrics")
    assert plain.headers["content-type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert TRACE not in plain.text
