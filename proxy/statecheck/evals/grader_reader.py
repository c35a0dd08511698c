"""The model reader of a grader that promptfoo or Inspect AI runs, where there are no flags."""

import math
import os

from statecheck.offline.answers import Answers
from statecheck.offline.endpoint import DEFAULT_SECONDS, Endpoint
from statecheck.offline.live import on_demand
from statecheck.offline.reader import Reader
from statecheck.reader.question import DEFAULT_TOKENS
from statecheck.reader.sampling import read_share


def reader_from_environment(
    model: str | None = None, url: str | None = None, read: str | float | None = None
) -> Reader | None:
    """The variables are those of `serve`, and an argument wins over its variable. Raises ValueError."""
    model, url = model or _variable("READER"), url or _variable("READER_URL")
    if not (model or url):
        return None
    if not (model and url):
        raise ValueError("the model reader needs both STATECHECK_READER and STATECHECK_READER_URL")
    try:
        share = read_share((_variable("READ") or "suspects") if read is None else str(read))
    except ValueError as error:
        raise ValueError(f"read (STATECHECK_READ) {error}") from None
    seconds = _number("READER_SECONDS", DEFAULT_SECONDS)
    endpoint, answers = Endpoint(model, url, _variable("READER_KEY"), seconds=seconds), Answers(model)
    tokens = int(_number("READER_TOKENS", DEFAULT_TOKENS))
    return Reader(on_demand(endpoint, answers, answers.add), share, tokens)


def _variable(name: str) -> str:
    return os.environ.get(f"STATECHECK_{name}", "").strip()


def _number(name: str, default: float) -> float:
    try:
        number = float(_variable(name) or default)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise ValueError(f"STATECHECK_{name} must be a number above 0")
    return number
