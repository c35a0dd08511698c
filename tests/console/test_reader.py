"""What the console shows of the model reader."""

import html
import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from tests.support.cases import read_case, setting
from tests.support.proxy import eventually

from statecheck.access import DEFAULT_TENANT
from statecheck.cases.record import Origin
from statecheck.store.casewriter import CaseWriter, NewCase, ReaderKey, TallyKey
from statecheck.store.urls import open_database

CART = setting(cart={"total": 35, "shipping": 7})
REPLY = "Das macht zusammen 40 Euro."
SUM = {"quote": "40", "before": "zusammen ", "claimed": 40, "truth": "cart.total + cart.shipping"}


@pytest.fixture
def writer(console, tmp_path):
    database = open_database(f"sqlite:///{tmp_path}/console.db")
    yield CaseWriter(database, 10**9, timedelta(days=7))
    database.close()


def store(writer, messages, reply, answer):
    record = read_case(messages, reply, answer, origin=Origin(datetime.now(UTC), "m"))
    assert writer.add([NewCase.of(record, DEFAULT_TENANT)]) == ["stored"]
    return record["id"]


def test_a_case_shows_the_answer_as_text_with_what_came_of_it(console, writer):
    markup = SUM | {"quote": "</pre><script>alert(1)</script>"}
    page = console.get(f"cases/{store(writer, [CART], REPLY, [SUM, markup, markup])}").text
    assert "<script>alert" not in page and "&lt;/pre&gt;&lt;script&gt;alert(1)" in page
    assert "0 withdrawn · 2 unproven" in page and "2 mistakes: the quote is not in the reply" in page
    assert '<code class="expression">cart.total + cart.shipping</code>' in page


def test_a_case_says_why_the_reader_failed(console, writer):
    page = console.get(f"cases/{store(writer, [setting(x=1)], 'x = 2', 'Looks fine to me.')}").text
    assert "findings stand: the answer is not JSON" in page and "<pre>Looks fine to me.</pre>" in page
    assert "unproven" not in page


def test_a_case_that_was_not_read_says_nothing_of_the_reader(console):
    assert "model reader" not in console.get(f"cases/{console.case()}").raise_for_status().text


def test_trying_a_case_proves_its_answer_until_the_reply_is_edited(console, writer):
    page = console.get("try", case=store(writer, [CART], REPLY, [SUM])).text
    areas = re.findall(r'<textarea[^>]*name="(\w+)"[^>]*>\n(.*?)</textarea>', page, re.DOTALL)
    form = {name: html.unescape(text) for name, text in areas}
    form["case"] = re.search(r'name="case" value="(\w+)"', page)[1]
    assert 'class="expression"' in console.post("try", **form).text
    edited = console.post("try", **form | {"reply": f"{REPLY} Danke."}).text
    assert 'class="expression"' not in edited and "Without the model reader" in edited


def estimates(console, writer, **counts):
    """The overview's section, as text, after counts that are named as in `flagged_wrong=3`."""
    minute = int(time.time() // 60)
    writer.tally({TallyKey(DEFAULT_TENANT, minute, "m", "agree"): sum(counts.values())})
    writer.tally_reader({ReaderKey(DEFAULT_TENANT, minute, *key.split("_")): n for key, n in counts.items()})
    section = re.search(r'id="estimates">(.*?)</section>', console.get("").text, re.DOTALL)[1]
    return " ".join(re.sub("<[^>]*>", " ", section).split())


def test_the_overview_weights_each_group_by_how_much_of_it_was_read(console, writer):
    flagged = {"flagged_wrong": 30, "flagged_right": 10}
    foreign = {"foreign_wrong": 10, "foreign_right": 50}
    shown = estimates(console, writer, **flagged, **foreign, other_wrong=2, other_right=88, other_unread=810)
    assert "40 of 40 replies" in shown and "150 of 960 others" in shown
    assert "Built-in precision 75% 59.8% to 85.8%" in shown
    for name, value in [("True error rate", 6), ("Built-in recall", 50)]:  # 30 caught, and 10 + 20 missed
        low, high = re.search(rf"{name} {value}% ([\d.]+)% to ([\d.]+)%", shown).groups()
        assert float(low) < value < float(high)


def test_reading_only_suspects_gives_only_the_precision(console, writer):
    shown = estimates(console, writer, flagged_wrong=3, flagged_right=1, other_unread=96)
    assert (
        "True error rate \N{EN DASH}" in shown
        and "Built-in recall \N{EN DASH}" in shown
        and "--read 0.05" in shown
    )
    assert "Built-in precision 75%" in shown


def test_without_a_reader_the_overview_estimates_nothing(console):
    console.case()
    eventually(lambda: "Disagreement rate" in console.get("").text)
    assert "model reader" not in console.get("").text
