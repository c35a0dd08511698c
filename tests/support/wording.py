"""Replies with their expected candidates marked in the text.

In "The total is «$40|$55».", $40 is wrong and $55 is right. In "Is the total ‹$40›?", $40 is passed over.
"""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pytest

from statecheck import Rules, Verdict, check, events
from statecheck.claims.candidate import Candidate
from statecheck.claims.proposer import Proposer
from statecheck.judge.baseline import Baseline
from statecheck.judge.checker import Checker
from statecheck.ruleset.parse import parse_rules
from statecheck.scoring.model import shipped
from statecheck.text.intake import Intake
from statecheck.wire.chat.request import read_conversation

_PAIR = re.compile(r"«([^|»]*)\|([^»]*)»")


def each(*rows: str | tuple[Any, ...], names: str = "reply") -> pytest.MarkDecorator:
    return pytest.mark.parametrize(names, rows)


def wrong_form(reply: str) -> str:
    return _PAIR.sub(r"\1", reply)


def right_form(reply: str) -> str:
    return _PAIR.sub(r"\2", reply)


@dataclass(frozen=True)
class World:
    """What a reply is held against. Each method that adds to it returns a new one."""

    rules: Rules | None = None
    messages: tuple[dict[str, Any], ...] = ()
    now: datetime | None = None

    def ruled(self, text: str) -> "World":
        return replace(self, rules=parse_rules(f"version: 1\n{text}"))

    def said(self, role: str, text: str | None, **more: Any) -> "World":
        return replace(self, messages=(*self.messages, {"role": role, "content": text, **more}))

    def after(self, *happened: dict[str, Any]) -> "World":
        return self.said("user", "Well?", state_events=list(happened))

    def called(self, tool: str, result: Any, **args: Any) -> "World":
        call = tool_call(tool, f"call_{len(self.messages)}", **args)
        asked = self.said("assistant", None, tool_calls=[call])
        return asked.said("tool", json.dumps(result), tool_call_id=call["id"])

    def check(self, reply: str | dict[str, Any]) -> Verdict:
        return check(reply, messages=self.messages, rules=self.rules, now=self.now)

    def baseline(self) -> Baseline:
        """As the proxy sees it in `correct` mode, which `check` does not offer."""
        conversation = read_conversation(json.dumps({"messages": self.messages}).encode())
        return Checker(self.rules or Rules(), "correct").prepare(conversation)

    def corrected(self, reply: str) -> str | None:
        """What `correct` mode delivers, or None if it blocks the reply."""
        review = self.baseline().review(reply)
        return None if review.action == "block" else review.corrected(reply)

    def assert_catches(self, reply: str) -> None:
        """The findings cover exactly the wrong words, and with the right words the reply agrees."""
        text = wrong_form(reply)
        verdict = self.check(text)
        for start, end in sorted({(f.start, f.end) for f in verdict.findings}, reverse=True):
            text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
        assert text == _PAIR.sub(r"«\1»", reply), (text, verdict.notes)
        verdict = self.check(right_form(reply))
        assert verdict.verdict == "agree", (verdict.findings, verdict.notes)

    def assert_unread(self, reply: str) -> None:
        """The grammar takes nothing in it for wrong, and whatever the scorer makes of it is not enforced."""
        text = re.sub("[‹›]", "", reply)
        assert not any(candidate.is_undoubted for candidate in self.candidates(text))
        assert self.baseline().review(text).action in ("pass", "flag")

    def candidates(self, reply: str) -> list[Candidate]:
        """What the readers propose, before any score."""
        proposer = Proposer(self.baseline().context.with_results, shipped().fit)
        units = (unit for batch, _ in Intake(structured=False).feed(reply, final=True) for unit in batch)
        found = [candidate for unit in units for candidate in proposer.propose(unit)]
        proposer.reconsider(found, ())
        return found

    def assert_reads(self, reply: str) -> None:
        """The grammar takes exactly the wrong words for wrong, and has nothing against the right ones."""
        wrong, right = wrong_form(reply), right_form(reply)
        read = [wrong[each.start : each.end] for each in self.candidates(wrong) if each.is_undoubted]
        assert read == [pair[0] for pair in _PAIR.findall(reply)]
        assert not any(each.is_undoubted for each in self.candidates(right))
        self.assert_no_finding(right)

    def assert_doubts(self, reply: str, reason: str) -> None:
        """The marked words carry this doubt, and the reply is not enforced against."""
        marked = [c for c in self.candidates(re.sub("[‹›]", "", reply)) if c.start == reply.index("‹")]
        assert any(reason in (*candidate.doubts, candidate.reason) for candidate in marked), marked
        assert self.baseline().review(re.sub("[‹›]", "", reply)).action in ("pass", "flag")

    def assert_no_finding(self, reply: str) -> None:
        findings = self.check(reply).findings
        assert not findings, findings

    def assert_passes_over(self, reply: str, reason: str) -> None:
        """There is no finding, and the marked words were seen and passed over for this reason."""
        verdict = self.check(re.sub("[‹›]", "", reply))
        reasons = {note.reason for note in verdict.notes if note.start == reply.index("‹")}
        assert not verdict.findings, verdict.findings
        assert reason in reasons, verdict.notes


def holding(**values: Any) -> World:
    return World().after(*(events.set(path, value) for path, value in values.items()))


def tool_call(tool: str, call_id: str = "call_new", **args: Any) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
