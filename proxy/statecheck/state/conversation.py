"""A conversation in no particular API's shape: all that the core knows of a request."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from statecheck.state.values import Json


@dataclass(frozen=True, slots=True)
class Tag:
    """A batch of events as the app sent it, left unparsed so that a resent one costs only a hash."""

    json: bytes  # an array of events
    source: str  # "messages[1]" or "statecheck.events"


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON text


class Tool(NamedTuple):
    """One that the app offers the model. A provider's own is named by its type, such as web_search."""

    name: str
    description: str = ""


class Message(NamedTuple):
    role: str  # system, developer, user, assistant or tool
    text: str = ""
    tags: tuple[Tag, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    source: str = ""  # where it stands in the request, such as "input[2]", unless that is messages[its index]


class Display(NamedTuple):
    """How the app shows values to this user."""

    timezone: tzinfo | None = None
    locale: str | None = None


NO_DISPLAY = Display()


@dataclass(frozen=True, slots=True)
class Conversation:
    messages: tuple[Message, ...]
    tags: tuple[Tag, ...] = ()  # applied after the messages
    now: datetime | None = None
    snapshot: Json = None  # a stored case's state, which then stands in for the tags and tool results
    is_whole: bool = True  # False if it continues a history of which some is unknown
    display: Display = NO_DISPLAY
    tools: tuple[Tool, ...] = ()
