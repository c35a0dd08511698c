import json
from dataclasses import replace

import pytest
from tests.support.cases import checked, doubt_everything, setting

from statecheck.cases.strata import read_outcome, stratum_of
from statecheck.judge.verdict import ReaderReport

STATE = setting(score=55, a=35, b=7)
SCORE = json.dumps({"mistakes": [{"quote": "40", "claimed": 40, "truth": "score"}]})
SUM = json.dumps({"mistakes": [{"quote": "40", "claimed": 40, "truth": "a + b"}]})
NONE = '{"mistakes": []}'


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("The score is 40.", SCORE, ("flagged", "wrong")),
        ("The score is 40.", NONE, ("flagged", "right")),
        ("The score is 40.", "not JSON", ("flagged", "unread")),
        ("Put together, I make it 40.", SUM, ("other", "wrong")),
        ("The score is 55.", NONE, ("other", "right")),
        ("The score is 55.", None, ("other", "unread")),
        ("Das sind für Sie zusammen 40.", SUM, ("foreign", "wrong")),
    ],
)
def test_the_final_verdict_tells_what_the_built_in_reader_had_found(text, answer, expected, monkeypatch):
    with monkeypatch.context() as patch:
        doubt_everything(patch)
        _, baseline, decision = checked([STATE], text)
        review = baseline.review(text)
    verdict = baseline.verdict("chk_1", [baseline.confirm(text, review, answer) if answer else review])
    assert (stratum_of(verdict, decision.reply), read_outcome(verdict)) == expected


def test_tool_calls_are_left_out_since_the_reader_reads_only_text():
    _, _, silent = checked([STATE], "")
    assert stratum_of(silent.verdict, silent.reply) is None
    _, _, decision = checked([STATE], "score = 40")
    on_a_call = replace(decision.verdict.findings[0], start=None, end=None)
    verdict = replace(decision.verdict, findings=(on_a_call,), reader=ReaderReport())
    assert (stratum_of(verdict, decision.reply), read_outcome(verdict)) == ("other", "right")
