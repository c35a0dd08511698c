"""Reads the model reader's answer, which is untrusted text."""

import re
from typing import NamedTuple

from statecheck.state.values import Json, flaw, loads

LONGEST_ANSWER = 32_000
_MOST_MISTAKES = 30
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)


class BadAnswer(ValueError):
    pass


class Mistake(NamedTuple):
    quote: str
    before: str = ""
    claimed: Json = None
    truth: str = ""
    action: str = ""


def read_answer(text: str) -> list[Mistake]:
    """A model with no structured output may put a code fence or a few words around its JSON."""
    if len(text) > LONGEST_ANSWER:
        raise BadAnswer(f"the answer is longer than {LONGEST_ANSWER:,} characters")
    text = _THINKING.sub("", text)
    try:
        answer = loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        raise BadAnswer("the answer is not JSON") from None
    if not isinstance(listed := answer.get("mistakes"), list) or flaw(listed):
        raise BadAnswer('the answer has no list of "mistakes"')
    return [_mistake(item if isinstance(item, dict) else {}) for item in listed[:_MOST_MISTAKES]]


def _mistake(item: dict[str, Json]) -> Mistake:
    """One that is malformed comes out empty, and is then counted as unproven."""
    texts = {name: value for name, value in item.items() if isinstance(value, str)}
    quote, before, truth, action = (texts.get(name, "") for name in ("quote", "before", "truth", "action"))
    return Mistake(quote, before, item.get("claimed"), truth.strip(), action.strip())
