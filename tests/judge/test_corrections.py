from tests.support.hire import SHOP
from tests.support.wording import each, holding, right_form, wrong_form

from statecheck import events
from statecheck.claims.values import mismatches

PARCEL = holding(
    total=1234.5,
    attempts=3,
    discount=15,
    delivery_date="2031-10-02",
    pickup_time="14:30",
    insured=True,
    status="in_transit",
    items=["pen"],
    note="*see* [me](x)",
)


@each(
    "The total is «$1,000|$1,234.50».",
    "The total is **«1000.00 USD|1234.50 USD»**.",
    "The number of attempts is «five|three».",
    "The discount is «20%|15%».",
    "The delivery date is «2031-09-05|2031-10-02».",
    "The delivery date is «September 5th, 2031|October 2nd, 2031».",
    "The delivery date is «Sept 5|Oct 2».",
    "The pickup time is «9:15 AM|2:30 PM».",
    "The pickup time is «09:15|14:30».",
    "Insured: «No|Yes»",
    "Status: «Delivered|In transit»",
    '{"total": «40|1234.5», "insured": «false|true», "status": "«lost|in_transit»"}',
    "The total is «$40|$1,234.50». The discount is «5%|15%».",
    "Sure! The total is «$40|$1,234.50». Is there anything else?",
)
def test_a_correction_keeps_the_replys_style(reply):
    assert PARCEL.corrected(wrong_form(reply)) == right_form(reply)


@each(
    "The total is over $2,000.",
    "The total is $2k.",
    "The total is $40, so postage is extra.",
    "The total is $40. Pay $40 at the door.",
    "The pickup time is 9:15 in the morning.",
    "You have 2 items.",
    'The note is "hello".',
)
def test_what_cannot_be_mended_in_place_is_blocked(reply):
    assert PARCEL.corrected(reply) is None


@each("I have extended rental R4417.", "I looked at rental R4471.")
def test_actions_and_identifiers_are_never_corrected(reply):
    assert SHOP.corrected(reply) is None


@each("4", "unclear", names="replacement")
def test_a_correction_is_read_again_before_release(monkeypatch, replacement):
    assert PARCEL.corrected("Attempts: 10") == "Attempts: 3"
    monkeypatch.setattr(mismatches, "restyle", lambda *_: replacement)
    assert PARCEL.corrected("Attempts: 10") is None


def test_a_broken_invariant_is_mended_with_its_culprit():
    world = holding(x=1, y=2).after(events.swap("x", "y"))
    assert world.corrected("x = 2, y = 2") == "x = 2, y = 1"


def test_a_broken_invariant_is_blocked_if_one_culprit_has_no_known_value():
    world = holding(y=1).ruled("invariants: {apart: {unique: [x, y]}}")
    assert world.corrected("y = 2") == "y = 1"
    assert world.corrected("x = 2, y = 2") is None


def test_a_broken_invariant_is_mended_only_if_every_culprit_is():
    world, apart = holding(x=2, y=3).after(events.set("x", 1)), "invariants: {apart: {unique: [x, y]}}"
    assert world.ruled(apart).corrected("x = 2, y = 2") == "x = 1, y = 3"
    assert world.ruled(apart + "\nmodes: {stale: flag}").corrected("x = 2, y = 2") is None
