"""Gates on the real checker, over the state of `chat.EVENTS`."""

import json
from collections.abc import Iterable
from typing import Any

from tests.support import chat

from statecheck.gate.policy import Policy
from statecheck.gate.stream import StreamGate
from statecheck.gate.text import Decision, Gate
from statecheck.judge.checker import Checker
from statecheck.ruleset.rules import Rules
from statecheck.wire.chat.request import read_conversation
from statecheck.wire.chat.stream import ChatStream
from statecheck.wire.reply import Failure

NOTICE = Rules().notice
_CONVERSATION = read_conversation(json.dumps(chat.request()).encode())
_CHECKERS = {mode: Checker(Rules(), mode) for mode in ("flag", "block", "correct")}


def gate(mode: str, *, structured: bool = False, failure: Failure | None = None, **policy: Any) -> Gate:
    checker = _CHECKERS[mode]
    baseline = failure or checker.prepare(_CONVERSATION)
    return Gate(checker, baseline, "chk_test", Policy(**policy), structured=structured)


def stream_gate(mode: str, **options: Any) -> StreamGate:
    return StreamGate(gate(mode, **options), ChatStream())


def run(mode: str, reads: bytes | Iterable[bytes], **options: Any) -> tuple[bytes, Decision]:
    """What the client receives, and the decision."""
    stream, out = stream_gate(mode, **options), b""
    for data in [reads] if isinstance(reads, bytes) else reads:
        out += (data if stream.transparent else b"") + stream.feed(data)
    out += stream.finish()
    assert stream.decision
    return out, stream.decision
