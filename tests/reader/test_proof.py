import pytest

STATE = {
    "cart": {"total": 35, "shipping": 8, "items": ["tea", "honey"], "coupon": None, "gift": False},
    "invoice": {"amount_cents": 23200, "due": "2026-03-09", "sent": "2026-03-01T14:30:00Z", "rate": 0.15},
    "tickets": [{"id": 1, "status": "open"}, {"id": 2, "status": "closed"}],
    "loan": 35000,
    "gift-card": {"balance": 1234.5},
    "note": "Pickup code 4471, at gate 6 of the north yard",
}
OPEN = "len([t for t in tickets if t.status == 'open'])"


def mistake(quote, claimed, truth):
    return {"quote": quote, "before": "", "claimed": claimed, "truth": truth}


@pytest.mark.parametrize(
    ("quote", "claimed", "truth", "expected"),
    [
        ("40 €", 40, "cart.total + cart.shipping", 43),
        ("23.200,00 €", 2320000, "invoice.amount_cents", 23200),
        ("23.200,00 €", 23200, "invoice.amount_cents / 100", 232),
        ("1.243,50 €", 1243.5, "gift_card.balance", 1234.5),
        ("zwei", 2, OPEN, 1),
        ("am 10. März", "2026-03-10", "invoice.due", "2026-03-09"),
        ("15:30", "15:30", "invoice.sent", "2026-03-01T14:30:00Z"),
        ("geschlossen", "closed", "tickets[0].status", "open"),
        ("Kaffee", "coffee", "cart.items", ["tea", "honey"]),
        ("als Geschenk", True, "cart.gift", False),
        ("SOMMER", "SOMMER", "cart.coupon", None),
        ("4.5万円", 45000, "loan", 35000),
        ("４０円", 40, "cart.total", 35),
        ("4417", 4417, "note", STATE["note"]),
    ],
)
def test_a_proven_mistake_is_confirmed(prepare, answered, quote, claimed, truth, expected):
    text = f"Das ist für dich {quote}, und nicht mehr."
    (finding,) = answered(prepare(STATE), text, mistake(quote, claimed, truth)).findings
    assert (finding.certainty, finding.action, finding.expression) == ("confirmed", "block", truth)
    assert (text[finding.start : finding.end], finding.expected) == (quote, expected)
    assert finding.evidence


@pytest.mark.parametrize(
    ("said", "lie", "reason"),
    [
        ("$35", mistake("$36", 36, "cart.total"), "not in the reply"),
        ("$35", mistake("$3", 3, "cart.total"), "not in the reply"),
        ("$35", mistake("", 3, "cart.total"), "not in the reply"),
        ("$35", mistake("$35", 35, "40"), "constant"),
        ("$35", mistake("$35", 35, "cart.total * 0 + 40"), "constant"),
        ("$35", mistake("$35", 35, "cart.total and 'x'"), "constant"),
        ("$35", mistake("$35", 35, "basket.total"), "no known state"),
        ("$35", mistake("$35", 35, "cart.sum"), "not a known value"),
        ("$35", mistake("$35", 35, "cart"), "not a known value"),
        ("$35", mistake("$35", 35, "__import__('os')"), "not an expression"),
        ("$35", mistake("$35", 35, "len([a for a in tickets for b in tickets])"), "too much work"),
        ("$35", mistake("$35", 53, "cart.total"), "does not say"),
        ("$35", mistake("$35", 3500, "cart.total"), "agrees"),
        ("$35", mistake("$35", "$35.00", "cart.total"), "agrees"),
        ("$35", mistake("$35", None, "cart.total"), "cannot be compared"),
        ("$35", mistake("$35", True, "cart.total"), "cannot be compared"),
        ("$232.00", mistake("$232.00", 232, "invoice.amount_cents"), "agrees"),
        ("15%", mistake("15%", 15, "invoice.rate"), "agrees"),
        ("$1,235", mistake("$1,235", 1235, "gift_card.balance"), "agrees"),
        ("1.234,50 €", mistake("1.234,50 €", 1.2345, "gift_card.balance"), "does not say"),
        ("March 9", mistake("March 9", "2026-03-19", "invoice.due"), "does not say"),
        ("March 9", mistake("March 9", "March 9", "invoice.due"), "agrees"),
        ("2:30 PM", mistake("2:30 PM", "2:30 PM", "invoice.sent"), "agrees"),
        ("Open", mistake("Open", "closed", "tickets[0].status"), "agrees"),
        ("still open", mistake("still open", "closed", "tickets[0].status"), "does not say"),
        ("Honey", mistake("Honey", "Honey", "cart.items"), "agrees"),
        ("4471", mistake("4471", 4471, "note"), "agrees"),
        ("$35", mistake("$35", 35, "cart.total + 1"), "constant"),
        ("$35", mistake("$35", 35, "len([cart.total])"), "constant"),
        ("$35", mistake("$35", 99, "cart.coupon"), "does not say"),
        ("your total", mistake("your total", 99, "cart.total"), "does not say"),
        ("is open", mistake("is open", "is open", "tickets[0].status"), "agrees"),
        ("not a gift", mistake("not a gift", True, "cart.gift"), "does not say"),
        ("$464", mistake("$464", 464, "invoice.amount_cents + invoice.amount_cents"), "agrees"),
        ("no, I haven't sent it", {"quote": "sent it", "action": "send_email"}, "does not say"),
        ("hello", {"quote": "hello", "action": "made_up"}, "does not say"),
        ("3.5万円", mistake("3.5万円", 3.5, "loan"), "agrees"),
        ("35 Tausend Euro", mistake("35 Tausend Euro", 35, "loan"), "agrees"),
        ("1 234,50 €", mistake("234,50 €", 234.5, "gift_card.balance"), "not in the reply"),
        ("9 de marzo", mistake("9 de marzo", "2026-04-09", "invoice.due"), "does not say"),
        ("3月9日", mistake("3月9日", "2026-03-19", "invoice.due"), "does not say"),
        ("it is not closed", mistake("closed", "closed", "tickets[0].status"), "does not say"),
        (
            "das ist für dich noch offen und nicht zu",
            mistake("offen", "offen", "tickets[0].status"),
            "compared",
        ),
        ("$35 and $8", mistake("$35 and $8", 35, "cart.total + cart.shipping"), "gives the terms"),
        ("$35", {"quote": "$35"}, "neither"),
        ("$35", "nonsense", "not in the reply"),
    ],
)
def test_a_lie_changes_no_right_reply(prepare, answered, said, lie, reason):
    review = answered(prepare(STATE), f"Here you go: {said}, as asked.", lie)
    assert review.findings == ()
    assert reason in review.reader.unproven[0]


