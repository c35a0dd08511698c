"""How a session recognises what it has seen, however it is written the second time."""

import hashlib
from decimal import Decimal

import msgspec

from statecheck.state.conversation import Tag, ToolCall
from statecheck.state.events import Event
from statecheck.state.values import EXACT, MAX_DIGITS, Json, dumps, is_number


def digest(*parts: str | bytes) -> str:
    running = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        running.update(b"%d:%b" % (len(data), data))
    return running.hexdigest()[:32]


def event_digest(event: Event) -> str:
    where = [event.op, event.path, event.other, event.name, event.at and event.at.timestamp()]
    return digest(dumps([where, _canonical(event.modulus), _canonical(event.value)]))[:16]


def result_digest(call: ToolCall, text: str) -> str:
    return digest(call.id, call.name, _canonical_text(call.arguments or "{}"), _canonical_text(text))


def tag_digest(tag: Tag) -> str:
    return digest(_canonical_text(tag.json.decode(errors="replace")))


def _canonical(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _canonical(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return EXACT.normalize(value) if is_number(value) else value


def _shortest(text: str) -> int | Decimal:
    number = EXACT.normalize(Decimal(text))
    return int(number) if abs(number.adjusted()) < MAX_DIGITS and number == int(number) else number


# Every result of every request goes through these, so they are not written in Python.
_decode = msgspec.json.Decoder(float_hook=_shortest).decode
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


def _canonical_text(text: str) -> str | bytes:
    try:
        return _encode(_decode(text))
    except (ValueError, ArithmeticError, RecursionError):
        return text
