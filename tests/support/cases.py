"""Cases built from real checks, and replayed by the real command."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from click.testing import CliRunner

from statecheck.cases.record import Origin, build_case
from statecheck.cli import main
from statecheck.gate.policy import Policy
from statecheck.gate.text import Gate
from statecheck.judge.checker import Checker
from statecheck.judge.modes import Modes
from statecheck.ruleset.parse import parse_rules
from statecheck.state.values import dumps, loads
from statecheck.wire.chat.request import read_request
from statecheck.wire.reply import Choice, Reply

NOW = datetime(2031, 3, 10, 9, tzinfo=UTC)
NO_RULES = "version: 1"


def setting(**values):
    """A user's message that sets each path; __ in a name stands for a dot."""
    events = [
        {"op": "set", "path": path.replace("__", "."), "value": value} for path, value in values.items()
    ]
    return {"role": "user", "content": "Tell me.", "state_events": events}


def checked(messages, *replies, rules=NO_RULES, id="chk_1", **body):
    """The request, its baseline and the decision on the replies."""
    checker = Checker(parse_rules(rules))
    request = read_request(json.dumps({"model": "m", "messages": messages, **body}).encode())
    baseline = checker.prepare(request.conversation)
    gate = Gate(checker, baseline, id, Policy(), structured=request.structured)
    for index, text in enumerate(replies):
        gate.feed(index, text)
    return request, baseline, gate.finish(Reply(tuple(Choice(*each) for each in enumerate(replies))))


def case(messages, *replies, key=b"key", credentials=(), origin=None, **options):
    request, baseline, decision = checked(messages, *replies, **options)
    origin = origin or Origin(NOW, "m")
    record = build_case(
        request, baseline, decision.reply, decision.verdict, origin, key=key, credentials=credentials
    )
    return loads(dumps(record))


def read_case(messages, reply, answer, *, credentials=(), origin=None, **options):
    """The case of a reply about which the model reader gave `answer`: text, or a list of mistakes."""
    request, baseline, decision = checked(messages, reply, **options)
    text = answer if isinstance(answer, str) else json.dumps({"mistakes": answer})
    review = baseline.confirm(reply, baseline.review(reply), text)
    verdict = baseline.verdict(decision.verdict.check_id, [review])
    origin = origin or Origin(NOW, "m")
    record = build_case(
        request, baseline, decision.reply, verdict, origin, key=b"key", credentials=credentials
    )
    return loads(dumps(record))


def doubt_everything(monkeypatch):
    """Makes each finding `likely`, so that no test rests on which wording the reader is unsure of."""
    apply = Modes.apply

    def doubting(modes, finding, *rest, **named):
        return apply(modes, replace(finding, certainty="likely", score=0.6), *rest, **named)

    monkeypatch.setattr(Modes, "apply", doubting)


def with_findings(record, *changes):
    """`record` with a copy of its first finding for each change. None removes a key."""
    first = record["verdict"]["findings"][0]
    findings = [
        {k: v for k, v in (first | each).items() if k not in each or v is not None} for each in changes
    ]
    return record | {"verdict": record["verdict"] | {"findings": findings}}


def spans(verdict):
    return [(f["kind"], f["path"], f["start"], f["end"]) for f in verdict["findings"]]


def replayed(record, folder, rules=NO_RULES):
    """The verdict that `statecheck check` gives."""
    (folder / "case.jsonl").write_text(dumps(record) + "\n")
    (folder / "rules.yaml").write_text(rules)
    arguments = ["check", str(folder / "case.jsonl"), "--rules", str(folder / "rules.yaml"), "--json"]
    return loads(CliRunner().invoke(main, arguments, catch_exceptions=False).stdout)
