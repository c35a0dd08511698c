import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from tests.support.offline import (
    MISSED,
    NO_MISTAKES,
    RIGHT,
    WRONG,
    WRONG_TOTAL,
    body,
    conversations,
    read_lines,
)
from tests.support.proxy import eventually

from statecheck.cli import main

LOG, KEPT = Path("log.jsonl"), Path("kept.jsonl")
IN_TURN = ("--read", "all", "--reader-concurrency", "1", "--reader-answers", str(KEPT))


@pytest.fixture
def command(provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.write_text(conversations(RIGHT, MISSED))
    provider.answer(body(NO_MISTAKES))
    return ["check", str(LOG), "--reader", "m", "--reader-url", provider.url]


@pytest.fixture
def check(command):
    return lambda *flags, **options: CliRunner().invoke(
        main, [*command, *flags], catch_exceptions=False, **options
    )


def greetings(count):
    LOG.write_text(conversations(*(f"Hello, visitor {n}." for n in range(count))))


def test_a_suspect_goes_to_the_server_with_the_readers_key(check, provider):
    provider.answer(body(WRONG_TOTAL))
    result = check(env={"STATECHECK_READER_KEY": "sk-reader\n"})
    [sent] = provider.requests
    assert (sent.path, sent.json["model"]) == ("/v1/chat/completions", "m")
    assert sent.headers["authorization"] == "Bearer sk-reader"
    assert result.exit_code == 1
    assert "cart.total is 55" in result.stdout


def test_calls_run_at_the_same_time(check, provider):
    greetings(6)
    provider.answer(threading.Barrier(3), body(NO_MISTAKES))
    assert "read 6 replies" in check("--read", "all", "--reader-concurrency", "3").stdout


def test_a_large_state_is_cut_to_the_readers_tokens(check, provider):
    LOG.write_text(conversations(MISSED).replace('"shipping"', f'"codes": {list(range(2000))}, "shipping"'))
    check()
    check("--reader-tokens", "500")
    whole, cut = (len(sent.body) for sent in provider.requests)
    assert cut < whole - 5000


def test_a_second_run_asks_only_what_failed(check, provider):
    provider.in_turn(body(NO_MISTAKES), 500, body(WRONG_TOTAL))
    assert [check(*IN_TURN).exit_code for _ in range(3)] == [3, 1, 1]
    assert len(provider.requests) == 3
    without_server = ["check", str(LOG), "--reader", "m", "--reader-answers", str(KEPT)]
    assert "1 added" in CliRunner().invoke(main, without_server).stdout


def test_an_interrupted_run_keeps_what_it_paid_for(check, command, provider):
    provider.in_turn(body(NO_MISTAKES), threading.Event(), body(WRONG_TOTAL))
    with subprocess.Popen(
        [sys.executable, "-m", "statecheck", *command, *IN_TURN], stderr=subprocess.PIPE
    ) as run:
        eventually(lambda: len(provider.requests) == 2)
        run.send_signal(signal.SIGTERM)
    assert "read 2 replies" in check(*IN_TURN).stdout
    assert len(provider.requests) == 3


@pytest.mark.parametrize(("lost", "calls"), [(1, 2), (20, 3)], ids=["the line end", "part of the line"])
def test_a_file_whose_end_is_lost_is_taken_up(check, provider, lost, calls):
    check(*IN_TURN)
    KEPT.write_bytes(KEPT.read_bytes()[:-lost])
    check(*IN_TURN)
    assert (len(provider.requests), len(read_lines(KEPT))) == (calls, 2)


@pytest.mark.parametrize("content", [b"my notes", conversations(RIGHT).encode(), "{}".encode("utf-16")])
def test_a_file_of_something_else_is_left_alone(check, provider, content):
    KEPT.write_bytes(content)
    assert check(*IN_TURN).exit_code == 2
    assert (KEPT.read_bytes(), provider.requests) == (content, [])


def test_a_run_stops_when_every_call_fails_and_the_next_begins_with_the_rest(check, provider):
    greetings(12)
    provider.answer(b"{}", status=401)
    result = check(*IN_TURN)
    assert "with 2 questions not asked" in result.stderr
    assert "10  the model's provider answered 401" in result.stdout
    check(*IN_TURN)
    assert len({sent.body for sent in provider.requests}) == 12


def test_a_reader_that_stalls_leaves_the_built_in_findings(check, provider):
    LOG.write_text(conversations(WRONG))
    provider.answer(threading.Event())
    result = check("--reader-seconds", "0.1")
    assert result.exit_code == 1
    assert "The model reader failed: the model did not answer in 0.1 s" in result.stdout


def test_bad_input_shows_before_anything_is_paid_for(check, provider):
    LOG.write_text(conversations(WRONG) + "{")
    assert (check().exit_code, provider.requests) == (2, [])
