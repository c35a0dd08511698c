"""The tools that a request offers the model, in the shape of any API."""

from collections.abc import Iterable, Iterator, Mapping

from statecheck.state.conversation import Tool
from statecheck.wire.rawjson import JsonObject, as_object, as_text, objects

TOOL_KEYS = ("tools", "functions")
# A case's `tools` are for asking a model again, and so leave out those that the provider ran.
CASE_KEY = "offered_tools"

_LONGEST_DESCRIPTION = 300
_NAMED_BY_APP = ("function", "custom", "namespace")


def read_tools(fields: Mapping[str, object]) -> tuple[Tool, ...]:
    """An entry that makes no sense is skipped: it is the provider's to refuse."""
    entries = (entry for key in TOOL_KEYS for entry in _entries(fields.get(key)))
    return tuple(filter(None, map(_tool, entries)))


def read_logged_tools(line: Mapping[str, object]) -> tuple[Tool, ...]:
    return read_tools({"tools": line[CASE_KEY]} if line.get(CASE_KEY) else line)


def write_tools(tools: Iterable[Tool]) -> list[JsonObject]:
    return [{"type": "function", "function": tool._asdict()} for tool in tools]


def _entries(listed: object) -> Iterator[JsonObject]:
    for entry in objects(listed):
        yield from objects(entry.get("tools")) if entry.get("type") == "namespace" else (entry,)


def _tool(entry: JsonObject) -> Tool | None:
    kind = as_text(entry.get("type"))
    fields = as_object(entry.get(kind or "function")) or entry
    name = as_text(fields.get("name")) or ("" if kind in _NAMED_BY_APP else kind)
    description = as_text(fields.get("description") or fields.get("server_description"))
    return Tool(name, description[:_LONGEST_DESCRIPTION]) if name else None