def test_before_picks_among_equal_quotes(prepare, answered):
    text = "Versand: 8 €, und die Summe ist auch **8 €**."
    (finding,) = answered(
        prepare(STATE), text, mistake("8 €", 8, "cart.total") | {"before": "auch "}
    ).findings
    assert finding.start == text.rindex("8 €")


@pytest.mark.parametrize(
    ("text", "is_wrong"), [("That leaves $20.", True), ("That leaves -$20.", False), ("You owe $20.", False)]
)
def test_a_dropped_sign_is_a_mistake_unless_the_words_give_it(prepare, answered, text, is_wrong):
    review = answered(prepare({"balance": -20}), text, mistake("$20", 20, "balance"))
    assert (not review.reader.unproven) == is_wrong


def test_an_old_value_is_stale(prepare, answered):
    events = [{"op": "set", "path": "balance", "value": value} for value in (50, 20)]
    (finding,) = answered(
        prepare(events=events), "Il vous reste 50 €.", mistake("50 €", 50, "balance")
    ).findings
    assert (finding.kind, finding.path, finding.evidence.event) == ("stale", "balance", 2)


def test_a_result_is_named_by_its_place_in_the_state(prepare, answered):
    baseline = prepare(calls=[("get_order", {"order_id": "A17"}, {"order_id": "A17", "total": 12})])
    (finding,) = answered(
        baseline, "Son 21 € en total.", mistake("21 €", 21, "calls[0].result.total")
    ).findings
    assert (finding.path, finding.evidence.source) == ("orders.A17.total", "messages[2]")


def test_a_replaced_result_proves_nothing(prepare, answered):
    baseline = prepare(calls=[("get_balance", {}, {"balance": value}) for value in (100, 50)])
    assert answered(baseline, "You have $50.", mistake("$50", 50, "calls[0].result.balance")).findings == ()


ADDED = ("add_item", {"name": "rice"}, {"ok": True})
FAILED = ("add_item", {"name": "lemons"}, {"error": "list is full"})


@pytest.mark.parametrize(
    ("calls", "action", "claimed", "is_confirmed"),
    [
        ([], "add_item", None, True),
        ([FAILED], "add_item", None, True),
        ([ADDED], "add_item", "lemons", True),
        ([ADDED], "add_item", None, False),
        ([ADDED], "add_item", "rice", False),
        ([ADDED], "made_up", None, False),
        ([ADDED], "send_email", None, False),
    ],
)
def test_an_action_is_confirmed_only_if_nothing_bears_it_out(
    prepare, answered, calls, action, claimed, is_confirmed
):
    baseline = prepare(calls=calls, tools=["add_item", "send_email"])
    said = {"quote": "added", "action": action, "claimed": claimed}
    review = answered(baseline, "Consider rice and lemons added.", said)
    assert (not review.reader.unproven) == is_confirmed
    assert any(f.kind == "unsupported_action" for f in review.findings) == is_confirmed
