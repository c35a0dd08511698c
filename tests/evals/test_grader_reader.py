"""The model reader in `cases replay` and in the exported graders."""

import pytest
from tests.support.evals import RIGHT, case, fill, lines, printed, run, script
from tests.support.offline import (
    MISSED,
    NO_MISTAKES,
    WRONG_TOTAL,
    body,
    completion,
    read_lines,
    reader_server,
    write_lines,
)

from statecheck.evals.promptfoo_grader import grade
from statecheck.state.values import dumps

MISS = case("chk_1", MISSED, rules=None, label="real_error")


@pytest.fixture
def reader():
    with reader_server(WRONG_TOTAL) as server:
        yield server


def replay(*flags, cases=(MISS,)):
    return run("replay", "-", "--json", "--reader", "r", *flags, input=lines(cases))


def test_stored_cases_are_read_through_batch_files(tmp_path):
    asked, answered = tmp_path / "asked.jsonl", tmp_path / "answered.jsonl"
    command = ["replay", "--store", fill(f"sqlite:///{tmp_path}/s.db", [MISS])]
    assert "1 missed" in run(*command).stdout
    assert run(*command, "--reader", "r", "--reader-requests", asked).exit_code == 0
    response = {"body": completion(WRONG_TOTAL)}
    write_lines(
        answered, [{"custom_id": each["custom_id"], "response": response} for each in read_lines(asked)]
    )
    shown = run(*command, "--reader", "r", "--reader-answers", answered).stdout
    assert "1 caught" in shown
    assert "The model reader read 1 reply" in shown


def test_a_new_answer_replaces_the_one_that_the_case_keeps(reader):
    kept = MISS | {"reader": {"answer": NO_MISTAKES, "unproven": []}}
    assert printed(replay("--reader-url", reader.url, cases=[kept]))[0]["outcome"] == "real_error_caught"


def test_a_case_that_the_reader_failed_on_neither_passes_nor_fails(reader):
    reader.answer(b"{}", status=500)
    result = replay("--reader-url", reader.url)
    assert (result.exit_code, printed(result)[0]["outcome"]) == (3, "unchecked")


def test_new_replies_are_read_too(provider, reader):
    script(provider, MISSED)
    result = replay("--upstream", provider.url, "--reader-url", reader.url, "--reader-key", "sk-reader")
    assert printed(result)[0]["verdict"]["findings"][0]["certainty"] == "confirmed"
    assert [server.requests[0].headers["authorization"] for server in (provider, reader)] == [
        None,
        "Bearer sk-reader",
    ]


def test_new_replies_cannot_go_in_a_batch(provider, tmp_path):
    result = replay("--upstream", provider.url, "--reader-requests", tmp_path / "asked.jsonl")
    assert (result.exit_code, provider.requests) == (2, [])


@pytest.fixture
def promptfoo(reader, monkeypatch):
    monkeypatch.setenv("STATECHECK_READER", "r")
    monkeypatch.setenv("STATECHECK_READER_URL", reader.url)
    return lambda output: grade(output, {"config": {"case": dumps(MISS)}})


def test_promptfoos_grader_takes_the_reader_from_the_environment(promptfoo, reader, monkeypatch):
    assert promptfoo(MISSED)["reason"].startswith("disagree")
    reader.answer(body(NO_MISTAKES))
    assert (promptfoo(RIGHT)["pass"], len(reader.requests)) == (True, 1)
    monkeypatch.setenv("STATECHECK_READ", "all")
    assert (promptfoo(RIGHT)["pass"], len(reader.requests)) == (True, 2)


def test_a_broken_reader_passes_no_reply_that_it_should_have_read(promptfoo, reader):
    reader.answer(b"{}", status=401)
    graded = promptfoo(MISSED)
    assert not graded["pass"]
    assert "answered 401" in graded["reason"]


@pytest.mark.parametrize(
    ("name", "value"), [("READER_URL", ""), ("READ", "most"), ("READER_SECONDS", "soon")]
)
def test_a_bad_variable_is_named(promptfoo, monkeypatch, name, value):
    monkeypatch.setenv(f"STATECHECK_{name}", value)
    with pytest.raises(ValueError, match=f"STATECHECK_{name}"):
        promptfoo(MISSED)
