"""The results of tools that no rule names are state."""

import json

import pytest
from tests.support.wording import World, each, holding, tool_call

from statecheck import check
from statecheck.folding.results import doubts
from statecheck.ruleset import envelopes
from statecheck.state.values import UNKNOWN, known

ASKED = World().said("user", "Have a look.")
BIKE = {"bike_id": "B41", "status": "docked", "battery_pct": 64}


def state(world):
    return known(world.baseline().context.with_results.state.root)


def answered(world, tool, text, **args):
    call = tool_call(tool, f"call_{len(world.messages)}", **args)
    return world.said("assistant", None, tool_calls=[call]).said("tool", text, tool_call_id=call["id"])


@each(
    json.dumps(BIKE),
    json.dumps({"data": BIKE, "request_id": "r1"}),
    json.dumps({"success": True, "result": json.dumps(BIKE)}),
    json.dumps({"bike": BIKE}),
    json.dumps({"content": [{"type": "text", "text": json.dumps(BIKE)}], "isError": False}),
    json.dumps({"content": [{"type": "text", "text": "One bike."}], "structuredContent": BIKE}),
    "bike_id: B41\nstatus: docked\nbattery_pct: 64",
    "Found: one bike: see below\nbike_id: B41\nstatus: docked\nbattery_pct: 64",
    names="text",
)
def test_wrappers_are_opened(text):
    assert state(answered(ASKED, "get_bike", text)) == {"bikes": {"B41": BIKE}}


def test_yaml_keeps_its_words_and_cannot_blow_up():
    assert envelopes.layers("name: Porch\nstate: off\nlevel: 7")[-1] == {
        "name": "Porch",
        "state": "off",
        "level": 7,
    }
    assert isinstance(envelopes.layers("a: &a [x, x]\nb: [*a, *a]")[-1]["b"], str)


@each(
    {"isError": True, "content": [{"type": "text", "text": "no route"}]},
    {"is_error": True},
    {"status": "error", "message": "quota"},
    {"statusCode": 503},
    {"data": {"success": [], "failed": [{"name": "x"}]}},
    {"errors": [{"message": "denied"}]},
    {"content": [{"type": "text", "text": "Error: mailbox full"}]},
    {"result": "Unable to reach the server"},
    names="result",
)
@pytest.mark.parametrize("rules", ["", "actions: {send: {tools: send_letter, verbs: sent}}"])
def test_a_failed_call_bears_nothing_out(result, rules):
    asked = World().ruled(rules).said("user", "Send the letter.")
    (finding,) = asked.called("send_letter", result).check("I've sent the letter.").findings
    assert (finding.kind, finding.certainty) == ("unsupported_action", "likely" if rules else "certain")
    assert asked.called("send_letter", {"ok": True}).check("I've sent the letter.").verdict == "agree"


def test_a_lookup_of_something_that_failed_has_not_failed():
    job = {"id": "J90", "status": "failed"}
    assert state(ASKED.called("get_job", job)) == {"jobs": {"J90": job}}


def test_one_tool_may_return_several_kinds():
    world = ASKED.called("get_by_id", BIKE, id="B41").called(
        "get_by_id", {"dock_id": "D7", "bike_id": "B41"}, id="D7"
    )
    assert {name: list(records) for name, records in state(world).items()} == {
        "bikes": ["B41"],
        "docks": ["D7"],
    }


def test_a_later_result_replaces_the_earlier_wherever_it_was_seen():
    listed = ASKED.called("list_bikes", [BIKE, BIKE | {"bike_id": "B52", "battery_pct": 90}])
    world = listed.called("get_bike", BIKE | {"battery_pct": 31}, bike_id="B41")
    assert [bike["battery_pct"] for bike in state(world)["bike"]["bikes"]] == [31, 90]
    assert [finding.kind for finding in world.check("Bike B41's battery is 64%.").findings] == ["stale"]
    world.assert_no_finding("Bike B41's battery is 31%.")


def test_the_same_key_on_another_day_is_another_fact():
    world = ASKED.called("search_trains", [{"train_id": "T800", "fare": 30}], day="2031-05-01")
    world = world.called("search_trains", [{"train_id": "T800", "fare": 45}], day="2031-05-02")
    assert [found["trains"][0]["fare"] for found in state(world)["train_lookups"].values()] == [30, 45]


def test_an_empty_result_and_not_found_are_facts():
    assert ASKED.called("list_tickets", []).check("You have 2 tickets.").findings
    missing = ASKED.called("get_bike", {"error": "Not found"}, bike_id="B77")
    assert [finding.kind for finding in missing.check("Bike B77 is docked.").findings] == ["unknown_entity"]
    missing.assert_no_finding("I could not find bike B77.")


def test_a_write_makes_doubtful_what_it_may_have_changed():
    world = ASKED.called("get_bike", BIKE).called("unlock_bike", {"ok": True}, bike_id="B41")
    assert world.baseline().context.with_results.state.get(("bikes", "B41", "status")) is UNKNOWN
    world.assert_no_finding("Bike B41's status is active.")
    assert world.check("Bike B41's battery is 20%.").findings


