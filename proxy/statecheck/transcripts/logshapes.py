"""The shapes in which people log conversations, each brought to one: a request body and its answers."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from statecheck.textfiles import UnreadableFile
from statecheck.transcripts.documents import Document
from statecheck.wire.api import Api
from statecheck.wire.rawjson import JsonObject
from statecheck.wire.reply import Reply
from statecheck.wire.request import UnreadableRequest
from statecheck.wire.responses.api import RESPONSES
from statecheck.wire.shapes import api_of, check_entry, is_item, read_any_reply

_SHAPES = (
    '{"messages": [...]}, {"input": [...]}, a list of messages, or {"request": {...}, "response": {...}}'
)


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    api: Api
    body: JsonObject  # a request to that API, perhaps with an `id`, `state`, `events` and `now`
    key: str  # under which the file lists the conversation
    response: Reply | None = None  # where one was logged; an error has no choices

    @property
    def length(self) -> int:
        listed = self.body["input" if self.api is RESPONSES else "messages"]
        return len(listed) if isinstance(listed, list) else 1

    @property
    def is_case(self) -> bool:
        return self.body.keys() >= {"schema", "verdict"}

    @property
    def is_recorded(self) -> bool:
        """`serve --record` names a line after its check. Only its last reply is new; the rest is resent."""
        return str(self.body.get("id")).startswith("chk_")


def read_entries(documents: Iterable[Document]) -> Iterator[Entry]:
    """One entry for each document, except that a run of bare messages is one conversation."""
    for (are_messages, _), run in groupby(documents, lambda d: (_is_message(d.value), d.array)):
        if are_messages:
            messages = list(run)
            body = {"messages": [message.value for message in messages]}
            api = api_of(body)
            for message in messages:
                _check_message(message.value, "the message", api, message.line)
            yield _entry(body, messages[0].line)
        else:
            yield from (_entry(document.value, document.line) for document in run)


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or value.keys() & {"messages", "request"}:
        return False
    return "role" in value or is_item(value)


def _entry(value: object, line: int) -> Entry:
    body = {"messages": value} if isinstance(value, list) else value
    if not isinstance(body, dict):
        raise UnreadableFile(f"not a conversation: expected {_SHAPES}", line)
    if "request" in body and "messages" not in body:
        body = {**_payload(body["request"], "request", line), **body}
    key = "messages" if "messages" in body else "input"
    if key not in body:
        keys = ", ".join(list(body)[:8]) or "none"
        raise UnreadableFile(f'no "messages" or "input" (the keys are: {keys}); expected {_SHAPES}', line)
    api, listed = api_of(body), body[key]
    if not (isinstance(listed, list) or (key == "input" and isinstance(listed, str))):
        raise UnreadableFile(f"{key}: must be an array", line)
    for index, message in enumerate(listed if isinstance(listed, list) else ()):
        _check_message(message, f"{key}[{index}]", api, line)
    logged = "response" if "response" in body else "output" if "output" in body and key == "input" else None
    response = _response(body["response"] if logged == "response" else body, line) if logged else None
    rest = {name: value for name, value in body.items() if name not in ("request", logged, key)}
    return Entry(line, api, rest | {"input" if api is RESPONSES else "messages": listed}, key, response)


def _check_message(message: object, where: str, api: Api, line: int) -> None:
    try:
        check_entry(message, where, api)
    except UnreadableRequest as error:
        raise UnreadableFile(str(error), line) from None


def _response(logged: object, line: int) -> Reply:
    response = {} if logged is None else _payload(logged, "response", line)
    if logged is None or response.get("error"):
        return Reply()
    if response.keys().isdisjoint(("choices", "output", "role")):
        raise UnreadableFile(
            'response: has no "choices", "output" or "role"; expected a whole response', line
        )
    choices = response.get("choices")
    for index, choice in enumerate(choices if isinstance(choices, list) else ()):
        if not (isinstance(choice, dict) and isinstance(choice.get("message"), dict)):
            problem = "has no message; log the whole completion, not the chunks of a stream"
            raise UnreadableFile(f"response.choices[{index}] {problem}", line)
    try:
        return Reply() if choices == [] else read_any_reply(response)
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(f"response: {error}", line) from None


def _payload(logged: object, name: str, line: int) -> JsonObject:
    """An HTTP body, which loggers keep as it is or as JSON text, bare or under `body`."""
    if isinstance(logged, dict) and "body" in logged:
        logged = logged["body"]
    if isinstance(logged, str):
        try:
            logged = json.loads(logged, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            raise UnreadableFile(f"{name}: is text, but not JSON", line) from None
    if not isinstance(logged, dict):
        raise UnreadableFile(f"{name}: must be a JSON object", line)
    return logged
