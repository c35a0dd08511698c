"""How a question is written, and its answer read, in each of the three APIs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from statecheck.wire.api import Api
from statecheck.wire.chat.api import CHAT
from statecheck.wire.messages.api import MESSAGES
from statecheck.wire.responses.api import RESPONSES

Body = dict[str, Any]


class Prompt(NamedTuple):
    messages: Sequence[Mapping[str, str]]
    most_tokens: int
    schema: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Form:
    """The optional parts of a request, each of which some provider refuses."""

    structured: bool = True
    temperature: bool = True
    limit_name: str = "max_tokens"  # in Chat Completions

    def after_refusal(self, complaint: str, prompt: Prompt) -> "Form | None":
        """The form to try next, if there is one."""
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if self.limit_name == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, limit_name="max_completion_tokens")
        return replace(self, structured=False) if self.structured and prompt.schema else None


class Dialect(NamedTuple):
    api: Api
    write: Callable[[Prompt, Form], Body]

    def body(self, model: str, prompt: Prompt, form: Form) -> Body:
        asked = prompt if form.structured else prompt._replace(schema=None)
        return {"model": model, **self.write(asked, form), **({"temperature": 0} if form.temperature else {})}


def _chat(prompt: Prompt, form: Form) -> Body:
    body: Body = {"messages": prompt.messages, form.limit_name: prompt.most_tokens}
    if prompt.schema:
        named = {"name": "answer", "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _responses(prompt: Prompt, _: Form) -> Body:
    body: Body = {"input": prompt.messages, "max_output_tokens": prompt.most_tokens, "store": False}
    if prompt.schema:
        named = {"name": "answer", "strict": True, "schema": prompt.schema}
        body["text"] = {"format": {"type": "json_schema", **named}}
    return body


def _messages(prompt: Prompt, _: Form) -> Body:
    turns = [message for message in prompt.messages if message["role"] != "system"]
    body: Body = {"messages": turns, "max_tokens": prompt.most_tokens}
    if system := [message["content"] for message in prompt.messages if message["role"] == "system"]:
        body["system"] = "\n\n".join(system)
    if prompt.schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.schema}}
    return body


DIALECTS = {
    dialect.api.name: dialect
    for dialect in (Dialect(CHAT, _chat), Dialect(RESPONSES, _responses), Dialect(MESSAGES, _messages))
}
