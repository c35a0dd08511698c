import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from tests.support.offline import (
    MISSED,
    RIGHT,
    WRONG,
    batch_output,
    completion,
    conversations,
    read_lines,
    write_lines,
)

from statecheck.cli import main
from statecheck.offline import questions

ASKED, ANSWERED = Path("asked.jsonl"), Path("answered.jsonl")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.jsonl").write_text(conversations(RIGHT, WRONG, MISSED))
    return Path("log.jsonl")


def check(*flags):
    arguments = ["check", "log.jsonl", "--reader", "m", *map(str, flags)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def requests(*flags):
    assert check("--reader-requests", ASKED, *flags).exit_code == 0
    return read_lines(ASKED)


def verdicts(*flags):
    return [
        json.loads(line) for line in check("--reader-answers", ANSWERED, "--json", *flags).stdout.splitlines()
    ]


def test_the_suspects_become_batch_requests_for_structured_output():
    wrong, foreign = requests()
    assert (wrong["method"], wrong["url"], wrong["body"]["model"]) == ("POST", "/v1/chat/completions", "m")
    assert wrong["body"]["response_format"]["json_schema"]["strict"]
    assert WRONG in wrong["body"]["messages"][1]["content"]
    assert MISSED in foreign["body"]["messages"][1]["content"]
    assert wrong["custom_id"] != foreign["custom_id"]
    assert len(wrong["custom_id"]) <= 64


def test_a_question_is_asked_once_and_an_empty_reply_never(log):
    log.write_text(conversations(WRONG, WRONG, " "))
    assert len(requests("--read", "all")) == 1


def test_another_process_asks_the_same_share_under_the_same_ids(log):
    log.write_text(conversations(*(f"Hello, visitor {n}." for n in range(100))))
    command = f"-m statecheck check {log} --reader m --read 0.3 --reader-requests again.jsonl"
    subprocess.run([sys.executable, *command.split()], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert 15 < len(asked := requests("--read", "0.3")) < 45
    assert read_lines(Path("again.jsonl")) == asked


@pytest.mark.parametrize("limit", ["MOST_REQUESTS", "MOST_BYTES"])
def test_requests_beyond_a_batchs_limits_go_to_another_file(monkeypatch, limit):
    whole = requests("--read", "all")
    monkeypatch.setattr(questions, limit, 2 if limit == "MOST_REQUESTS" else ASKED.stat().st_size - 1)
    assert [requests("--read", "all"), read_lines(Path("asked.2.jsonl"))] == [whole[:2], whole[2:]]


def test_answers_come_in_any_order_and_as_windows_saves_them():
    lines = [json.dumps(batch_output(request)) for request in reversed(requests())]
    ANSWERED.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    right, wrong, missed = verdicts()
    assert "reader" not in right
    assert wrong["reader"]["confirmed"] == 1
    assert [(f["certainty"], f["expected"]) for f in missed["findings"]] == [("confirmed", 60)]


def test_reading_all_gives_counts_and_estimates():
    write_lines(ANSWERED, map(batch_output, requests("--read", "all")))
    shown = check("--reader-answers", ANSWERED, "--read", "all").stdout
    assert "read 3 replies: 1 confirmed, 0 withdrawn, 1 added, 0 unproven." in shown
    assert "wrong value: cart.total + cart.shipping is 60" in shown
    assert "replies with a mistake       66.7% (" in shown
    assert "built-in reader's recall     50.0% (9.5% to 90.5%)" in shown
    assert "Estimates" not in check("--reader-answers", ANSWERED).stdout


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ({"custom_id": "other", "error": {"message": "x"}}, "there is no answer to its question"),
        ({"response": None, "error": {"code": "batch_expired", "message": "Expired."}}, "Expired."),
        ({"response": {"status_code": 400, "body": {"error": {"message": "No model."}}}}, "No model."),
        ({"response": {"status_code": 500}}, "the request failed with status 500"),
        ({"response": {"body": completion(None)}}, "the response holds no text"),
        ({"response": {"body": completion("Fine!")}}, "the answer is not JSON"),
    ],
)
def test_a_failed_answer_leaves_the_built_in_findings(line, reason):
    write_lines(ANSWERED, [{"custom_id": requests()[0]["custom_id"]} | line])
    wrong = verdicts()[1]
    assert (wrong["reason"], wrong["reader"]["reason"]) == ("reader_failed", reason)
    assert [finding["claimed"] for finding in wrong["findings"]] == [40]


def test_answers_about_another_state_are_not_applied(log):
    log.write_text(conversations(MISSED))
    write_lines(ANSWERED, map(batch_output, requests()))
    log.write_text(log.read_text().replace("55", "65"))
    result = check("--reader-answers", ANSWERED)
    assert result.exit_code == 3
    assert "1 answer matched no question" in result.stdout


def test_a_second_batch_asks_only_what_failed_and_its_answer_wins():
    first, second = requests()
    write_lines(ANSWERED, [batch_output(first), {"custom_id": second["custom_id"], "error": {"code": "x"}}])
    assert requests("--reader-answers", ANSWERED) == [second]
    write_lines(Path("retried.jsonl"), [batch_output(second)])
    assert "read 2 replies" in check("--reader-answers", "retried.jsonl", "--reader-answers", ANSWERED).stdout


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('\n{"custom_id": "a", "body": {}}', "answered.jsonl:2: is a request, not its answer"),
        ('{"custom_id": "a", "error": "x"}\n{"id": 1}', 'answered.jsonl:2: has no "custom_id"'),
        ('\n\n{"custom_id": "a", "resp', "answered.jsonl:3: the JSON that starts here is cut off"),
    ],
)
def test_a_bad_answers_file_is_named_with_its_line(text, problem):
    ANSWERED.write_text(text)
    result = check("--reader-answers", ANSWERED)
    assert result.exit_code == 2
    assert problem in result.stderr


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ((), "--reader needs"),
        (("--reader", "", "--read", "all"), "--read needs --reader MODEL"),
        (("--reader-key", "k", "--reader-requests", "o"), "--reader-key needs --reader-url"),
        (("--reader-url", "localhost:8080"), "must be http or https"),
        (("--reader-url", "http://127.0.0.1:99999"), "must be http or https"),
        (("--read", "5%"), "must be suspects, all, or a share"),
        (("--reader-requests", "log.jsonl"), "would be written over"),
        (("--reader-requests", "absent/out.jsonl"), "cannot be written"),
        (("--reader-answers", "absent.jsonl"), "cannot be read"),
    ],
)
def test_options_that_cannot_work(flags, problem):
    result = check(*flags)
    assert result.exit_code == 2
    assert problem in result.stderr
