"""A rule works as it reads, or is reported by file and line."""

import json

import pytest
from click.testing import CliRunner
from tests.support import chat

from statecheck import check, load_rules
from statecheck.cli import main

ORDER = {"id": "A100", "total": 40, "meta": {"ref": "R77"}}
CART = {"op": "set", "path": "cart", "value": {"total": 20, "shipping": 5}}
MESSAGES = [
    {"role": "user", "content": "Hello"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "get", "arguments": '{"id": "A100"}'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": json.dumps(ORDER)},
]
REPLY = "Order A100 has a total of $40. The fee for order A100 is $7."


def written(tmp_path, order="{key: id}", more="", tool="order"):
    example = {"name": "one", "calls": [{"tool": "get", "result": ORDER}], "reply": REPLY}
    path = tmp_path / "rules.yaml"
    lines = ["version: 1", f"entities: {{order: {order}}}", f"tools: {{get: {tool}}}", more]
    path.write_text("\n".join([*lines, f"examples: [{json.dumps(example)}]"]))
    return path


def run(*arguments):
    conversation = json.dumps({"messages": [*MESSAGES, {"role": "assistant", "content": REPLY}]})
    return CliRunner().invoke(main, list(map(str, arguments)), conversation, catch_exceptions=False)


def flagged(path, reply):
    verdict = check(reply, messages=MESSAGES, events=[CART], rules=load_rules(path))
    return [reply[finding.start : finding.end] for finding in verdict.findings]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"order": "{key: id.}"}, ":2: entities.order.key: id. has a stray dot"),
        ({"order": "{key: id, label: .name}"}, ":2: entities.order.label: .name has a stray dot"),
        (
            {"order": "{key: number}"},
            ":3: tools.get: no result of get gave a record; each needs its key (number)",
        ),
        (
            {"order": "{key: id, fields: {fee: {type: money, value: '[meta, 3]'}}}"},
            "fee.value: gives an object",
        ),
        ({"order": "{key: id, fields: {total: {also: value + bag.tax}}}"}, "nor the state has bag"),
        ({"order": "{key: id, fields: {total: money, fee: {value: totl}}}"}, "did you mean total?"),
        (
            {"more": "fields: {orders.*.fee: {value: '1'}}"},
            ":4: fields.orders.*.fee.value: does nothing here",
        ),
        ({"more": "actions: {pay: {when: result.paid}}"}, ":4: actions.pay.when: does nothing without"),
        ({"tool": "{records: {path: last, with: {id: args.id}}}"}, "with: does nothing with `path`"),
    ],
)
def test_an_idle_rule_fails_the_test_and_is_only_a_warning_in_a_check(tmp_path, parts, said):
    path = written(tmp_path, **parts)
    tested, checked = run("rules", "test", path), run("check", "-", "--rules", path)
    assert (tested.exit_code, checked.exit_code) == (1, 0)
    assert said in tested.output
    assert said in checked.output


def test_loading_logs_the_warning(tmp_path, caplog):
    (warning,) = load_rules(written(tmp_path, "{key: id.}")).warnings
    assert caplog.messages == [str(warning)]


@pytest.mark.parametrize(
    ("parts", "reply", "right"),
    [
        (
            {"more": "fields: {cart.total: {type: money, also: value + cart.shipping}}"},
            "Your cart total is {}.",
            "$25",
        ),
        ({"more": "fields: {cart.tax: {type: money, value: cart.total / 10}}"}, "Your cart tax is {}.", "$2"),
        ({"more": "fields: {deposit: {type: money, value: cart.total / 2}}"}, "The deposit is {}.", "$10"),
        (
            {"order": "{key: id, fields: {total: {type: money, also: value + cart.shipping}}}"},
            "Order A100 has a total of {}.",
            "$45",
        ),
        ({"order": "{key: meta.ref, fields: {total: money}}"}, "Order R77 has a total of {}.", "$40"),
        (
            {"order": "{key: id, fields: {fee: {type: money, value: \"3 if id[0] == 'A' else 4\"}}}"},
            "The fee for order A100 is {}.",
            "$3",
        ),
        (
            {"order": "{key: id, fields: {fee: {type: money, value: '[[3, 4], 5]'}}}"},
            "The fee for order A100 is {}.",
            "$4",
        ),
    ],
)
def test_a_rule_works_as_it_reads(tmp_path, parts, reply, right):
    path = written(tmp_path, **parts)
    assert flagged(path, reply.format(right)) == []
    assert flagged(path, reply.format("$99")) == ["$99"]


def test_a_value_derived_from_a_private_one_elsewhere_is_not_shown(tmp_path):
    fields = "fields: {cart.shipping: {private: true}, deposit: {type: money, value: cart.shipping * 111}}"
    verdict = check("The deposit is $99.", events=[CART], rules=load_rules(written(tmp_path, more=fields)))
    assert verdict.findings
    assert "555" not in repr(verdict.findings)


def test_rules_given_twice_names_the_one_left_out(tmp_path):
    result = run("check", "-", "--rules", "bank", "--rules", written(tmp_path))
    assert result.exit_code == 0
    assert "is used and not bank" in result.stderr


def test_the_summary_names_rules_that_never_applied(tmp_path):
    path = written(tmp_path, more="invariants: {stocked: {range: stock, min: 0}}")
    assert "Rules that never applied: invariants.stocked\n" in run("check", "-", "--rules", path).output
    assert run("rules", "test", path).exit_code == 0


def test_a_metric_names_rules_that_never_applied(tmp_path, provider, start_proxy):
    provider.answer(chat.completion("Hello."))
    proxy = start_proxy(rules=str(written(tmp_path, more="fields: {stock: number}")))
    assert proxy.metric("statecheck_rule_never_applied", rule="fields.stock") == 1
    proxy.chat(statecheck={"events": [{"op": "set", "path": "stock", "value": 1}]})
    assert proxy.metric("statecheck_rule_never_applied", rule="fields.stock") == 0
    assert proxy.metric("statecheck_rule_never_applied", rule="tools.get") == 1
