"""The tool calls of a log, each with its result."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from statecheck.folding.ledger import batches
from statecheck.folding.results.calls import read_call
from statecheck.folding.results.records import place_of
from statecheck.state.conversation import Conversation, ToolCall
from statecheck.state.values import Json
from statecheck.text.tool_names import Purpose, purpose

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
    result: Json  # out of its wrappers
    is_state: bool  # with no rule, the result would be kept


@dataclass(slots=True, eq=False)
class Tool:
    name: str
    purpose: Purpose
    calls: list[Call] = field(default_factory=list)  # the successful ones
    arguments: dict[str, None] = field(default_factory=dict)  # of any call, in order
    stays_inferred: bool = False  # a rule would know less than is worked out without one


class Traffic:
    def __init__(self, conversations: Iterable[Conversation]) -> None:
        self.tools: dict[str, Tool] = {}
        self.threads: list[list[Call]] = []  # each conversation's successful calls, in order
        self.replies: dict[str, None] = {}  # a sample, for the words that they use
        self.clock: str | None = None
        self._described: dict[str, str] = {}
        self._seen: dict[tuple[ToolCall, int], Call | None] = {}  # logged requests resend their history
        for conversation in conversations:
            self._add(conversation)

    def _add(self, conversation: Conversation) -> None:
        self._described.update((tool.name, tool.description) for tool in conversation.tools)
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
        description = self._described.get(made.name, "")
        named, asked = purpose(made.name, description), read_call(made, "", description)
        tool = self.tools.setdefault(made.name, Tool(made.name, named))
        tool.arguments.update(dict.fromkeys(asked.arguments))
        # An argument says what this call does, and one rule cannot fit every such operation.
        tool.stays_inferred |= asked.purpose != named
        return tool

    def _call(self, made: ToolCall, text: str) -> Call | None:
        identity = made, hash(text)
        if identity not in self._seen:
            tool = self._tool(made)
            self._seen[identity] = self._answer(tool, made, text) if tool else None
        return self._seen[identity]

    def _answer(self, tool: Tool, made: ToolCall, text: str) -> Call | None:
        read = read_call(made, text, self._described.get(made.name, ""))
        if read.failed:
            return None
        if not tool.calls or read.may_write:  # where the name is silent, each result may tell otherwise
            tool.purpose = read.purpose
        is_state = read.result != [] and place_of(read) is not None
        tool.calls.append(Call(tool.name, read.arguments, read.result, is_state))
        return tool.calls[-1]


def _clock(prompt: str) -> str | None:
    match = _CLOCK.search(prompt)
    if match is None:
        return None
    return match[1] + (r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)" if match[2] else r"(\d{4}-\d\d-\d\d)")
