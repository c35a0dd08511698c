"""Accuracy on the test part must not fall. The floors are a little under the figures in docs/accuracy.md."""

import json
from functools import cache

import pytest
from tests.corpus import accuracy, data

FLOORS = {
    ("tagged", "Planted errors flagged"): 0.41,
    ("tagged", "Planted errors `certain`"): 0.14,
    ("tools", "Planted errors flagged"): 0.35,
    ("short", "Planted errors flagged"): 0.86,
}
CEILINGS = {
    ("tagged", "Right replies flagged"): 0.03,
    ("tagged", "Right replies `certain`"): 0.005,
    ("tagged", "Right replies rewritten"): 0.0,
    ("tools", "Right replies flagged"): 0.04,
    ("tools", "Right replies `certain`"): 0.005,
    ("tools", "Right replies rewritten"): 0.0,
    ("languages", "Right replies `certain`"): 0.0,
}


@cache
def results(group):
    return [
        result
        for app in data.corpus()
        if app.is_test and app.group == group
        for result in accuracy.results(app)
    ]


@pytest.mark.parametrize(("group", "column"), FLOORS)
def test_errors_are_caught(group, column):
    hits, total = accuracy.rate(results(group), column)
    assert hits / total >= FLOORS[group, column]


@pytest.mark.parametrize(("group", "column"), CEILINGS)
def test_right_replies_are_left_alone(group, column):
    hits, total = accuracy.rate(results(group), column)
    assert hits / total <= CEILINGS[group, column]


def test_every_label_marks_its_words():
    apps = list(data.corpus())
    assert len({(app.group, app.id) for app in apps}) == len(apps)
    for app in apps:
        messages = json.loads(app.line)["messages"]
        for label in (label for label in app.labels if label["label"] == "true"):
            assert messages[label["message"]]["content"][label["start"] : label["end"]] == label["quote"], (
                app.id
            )
