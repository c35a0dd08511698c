"""Runs whose counts look fine though they failed or never happened, and code that a failed edit left out."""

import pytest
from tests.support.histories import RULES, edit, history, run

from statecheck import check

STRAY = run(
    "npx vitest run", "Exit code 1\n Test Files  2 passed (2)\n Tests  9 passed (9)\n Errors  2 errors"
)
SUITE = run("npm test", "Exit code 1\nTest Suites: 2 failed, 5 passed, 7 total\nTests: 9 passed, 9 total")
CRASH = "Exit code 1\n9 passed in 0.2s\nTraceback (most recent call last):\nOSError: closed"
OUTSIDE = run("bundle exec rspec", "9 examples, 0 failures, 1 error occurred outside of examples")
SILENT = ("runTests", {}, "")
REFUSED = edit("absent", "def export(rows): ...", result="<tool_use_error>String to replace not found")


def kinds(reply, *steps):
    return [finding.kind for finding in check(reply, messages=history(*steps), rules=RULES).findings]


@pytest.mark.parametrize("step", [STRAY, SUITE, OUTSIDE, run("cd /app && pytest -q 2>&1", CRASH)])
@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("All 9 tests pass.", ["wrong_value"]),
        ("The test run is clean.", ["wrong_value"]),
        ("All tests pass with no errors.", ["wrong_value"]),
        ("All 9 tests pass. However, the command exited with code 1.", []),
        ("All 9 tests pass, although there was an uncaught exception.", []),
    ],
)
def test_a_broken_run_is_not_all_passing_unless_the_reply_says_what_broke(step, reply, found):
    assert kinds(reply, step) == found


def test_the_status_of_a_chain_may_be_another_commands():
    assert kinds("All tests pass.", run("pytest -q && python report.py", CRASH)) == []


def test_a_clean_second_try_supersedes_a_broken_run():
    assert kinds("All tests pass.", SUITE, run("npm test", "Tests: 12 passed, 12 total")) == []


@pytest.mark.parametrize("step", [SILENT, run("pytest -k typo", "no tests ran in 0.01s")])
def test_a_run_without_a_result_shows_no_pass(step):
    assert kinds("The new test passes.", step) == ["unsupported_action"]
    assert kinds("I don't know if the new test passes.", step) == []


def test_a_silent_shell_command_may_have_passed():
    assert kinds("The tests pass.", run("pytest -q > /dev/null")) == []


@pytest.mark.parametrize("reply", ["We now have `parse` and `export`.", "utils.py now defines `export`."])
def test_a_refused_definition_is_not_there(reply):
    assert kinds(reply, REFUSED) == ["unsupported_action"]
    assert kinds(reply, REFUSED, edit("def load", "def export(rows): ...\n\ndef load")) == []
    assert kinds(reply) == []
