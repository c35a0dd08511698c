"""`statecheck cases list`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

import click

from statecheck.cli.cases.selection import selecting, stored_cases
from statecheck.cli.terminal import counted, plain, say
from statecheck.evals.case import JsonObject
from statecheck.state.values import dumps
from statecheck.store.cases import CaseFilter

_CASE_COLUMNS = ("id", "created_at", "model", "kinds", "certainty", "score", "label", "summary")
_GROUP_COLUMNS = ("id", "count", "last", "kinds", "summary")
_WIDEST = 40  # characters of any column but the last
_MOST = 10**9


@selecting
@click.command("list")
@click.option("--by-group", is_flag=True, help="One row for each group of like failures, largest first.")
@click.option(
    "--limit", type=click.IntRange(1, _MOST), default=50, show_default=True, metavar="N", help="Rows."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def list_cases(store: str, by_group: bool, limit: int, as_json: bool, **filters: Any) -> None:
    """Show stored cases, newest first."""
    wanted = CaseFilter(**filters)
    with stored_cases(store) as cases:
        total = cases.count(wanted)
        if by_group:
            rows = [asdict(group) for group in cases.groups(wanted, limit)]
        else:
            rows = [_renamed(row._asdict()) for row in cases.list(wanted, limit)]
    columns = _GROUP_COLUMNS if by_group else _CASE_COLUMNS
    for line in map(_json, rows) if as_json else _table(rows, columns):
        say(line)
    shown = sum(row.get("count", 1) for row in rows)
    more = f"; {shown:,} shown, and --limit shows more" if shown < total else ""
    say(f"{counted(total, 'case')}{more}.", err=True)


def _renamed(row: JsonObject) -> JsonObject:
    """With the names that an exported case has."""
    return {"group" if key == "group_id" else key: row[key] for key in row if key != "size"}


def _json(row: JsonObject) -> str:
    return dumps(
        {key: value.isoformat() if isinstance(value, datetime) else value for key, value in row.items()}
    )


def _table(rows: Sequence[JsonObject], columns: Sequence[str]) -> Iterator[str]:
    if not rows:
        return
    lines = [[name.upper() for name in columns], *([_cell(row[name]) for name in columns] for row in rows)]
    widths = [min(_WIDEST, max(map(len, column))) for column in zip(*lines, strict=True)]
    for *cells, last in lines:
        yield "  ".join([*map(str.ljust, cells, widths), last])


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return plain(",".join(value) if isinstance(value, tuple) else str(value or "")) or "-"
