"""Runs the example cases that a rules file carries."""

from collections.abc import Iterator
from dataclasses import dataclass

from statecheck.judge.checker import Checker
from statecheck.judge.rule_use import RuleUse
from statecheck.judge.verdict import Finding
from statecheck.ruleset.constraints import Example
from statecheck.state.conversation import Conversation, Message, Tag, ToolCall
from statecheck.state.errors import StateError
from statecheck.state.values import dumps


@dataclass(frozen=True, slots=True)
class ExampleResult:
    name: str
    problems: tuple[str, ...]


def run_examples(checker: Checker, use: RuleUse | None = None) -> list[ExampleResult]:
    """`use` is told of each example."""
    examples = checker.rules.examples
    return [ExampleResult(example.name, tuple(_problems(checker, example, use))) for example in examples]


def _problems(checker: Checker, example: Example, use: RuleUse | None) -> Iterator[str]:
    call = example.tool_call
    calls = [ToolCall("reply", call.tool, dumps(call.args))] if call else []
    try:
        baseline = checker.prepare(_conversation(example))
        review = baseline.review(example.reply, calls)
    except StateError as error:
        yield str(error)
        return
    if use:
        use.observe(baseline, calls)
    for wrong in example.wrong:
        if not any(_is_about(finding, wrong, example.reply) for finding in review.findings):
            yield f'"{wrong}" was not flagged'
    for finding in review.findings:
        if not any(_is_about(finding, wrong, example.reply) for wrong in example.wrong):
            words = finding.rule if finding.start is None else example.reply[finding.start : finding.end]
            yield f'"{words}" was flagged: {finding.explanation}'


def _is_about(finding: Finding, wrong: str, reply: str) -> bool:
    if finding.start is None:
        return finding.rule == wrong
    flagged = reply[finding.start : finding.end]
    return wrong in flagged or (flagged in wrong and wrong in reply)


def _conversation(example: Example) -> Conversation:
    messages = [Message("system", example.system or ""), Message("user", example.user or "")]
    for number, call in enumerate(example.calls):
        result = call.result if isinstance(call.result, str) else dumps(call.result)
        messages += [
            Message("assistant", tool_calls=(ToolCall(str(number), call.tool, dumps(call.args)),)),
            Message("tool", result, tool_call_id=str(number)),
        ]
    return Conversation(tuple(messages), (Tag(dumps(example.events).encode(), "events"),), example.now)
