"""The questions that have no answer yet, and the Batch input files that ask them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from statecheck.offline.answers import Answer, Answers, Failure, question_id
from statecheck.reader.question import SCHEMA, Question

# OpenAI's limits on one input file.
MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000

_CHARACTERS_PER_TOKEN = 4
RESPONSE_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "mistakes", "strict": True, "schema": SCHEMA},
}


class Questions:
    """Each holds a whole state, so they wait in `spool` and not in memory."""

    def __init__(self, model: str, answers: Answers, spool: IO[str]) -> None:
        self.model, self._answers, self._spool = model, answers, spool
        self._ids: set[str] = set()
        self._characters = 0

    def note(self, question: Question) -> Answer:
        """A source of answers that only takes the questions down."""
        custom_id = question_id(self.model, question)
        if custom_id not in self._ids and not self._answers.has(custom_id):
            self._ids.add(custom_id)
            self._characters += sum(len(message["content"]) for message in question.messages)
            self._spool.write(json.dumps([custom_id, question.prompt]) + "\n")
        return Failure("it has not been asked yet")

    @property
    def tokens(self) -> int:
        """Roughly."""
        return self._characters // _CHARACTERS_PER_TOKEN

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[tuple[str, Question]]:
        self._spool.seek(0)
        for line in self._spool:
            custom_id, prompt = json.loads(line)
            yield custom_id, Question(prompt)

    def untried_first(self) -> Iterator[tuple[str, Question]]:
        """Or questions that always fail would stop each later run before it reached the rest."""
        tried = set(filter(self._answers.was_tried, self._ids))
        yield from (item for item in self if item[0] not in tried)
        yield from (item for item in self if item[0] in tried)


def write_requests(questions: Questions, path: Path) -> list[Path]:
    """Writes OUT.jsonl, and OUT.2.jsonl and so on where one batch cannot hold them all."""
    paths, count, size = [path], 0, 0
    with ExitStack() as files:
        file = files.enter_context(path.open("wb"))
        for custom_id, question in questions:
            line = _request(custom_id, questions.model, question)
            if count and (count == MOST_REQUESTS or size + len(line) > MOST_BYTES):
                paths.append(path.with_name(f"{path.stem}.{len(paths) + 1}{path.suffix}"))
                file, count, size = files.enter_context(paths[-1].open("wb")), 0, 0
            file.write(line)
            count, size = count + 1, size + len(line)
    return paths


def _request(custom_id: str, model: str, question: Question) -> bytes:
    # No temperature or token limit: some models refuse each, and a batch has no second try.
    body = {"model": model, "messages": question.messages, "response_format": RESPONSE_FORMAT}
    request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
    return json.dumps(request).encode() + b"\n"
