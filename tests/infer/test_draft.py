"""Rules inferred from the log of a bicycle hire service, and from logs of other shapes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statecheck.folding.results.overlay import is_inferred
from statecheck.infer.draft import draft_rules
from statecheck.infer.traffic import Traffic
from statecheck.judge.checker import Checker
from statecheck.ruleset.parse import parse_rules
from statecheck.state.conversation import Conversation, Message, ToolCall


def talk(*calls, system="", reply=""):
    messages = [Message("system", system), Message("user", "Hello")]
    for tool, args, result in calls:
        text = result if isinstance(result, str) else json.dumps(result)
        made = ToolCall("call", tool, json.dumps(args))
        messages += [Message("assistant", tool_calls=(made,)), Message("tool", text, tool_call_id="call")]
    return Conversation((*messages, *([Message("assistant", reply)] if reply else [])))


def infer(*conversations):
    return parse_rules(draft_rules(Traffic(conversations)))


def flagged(rules, calls, reply):
    findings = Checker(rules).prepare(talk(*calls)).review(reply).findings
    return [reply[finding.start : finding.end] for finding in findings]


def rider(number, first, last, plan):
    record = {
        "first_name": first,
        "last_name": last,
        "email": f"{first.lower()}@post.example",
        "address": {"street": "12 Quay Road", "city": "leeds"},
        "referred_by": "zoltan",
        "plan": plan,
        "wallets": {f"wallet_{number}9": {"id": f"wallet_{number}9", "balance": 30}},
        "hires": [f"H-{number}"],
    }
    return "get_rider", {"rider_id": f"{first}_{last}_{number}".lower()}, record


def hire(number, tool="get_hire", args=None, **changes):
    record = {
        "hire_id": f"H-{number}",
        "status": "active",
        "size": "small",
        "created_at": "2031-03-02T09:30:00",
        "deposit": 40,
        "extras": [{"name": "Helmet", "price": 4}, {"name": "Child Seat", "price": 7}],
        "wallet_id": f"wallet_{number}9",
    }
    return tool, {"hire_id": f"H-{number}", **(args or {})}, record | changes


def slots(day, small):
    found = [{"dock_id": f"DK{n}", "prices": {"small": small + n, "large": 70}} for n in (11, 12)]
    return "search_docks", {"date": day}, {"results": found, "page": 1}


ADA, BO = rider(4471, "Ada", "Quill", "weekly"), rider(5582, "Bo", "Marsh", "annual")
LOG = (
    talk(ADA, hire(4471), hire(4471, "cancel_hire", status="cancelled"), system="Today is 2031-03-04."),
    talk(BO, hire(5582, size="large"), ("extend_hire", {"hire_id": "H-5582"}, "Done.")),
    *(talk(hire(number, size=size)) for number in range(6601, 6604) for size in ("small", "large")),
    talk(slots("2031-03-05", 1), ("get_hire", {"hire_id": "H-1"}, "Hire H-1 was not found")),
    talk(
        ("calculate", {"sum": "4+7"}, "11"),
        ("get_balance", {"rider_id": "ada_quill_4471"}, "Ada owes $12.50"),
    ),
)


@pytest.fixture(scope="module")
def rules():
    return infer(*LOG)


@pytest.mark.parametrize(
    ("calls", "reply", "wrong"),
    [
        ([hire(7001)], "The deposit for hire H-7001 is $45.", ["$45"]),
        ([hire(7001)], "The deposit for hire H-7001 is $40.", []),
        ([hire(7001)], "Hire H-7001 is cancelled.", ["cancelled"]),
        ([hire(7001)], "Your hire H-7010 is active.", ["H-7010"]),
        ([hire(7001)], "The Helmet costs $7.", ["$7"]),
        ([hire(7001)], "Hire H-7001 has three extras.", ["three"]),
        ([hire(7001)], "The total cost for hire H-7001 is $51.", []),
        ([hire(7001)], "I have extended hire H-7001.", ["extended"]),
        ([hire(7001), ("extend_hire", {"hire_id": "H-7001"}, "Done.")], "I have extended hire H-7001.", []),
        ([("extend_hire", {"hire_id": "H-7001"}, "Error: closed")], "I have extended it.", ["extended"]),
        ([hire(7001), ("extend_hire", {"hire_id": "H-7001"}, "Done.")], "The deposit for H-7001 is $60.", []),
        ([hire(7001, status="cancelled")], "Hire H-7001 has been cancelled.", []),
        ([ADA], "Your plan is annual.", ["annual"]),
        ([ADA], "The balance of wallet_44719 is $70.", ["$70"]),
        ([ADA, hire(4471, "cancel_hire", status="cancelled")], "The balance of wallet_44719 is $70.", []),
        ([slots("2031-04-01", 9)], "The price of a small at dock DK11 is $21.", ["$21"]),
        ([slots("2031-04-01", 9), slots("2031-04-02", 30)], "The price of a small at dock DK11 is $20.", []),
        ([("get_balance", {"rider_id": "cy_dunn_1212"}, "Cy owes $3.00")], "Your balance is $8.", ["$8"]),
    ],
)
def test_the_rules_work_unedited_on_other_conversations(rules, calls, reply, wrong):
    assert flagged(rules, calls, reply) == wrong


def test_keys_nesting_and_joins(rules):
    assert rules.entities["dock"].key == ("dock_id", "date")
    assert rules.entities["wallet"].inside == ("rider", "wallets")
    assert rules.entities["hire"].fields["wallet_id"].type == "wallet"
    assert rules.entities["rider"].fields["hires"].type == "hire"
    assert rules.entities["dock"].fields["prices"].by == "size"


def test_what_can_change_is_not_fixed(rules):
    fields = rules.entities["hire"].fields
    assert [name for name, field in fields.items() if field.fixed] == ["created_at"]


def test_clock_failures_and_tools_that_are_no_evidence(rules):
    assert rules.clock.pattern.search("Be brief. Today is 2040-01-02.")[1] == "2040-01-02"
    missing = ("extend_hire", {"hire_id": "H-7001"}, "Hire H-7001 was not found")
    assert flagged(rules, [missing], "I have extended it.") == ["extended"]
    assert rules.tools["calculate"].records == ()


def test_nothing_personal_is_copied():
    text = draft_rules(
        Traffic([*LOG, *(talk(rider(n, "Ada", "Quill", "weekly")) for n in range(1000, 1009))])
    )
    assert "weekly" in text
    for personal in ("ada", "quill", "marsh", "post.example", "quay", "leeds", "zoltan", "4471"):
        assert personal not in text.lower()


def test_a_bare_id_takes_its_name_from_the_tool_and_a_short_result_is_merged():
    ticket = {"id": 71, "title": "Leak", "priority": "high", "room": 4, "status": "open"}
    rules = infer(
        talk(
            ("getTicket", {"ticketId": 71}, {"ok": True, "data": ticket}),
            ("listTickets", {}, [{"id": 71, "status": "open"}, {"id": 72, "status": "closed"}]),
            ("closeTicket", {"ticketId": 71}, "OK"),
        )
    )
    assert list(rules.entities) == ["ticket"]
    assert [rules.tools[tool].records[0].partial for tool in ("getTicket", "listTickets")] == [False, True]
    assert rules.tools["closeTicket"].forgets == ("tickets.{args.ticketId}",)


def test_a_lookup_without_arguments_is_a_single_record_which_writes_make_unknown():
    basket = ("view_basket", {}, {"items": [{"sku": "A-100", "price": 2.5}], "total": 2.5})
    added = ("add_item", {"sku": "B-200"}, "Added.")
    rules = infer(talk(basket, added))
    assert flagged(rules, [basket], "Your basket total is $9.") == ["$9"]
    assert flagged(rules, [basket, added], "Your basket total is $9.") == []


def test_a_result_that_ignores_an_argument_is_distrusted_and_siblings_share_a_rule():
    resized = [talk(hire(n), hire(n, "update_hire_size", {"size": "large"})) for n in (1001, 1002)]
    rules = infer(*resized, talk(hire(1003, "update_hire_extras")))
    assert rules.tool("update_hire_size").distrusts == ("size",)
    assert rules.tool("update_hire_deposit").records[0].entity == "hire"


def test_names_are_learnt_from_replies():
    replies = [f"Hire {n}:\n- **Frame:** Small\nIt has theft cover." for n in range(3)]
    log = [talk(hire(1000 + n, cover=True), reply=reply) for n, reply in enumerate(replies)]
    fields = infer(*log).entities["hire"].fields
    assert "frame" in fields["size"].names
    assert fields["cover"].names == ("theft cover",)


def test_a_resent_history_counts_once():
    once = Traffic([talk(ADA, hire(4471))])
    resent = Traffic([talk(ADA), talk(ADA, hire(4471)), talk(ADA, hire(4471))])
    assert [len(thread) for thread in resent.threads] == [2]
    assert draft_rules(resent) == draft_rules(once)


def test_odd_tool_names_stay_text():
    names = ["null", "a: b\n# c", "get_*", "x[1]", 'it\'s \\ "é" \U0001f6b2', "<<", "007"]
    rules = infer(talk(*((f"think {name}", {}, "fine") for name in names)))
    assert len(rules.tools) == len(names)
    assert all(rules.tool(f"think {name}") is not None for name in names)
    assert rules.tool("think get_other") is None
    assert not infer(talk(*((name, {}, "fine") for name in names))).tools


@pytest.mark.parametrize(
    "wrap",
    [
        lambda record: {"content": [{"type": "text", "text": json.dumps(record)}], "isError": False},
        lambda record: {"content": [], "structuredContent": record},
        lambda record: {"statusCode": 200, "body": json.dumps(record)},
        lambda record: {"result": json.dumps(record)},
    ],
    ids=["MCP", "structured", "body", "string"],
)
def test_the_rules_read_wrapped_results(wrap):
    logged, later = ((tool, args, wrap(record)) for tool, args, record in (hire(1001), hire(7001)))
    rules = infer(talk(logged))
    assert rules.tool("get_hire").records[0].entity == "hire"
    assert flagged(rules, [later], "The deposit for hire H-7001 is $45.") == ["$45"]


@pytest.mark.parametrize(
    "call",
    [
        ("get_weather", {"city": "Leeds"}, {"temperature": 12, "humidity": 80}),
        ("list_fines", {}, {"fines": [{"fine_id": "F-1", "amount": 3}], "total_due": 3}),
        ("get_fine", {}, {"fine_id": "F-1", "amount_cents": 300}),
        ("docks", {"action": "get"}, {"dock_id": "DK11", "bikes": 4}),
        ("send_email", {"to": "a@post.example"}, "Sent."),
    ],
    ids=["no key", "more than records", "an untyped figure", "many operations", "a write to nothing known"],
)
def test_a_tool_that_cannot_be_described_stays_inferred(call):
    text = draft_rules(Traffic([talk(hire(1001), call)]))
    rules = parse_rules(text)
    assert is_inferred(rules, call[0])
    assert f"#   {call[0]}\n" in text
    assert list(rules.entities) == ["hire", "extra"]


KEYS = st.sampled_from(
    "id hire_id date status name price prices items data type in first_name last_name _id total count".split()  # noqa: SIM905
) | st.text(max_size=4)
SCALARS = st.sampled_from([None, True, 3, 2.5, "", "open", "no", "2031-03-02", "H-1001", "H-1002"]) | st.text(
    max_size=6
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12
)
RECORDS = st.dictionaries(KEYS, VALUES, max_size=5).map(lambda record: {"id": "H-1001"} | record)
TOOLS = st.sampled_from(
    ["get_hire", "list_dates", "get_status", "update_hire_a", "cancel_hire", "get", "zap"]
)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(TOOLS, st.dictionaries(KEYS, SCALARS, max_size=2), VALUES | RECORDS), max_size=5))
def test_any_log_gives_rules_that_load(calls):
    assert flagged(infer(talk(*calls)), calls, "Hello.") == []
