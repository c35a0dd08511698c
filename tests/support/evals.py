"""Cases of each shape for the `cases` commands, with the verdicts that the real checker gives them."""

import json
from contextlib import closing
from datetime import timedelta

from click.testing import CliRunner
from tests.support.chat import completion

from statecheck import events
from statecheck.cli import main
from statecheck.judge.checker import Checker
from statecheck.rulefiles import load_rules
from statecheck.ruleset.rules import Rules
from statecheck.state.values import dumps, loads
from statecheck.store.casewriter import CaseWriter, NewCase
from statecheck.store.urls import open_database
from statecheck.transcripts.judging import judge_transcript
from statecheck.transcripts.reading import read_transcripts

RIGHT = "Your cart total is $55.50."
WRONG = "Your cart total is $40."
AWKWARD = 'file://notes.txt {{ 7 * 7 }} {{ env.HOME }} {% if %} {# #} "\\{" \x1b[2J é😀\n'
EVENTS = [
    events.set("cart.total", 40),
    events.set("cart.total", 55.5),
    events.set("orders.B2002", {"id": "B2002", "status": "shipped", "total": 25, "refunded": 0}),
]
PARAMETERS = {
    "type": "object",
    "properties": {"amount": {"$ref": "#/$defs/Amount"}},
    "$defs": {"Amount": {"type": "number", "description": "At most {{ env.HOME }}"}},
}
TOOLS = [
    {
        "type": "function",
        "function": {"name": "refund_order", "description": "Pay back.", "parameters": PARAMETERS},
    }
]


def refund(amount):
    arguments = json.dumps({"order_id": "B2002", "amount": amount})
    return [
        {"id": "call_1", "type": "function", "function": {"name": "refund_order", "arguments": arguments}}
    ]


def case(
    id, reply=WRONG, *, ask="And now?", history=(), calls=None, rules="shop", in_session=False, **fields
):
    question = {"role": "user", "content": ask, "state_events": EVENTS}
    answer = {"role": "assistant", "content": reply, **({"tool_calls": calls} if calls else {})}
    record = {"id": id, "messages": [*history, question, answer]}
    checker = Checker(load_rules(rules) if rules else Rules())
    [transcript] = read_transcripts(dumps(record), checker.rules)
    [judged] = judge_transcript(checker, transcript)
    if in_session:
        del question["state_events"]
        record |= {"session": "s1", "snapshot": judged.baseline.snapshot()}
    defaults = {
        "schema": 1,
        "created_at": "2025-05-15T15:00:00+00:00",
        "session": None,
        "model": "m",
        "rules_revision": checker.rules.revision,
        "group": "g1",
        "summary": "stale cart.total",
        "label": None,
        "choice": 0,
        "verdict": judged.verdict.to_dict(),
    }
    return loads(dumps(defaults | record | fields))


def each_shape():
    lookup = {"id": "call_0", "type": "function", "function": {"name": "find", "arguments": '{"q": "B2002"}'}}
    history = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": "package:fs:readFileSync"},
        {"role": "assistant", "content": "", "tool_calls": [lookup]},
        {"role": "tool", "tool_call_id": "call_0", "content": "[1, 2]"},
    ]
    return [
        case("chk_tagged", ask=AWKWARD),
        case("chk_session", in_session=True),
        case("chk_tools", "", ask="Refund it.", history=history, calls=refund(30), tools=TOOLS),
        case("chk_false", label="false_alarm"),
    ]


def script(provider, text, calls=None):
    provider.answer(completion(text, **({"tool_calls": calls} if calls else {})))


def fill(url, records, tenant="default"):
    with closing(open_database(url)) as database:
        CaseWriter(database, 10**9, timedelta(days=7)).add([NewCase.of(each, tenant) for each in records])
    return url


def lines(records):
    return "".join(dumps(record) + "\n" for record in records)


def run(*arguments, **options):
    return CliRunner().invoke(main, ["cases", *map(str, arguments)], catch_exceptions=False, **options)


def printed(result):
    return [loads(line) for line in result.stdout.splitlines()]
