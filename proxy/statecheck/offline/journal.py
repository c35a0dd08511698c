"""A file of answers that grows as they come, so that a run can be stopped and taken up again."""

import json
import threading
from pathlib import Path

from statecheck.offline.answers import Answer, read_answers, write_answer
from statecheck.textfiles import UnreadableFile, decode

_LINE_START = b'{"custom_id": "q_'


class Journal:
    def __init__(self, path: Path) -> None:
        """Makes the file ready to be added to. Raises OSError, or UnreadableFile if it is something else."""
        self._path, self._lock = path, threading.Lock()
        with path.open("a+b") as file:
            file.seek(0)
            data = file.read()
            if json.detect_encoding(data) not in ("utf-8", "utf-8-sig"):
                raise UnreadableFile("must be UTF-8 for answers to be added to it")
            last = data.rpartition(b"\n")[2]
            whole = data.removesuffix(last) if _is_cut_off(last) else data
            self.earlier = list(read_answers(decode(whole)))
            if whole != data:
                file.truncate(len(whole))
            elif last:
                file.write(b"\n")

    def add(self, custom_id: str, answer: Answer) -> None:
        with self._lock, self._path.open("ab") as file:
            file.write(write_answer(custom_id, answer).encode() + b"\n")


def _is_cut_off(line: bytes) -> bool:
    """Whether a run was killed as it wrote this line."""
    if not line or not _LINE_START.startswith(line[: len(_LINE_START)]):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False
