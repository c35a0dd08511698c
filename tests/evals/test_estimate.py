import random

import pytest

from statecheck.evals.estimate import Estimate, Stratum, estimate


def test_a_sampled_mistake_stands_for_those_that_were_not_read():
    found = estimate(Stratum(100, 100, 80), Stratum(9900, 990, 2))
    assert found.error_rate.value == pytest.approx(0.01)
    assert found.precision.value == pytest.approx(0.8)
    assert found.recall.value == pytest.approx(0.8)


def test_replies_that_were_always_read_stand_only_for_themselves():
    found = estimate(Stratum(10, 10, 10), Stratum(10, 10, 10), Stratum(980, 98, 0))
    assert found.recall.value == pytest.approx(0.5)


def test_a_small_clean_sample_does_not_promise_full_recall():
    recall = estimate(Stratum(20, 20, 20), Stratum(1000, 10, 0)).recall
    assert (recall.value, recall.high) == (1, 1)
    assert recall.low < 0.1


def test_suspects_alone_give_only_the_precision():
    found = estimate(Stratum(10, 10, 9), Stratum(500))
    assert (found.error_rate, found.recall) == (None, None)
    assert str(found.precision) == "90.0% (59.6% to 98.2%)"


def test_nothing_gives_nothing():
    assert estimate(Stratum(), Stratum()) == Estimate(None, None, None)


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="cannot be"):
        Stratum(5, 2, 3)


@pytest.mark.parametrize(("replies", "share"), [(300, 1), (2000, 0.1)])
def test_the_intervals_hold_the_truth_about_as_often_as_they_claim(replies, share):
    chance, runs = random.Random(1), 300
    held = {"error_rate": 0, "precision": 0, "recall": 0}
    truth = {"error_rate": 0.05, "precision": 0.75, "recall": 0.6}
    for _ in range(runs):
        kinds = chance.choices(["caught", "alarm", "missed", "fine"], [3, 1, 2, 94], k=replies)
        flagged = kinds.count("caught") + kinds.count("alarm")
        read = [kind for kind in kinds if kind in ("missed", "fine") and chance.random() < share]
        found = estimate(
            Stratum(flagged, flagged, kinds.count("caught")),
            Stratum(replies - flagged, len(read), read.count("missed")),
        )
        for name, value in truth.items():
            held[name] += getattr(found, name).low <= value <= getattr(found, name).high
    assert all(0.91 < count / runs < 0.995 for count in held.values()), held
