"""The model reader's answers, in the form of OpenAI's Batch output."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from statecheck.reader.answer import BadAnswer, read_answer
from statecheck.reader.question import Question
from statecheck.textfiles import UnreadableFile
from statecheck.transcripts.documents import read_documents

_LONGEST_REASON = 200
_SHAPE = 'expected Batch output: {"custom_id": ..., "response": {"body": {"choices": [...]}}}'


@dataclass(frozen=True, slots=True)
class Failure:
    reason: str


Answer = str | Failure


def question_id(model: str, question: Question) -> str:
    """From the question itself, so that an answer is never applied to a reply or a state that has changed."""
    digest = sha256(f"{model}\n{question.prompt}".encode(errors="replace"))
    return f"q_{digest.hexdigest()[:32]}"


class Answers:
    """The best answer so far to each question."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._by_id: dict[str, Answer] = {}
        self._used: set[str] = set()

    def add(self, custom_id: str, answer: Answer) -> None:
        """Files come in any order, so a failure never replaces the answer of a second try."""
        if _is_usable(answer) or not self.has(custom_id):
            self._by_id[custom_id] = answer

    def has(self, custom_id: str) -> bool:
        return _is_usable(self._by_id.get(custom_id))

    def was_tried(self, custom_id: str) -> bool:
        return custom_id in self._by_id

    def to(self, question: Question) -> Answer:
        self._used.add(custom_id := question_id(self._model, question))
        return self._by_id.get(custom_id, Failure("there is no answer to its question"))

    @property
    def unused(self) -> int:
        return len(self._by_id.keys() - self._used)


def _is_usable(answer: Answer | None) -> bool:
    if not isinstance(answer, str):
        return False
    try:
        read_answer(answer)
    except BadAnswer:
        return False
    return True


def write_answer(custom_id: str, answer: Answer) -> str:
    """One line of Batch output."""
    if isinstance(answer, Failure):
        return json.dumps({"custom_id": custom_id, "response": None, "error": {"message": answer.reason}})
    body = {"choices": [{"index": 0, "message": {"role": "assistant", "content": answer}}]}
    return json.dumps({"custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None})


def read_answers(text: str) -> Iterator[tuple[str, Answer]]:
    """Each `custom_id` of a Batch output or error file, with its answer. Raises `UnreadableFile`."""
    for document in read_documents(text):
        record = document.value
        if not isinstance(record, dict) or not isinstance(record.get("custom_id"), str):
            raise UnreadableFile(f'has no "custom_id"; {_SHAPE}', document.line)
        if record.keys().isdisjoint(("response", "error")):
            problem = "is a request, not its answer" if "body" in record else 'has no "response" or "error"'
            raise UnreadableFile(f"{problem}; {_SHAPE}", document.line)
        if not isinstance(record.get("response"), dict | None):
            raise UnreadableFile(f'"response" is not an object; {_SHAPE}', document.line)
        yield record["custom_id"], _answer(record)


def _answer(record: dict[str, Any]) -> Answer:
    body, status = _at(record, "response", "body"), _at(record, "response", "status_code")
    if error := record.get("error") or _at(body, "error"):
        return Failure(str(_at(error, "message") or _at(error, "code") or error)[:_LONGEST_REASON])
    if status not in (200, None):
        return Failure(f"the request failed with status {status}"[:_LONGEST_REASON])
    choices = _at(body, "choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    content = _at(choice, "message", "content")
    if isinstance(content, list):
        content = "".join(text for part in content if isinstance(text := _at(part, "text"), str))
    if _at(choice, "message", "refusal"):
        return Failure("the model refused")
    if _at(choice, "finish_reason") == "length" and not _is_usable(content):
        return Failure("the answer was cut off at the model's token limit")
    return content if isinstance(content, str) and content else Failure("the response holds no text")


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
