"""The model reader's options, as every command that works on files reads them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from statecheck.offline.endpoint import DEFAULT_CONCURRENCY, DEFAULT_SECONDS, Endpoint
from statecheck.reader.question import DEFAULT_TOKENS
from statecheck.reader.sampling import read_share


@dataclass(frozen=True, slots=True)
class ReaderOptions:
    model: str
    share: float
    tokens: int
    endpoint: Endpoint | None
    requests: Path | None
    answers: tuple[Path, ...]


def _share(_context: click.Context, _option: click.Parameter, text: str) -> float:
    try:
        return read_share(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS: dict[str, dict[str, Any]] = {
    "reader": {"metavar": "MODEL", "help": "Have this model read replies too; code proves what it says."},
    "read": {
        "metavar": "suspects|all|SHARE",
        "default": "suspects",
        "show_default": True,
        "callback": _share,
        "help": "Which replies it reads. A share, such as 0.05, adds that part of the rest to the suspects.",
    },
    "reader_tokens": {
        "metavar": "N",
        "type": click.IntRange(min=100),
        "default": DEFAULT_TOKENS,
        "show_default": True,
        "help": "About how many tokens of state a question may hold.",
    },
    "reader_url": {"metavar": "URL", "help": "Call the reader at this Chat Completions provider."},
    "reader_key": {
        "metavar": "KEY",
        "envvar": "STATECHECK_READER_KEY",
        "show_envvar": True,
        "help": "The key for --reader-url.",
    },
    "reader_concurrency": {
        "metavar": "N",
        "type": click.IntRange(1, 256),
        "default": DEFAULT_CONCURRENCY,
        "show_default": True,
        "help": "Calls to the reader at a time.",
    },
    "reader_seconds": {
        "metavar": "N",
        "type": click.FloatRange(0, min_open=True),
        "default": DEFAULT_SECONDS,
        "show_default": True,
        "help": "Seconds to wait for each answer.",
    },
    "reader_requests": {"type": _FILE, "help": "Write the questions as OpenAI Batch input, and stop."},
    "reader_answers": {
        "type": _FILE,
        "multiple": True,
        "help": "OpenAI Batch output; may be repeated. With --reader-url, new answers are added to the last.",
    },
}


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `reading`: its `ReaderOptions`, or None without `--reader`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        command(reading=_read(given), **arguments)

    for name, settings in reversed(_OPTIONS.items()):
        run = click.option(_flag(name), **settings)(run)
    return run


def _read(given: dict[str, Any]) -> ReaderOptions | None:
    model, url, requests, answers = (given[f"reader{end}"] for end in ("", "_url", "_requests", "_answers"))
    if not model:
        _refuse([*_OPTIONS][1:], "needs --reader MODEL")
        return None
    if url is not None:
        _refuse(["reader_requests"], "calls nothing, so it does not go with --reader-url")
        return ReaderOptions(model, given["read"], given["reader_tokens"], _endpoint(given), None, answers)
    _refuse(["reader_key", "reader_concurrency", "reader_seconds"], "needs --reader-url")
    if not (requests or answers):
        raise click.UsageError("--reader needs --reader-url, --reader-requests or --reader-answers")
    return ReaderOptions(model, given["read"], given["reader_tokens"], None, requests, answers)


def _endpoint(given: dict[str, Any]) -> Endpoint:
    key, seconds = (given["reader_key"] or "").strip(), given["reader_seconds"]
    try:
        return Endpoint(given["reader"], given["reader_url"], key, given["reader_concurrency"], seconds)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _refuse(names: list[str], problem: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{_flag(name)} {problem}")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
