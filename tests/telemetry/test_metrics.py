from tests.support import chat

from statecheck.folding.violations import Evidence, Violation
from statecheck.judge.verdict import Finding, Verdict
from statecheck.telemetry.metrics import Metrics


def test_a_check_is_counted(provider, start_proxy):
    provider.answer(chat.completion(chat.WRONG))
    proxy = start_proxy(mode="correct")
    events = [{"op": "set", "path": "name", "value": "Ada"}, {"op": "add", "path": "name", "value": 1}]
    (finding,) = proxy.verdict(proxy.chat(statecheck={"events": events}))["findings"]
    assert proxy.metric("statecheck_checks_total", verdict="disagree", action="correct", model="m") == 1
    assert proxy.metric("statecheck_findings_total", kind=finding["kind"], rule="") == 1
    assert proxy.metric("statecheck_claims_total") == 3
    assert proxy.metric("statecheck_events_applied_total") == 7
    assert proxy.metric("statecheck_events_failed_total") == 1
    assert (
        proxy.metric("statecheck_check_seconds_count")
        == proxy.metric("statecheck_upstream_seconds_count")
        == 1
    )


def test_callers_cannot_grow_the_model_label():
    metrics = Metrics()
    for model in ["not a model's name", *(f"model-{n}" for n in range(500))]:
        metrics.count(Verdict("c", "agree", "pass", "r"), model, None)
    series = [line for line in metrics.render().splitlines() if line.startswith(b"statecheck_checks_total")]
    assert len(series) == 100
    assert b'statecheck_checks_total{action="pass",model="other",verdict="agree"} 402.0' in series


def test_the_apps_own_breaks_are_counted_once_a_check():
    metrics, broken = Metrics(), Violation("stock", Evidence(1, "messages[0]"), "Stock is -1.")
    metrics.count(Verdict("c", "agree", "pass", "r", state_violations=(broken, broken)), "m", None)
    assert b'statecheck_state_violations_total{rule="stock"} 1.0' in metrics.render()


def test_a_reply_counts_once_under_its_highest_certainty():
    metrics, levels = Metrics(), ("likely", "confirmed", "likely")
    findings = tuple(Finding("stale", "x", 1, 2, 0, 1, "", certainty=level) for level in levels)
    metrics.count(Verdict("c", "disagree", "flag", "r", findings=findings), "m", None, enforced=True)
    metrics.count(Verdict("c", "agree", "pass", "r"), "m", None)
    assert {
        'statecheck_disagreements_total{certainty="certain",enforced="true"} 0.0',
        'statecheck_disagreements_total{certainty="confirmed",enforced="true"} 1.0',
        'statecheck_disagreements_total{certainty="likely",enforced="true"} 0.0',
        'statecheck_disagreements_total{certainty="likely",enforced="false"} 0.0',
        'statecheck_findings_by_certainty_total{certainty="likely",kind="stale"} 2.0',
        'statecheck_findings_total{kind="stale",rule=""} 3.0',
    } <= set(metrics.render().decode().splitlines())
