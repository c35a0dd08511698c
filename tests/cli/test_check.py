import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner
from tests.support.cases import doubt_everything

from statecheck import events
from statecheck.cli import main
from statecheck.cli.excerpts import show_remarks
from statecheck.judge.verdict import Note

TOTAL = [events.set("cart.total", 40), events.set("cart.total", 55)]


def chat(*replies, tagged=TOTAL, **more):
    messages = [{"role": "user", "content": "And now?", "state_events": tagged}]
    messages += [{"role": "assistant", "content": reply} for reply in replies]
    return json.dumps({"id": "a", "messages": messages, **more}) + "\n"


def check(text, *flags, **options):
    return CliRunner().invoke(main, ["check", "-", *flags], input=text, catch_exceptions=False, **options)


def verdicts(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


RIGHT = chat("Your cart total is $55.")
WRONG = chat("Your cart total is $40.")
MALFORMED = chat("Your cart total is $55.", tagged=[{"op": "assign"}])


@pytest.mark.parametrize(
    ("text", "status"),
    [(RIGHT, 0), (WRONG, 1), (WRONG + "{", 2), (RIGHT + MALFORMED, 3), (MALFORMED + WRONG, 1)],
    ids=["clean", "findings", "bad input", "unchecked", "findings outrank unchecked"],
)
def test_exit_status(text, status):
    assert check(text).exit_code == status


def test_the_wrong_words_stand_beside_the_true_value_and_its_event():
    heading, words, marks, *_ = check(WRONG).stdout.splitlines()
    assert heading == "Conversation a (line 1), messages[1]: disagree"
    assert words == "  | Your cart total is $40."
    assert words[marks.index("^") : marks.rindex("^") + 1].endswith("40")
    assert marks.endswith("stale: cart.total is 55 [event 2, from messages[0]]")


def test_findings_are_shown_and_counted_with_their_certainty(monkeypatch):
    assert "by certainty" not in check(RIGHT).stdout
    doubt_everything(monkeypatch)
    result = check(WRONG + WRONG)
    assert "made it 55. (likely, score 0.60)\n" in result.stdout
    assert "Findings by certainty: 2 likely.\n" in result.stdout
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("score", "features", "shown"),
    [
        (None, (), []),
        (0.0, (), ["  score 0.00"]),
        (0.214, ("in a condition", "named\x1b"), [r"  score 0.21: in a condition; named\x1b"]),
    ],
)
def test_a_note_gives_its_score_and_features(score, features, shown):
    note = Note(0, 2, "passed_over", "a low score", score=score, features=features)
    assert list(show_remarks([note], "40"))[2:] == shown


def test_json_has_one_verdict_for_each_reply_and_the_summary_goes_to_stderr():
    result = check(chat("Hello.", "Your cart total is $40."), "--json")
    assert [(v["id"], v["message"], v["verdict"]) for v in verdicts(result)] == [
        ("a", 1, "no_claims"),
        ("a", 2, "disagree"),
    ]
    assert "1 finding in 2 replies" in result.stderr


def test_a_lines_events_apply_before_its_last_reply():
    text = chat("Your cart total is $55.", "Your cart total is $60.", events=[events.add("cart.total", 5)])
    assert [verdict["verdict"] for verdict in verdicts(check(text, "--json"))] == ["agree", "agree"]


@pytest.mark.parametrize("tagged", [[{"op": "assign"}], "not a list"])
def test_every_reply_after_a_malformed_event_is_unchecked_with_the_reason(tagged):
    found = verdicts(check(chat("One.", "Two.", tagged=tagged), "--json"))
    assert [verdict["verdict"] for verdict in found] == ["unchecked", "unchecked"]
    assert "messages[0]" in found[0]["reason"]


def test_inline_tags_need_the_secret():
    tag = f'<state-event key="k">{json.dumps(events.set("x", 1))}</state-event>'
    text = json.dumps([{"role": "user", "content": tag}, {"role": "assistant", "content": "x = 2"}])
    assert (check(text).exit_code, check(text, "--tag-secret", "k").exit_code) == (0, 1)


def test_explain_shows_claims_that_agree_and_candidates_passed_over():
    text = chat("Your cart total is $55. If the cart total is $70, shipping is free.")
    assert "^" not in check(text).stdout
    explained = check(text, "--explain").stdout
    assert "agrees [cart.total]: " in explained
    assert "^ passed over" in explained
    assert "Commonest reasons" in explained
    [verdict] = verdicts(check(text, "--explain", "--json"))
    assert {note["outcome"] for note in verdict["notes"]} == {"agrees", "passed_over"}


def test_the_summary_names_tools_that_no_rule_maps():
    call = {"id": "c", "type": "function", "function": {"name": "get_weather", "arguments": "{}"}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "rain"},
        {"role": "assistant", "content": "Take a coat."},
    ]
    output = check(json.dumps(messages)).stdout
    assert "Tools that no rule maps: get_weather" in output
    assert "No reply had any state" not in output
    assert "No reply had any state" in check(json.dumps(messages[-1:])).stdout


def test_text_from_the_file_cannot_style_the_terminal():
    text = chat("[red]\x1b[2J\u202e\ud800. Your cart total is $40.", id="\x1b]0;title\x07")
    output = check(text, color=True).stdout
    assert r"[red]\x1b[2J\u202e\ud800" in output
    assert r"Conversation \x1b]0;title\x07" in output


def test_bad_files_are_named_with_their_line(tmp_path):
    conversations, rules = tmp_path / "log.jsonl", tmp_path / "rules.yaml"
    conversations.write_text(RIGHT + "oops\n", encoding="utf-16")
    rules.write_text("version: 1\nnonsense: true\n")
    for flags, place in [([], f"{conversations}:2: "), (["--rules", str(rules)], f"{rules}:2: ")]:
        result = CliRunner().invoke(main, ["check", str(conversations), *flags])
        assert result.exit_code == 2
        assert place in result.stderr


def test_a_long_file_shows_progress_on_a_terminal_only(tmp_path):
    path = tmp_path / "long.jsonl"
    path.write_text(RIGHT + " " * 300_000)
    command = [sys.executable, "-m", "statecheck", "check", str(path), "--json"]
    assert b"Checking" not in subprocess.run(command, capture_output=True, check=True).stderr

    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        environment = {**os.environ, "TERM": "xterm"}
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, env=environment, check=True)
        assert b"Checking" in shown.read(4096)
    assert json.loads(run.stdout)["verdict"] == "agree"
