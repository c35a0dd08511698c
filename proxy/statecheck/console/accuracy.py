"""From the store's counts of what the model reader read to the overview's estimates."""

from collections import Counter
from typing import NamedTuple

from statecheck.cases.strata import StratumName
from statecheck.evals.estimate import Estimate, Stratum, estimate


class Accuracy(NamedTuple):
    estimate: Estimate
    flagged: Stratum
    unflagged: Stratum


def accuracy(counts: Counter[tuple[str, str]]) -> Accuracy | None:
    """None if no reply was checked with a model reader at hand."""

    def stratum(name: StratumName) -> Stratum:
        read = counts[name, "right"] + counts[name, "wrong"]
        return Stratum(read + counts[name, "unread"], read, counts[name, "wrong"])

    if not counts:
        return None
    flagged, foreign, other = stratum("flagged"), stratum("foreign"), stratum("other")
    return Accuracy(estimate(flagged, foreign, other), flagged, foreign + other)