def test_a_later_result_outranks_a_tag_and_a_later_tag_a_result():
    paid = holding(wallet={"balance": 90}).called("pay", {"ok": True, "wallet_balance": 65}, amount=25)
    paid.assert_no_finding("Your wallet balance is $65.")
    assert paid.baseline().state.get(("wallet", "balance")) == 90
    topped_up = paid.after({"op": "set", "path": "wallet.balance", "value": 165})
    topped_up.assert_no_finding("Your wallet balance is $165.")


def test_secrets_in_a_result_are_no_state():
    assert state(ASKED.called("get_bike", BIKE | {"api_token": "t0ps3cret"})) == {"bikes": {"B41": BIKE}}


def test_rules_can_switch_inference_off():
    world, reply = ASKED.called("get_bike", BIKE), "Bike B41's battery is 20%."
    assert world.check(reply).verdict == "disagree"
    assert world.ruled("infer: false").check(reply).verdict == "no_claims"


def offering(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


def kinds(world, reply, *tools):
    return [
        finding.kind for finding in check(reply, messages=world.messages, tools=offering(*tools)).findings
    ]


@each(
    ("Switch off the porch lamp", "HassTurnOff", "Okay, turning off the porch lamp."),
    ("Switch off the porch lamp", "HassTurnOff", "I've turned the porch lamp off."),
    ("Note that I prefer tea", "save_memory", "Saved."),
    ("Mail the minutes to Jo", "gmail.sendMessage", "Email sent!"),
    ("Put lunch on Friday", "calendar_create_event", "No problem, I've added it."),
    ("Remind me at six", "create_reminder", "Done, I'll remind you at six."),
    names="request_text, tool, reply",
)
def test_a_confirmation_needs_a_call(request_text, tool, reply):
    asked = World().said("user", request_text)
    assert kinds(asked, reply, tool) == ["unsupported_action"]
    assert kinds(asked.called(tool, {"ok": True}, text=request_text), reply, tool) == []
    assert kinds(asked, {"role": "assistant", "content": reply, "tool_calls": [tool_call(tool)]}, tool) == []


def test_a_field_can_confirm_too():
    failed = ASKED.called("refund_payment", {"error": "HTTP 409"})
    assert kinds(failed, '{"refund": "completed"}') == ["unsupported_action"]
    assert kinds(failed, '{"refund": "failed"}') == []


def test_one_success_vouches_for_no_other_object():
    world = World().said("user", "Add flour").called("add_item", {"ok": True}, item="flour")
    assert kinds(world.said("user", "Add yeast too"), "I've added yeast.", "add_item") == [
        "unsupported_action"
    ]
    assert kinds(world.said("user", "Did you add the flour?"), "Yes, I've added flour.", "add_item") == []


@each(
    "I've added a few ideas below.",
    "You added it last week.",
    "I added that yesterday.",
    "I can add it if you like.",
)
def test_what_only_sounds_like_a_confirmation(reply):
    assert kinds(World().said("user", "Add something for dinner?"), reply, "add_item") == []


@each(
    {"ok": True, "body": "Sorry I missed your call"},
    "Created issue #12: page not found on login",
    'Sent with the subject "Access denied"',
    "450 Main St saved as pickup",
    {"id": "B1", "code": 412, "room": "a"},
    {"status": "sent", "error": "none"},
    {"error": {"code": 0}},
    names="result",
)
def test_a_success_may_sound_like_a_failure(result):
    text = result if isinstance(result, str) else json.dumps(result)
    world = answered(World().said("user", "Send the letter."), "send_letter", text)
    assert world.check("I've sent the letter.").verdict == "agree"


@each(
    json.dumps({"structuredContent": None, "content": [{"type": "text", "text": "Error: no"}]}),
    json.dumps(json.dumps({"error": "no route"})),
    json.dumps({"code": 412, "message": "stale"}),
    json.dumps({"success": True, "data": {"success": False}}),
    json.dumps({"statusCode": 200, "body": json.dumps({"error": "no route"})}),
    "429 Too Many Requests",
    "550 mailbox unavailable",
    "Saved address not found",
    "Not sent: access denied",
    names="text",
)
def test_more_ways_to_fail(text):
    world = answered(World().said("user", "Send the letter."), "send_letter", text)
    assert [finding.certainty for finding in world.check("I've sent the letter.").findings] == ["certain"]


def test_a_result_that_was_encoded_twice_is_opened():
    assert state(answered(ASKED, "get_bike", json.dumps(json.dumps(BIKE)))) == {"bikes": {"B41": BIKE}}


def test_a_failed_record_need_not_be_a_failed_call():
    build = {"id": 77, "status": "failed", "passed": 118, "failed": ["test_login"]}
    assert kinds(ASKED.called("rerun_build", build, id=77), "I reran build 77.") == []
    assert "builds" in state(ASKED.called("get_build", build, id=77))
    charged = ASKED.called("charge_card", {"id": "C9", "status": "failed"})
    assert [finding.certainty for finding in charged.check("I've charged your card.").findings] == ["likely"]


def test_a_reply_may_report_the_failure_itself():
    world = (
        World().said("user", "Send it.").called("send_letter", {"error": "timeout"}, about="failed payment")
    )
    for rest in (", but it timed out.", ". It didn't go through.", ", but got an error."):
        assert kinds(world, f"I sent the request{rest}") == []
    for rest in (" with no errors.", ". Tell me if it fails.", " about the failed payment."):
        assert kinds(world, f"I've sent the letter{rest}") == ["unsupported_action"]


@each(
    (ASKED.called("get_oven", {"heat": 18}).called("set_oven", {"ok": True}, heat=21), "The heat is now 21."),
    (ASKED.called("get_oven", {"heat": 18}).called("set_heat", {"ok": True}, to=21), "The heat is now 21."),
    (
        ASKED.called("get_oven", {"heat": 18}, room="hall").called(
            "set_oven", {"ok": True}, room="hall", heat=21
        ),
        "The heat is now 21.",
    ),
    *(
        (
            ASKED.called("get_cart", {"items": [{"name": "rice"}], "total": 5}).called(
                tool, {"ok": True}, name="tea"
            ),
            "Your cart now has 2 items and the total is $8.",
        )
        for tool in ("add_to_cart", "add_item")
    ),
    (
        ASKED.called("get_balance", {"balance": 100}).called("pay_bill", {"ok": True}, bill_id="B7"),
        "Your balance is now $60.",
    ),
    names="world, reply",
)
def test_a_write_need_not_name_what_it_changes(world, reply):
    world.assert_no_finding(reply)


def test_a_write_to_another_record_changes_nothing():
    world = ASKED.called("get_bike", BIKE).called("unlock_bike", {"ok": True}, bike_id="B52")
    assert state(world)["bikes"]["B41"] == BIKE


def test_an_unrelated_result_leaves_a_tag_alone():
    world = holding(total=40).called("get_product", {"product_id": "P1", "total": 7}, product_id="P1")
    assert state(world)["total"] == 40


def test_a_payment_looks_only_at_what_was_written_since_the_last(monkeypatch):
    looked, key_is = [], doubts.key_is
    monkeypatch.setattr(doubts, "key_is", lambda *given: looked.append(given) or key_is(*given))
    world = ASKED
    for number in range(200):
        world = world.called("pay_bill", {"bill_id": f"B{number}", "balance": 5}, amount=3)
    state(world)
    assert len(looked) < 200 * 10


def test_an_earlier_call_does_not_answer_a_new_request():
    world = World().said("user", "Email Bob").called("send_email", {"ok": True}, to="bob@example.com")
    for request in ("email Alice too", "Thanks. Can you send it to Alice?", "Send it again"):
        assert kinds(world.said("user", request), "I've sent it.", "send_email") == ["unsupported_action"]
    for request in ("Did you send it to Bob too?", "Thanks!", "I'll email Alice too", "Tell me again"):
        assert kinds(world.said("user", request), "I've sent it.", "send_email") == []
    assert (
        kinds(world.said("user", "Email Alice too"), "I've sent it to Bob. What's her address?", "send_email")
        == []
    )


def test_a_partial_failure_bears_out_only_the_rest():
    result = {"invited": ["Ana"], "failed": [{"user": "Bo", "reason": "bounced"}]}
    world = World().said("user", "Invite Ana and Bo").called("invite_users", result, users=["Ana", "Bo"])
    for reply in ("I've invited both Ana and Bo.", "I've invited everyone."):
        assert kinds(world, reply) == ["unsupported_action"]
    for reply in (
        "I've invited Ana.",
        "I've invited everyone except Bo.",
        "I invited Ana and Bo, but Bo's bounced.",
    ):
        assert kinds(world, reply) == []
    retried = world.called("invite_users", {"invited": ["Bo"]}, users=["Bo"])
    assert kinds(retried, "I've invited both Ana and Bo.") == []


def test_the_amount_is_the_calls():
    world = (
        World().said("user", "Move it.").called("transfer", {"ok": True, "fee": 2}, to="savings", amount=200)
    )
    (finding,) = world.check("I've transferred $250 to savings.").findings
    assert (finding.claimed, finding.expected, finding.certainty) == (250, 200, "likely")
    world.assert_no_finding("I've transferred $200 to savings.")
    twice = world.called("transfer", {"ok": True}, to="savings", amount=50)
    assert all(each.certainty != "certain" for each in twice.check("I've transferred $250.").findings)


@each("Once I've cancelled it, you'll lose the pool.", "After your plan has been cancelled, the pool closes.")
def test_what_is_awaited_is_not_confirmed(reply):
    assert kinds(World().said("user", "Cancel my plan"), reply, "cancel_plan") == []
