"""Answers what expressions ask of the conversation: `mentioned(kind)` and `says(words)`."""

from itertools import islice

from statecheck.claims.dialogue import Dialogue
from statecheck.claims.mentions import Mention
from statecheck.claims.reply import Reply
from statecheck.facts.things import Thing
from statecheck.state.values import UNKNOWN, Missing
from statecheck.text.tokens import phrase

_EARLIER_MESSAGES = 2
_PASSAGES_BACK = 80
_END_OF_MESSAGE = 2000  # characters


class Topics:
    def __init__(self, reply: Reply, dialogue: Dialogue) -> None:
        self._reply, self._dialogue = reply, dialogue
        self._mentioned: dict[tuple[str, int], list[Thing | str] | Missing] = {}

    def mentioned(self, kind: str) -> list[Thing | str] | Missing:
        """The records of an entity, or the values of a type, that this reply or the last messages name."""
        key = kind, len(self._reply.passages)
        if key not in self._mentioned:
            naming = self._naming(kind)
            self._mentioned[key] = UNKNOWN if naming is None else self._resolve(kind, naming)
        return self._mentioned[key]

    def says(self, *wordings: str) -> bool:
        """Whether the reply so far, or the user's last message, has one of these wordings."""
        asked = [message.text for message in self._dialogue.messages[-8:] if message.role == "user"]
        own = (passage.unit.text for passage in self._reply.passages[-_PASSAGES_BACK:])
        text = " ".join([*(text[-_END_OF_MESSAGE:] for text in asked[-1:]), *own]).lower()
        return any(wording.lower() in text for wording in wordings)

    def _naming(self, kind: str) -> list[Mention] | None:
        """None if it would take messages that are gone."""
        own = (mention for passage in self._reply.passages[-_PASSAGES_BACK:] for mention in passage.mentions)
        found = [mention for mention in own if _is_of(mention, kind)]
        earlier = (
            [m for m in self._dialogue.mentions(n) if _is_of(m, kind)] for n in self._dialogue.recent()
        )
        latest = list(islice(filter(None, earlier), _EARLIER_MESSAGES))
        if self._dialogue.abridged and len(latest) < _EARLIER_MESSAGES:
            return None
        return found + [mention for named in latest for mention in named]

    def _resolve(self, kind: str, mentions: list[Mention]) -> list[Thing | str]:
        if (rule := self._reply.catalog.rules.types.get(kind)) is not None:
            said = {value.data for mention in mentions for value in mention.values if value.type == kind}
            return [stored for stored in rule.values if phrase(stored) in said]
        return list(dict.fromkeys(t for mention in mentions for t in mention.things if t.kind == kind))


def _is_of(mention: Mention, kind: str) -> bool:
    return mention.known and (mention.has(kind) or any(thing.kind == kind for thing in mention.things))
