"""A case keeps the model reader's answer, and a replay proves it again with no model."""

import json

import pytest
from click.testing import CliRunner
from tests.support.cases import NO_RULES, doubt_everything, read_case, setting, spans

from statecheck.cases.answers import kept
from statecheck.cli import main
from statecheck.evals import promptfoo_grader
from statecheck.evals.case import for_grader
from statecheck.judge.verdict import ReaderReport
from statecheck.reader.answer import LONGEST_ANSWER
from statecheck.state.values import dumps, loads

CART = setting(cart={"total": 35, "shipping": 7}, name="Zoë Quillfeather")
REPLY = "Zoë Quillfeather, das macht zusammen 40 Euro."
SUM = {"quote": "40", "before": "zusammen ", "claimed": 40, "truth": "cart.total + cart.shipping"}
REDACTING = "version: 1\nredact: {paths: [name]}"


def replay(record, folder, rules=NO_RULES):
    (folder / "cases.jsonl").write_text(dumps(record) + "\n")
    (folder / "rules.yaml").write_text(rules)
    arguments = ["cases", "replay", str(folder / "cases.jsonl"), "--rules", str(folder / "rules.yaml")]
    return CliRunner().invoke(main, [*arguments, "--json"], catch_exceptions=False)


def rejudged(record, folder, rules=NO_RULES):
    return loads(replay(record, folder, rules).stdout.splitlines()[0])


def test_a_replay_proves_the_stored_answer_again(tmp_path):
    answer = f"```json\n{json.dumps({'mistakes': [SUM, SUM | {'quote': '41'}]})}\n```"
    record = read_case([CART], REPLY, answer, credentials=["sk-0123456789abcdef"])
    assert record["reader"] == {"answer": answer, "unproven": ["the quote is not in the reply"]}
    [finding] = record["verdict"]["findings"]
    assert (finding["certainty"], finding["expression"]) == ("confirmed", SUM["truth"])
    again = rejudged(record, tmp_path)
    assert (again["outcome"], again["verdict"]["findings"]) == ("unchanged", [finding])
    assert again["verdict"]["reader"] == record["verdict"]["reader"]
    assert finding not in rejudged(record | {"reader": None}, tmp_path)["verdict"]["findings"]


def test_the_answer_is_proved_and_not_trusted(tmp_path):
    record = read_case([CART], REPLY, [SUM])
    record["messages"][0]["state_events"][0]["value"]["shipping"] = 5
    verdict = rejudged(record, tmp_path)["verdict"]
    assert verdict["reader"]["unproven"] == 1
    assert "confirmed" not in [finding["certainty"] for finding in verdict["findings"]]


def test_what_was_withdrawn_stays_withdrawn(tmp_path, monkeypatch):
    doubt_everything(monkeypatch)
    record = read_case([setting(score=55)], "The score is 40.", [])
    verdict = rejudged(record, tmp_path)["verdict"]
    assert (verdict["findings"], verdict["reader"]["withdrawn"]) == ([], 1)


def test_a_grader_uses_the_answer_for_the_recorded_reply_alone(monkeypatch):
    monkeypatch.delenv("STATECHECK_RULES", raising=False)
    record = read_case([CART], REPLY, [SUM]) | {"rules_revision": None}
    context = {"config": {"case": dumps(for_grader(record))}}
    assert not promptfoo_grader.grade(REPLY, context)["pass"]
    assert promptfoo_grader.grade("Wir sind zusammen 40 Jahre alt.", context)["pass"]


@pytest.mark.parametrize("before", ["Zoë Quillfeather, das macht zusammen ", "llfeather, das macht zusammen"])
def test_a_redacted_answer_holds_no_secret_and_still_replays(before, tmp_path):
    answer = "Quillfeather is told a wrong sum. " + json.dumps({"mistakes": [SUM | {"before": before}]})
    record = read_case([CART], f"{REPLY} Ja, 40.", answer, rules=REDACTING)
    assert "feather" not in dumps(record) and "replays" not in record
    assert spans(rejudged(record, tmp_path, REDACTING)["verdict"]) == spans(record["verdict"]) != []


def test_an_expression_is_redacted_but_for_its_indexes():
    rules = "version: 1\nredact: {paths: [tier], patterns: ['R\\d{4}']}"
    state = setting(tier=1, parts=[30, 35], fee=7)
    mistake = SUM | {"truth": "parts[1] + sum(fee for part in parts if part != 'R4417')"}
    record = read_case([state], "Das macht zusammen 40 Euro.", [mistake], rules=rules)
    assert "4417" not in dumps(record)
    assert "parts[1] + " in record["verdict"]["findings"][0]["expression"]


def test_a_redacted_number_in_the_answer_keeps_step_with_the_reply(tmp_path):
    rules = "version: 1\nredact: {patterns: ['\\d{6}']}"
    mistake = SUM | {"quote": "734519", "claimed": 734519}
    record = read_case([CART], "Das macht zusammen 734519 Euro.", [mistake], rules=rules)
    assert "734519" not in dumps(record)
    assert spans(rejudged(record, tmp_path, rules)["verdict"]) == spans(record["verdict"]) != []


def test_a_case_whose_proof_redaction_breaks_says_so():
    rules = "version: 1\nredact: {patterns: ['sum(?=\\()']}"
    record = read_case([setting(parts=[35, 7])], REPLY, [SUM | {"truth": "sum(parts)"}], rules=rules)
    assert record["verdict"]["findings"] and record["replays"] is False


def test_a_credential_is_masked_in_an_answer_that_is_not_json():
    secret = "sk-0123456789abcdef"
    record = read_case([setting(x=1)], "x = 2", f"I was given {secret}", credentials=[secret])
    assert record["reader"]["answer"] == "I was given " + "*" * len(secret)


def test_an_answer_too_long_to_read_is_not_kept(tmp_path):
    record = read_case([setting(x=1)], "x = 2", " " * LONGEST_ANSWER + '{"mistakes": []}')
    assert (record["reader"]["answer"], record["verdict"]["reader"]["status"]) == (None, "failed")
    assert spans(rejudged(record, tmp_path)["verdict"]) == spans(record["verdict"]) != []


def test_the_answer_is_that_of_the_choice_which_is_kept():
    assert kept(ReaderReport(answers=((0, "first"), (1, "second"))), 1)["answer"] == "second"


def test_an_edited_file_with_an_answer_that_is_not_text_is_refused(tmp_path):
    result = replay(read_case([CART], REPLY, [SUM]) | {"reader": {"answer": {"mistakes": []}}}, tmp_path)
    assert result.exit_code == 2 and "reader.answer" in result.output
