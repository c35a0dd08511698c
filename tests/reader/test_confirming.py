import pytest

from statecheck.judge.confirming import is_suspect

GERMAN = "Dein Guthaben ist 40 € und nicht mehr."
WRONG = {"quote": "40 €", "claimed": 40, "truth": "balance"}


def test_a_certain_finding_stays_whatever_the_reader_says(prepare, answered):
    review = answered(prepare({"balance": 50}, mode="correct"), "Your balance is $40.")
    assert [(f.certainty, f.action) for f in review.findings] == [("certain", "correct")]


def test_a_likely_finding_is_withdrawn_or_confirmed(prepare, answered):
    baseline, text = prepare({"balance": 50}), "Your balance is $40 für dich und nicht für uns, schön."
    assert [f.certainty for f in baseline.review(text).findings] == ["likely"]
    silent = answered(baseline, text)
    assert (silent.findings, silent.reader.withdrawn) == ((), 1)
    unproven = answered(baseline, text, {"quote": "$40", "claimed": 40, "truth": "nothing"})
    assert [f.certainty for f in unproven.findings] == ["likely"]
    reported = answered(baseline, text, WRONG | {"quote": "$40"})
    assert ([f.certainty for f in reported.findings], reported.reader.confirmed) == (["confirmed"], 1)


def test_what_the_reader_alone_finds_is_never_corrected(prepare, answered):
    baseline = prepare({"balance": 50}, mode="correct")
    review = answered(baseline, GERMAN, WRONG)
    assert (review.action, review.corrected(GERMAN)) == ("block", GERMAN)
    assert baseline.verdict("id", [review]).verdict == "disagree"


@pytest.mark.parametrize("answer", ["", "No mistakes!", "{}", '{"mistakes": 3}', "[" * 20_000, "{" * 40_000])
def test_with_no_usable_answer_the_built_in_findings_stand(prepare, answer):
    baseline, text = prepare({"balance": 50}), "Your balance is $40."
    review = baseline.review(text)
    verdict = baseline.verdict("id", [baseline.confirm(text, review, answer)])
    assert verdict.findings == review.findings != ()
    assert (verdict.reason, verdict.to_dict()["reader"]["status"]) == ("reader_failed", "failed")


def test_an_answer_may_be_fenced(prepare):
    baseline = prepare({"balance": 50})
    answer = 'Sure:\n```json\n{"mistakes": [{"quote": "40 €", "claimed": 40, "truth": "balance"}]}\n```'
    assert baseline.confirm(GERMAN, baseline.review(GERMAN), answer).action == "block"


def test_its_claims_feed_the_invariants(prepare, answered):
    events = [
        {"op": "set", "path": "seats", "value": {"ana": "1A", "bo": "2B"}},
        {"op": "swap", "path": "seats.ana", "with": "seats.bo"},
    ]
    review = answered(
        prepare(events=events),
        "Sie hat jetzt den 3C, und er ist auch auf dem 3C.",
        {"quote": "3C", "before": "den ", "claimed": "3C", "truth": "seats.ana"},
        {"quote": "3C", "before": "dem ", "claimed": "3C", "truth": "seats.bo"},
    )
    assert "swap" in [f.rule for f in review.findings if f.kind == "invariant"]


def test_text_that_the_built_in_reader_cannot_read_is_suspect(prepare):
    baseline = prepare({"balance": 40})
    texts = GERMAN, "Your balance is $40.", "Your balance is $41."
    assert [is_suspect(text, baseline.review(text)) for text in texts] == [True, False, True]
