import json

import pytest

import statecheck
from statecheck import events
from statecheck.judge.completeness.omissions import MOST_LISTED

SHOP = statecheck.load_rules("shop")
VISIT = [
    events.set("cart.items.mug", {"name": "mug", "quantity": 2, "price": 12}),
    events.set("cart.items.lamp", {"name": "lamp", "quantity": 1, "price": 31.5}),
    events.set("cart.total", 55.5),
    events.set("orders.A1001", {"id": "A1001", "status": "cancelled", "total": 80}),
    events.set("orders.B2002", {"id": "B2002", "status": "shipped", "total": 25}),
    {"op": "action", "name": "cancel", "path": "orders.A1001"},
    {"op": "action", "name": "refund", "path": "orders.A1001", "value": 80},
]


def omitted(text, state=VISIT, rules=SHOP):
    verdict = statecheck.check(text, events=state, rules=rules, complete=True)
    return {each.action or each.path: each.value for each in verdict.omitted}


@pytest.mark.parametrize("rules", [SHOP, None], ids=["pack", "no rules"])
@pytest.mark.parametrize(
    "summary",
    [
        "The customer had 2 mugs at $12 each and 1 lamp at $31.50 in the cart, for a total of $55.50. The"
        " agent cancelled order A1001 ($80) and issued a refund."
        " Order B2002, which came to $25, has shipped.",
        "## Summary\n- Cart: two mugs ($12 each), one lamp ($31.50); total $55.50\n"
        "- Order A1001: cancelled, total $80, refund of $80 issued\n- Order B2002: shipped, $25",
    ],
    ids=["prose", "list"],
)
def test_a_full_summary_leaves_nothing_out(summary, rules):
    assert omitted(summary, rules=rules) == {}


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("Order A1001 was shipped and order B2002 was cancelled.", "orders.B2002.status"),
        ("Order A1001 was shipped and order B2002 was cancelled.", "cancel"),
        ("The cart total was $40.", "cart.total"),
        ("If the cart total is $55.50, go ahead.", "cart.total"),
        ("They waited 25 minutes.", "orders.B2002.total"),
        ("They once paid $55.50 for a taxi.", "cart.total"),
        ("Order A1001 was not refunded.", "refund"),
        ("They asked for order A1001 to be refunded.", "refund"),
        ("Order A1001 came to $25.", "orders.B2002.total"),
    ],
)
def test_what_is_not_rightly_stated_is_omitted(text, missing):
    assert missing in omitted(text)


def test_a_wrong_value_is_a_finding_and_is_omitted():
    verdict = statecheck.check("x is 1, so x is 2.", events=[events.set("x", 1)], complete=True)
    assert [each.path for each in (*verdict.findings, *verdict.omitted)] == ["x", "x"]


def test_list_items_flags_and_prose_count_one_by_one():
    note = "Leave the parcel with the neighbour at number nine if nobody answers the door after two rings"
    state = [
        events.set("guests", ["Ann", "Bo Li", "Cy"]),
        events.set("host", {"city": "Austin", "vip": True, "insurance": False, "note": note}),
        events.set("x", 3),
        events.set("y", 3),
    ]
    text = f"The host, a VIP from Austin without insurance, invited Ann and Bo Li. x was 3. {note}."
    assert omitted(text, state, None) == {"guests.2": "Cy", "y": 3}


def test_to_report_one_action_of_a_call_is_to_report_the_rest_but_for_amounts():
    record = {"reservation_id": "YAX4DR", "total_baggages": 0, "payment_history": [{"amount": 498}]}
    changed = record | {"total_baggages": 2, "payment_history": [{"amount": 498}, {"amount": 100}]}
    arguments = json.dumps({"reservation_id": "YAX4DR", "total_baggages": 2})
    messages = []
    for tool, result in {"get_reservation_details": record, "update_reservation_baggages": changed}.items():
        call = {"id": tool, "function": {"name": tool, "arguments": arguments}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": tool, "content": json.dumps(result)}]

    def actions(text):
        verdict = statecheck.check(
            text, messages=messages, rules=statecheck.load_rules("airline"), complete=True
        )
        return {each.action for each in verdict.omitted if each.action}

    assert actions("They asked about YAX4DR.") == {
        "add_bags",
        "change",
        "charge",
        "confirm",
        "pay_difference",
    }
    assert actions("The agent added 2 bags to YAX4DR.") == {"charge"}
    assert actions("The agent added 2 bags to YAX4DR for $100.") == set()


def test_undescribed_fields_are_noise_and_private_values_are_withheld():
    state = [
        events.set("orders.A1001", {"id": "A1001", "status": "pending", "warehouse": "W7"}),
        events.set("account.risk_score", 0.8317),
        events.copy("audit", source="account.risk_score"),
    ]
    expected = {"orders.A1001.status": "pending", "account.risk_score": None, "audit": None}
    assert omitted("They asked about A1001.", state) == expected


def test_the_list_is_bounded_with_the_latest_first():
    state = [events.set(f"k{n}", n) for n in range(MOST_LISTED + 7)]
    record = statecheck.check("Hello.", events=state, complete=True).to_dict()
    assert (len(record["omitted"]), record["omitted_more"]) == (MOST_LISTED, 7)
    assert record["omitted"][0] == {"path": f"k{MOST_LISTED + 6}", "value": MOST_LISTED + 6, "action": None}
    assert "omitted" not in statecheck.check("Hello.", events=state).to_dict()
