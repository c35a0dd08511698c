"""`make train`: rebuilds the shipped weights from the corpus's training part."""

import json
from functools import partial
from importlib.resources import files

import click
import numpy as np
from tests.corpus import data, examples, learning
from tests.corpus.running import in_parallel, tau_bench_option

# Enough to find the facts that the first round of training then ranks.
FIRST_FIT = {"key_before": 3, "key_after": 2, "key_related": 2, "owner_in_sentence": 2, "in_pool": 2}
FIRST_FIT |= {"owner_in_outline": 1, "rival_is_named": -1, "other_magnitude": -1}
# How much a false alarm counts in training, and the share of right replies that may be flagged.
COSTS = {
    "packs": 0.6,
    "other models": 2.0,
    "tau-bench, no rules": 0.6,
    "other models, no rules": 0.6,
    "traps": 0.5,
}
FLAGGED = {"tagged": 0.04, "tools": 0.04}
# Findings that are `certain` by their score alone may fall on this share of all right replies.
CERTAIN = 0.001
PLAIN = 0.97


@click.command()
@tau_bench_option
def train(tau_bench):
    apps = [app for app in data.everything(tau_bench) if app.is_read and not app.is_test]
    fit = FIRST_FIT
    labelled = [app for app in apps if any(label["label"] == "true" for label in app.labels)]
    for description in ("Pairing", "Pairing again"):
        fit = learning.fit_weights(in_parallel(description, partial(examples.choices, fit=fit), labelled))
    found = in_parallel("Reading", partial(examples.examples, fit=fit), apps)
    write_weights(fit, found)


def write_weights(fit, found):
    learner = learning.Learner(found, COSTS)
    likely, certain = thresholds(found, learner.scores)
    weights = {"likely": likely, "certain": certain, "plain": PLAIN, "prior": learner.prior(), "fit": fit}
    weights |= {"wording": learner.wording, "trees": learner.trees()}
    text = json.dumps(weights, separators=(",", ":"), ensure_ascii=False)
    (files("statecheck.scoring") / "weights.json").write_text(text + "\n", encoding="utf-8")
    click.echo(f"{len(learner.rows):,} candidates; likely from {likely}, certain from {certain}")
    return learner


def thresholds(found, scores):
    """The lowest that keep to the budgets, on scores from models that had not seen the app."""
    remaining = iter(scores)
    scored = [(example, [(row, next(remaining)) for row in example.rows]) for example in found]
    right = [(example.group, rows) for example, rows in scored if example.sort == "right"]
    likely = [
        _lowest(
            [
                max((1 if r.is_bounded(s) else s for r, s in rows), default=0)
                for g, rows in right
                if g == group
            ],
            share,
        )
        for group, share in FLAGGED.items()
    ]
    sure = [max((s for r, s in rows if not (r.has_caveat or r.is_plain)), default=0) for _, rows in right]
    return max(likely), min(_lowest(sure, CERTAIN), PLAIN)


def _lowest(worst, share):
    return round(float(np.quantile(worst or [0], 1 - share, method="higher")) + 0.005, 2)


if __name__ == "__main__":
    train()
