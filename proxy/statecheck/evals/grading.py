"""Judging a reply, the original or a new one, against a case's state."""

from copy import copy
from dataclasses import replace

from statecheck.assembly import build_checker
from statecheck.evals.case import Case, JsonObject
from statecheck.evals.rejudge import reproved
from statecheck.judge.verdict import Verdict
from statecheck.offline.reader import Reader
from statecheck.rulefiles import load_rules
from statecheck.ruleset.rules import Rules
from statecheck.state.values import dumps
from statecheck.textfiles import UnreadableFile
from statecheck.transcripts.judging import judge_transcript
from statecheck.transcripts.reading import read_transcripts

RULES_VARIABLE = "STATECHECK_RULES"

_REPLY_FIELDS = ("content", "tool_calls", "function_call")


class MissingRules(ValueError):
    """Without its rules a case has little to check, so that a wrong reply would pass."""


class Grader:
    def __init__(self, rules_name: str | None, reader: Reader | None = None) -> None:
        """Raises RulesError."""
        self._reader = reader
        self._has_rules = rules_name is not None
        self._checker = build_checker(Rules() if rules_name is None else load_rules(rules_name))

    def with_reader(self, reader: Reader) -> "Grader":
        grader = copy(self)
        grader._reader = reader
        return grader

    def require_rules(self, case: Case) -> None:
        if not self._has_rules and case.get("rules_revision") not in (None, self._checker.rules.revision):
            raise MissingRules(
                f"{case['id']} was judged with rules: set {RULES_VARIABLE} to the file or pack"
            )

    def grade(self, case: Case, reply: JsonObject | None = None) -> Verdict:
        """`reply` is an assistant message to put in the original's place. Raises MissingRules."""
        self.require_rules(case)
        *history, original = case["messages"]
        # Only these fields are taken, so that a provider cannot tag events.
        answer = {key: (original if reply is None else reply).get(key) for key in _REPLY_FIELDS}
        if reply is not None and not any(answer.values()):
            return self._checker.unchecked(case["id"], "the reply is empty")
        # An id that starts like a check's has its last reply judged, and no other.
        line = {**case, "id": f"chk_{case['id']}", "messages": [*history, {"role": "assistant", **answer}]}
        try:
            [transcript] = read_transcripts(dumps(line), self._checker.rules)
        except UnreadableFile as error:
            return self._checker.unchecked(case["id"], error.problem)
        judged = next(judge_transcript(self._checker, transcript))
        verdict = self._reader.rejudge(judged).verdict if self._reader else judged.verdict
        if verdict.reader is None:
            return reproved(case, judged)
        if verdict.reader.failure and not verdict.findings:  # or a broken reader would pass every reply
            return replace(
                verdict, verdict="unchecked", reason=f"the model reader failed: {verdict.reader.failure}"
            )
        return verdict


def passes(verdict: Verdict) -> bool:
    return verdict.verdict in ("agree", "no_claims")


def explanation(verdict: Verdict) -> str:
    reasons = [finding.explanation for finding in verdict.findings] or [verdict.reason or ""]
    return f"{verdict.verdict}: {' '.join(reasons)}".removesuffix(": ")
