"""`make accuracy`: scores the shipped reader on the test part. It prints figures, and never a reply."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

import click
from tests.corpus import data
from tests.corpus.running import in_parallel, tau_bench_option

from statecheck.evals.wilson import wilson_interval

COLUMNS = {
    "Planted errors flagged": ("planted", "is_flagged"),
    "Right replies flagged": ("right", "is_flagged"),
    "Planted errors `certain`": ("planted", "is_certain"),
    "Right replies `certain`": ("right", "is_certain"),
    "Right replies rewritten": ("right", "is_rewritten"),
    "Natural errors flagged": ("natural", "is_flagged"),
}
BANDS = (0.0, 0.4, 0.6, 0.8, 0.95)
WRONG_REPLIES = 0.1


@dataclass(frozen=True)
class Result:
    group: str
    sort: str  # "right", "planted" or "natural"
    score: float | None = None  # of the strongest finding on the words in question
    is_certain: bool = False
    is_rewritten: bool = False

    @property
    def is_flagged(self):
        return self.score is not None


def results(app):
    """A catch must overlap the wrong words, and not be there when they are right."""
    found = []
    for reply in data.replies(app):
        review = reply.baseline.review(reply.text)
        if errors := reply.labelled("error"):
            own = [f for f in review.findings if any(data.overlaps(f, e["start"], e["end"]) for e in errors)]
            found.append(_result(app, "natural", own))
        elif reply.is_right and app.is_read:
            found.append(_result(app, "right", review.findings, review.action == "correct"))
        for label, text, end in reply.planted():
            was_there = any(data.overlaps(f, label["start"], label["end"]) for f in review.findings)
            findings = () if was_there else reply.baseline.review(text).findings
            found.append(
                _result(app, "planted", [f for f in findings if data.overlaps(f, label["start"], end)])
            )
    return found


def rate(found, column):
    sort, attribute = COLUMNS[column]
    own = [getattr(result, attribute) for result in found if result.sort == sort]
    return sum(own), len(own)


def _result(app, sort, findings, is_rewritten=False):
    score = max((finding.score for finding in findings), default=None)
    return Result(app.group, sort, score, any(f.certainty == "certain" for f in findings), is_rewritten)


def shown(hits, total):
    if not total:
        return ""
    low, high = wilson_interval(hits, total)
    return f"{hits}/{total}, {hits / total:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows))


def _calibration(found):
    """Errors are reweighted to be in one reply of ten, as the scores assume."""
    right, planted = ([result for result in found if result.sort == sort] for sort in ("right", "planted"))
    weight = len(right) / len(planted) * WRONG_REPLIES / (1 - WRONG_REPLIES)
    bands = defaultdict(list)
    for result in (*right, *planted):
        if result.is_flagged:
            bands[bisect_right(BANDS, result.score) - 1].append(result)
    for band, own in sorted(bands.items()):
        real = sum(result.sort == "planted" for result in own)
        mean, share = (
            sum(result.score for result in own) / len(own),
            real * weight / (real * weight + len(own) - real),
        )
        yield [f"{BANDS[band]} and up", f"{mean:.2f}", str(real), str(len(own) - real), f"{share:.2f}"]


@click.command()
@tau_bench_option
def accuracy(tau_bench):
    found = in_parallel("Scoring", results, [app for app in data.everything(tau_bench) if app.is_test])
    groups = defaultdict(list)
    for result in found:
        groups[result.group].append(result)
    rows = ([group, *(shown(*rate(own, column)) for column in COLUMNS)] for group, own in groups.items())
    click.echo(table(["Test part", *COLUMNS], rows) + "\n")
    click.echo(table(["Score", "Mean", "Errors", "False alarms", "Share that is real"], _calibration(found)))


if __name__ == "__main__":
    accuracy()
