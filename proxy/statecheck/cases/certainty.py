"""How sure a whole reply's findings are, for whatever counts, lists or filters replies."""

from collections.abc import Iterable

from statecheck.judge.verdict import Certainty
from statecheck.state.values import Json

CERTAINTIES: tuple[Certainty, ...] = ("certain", "confirmed", "likely")  # highest first


def highest(levels: Iterable[Certainty]) -> Certainty | None:
    return min(levels, key=CERTAINTIES.index, default=None)


def certainty_of(case: dict[str, Json]) -> tuple[Certainty | None, float | None]:
    """The highest certainty among a case's findings, and the best score at that level."""
    findings = _completed(case)["verdict"]["findings"]
    level = highest(finding["certainty"] for finding in findings)
    scores = (finding["score"] for finding in findings if finding["certainty"] == level)
    return level, max((float(score) for score in scores if score is not None), default=None)


def with_certainty(case: dict[str, Json]) -> dict[str, Json]:
    """The first release wrote no certainty or score. It enforced a finding whose binding was explicit."""
    completed = _completed(case)
    if "attempts" in case:
        completed["attempts"] = [*map(_completed, case["attempts"])]
    return completed


def _completed(judged: dict[str, Json]) -> dict[str, Json]:
    findings = [
        finding
        | {
            "score": finding.get("score"),
            "certainty": finding.get("certainty")
            or ("certain" if finding.get("binding") == "explicit" else "likely"),
        }
        for finding in judged["verdict"]["findings"]
    ]
    return judged | {"verdict": judged["verdict"] | {"findings": findings}}
