from tests.support.wording import World, each, holding

from statecheck import events
from statecheck.privacy.masking import Masker

PIN = holding(pin=7319).ruled("fields: {pin: {private: true}}")
CARDS = holding(cards=[{"pin": 7319}])
STAFF = World().ruled("""
entities:
  worker:
    key: id
    fields: {salary: {type: money, private: true}, bonus: {type: money, value: salary + 1}}
""")


@each(
    (PIN, "The pin is 1111.", "7319"),
    (PIN.after(events.copy("backup", source="pin")), "The backup is 1111.", "7319"),
    (PIN.after(events.move("backup", source="pin")), "The backup is 1111.", "7319"),
    (CARDS.ruled("fields: {cards.pin: {private: true}}"), "The pin is 1111.", "7319"),
    (CARDS.ruled("fields: {cards.*.pin: {private: true}}"), "The pin is 1111.", "7319"),
    (CARDS.ruled("fields: {cards: {private: true}}"), "The pin is 1111.", "7319"),
    (STAFF.after(events.set("workers.K7", {"id": "K7", "salary": 7319})), "K7's bonus is $11.", "7320"),
    names="world, reply, secret",
)
def test_a_private_value_is_judged_but_never_shown(world, reply, secret):
    verdict = world.check(reply)
    assert verdict.verdict == "disagree"
    assert secret not in repr((verdict.findings, verdict.notes))
    assert world.corrected(reply) in (None, reply)


def test_a_finding_does_not_tell_that_a_guess_was_once_right():
    verdict = PIN.after(events.set("pin", 2468)).check("The pin is 7319.")
    assert [finding.kind for finding in verdict.findings] == ["wrong_value"]


def test_no_part_is_left_of_secrets_that_overlap():
    masker = Masker({"abcd", "abcdef", "efgh", "ab"})
    assert masker.mask("ab abcdefgh, abcd\\n abc") == "ab …, …\\n abc"
