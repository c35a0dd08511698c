"""Listing, reading and labelling cases."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from litestar import Response

from statecheck.console.filters import CHOICES, case_filter, filter_query
from statecheck.console.marking import finding_spans, runs
from statecheck.console.rendering import redirect, url
from statecheck.console.visits import Refusal, Visit
from statecheck.evals.case import Case, read_messages
from statecheck.evals.export import FORMATS
from statecheck.store.cases import LABELS, CaseFilter, Cases

_PAGE_SIZE = 50
_ROUNDING = timedelta(milliseconds=1)  # between a record's time and its row's


async def list_cases(visit: Visit) -> Response[Any]:
    cases, wanted = visit.cases, case_filter(visit)
    total = await visit.store.call(lambda: cases.count(wanted))
    pages = max(1, ceil(total / _PAGE_SIZE))
    number = min(visit.number("page") or 1, pages)
    return visit.page(
        "cases.html",
        rows=await visit.store.call(lambda: cases.list(wanted, _PAGE_SIZE, (number - 1) * _PAGE_SIZE)),
        choices={**CHOICES, "model": await visit.store.call(lambda: cases.models(visit.tenant))},
        total=total,
        number=number,
        pages=pages,
        filter=wanted,
        query=filter_query(visit),
        formats=FORMATS,
    )


async def show_case(visit: Visit) -> Response[Any]:
    case, wanted = await find_case(visit, visit.request.path_params["id"]), case_filter(visit)
    newer, older = await visit.store.call(lambda: _neighbours(visit.cases, wanted, case))
    # A long conversation takes a while to draw, and the proxy shares this event loop.
    return await asyncio.to_thread(_case_page, visit, case, newer, older)


def _case_page(visit: Visit, case: Case, newer: str | None, older: str | None) -> Response[Any]:
    *earlier, reply = read_messages(case)
    return visit.page(
        "case.html",
        case=case,
        earlier=earlier,
        reply=reply,
        runs=runs(reply.text, finding_spans(case["verdict"]["findings"], case.get("choice", 0))),
        newer=newer,
        older=older,
        query=filter_query(visit),
        formats=FORMATS,
    )


async def label_case(visit: Visit) -> Response[Any]:
    case_id, label = visit.request.path_params["id"], visit.form.get("label")
    if label is not None and label not in LABELS:
        raise Refusal(400, "Bad label", f"A label is {' or '.join(LABELS)}.")
    if not await visit.store.call(lambda: visit.cases.label(visit.tenant, case_id, label)):
        raise _no_such_case()
    return redirect(url("cases", case_id, **filter_query(visit)))


async def find_case(visit: Visit, case_id: str) -> Case:
    case = await visit.store.call(lambda: visit.cases.get(visit.tenant, case_id))
    if case is None:
        raise _no_such_case()
    return case


def _no_such_case() -> Refusal:
    advice = "A case appears a moment after its reply, and goes when it expires or its session is deleted."
    return Refusal(404, "No such case", advice)


def _neighbours(cases: Cases, wanted: CaseFilter, case: Case) -> tuple[str | None, str | None]:
    """The ids on either side in the filtered list, which a new label may have taken the case out of."""
    made = datetime.fromisoformat(case["created_at"])

    def count_since(moment: datetime) -> int:
        return cases.count(replace(wanted, since=max(moment, wanted.since or moment)))

    first = max(0, count_since(made + _ROUNDING) - 1)
    rows = cases.list(wanted, max(0, count_since(made - _ROUNDING) - first) + 1, first)
    places = {row.id: (row.created_at, row.id) for row in rows}
    own = places.get(case["id"], (made, case["id"]))
    newer = [id for id, place in places.items() if place > own]
    older = [id for id, place in places.items() if place < own]
    return newer[-1] if newer else None, older[0] if older else None
