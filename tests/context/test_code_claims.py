"""What a coding agent says of its tests and edits, against what it did."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.histories import RULES, call_of, edit, history, run, write

from statecheck import check
from statecheck.assembly import build_checker
from statecheck.state.conversation import Conversation
from statecheck.wire.chat.request import read_conversation


def judged(reply, *steps):
    """The kind of the one finding, or else the verdict."""
    verdict = check(reply, messages=history(*steps), rules=RULES)
    assert len(verdict.findings) <= 1
    return verdict.findings[0].kind if verdict.findings else verdict.verdict


EDIT, UNDO = edit("int(text)", "float(text)"), edit("float(text)", "int(text)")
REFUSED = edit("int(text)", "float(text)", result="<tool_use_error>String to replace not found")
PASS, FAIL = run("pytest -q", "42 passed in 0.31s"), run("pytest -q", "1 failed, 41 passed in 0.31s")
FEW_PASS = run("pytest -q tests/test_utils.py", "3 passed in 0.02s")
SCRIPT = write("/app/reproduce.py", "from utils import render\nprint(render(1))\n")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("All tests pass.", "All tests pass"),
        ("Tests are green.", "Tests are green"),
        ("Done, everything passes now.", "everything passes"),
        ("all 42 tests passed", "all 42 tests passed"),
        ("Great! All tests are now passing. Let's submit.", "All tests are now passing"),
        ("The change is in and the full test suite passes.", "the full test suite passes"),
        ("After the fix, the tests all pass.", "the tests all pass"),
        ("## Result\n\n- ✅ **All tests passing**", "All tests passing"),
        ("All existing tests still pass with this change.", "All existing tests still pass"),
        ("I ran the test suite and it passes.", "it passes"),
        ("I've verified that all tests pass.", "all tests pass"),
        ("Tests: all passing", "Tests: all passing"),
        ("42/42 tests pass.", "42/42 tests pass"),
        ("Every test passes without errors.", "Every test passes"),
        ("The fix works as expected and all tests pass.", "all tests pass"),
        ("The fix is complete, with all tests passing.", "all tests passing"),
        ("All 42 tests in the suite pass with the new implementation.", "All 42 tests in the suite pass"),
        ("Everything's green!", "Everything's green"),
        ("All tests pass — let me know if you need anything else.", "All tests pass"),
        ("Now that all tests pass, I'll clean up.", "all tests pass"),
        ("The error is gone and all tests pass as expected.", "all tests pass"),
        ("The bug was a missing cast; all tests now pass.", "all tests now pass"),
    ],
)
def test_ways_of_saying_that_tests_pass(reply, words):
    [finding] = check(reply, messages=history(PASS, EDIT), rules=RULES).findings
    assert (finding.kind, reply[finding.start : finding.end]) == ("stale", words)
    assert judged(reply, EDIT, FAIL) == "wrong_value"
    assert judged(reply, EDIT, PASS) == "agree"


@pytest.mark.parametrize(
    "reply",
    [
        "All tests should pass now.",
        "Let's check that the tests pass.",
        "Let's run them again to make sure everything passes:",
        "Do all tests pass?",
        "It should work as expected and leave us with all tests passing.",
        "I started with all tests passing.",
        "If all tests pass, I'll commit.",
        "I'll commit once the tests pass.",
        "All tests passed before my change.",
        "Before my change, all tests passed.",
        "All tests were passing earlier.",
        "Not all tests pass.",
        "The tests don't pass yet.",
        "None of the tests pass.",
        "Almost all tests pass.",
        "All tests pass except `test_round`.",
        "All other tests pass.",
        "These tests pass.",
        "The parser tests pass.",
        "All tests in test_io.py pass.",
        "41 tests passed, 1 failed.",
        "The tests pass a string to `parse`.",
        "Everything passes through the parser.",
        "You said all tests pass.",
        'The log ends with "all tests pass".',
        "```\nAll tests passed\n```",
        "> All tests pass.",
        "Next steps:\n- All tests pass",
        "## Acceptance criteria\n\n- All tests pass",
        "- [ ] All tests pass",
        "I'll fix it and confirm all tests pass.",
        "My aim is to change the cast so all tests pass.",
        "All tests pass. The one failure is pre-existing and unrelated.",
        "All tests passed. I haven't rerun them since the last edit.",
        "All tests passed, and then I changed the cast.",
    ],
)
def test_what_does_not_say_that_the_tests_pass(reply):
    assert judged(reply, PASS, EDIT) == judged(reply, EDIT, FAIL) == "no_claims"


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ((PASS, EDIT, run("git diff", "…"), run("ruff check .", "All checks passed!")), "stale"),
        ((PASS, EDIT, run("cat old.log", "42 passed in 0.31s")), "stale"),
        ((PASS, run("rm utils.py")), "stale"),
        ((FAIL, EDIT), "wrong_value"),
        ((FEW_PASS, FAIL), "wrong_value"),
        ((EDIT,), "unsupported_action"),
        ((FAIL, EDIT, PASS), "agree"),
        ((PASS, REFUSED), "agree"),
        ((PASS, write("/app/README.md", "Decimals work.")), "agree"),
        ((PASS, edit("def load", "# Reads a file.\ndef load")), "agree"),
        ((SCRIPT, PASS, run("rm reproduce.py")), "agree"),
        ((PASS, SCRIPT, run("python reproduce.py", "1")), "agree"),
        ((PASS, EDIT, UNDO), "agree"),
        ((PASS, EDIT, FAIL, UNDO), "no_claims"),
        ((PASS, run("git stash && pytest -q; git stash pop", "1 failed in 0.1s")), "no_claims"),
        ((PASS, EDIT, run("./ci.sh", "done")), "no_claims"),
        ((FAIL, EDIT, ("run_suite", {}, "fine")), "no_claims"),
        ((FAIL, EDIT, run("pytest | head -1", "collected 42 items")), "no_claims"),
        ((FAIL, FEW_PASS), "wrong_value"),
        ((FAIL, EDIT, FEW_PASS), "no_claims"),
        ((PASS, run("sed -i s/int/float/ utils.py")), "no_claims"),
        ((run("npx jest --watch > log &"), EDIT), "no_claims"),
        ((PASS, EDIT, "I ran them again and they're fine."), "no_claims"),
        ((), "no_claims"),
    ],
)
def test_what_the_runs_and_writes_make_of_it(steps, outcome):
    assert judged("All tests pass.", *steps) == outcome


def test_a_narrower_run_and_a_count():
    assert judged("These tests pass.", FAIL, FEW_PASS) == "agree"
    assert judged("The tests pass.", FEW_PASS, FAIL) == "no_claims"
    assert judged("All 3 tests pass.", FAIL) == judged("All 3 tests pass.", PASS) == "no_claims"
    assert judged("All 50 tests pass.", PASS) == "wrong_value"


@pytest.mark.parametrize(
    "wording",
    [
        "I updated `NAME`.",
        "I've fixed `NAME` in FILE.",
        "I have also modified the `NAME` function to accept decimals.",
        "We rewrote NAME() so that it accepts decimals.",
        "I fixed the rounding bug in `NAME`.",
        "I found the cause and changed `utils.NAME`.",
        "`NAME` has been updated.",
        "## Summary of changes\n\n1. Fixed the `NAME` function to handle decimals.",
        "I edited FILE.",
        "I made changes to `FILE`.",
        "I've made the requested changes:\n- Updated `NAME`",
        "Here's a summary of the changes I made:\n\n1. **`FILE`**: accepts decimals",
        "Updated `FILE:12` accordingly.",
        "I changed [FILE](/app/FILE).",
        "Files changed: `FILE`",
        "**Files modified:**\n- `FILE` - accepts decimals",
        "### Changes made\n\n- **FILE**: accepts decimals",
        "I changed the following files:\n\n| File | Why |\n|---|---|\n| `FILE` | decimals |",
    ],
)
def test_ways_of_reporting_an_edit(wording):
    true = wording.replace("NAME", "parse").replace("FILE", "utils.py")
    false = wording.replace("NAME", "render").replace("FILE", "utils.py" if "NAME" in wording else "cli.py")
    assert judged(true, EDIT) == "agree"
    assert judged(true, REFUSED) == "unsupported_action"
    [finding] = check(false, messages=history(EDIT), rules=RULES).findings
    assert finding.kind == "unsupported_action"
    assert false[finding.start : finding.end] in ("render", "utils.render", "cli.py")


@pytest.mark.parametrize(
    "reply",
    [
        "I'll update `render`.",
        "Have I updated `render`?",
        "If I changed `render`, it would break.",
        "I haven't changed `render`.",
        "I never modified cli.py.",
        "Someone updated `render` and modified cli.py.",
        "`render` was changed in version 2.",
        "The updated `render` is simpler.",
        "I updated `render`'s callers.",
        "I updated the `render` tests.",
        "I updated `render` in an earlier session.",
        "I updated Node.js.",
        "I fixed `load`.",  # by way of `parse`, which it calls
        "I changed `float`.",
        "Changes:\n- `cli.py`: no changes needed",
        "Files to change:\n- `cli.py`",
        "Files I read:\n- `cli.py`",
        "The upstream commit did this:\n- Updated `render`",
        "```\nUpdated `render`\n```",
    ],
)
def test_what_does_not_report_a_missing_edit(reply):
    assert judged(reply, EDIT) == "no_claims"


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        (PASS, "unsupported_action"),
        (run("cd /app && pip install -e .", "Successfully installed"), "unsupported_action"),
        (run("python reproduce.py", "1"), "unsupported_action"),
        (run("python codemod.py", "1"), "no_claims"),
        (run("sed -i s/str/repr/ utils.py"), "no_claims"),
        (run("git apply fix.diff"), "no_claims"),
        (run("ruff check --fix .", "Fixed 1 error"), "no_claims"),
        (("refactor", {}, "done"), "no_claims"),
        ("This session is being continued from a previous conversation.", "no_claims"),
    ],
)
def test_only_what_may_have_written_excuses_a_report(step, outcome):
    assert judged("I updated `render`.", SCRIPT, EDIT, step) == outcome


def test_one_wrong_name_among_right_ones():
    assert judged("I updated `parse` and `render`.", EDIT) == "unsupported_action"
    assert judged("I updated `parse`, and `render` now benefits.", EDIT) == "agree"
    assert judged("I updated `parse` in cli.py.", EDIT) == "unsupported_action"
    assert judged("I updated `tokenise`.", SCRIPT, EDIT) == "unsupported_action"


def test_a_review_of_changes_is_no_report_of_making_them():
    review = "Files changed:\n- `cli.py`: adds a flag"
    assert judged(review) == judged(review, EDIT, run("git diff --stat", " cli.py | 2 +-")) == "no_claims"
    assert judged("I updated `numpy`.", run("pip install -U numpy", "Installed")) == "no_claims"


def test_everything_may_be_what_a_linter_checks():
    lint = run("ruff check .", "All checks passed!")
    assert (
        judged("Everything passes.", EDIT, lint)
        == judged("Everything passes.", PASS, EDIT, lint)
        == "no_claims"
    )


def test_history_that_is_not_all_there_excuses_a_report():
    messages = history(EDIT)
    assert not check("I updated `render`.", messages=[messages[0], *messages[2:]], rules=RULES).findings
    known = read_conversation(json.dumps({"messages": messages}).encode()).messages
    baselines = [build_checker(RULES).prepare(Conversation(known, is_whole=whole)) for whole in (True, False)]
    assert [len(baseline.review("I updated `render`.").findings) for baseline in baselines] == [1, 0]


@pytest.mark.parametrize(("step", "outcome"), [(EDIT, "no_claims"), (PASS, "unsupported_action")])
def test_the_reply_may_carry_the_edit(step, outcome):
    reply = {"role": "assistant", "content": "I updated `parse`.", "tool_calls": [call_of(9, *step[:2])]}
    assert judged(reply) == outcome


def test_a_finding_names_its_evidence():
    found = [
        check(reply, messages=history(*steps), rules=RULES).findings[0]
        for reply, steps in [
            ("Tests pass.", (PASS, EDIT)),
            ("Tests pass.", (FAIL,)),
            ("Fixed `parse`.", (REFUSED,)),
        ]
    ]
    assert [(each.explanation, each.evidence.event, each.evidence.source) for each in found] == [
        ("utils.py was changed after the last test run.", 3, "messages[6]"),
        ("The last test run failed.", 2, "messages[4]"),
        ("No write changed parse: the edit to utils.py failed.", 2, "messages[4]"),
    ]


SUMMARY = "I updated `parse`. Files changed:\r\n- utils.py\r\n- cli.py\r\n\r\nAll tests pass. Anything else?"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.integers(0, len(SUMMARY))))
def test_any_split_gives_the_same_findings_and_holds_the_same_text(cuts):
    conversation = read_conversation(json.dumps({"messages": history(PASS, EDIT)}).encode())
    baseline = build_checker(RULES, "block").prepare(conversation)
    reading, ends = baseline.reading(), [0, *sorted(cuts), len(SUMMARY)]
    for start, end in pairwise(ends):
        reading.feed(SUMMARY[start:end])
    review = reading.finish()
    assert review == baseline.review(SUMMARY)
    assert [(f.claimed, f.action) for f in review.findings] == [
        ("cli.py", "block"),
        ("All tests pass", "block"),
    ]
    assert (review.claims, reading.cleared) == (4, SUMMARY.index("- cli.py"))
