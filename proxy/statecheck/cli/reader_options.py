"""The model reader's options, as every command that works on files reads them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from statecheck.reader.sampling import SUSPECTS, read_share


@dataclass(frozen=True, slots=True)
class ReaderOptions:
    model: str
    share: float
    requests: Path | None
    answers: tuple[Path, ...]


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else read_share(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = (
    click.option(
        "--reader", metavar="MODEL", help="Have this model read replies too; code proves what it says."
    ),
    click.option(
        "--read",
        metavar="suspects|all|SHARE",
        callback=_share,
        help="Read the suspects (the default), all replies, or the suspects and a share of the rest.",
    ),
    click.option(
        "--reader-requests", type=_FILE, help="Write the questions as OpenAI Batch input, and stop."
    ),
    click.option("--reader-answers", type=_FILE, multiple=True, help="OpenAI Batch output. May be repeated."),
)


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `reading`: its `ReaderOptions`, or None without `--reader`."""

    @functools.wraps(command)
    def run(
        *,
        reader: str | None,
        read: float | None,
        reader_requests: Path | None,
        reader_answers: tuple[Path, ...],
        **others: Any,
    ) -> None:
        if not reader:
            if read is not None or reader_requests or reader_answers:
                raise click.UsageError("The reader's options need --reader MODEL.")
            return command(reading=None, **others)
        options = ReaderOptions(reader, read or SUSPECTS, reader_requests, reader_answers)
        if not (options.requests or options.answers):
            raise click.UsageError("--reader needs --reader-requests or --reader-answers.")
        return command(reading=options, **others)

    for option in reversed(_OPTIONS):
        run = option(run)
    return run
