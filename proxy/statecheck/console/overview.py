"""The first page: how often replies disagree, and in what ways."""

from datetime import UTC, datetime
from typing import Any

from litestar import Response

from statecheck.console.accuracy import accuracy
from statecheck.console.rates import PERIODS, moment, rates
from statecheck.console.visits import Refusal, Visit
from statecheck.store.cases import CaseFilter

_GROUPS = 10


async def show(visit: Visit) -> Response[Any]:
    period = PERIODS.get(visit.query.get("range", "24h"))
    if period is None:
        raise Refusal(400, "Bad address", f"range must be one of {', '.join(PERIODS)}.")
    now = datetime.now(UTC)
    starts = period.starts(now)
    since = moment(starts[0])
    tallies = await visit.store.call(lambda: visit.cases.tallies(visit.tenant, since, now, period.step))
    read = await visit.store.call(lambda: visit.cases.reader_tallies(visit.tenant, since, now))
    groups = await visit.store.call(lambda: visit.cases.groups(CaseFilter(visit.tenant, since), _GROUPS))
    return visit.page(
        "overview.html",
        periods=PERIODS,
        period=period,
        since=f"{since:%Y-%m-%dT%H:%M}",
        rates=rates(tallies, starts),
        accuracy=accuracy(read),
        groups=groups,
    )
