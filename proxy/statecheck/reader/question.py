"""The question that is put to the model reader. What changes least comes first, for prompt caches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice
from typing import Any

from statecheck.reader.budget import CUT, compact, shortened, within_budget, words_of
from statecheck.reader.view import View
from statecheck.state import paths
from statecheck.state.conversation import ToolCall
from statecheck.state.values import UNKNOWN, Json

LONGEST_REPLY = 24_000  # characters
DEFAULT_TOKENS = 12_000  # for the state and the calls
INSTRUCTIONS = files(__package__).joinpath("instructions.txt").read_text(encoding="utf-8")

_CHARACTERS_PER_TOKEN = 3
_MESSAGES, _CHANGES, _ACTIONS, _TOOLS, _SUSPECTS = 10, 15, 15, 60, 10
_LONGEST_MESSAGE, _LONGEST_VALUE = 1500, 160
_TEXT, _SCALARS = {"type": "string"}, [{"type": name} for name in ("string", "number", "boolean", "null")]
_MISTAKE = {
    "quote": _TEXT,
    "before": _TEXT,
    "claimed": {"anyOf": _SCALARS},
    "truth": {"type": ["string", "null"]},
    "action": {"type": ["string", "null"]},
}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    """In the strict form that structured output asks for."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


SCHEMA = _object({"mistakes": {"type": "array", "items": _object(_MISTAKE)}})


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": self.prompt}]


def ask(
    view: View, reply: str, suspects: Sequence[str], tool_calls: Sequence[ToolCall], tokens: int
) -> Question:
    context = view.context
    spoken = [
        message for message in context.messages if message.role in ("user", "assistant") and message.text
    ]
    prompts = [message.text for message in context.messages if message.role in ("system", "developer")]
    wanted = words_of(" ".join([reply, *(message.text for message in spoken[-2:])]))
    calls = view.scope[view.calls_name]
    # With their indexes, which a model cannot be trusted to count.
    records = view.state | (
        {view.calls_name: {str(n): call for n, call in enumerate(calls)}} if calls else {}
    )
    shown = within_budget(records, tokens * _CHARACTERS_PER_TOKEN, wanted)
    sections = {
        "Tools on offer": [
            f"{view.mask(tool.name)}: {_text(view, tool.description, _LONGEST_VALUE)}"
            for tool in context.tools[:_TOOLS]
        ],
        "The application's prompt": [_text(view, text, _LONGEST_MESSAGE) for text in prompts[:2]],
        "Records": [shown, *_notes(view, is_cut=CUT in shown)],
        "Latest changes, newest first": [*islice(_changes(view), _CHANGES)],
        "Actions that the application reported, oldest first": [*_actions(view)][-_ACTIONS:],
        "Dialogue": [
            f"{each.role}: {_text(view, each.text, _LONGEST_MESSAGE)}" for each in spoken[-_MESSAGES:]
        ],
        "Time": [*_time(view)],
        "The reply to check": [_text(view, reply, LONGEST_REPLY)],
        "Calls that the reply is making, with no result yet": [view.mask(call.name) for call in tool_calls],
        "Words that a rough check paused at, as often right as wrong": [
            _text(view, words, _LONGEST_VALUE) for words in suspects[:_SUSPECTS]
        ],
    }
    prompt = "\n\n".join(f"# {title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)
    return Question(prompt.encode(errors="replace").decode())


def _text(view: View, text: str, longest: int) -> str:
    """As a JSON string, so that no text can pose as a section. It is masked before it is cut."""
    return compact(shortened(view.mask(text), longest))


def _notes(view: View, is_cut: bool) -> Iterator[str]:
    if view.calls:
        yield f"{view.calls_name} lists the tool calls, oldest first: write {view.calls_name}[0].result."
    if is_cut:
        yield f"The records were too large, and are cut at {CUT}. What is not shown may well exist."


def _changes(view: View) -> Iterator[str]:
    state, names = view.context.state, {key: name for name, key in view.keys.items()}
    for path in state.history.newest_first():
        versions = [*islice(state.changes(path), 2)] if path and path[0] in names else []
        values = [view.shown_at(path, version.value) for version in versions]
        if len(values) == 2 and UNKNOWN not in values and view.mask(paths.show(path)) == paths.show(path):
            name = paths.show((names[path[0]], *path[1:]))
            yield f"{name}: was {_brief(values[1])}, now {_brief(values[0])}"


def _actions(view: View) -> Iterator[str]:
    context = view.context
    for done in context.state.done_actions:
        if done.stamp.event <= context.tagged_events:
            when = "this turn" if done.stamp.turn == context.turn else "an earlier turn"
            value = _brief(view.shown_at(done.path, done.value))
            yield view.mask(f"{done.name} {paths.show(done.path)} {value} ({when})")


def _time(view: View) -> Iterator[str]:
    context = view.context
    if context.now:
        yield f"It is {context.now.isoformat(timespec='minutes')}."
    if context.timezone:
        yield f"Times are shown in {context.timezone}."
    if context.locale:
        yield f"Numbers are written as in {context.locale}."


def _brief(value: Json) -> str:
    return within_budget(value, _LONGEST_VALUE, frozenset())
