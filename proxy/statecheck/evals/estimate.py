"""How often an app's replies are wrong, and how well the built-in reader does on it, without labels.

The model reader's verdicts stand in for labels. It reads every suspect but only a share of the other
replies, so each group is weighted by how much of it was read. The intervals cover the luck of the
sample, and not the model reader's own mistakes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot

from statecheck.evals.wilson import wilson_interval

_BISECTIONS = 40


@dataclass(frozen=True, slots=True)
class Stratum:
    """Replies that all had the same chance of being read."""

    total: int = 0
    read: int = 0  # those that the model reader answered for
    wrong: int = 0  # those of `read` that had a finding afterwards

    def __post_init__(self) -> None:
        if not 0 <= self.wrong <= self.read <= self.total:
            raise ValueError(f"{self.wrong} wrong of {self.read} read of {self.total} cannot be")

    def __add__(self, other: "Stratum") -> "Stratum":
        return Stratum(self.total + other.total, self.read + other.read, self.wrong + other.wrong)


@dataclass(frozen=True, slots=True)
class Rate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True, slots=True)
class Estimate:
    """Each is a share of replies, or None where the counts cannot tell."""

    error_rate: Rate | None
    precision: Rate | None
    recall: Rate | None


def estimate(flagged: Stratum, *unflagged: Stratum) -> Estimate:
    """`flagged` are the replies in which the built-in reader found something.

    The rest are one stratum, or two where some were always read (those in another language).
    """
    precision = _rate(flagged.wrong, flagged.read) if flagged.read else None
    strata = (flagged, *unflagged)
    replies = sum(stratum.total for stratum in strata)
    if not replies or any(stratum.total and not stratum.read for stratum in strata):
        return Estimate(None, precision, None)
    caught = _share_wrong(flagged, replies) if flagged.total else _rate(0, replies)
    missed = _sum(_share_wrong(stratum, replies) for stratum in unflagged if stratum.total)
    if flagged.total == replies:
        missed = _rate(0, replies)
    wrong = sum(stratum.wrong for stratum in strata)
    if not wrong:
        recall = None
    elif all(stratum.read == stratum.total for stratum in strata):
        # A plain proportion. _part takes its shares as independent: too narrow where most replies are wrong.
        recall = _rate(flagged.wrong, wrong)
    else:
        recall = _part(caught, missed)
    return Estimate(_sum([caught, missed]), precision, recall)


def _rate(count: int, trials: int) -> Rate:
    return Rate(count / trials, *wilson_interval(count, trials))


def _share_wrong(stratum: Stratum, replies: int) -> Rate:
    """The share of all replies that are in the stratum and wrong.

    To read a tenth of a stratum is to look for such replies in a tenth of the traffic.
    """
    trials = replies * stratum.read / stratum.total
    return Rate(stratum.wrong / trials, *wilson_interval(stratum.wrong, round(trials)))


def _sum(rates: Iterable[Rate]) -> Rate:
    """Margins add as variances do, each side apart, which keeps the skew of a rare event's interval."""
    rates = list(rates)
    value = min(1.0, sum(rate.value for rate in rates))
    below = hypot(*(rate.value - rate.low for rate in rates))
    above = hypot(*(rate.high - rate.value for rate in rates))
    return Rate(value, max(0.0, value - below), min(1.0, value + above))


def _part(one: Rate, other: Rate) -> Rate:
    """`one` as a share of the two together."""
    return Rate(one.value / (one.value + other.value), _least_part(one, other), 1 - _least_part(other, one))


def _least_part(one: Rate, other: Rate) -> float:
    """The least share s for which the interval of (1 - s) * one - s * other still holds zero."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        share = (low + high) / 2
        margin = hypot((1 - share) * (one.value - one.low), share * (other.high - other.value))
        is_too_small = (1 - share) * one.value - share * other.value > margin
        low, high = (share, high) if is_too_small else (low, share)
    return low
