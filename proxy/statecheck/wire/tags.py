"""Finds the events that an app tagged onto a request, in the ways that all APIs share, and removes them."""

import hmac
import json
import re
from dataclasses import dataclass, field

from statecheck.state.conversation import NO_DISPLAY, Display, Tag
from statecheck.state.errors import MalformedEvent, StateError
from statecheck.state.events import snapshot_tag
from statecheck.wire import rawjson
from statecheck.wire.display import DISPLAY_KEYS, read_display

MESSAGE_KEY = "state_events"
BODY_KEY = "statecheck"

_OPENING = re.compile(r"""<state-event\s++key=(?:"([^"<>]*+)"|'([^'<>]*+)'|([^\s"'<>]++))\s*+>""")
_ESCAPED_LETTER = re.compile(rb"\\u00(?:2[dD]|5[fF]|[67])")
_CLOSING = "</state-event>"
# An event's strings may quote the closing tag, so whole strings are stepped over.
_PAYLOAD = re.compile(r'(?:[^"<]++|"(?:[^"\\\n]++|\\.)*+")*+(?=</state-event>)')


def markers(secret: str | None) -> tuple[bytes, ...]:
    """Bytes that betray a tag in a body which cannot be parsed, and so cannot be cleaned."""
    keys = (rawjson.dumps(MESSAGE_KEY), rawjson.dumps(BODY_KEY))
    return (*keys, secret.encode()) if secret else keys


def may_have_tags(body: bytes, secret: str | None) -> bool:
    """Never wrongly false: a key can also be spelt with escapes, or in UTF-16."""
    if b'"state' in body and (b'"state_events"' in body or b'"statecheck"' in body):
        return True
    return bool(secret and b"state-event" in body) or b"\0" in body[:4] or bool(_ESCAPED_LETTER.search(body))


def without_secret(body: bytes, secret: str | None) -> bytes:
    """With the secret taken out of anything like a tag, such as one that was quoted inside JSON text."""
    if not secret or b"state-event" not in body:
        return body
    spellings = b"|".join(re.escape(each) for each in (secret.encode(), rawjson.dumps(secret)[1:-1]))
    return re.sub(rb"(state-event[^<>]{0,200}?)(?<![\w-])(?:%b)(?![\w-])" % spellings, rb"\1removed", body)


@dataclass(slots=True)
class TagRemover:
    """Works through one request. It notes a mistake rather than raising, so that every tag is removed."""

    secret: str | None
    removed: int = 0
    session: str | None = None
    display: Display = NO_DISPLAY
    problems: list[StateError] = field(default_factory=list)

    def from_message(self, message: dict[str, bytes], source: str, *, enabled: bool) -> list[Tag]:
        if MESSAGE_KEY not in message:
            return []
        self.removed += 1
        events = message.pop(MESSAGE_KEY)
        return self._batch(events, source, f"{source}.{MESSAGE_KEY}") if enabled else []

    def from_body(self, body: dict[str, bytes], *, enabled: bool) -> list[Tag]:
        if BODY_KEY not in body:
            return []
        self.removed += 1
        raw = body.pop(BODY_KEY)
        try:
            options = {} if raw == b"null" else rawjson.members(raw)
            session = rawjson.loads(options.pop("session", b"null"))
            shown = {key: rawjson.loads(options.pop(key, b"null")) for key in DISPLAY_KEYS}
        except ValueError:
            self.problems.append(MalformedEvent(BODY_KEY, "must be an object"))
            return []
        if session is None or isinstance(session, str):
            self.session = session
        else:
            self.problems.append(MalformedEvent(f"{BODY_KEY}.session", "must be text"))
        try:
            self.display = read_display(shown, prefix=f"{BODY_KEY}.")
        except MalformedEvent as error:
            self.problems.append(error)
        state, events = options.pop("state", b"null"), options.pop("events", b"null")
        if options:
            unknown = json.dumps(next(iter(options))[:80])
            problem = f"takes state, events, session, timezone and locale, not {unknown}"
            self.problems.append(MalformedEvent(BODY_KEY, problem))
        source = f"{BODY_KEY}.events"
        return self._snapshot(state) + self._batch(events, source, source) if enabled else []

    def from_text(self, text: str, source: str, *, enabled: bool) -> tuple[str, list[Tag]]:
        """The text without the tags that carry the secret, and their events."""
        if not self.secret:
            return text, []
        kept, tags, position = [], [], 0
        for opening in _OPENING.finditer(text):
            key = _utf8(opening[1] or opening[2] or opening[3] or "")
            if opening.start() < position or not hmac.compare_digest(key, _utf8(self.secret)):
                continue
            self.removed += 1
            kept.append(text[position : opening.start()])
            position = opening.end()
            payload = _PAYLOAD.match(text, position)
            end = payload.end() if payload else text.find(_CLOSING, position)
            if end < 0:
                self.problems.append(MalformedEvent(source, "a <state-event> tag is never closed"))
                continue
            events = _utf8(text[position:end].strip())
            tags.append(Tag(events if events.startswith(b"[") else b"[%b]" % events, source))
            position = end + len(_CLOSING)
        return "".join([*kept, text[position:]]), tags if enabled else []

    def _snapshot(self, state: bytes) -> list[Tag]:
        try:
            return [] if state == b"null" else [snapshot_tag(state, f"{BODY_KEY}.state")]
        except MalformedEvent as error:
            self.problems.append(error)
            return []

    def _batch(self, events: bytes, source: str, where: str) -> list[Tag]:
        if events.startswith(b"["):
            return [Tag(events, source)]
        if events != b"null":
            self.problems.append(MalformedEvent(where, "must be an array of events"))
        return []


def _utf8(text: str) -> bytes:
    # A lone surrogate becomes its own JSON escape.
    return text.encode("utf-8", "backslashreplace")
