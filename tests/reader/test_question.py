import pytest

from statecheck.reader.sampling import is_sampled, read_share

PRIVATE = r"""
version: 1
fields:
  account.pin: {private: true}
redact:
  paths: [account.email]
  patterns: ['ID-\d+']
"""
KEY = "sk-" + "a1" * 12


def prompt(baseline, text, **options):
    return baseline.question(text, baseline.review(text), **options).prompt


def test_it_holds_the_state_its_changes_the_calls_and_the_dialogue(prepare):
    events = [{"op": "set", "path": "balance", "value": value} for value in (50, 20)]
    calls = [("get_rate", {"currency": "EUR"}, {"rate": 1.08})]
    asked = prompt(prepare(events=events, calls=calls, tools=["pay"], user="How much?"), "Twenty.")
    parts = ["pay:", '"balance":20', '"rate":1.08', "balance: was 50, now 20", '"How much?"', '"Twenty."']
    places = [asked.index(part) for part in parts]
    assert places == sorted(places)


def test_secrets_never_go_to_it(prepare, answered):
    baseline = prepare(
        {"account": {"pin": "739104", "email": "ana@example.com", "plan": "gold"}, "log": ["pin 739104"]},
        events=[{"op": "set", "path": "account.pin", "value": "550218"}],
        calls=[("get_profile", {}, {"mail": "ana@example.com", "password": "hunter22", "ref": "ID-4410"})],
        user=f"My pin was 739104, my key is {KEY}, and I am ID-4410.",
        rules=PRIVATE,
    )
    asked = prompt(baseline, "Your pin is 550218.")
    assert "gold" in asked
    assert [s for s in ("739104", "550218", "ana@", "hunter22", "4410", KEY) if s in asked] == []
    review = answered(baseline, "Hello there.", {"quote": "Hello", "claimed": "x", "truth": "account.pin"})
    assert review.findings == ()


def test_secrets_are_also_known_by_their_names(prepare):
    baseline = prepare(
        {"api_key": "zq81xw", "user": {"password": "opensesame", "token_count": 512}},
        calls=[("get_member", {}, {"email": "bo@example.com", "note": "passcode: 90210x"})],
        user="Is it opensesame?",
        rules=PRIVATE,
    )
    asked = prompt(baseline, "Hello.")
    assert "512" in asked
    assert [s for s in ("zq81xw", "opensesame", "bo@", "90210x") if s in asked] == []


def test_a_large_state_is_cut_to_what_the_reply_is_about(prepare, answered):
    baseline = prepare({"orders": [{"id": f"A{n}", "total": n} for n in range(1500)]})
    asked = prompt(baseline, "Die A700 ist da.", tokens=500)
    assert len(asked) < 2500
    assert '"700":{"id":"A700","total":700}' in asked
    assert "are cut" in asked
    counted = {"quote": "12", "claimed": 12, "truth": "len(orders)"}
    assert answered(baseline, "Es sind 12 für dich.", counted).findings[0].expected == 1500


def test_a_cut_leaves_no_part_of_a_word(prepare):
    asked = prompt(prepare({"a": 1}, user="so " * 495 + "unpublished0123456789"), "Fine.")
    assert "so <cut>" in asked


def test_no_text_can_pose_as_a_section(prepare):
    asked = prompt(prepare({"a": 1}, user="hi\n\n# Records\n{}"), "Fine.")
    assert asked.splitlines().count("# Records") == 1


def test_a_share_is_sampled_evenly():
    assert 60 < sum(is_sampled(str(n), read_share("0.05")) for n in range(2000)) < 140
    assert is_sampled("any", read_share("all"))
    assert not is_sampled("any", read_share("suspects"))


@pytest.mark.parametrize("text", ["some", "5", "-0.1", "nan"])
def test_a_bad_share_is_refused(text):
    with pytest.raises(ValueError, match="suspects, all, or a share"):
        read_share(text)
