"""The tool calls of a log, each with its result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from statecheck.folding.ledger import batches
from statecheck.ruleset.results import read_data
from statecheck.ruleset.rules import Rules
from statecheck.ruleset.tool_events import read_arguments
from statecheck.state.conversation import Conversation, ToolCall
from statecheck.state.values import Json, flaw, known
from statecheck.text.tool_names import Purpose, purpose

_USUAL_FAILURE = Rules().failure
# Failures that the engine's default would take for results.
_OTHER_FAILURES = (
    r"^\W*(sorry|unable|cannot|could not|couldn't|invalid|no such)\b",
    r"^[^{\[]{0,60}\b(not found|does not exist|not allowed|denied)\b",
    r'^\s*\{\s*"(status|result)"\s*:\s*"(error|fail\w*)"',
    r'^\s*\{\s*"(errors|error_?(code|message))"\s*:\s*(\[\s*[{"]|"[^"]|[1-9])',
)
_FAILURE_START = r"^\W*(error|exception|failed|failure|traceback)\b(?!\x22)"
_CLOCK = re.compile(
    r"(?i)(\b(?:(?:current|today's) (?:date and time|date|time|datetime)|today|now)(?: is:?|:) ?)"
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d)?"
)
_LONGEST_TOOL_NAME = 200
_MOST_REPLIES, _LONGEST_REPLY = 2000, 4000


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    tool: str
    args: dict[str, Json]
    result: Json  # the text itself, if it is not JSON


@dataclass(slots=True)
class Tool:
    name: str
    purpose: Purpose
    calls: list[Call] = field(default_factory=list)  # the successful ones
    arguments: dict[str, None] = field(default_factory=dict)  # of any call, in order
    failures: dict[str, None] = field(default_factory=dict)  # the unusual patterns that its failures fit

    @property
    def failure(self) -> str | None:
        return "(?i)" + "|".join([_FAILURE_START, *self.failures]) if self.failures else None


class Traffic:
    def __init__(self, conversations: Iterable[Conversation]) -> None:
        self.tools: dict[str, Tool] = {}
        self.threads: list[list[Call]] = []  # each conversation's successful calls, in order
        self.replies: dict[str, None] = {}  # a sample, for the words that they use
        self.clock: str | None = None
        self._seen: dict[tuple[ToolCall, int], Call | None] = {}  # logged requests resend their history
        for conversation in conversations:
            self._add(conversation)

    def _add(self, conversation: Conversation) -> None:
        for message in conversation.messages:
            if message.role in ("system", "developer") and self.clock is None:
                self.clock = _clock(message.text)
            if message.role == "assistant" and len(self.replies) < _MOST_REPLIES:
                self.replies[message.text[:_LONGEST_REPLY]] = None
            for made in message.tool_calls:
                self._tool(made)
        answered = (self._call(batch.call, batch.text) for batch in batches(conversation) if batch.call)
        thread = [call for call in answered if call is not None]
        if self.threads and thread[: len(self.threads[-1])] == self.threads[-1]:
            self.threads.pop()
        self.threads.append(thread)

    def _tool(self, made: ToolCall) -> Tool | None:
        if not made.name.strip() or len(made.name) > _LONGEST_TOOL_NAME:
            return None
        if made.name not in self.tools:
            self.tools[made.name] = Tool(made.name, purpose(made.name))
        self.tools[made.name].arguments.update(dict.fromkeys(_arguments(made)))
        return self.tools[made.name]

    def _call(self, made: ToolCall, text: str) -> Call | None:
        identity = made, hash(text)
        if identity not in self._seen:
            tool = self._tool(made)
            self._seen[identity] = _answer(tool, made, text) if tool else None
        return self._seen[identity]


def _answer(tool: Tool, made: ToolCall, text: str) -> Call | None:
    if _USUAL_FAILURE.search(text):
        return None
    if pattern := next((p for p in _OTHER_FAILURES if re.search(p, text, re.IGNORECASE)), None):
        tool.failures[pattern] = None
        return None
    try:
        result = known(read_data(text))
    except ValueError:
        result = text.strip()
    if flaw(result) or (isinstance(result, dict) and _says_failed(result)):
        return None
    tool.calls.append(Call(tool.name, _arguments(made), result))
    return tool.calls[-1]


def _says_failed(result: dict[str, Json]) -> bool:
    return bool(result.get("error")) or result.get("success") is False or result.get("ok") is False


def _arguments(made: ToolCall) -> dict[str, Json]:
    arguments = read_arguments(made)
    return arguments if isinstance(arguments, dict) else {}


def _clock(prompt: str) -> str | None:
    match = _CLOCK.search(prompt)
    if match is None:
        return None
    return match[1] + (r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)" if match[2] else r"(\d{4}-\d\d-\d\d)")
