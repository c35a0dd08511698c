"""The mistakes that agents really make: in amounts that add up, and in what is said of many things."""

from tests.support.ferry import CANCELLED
from tests.support.wording import World, each

RULES = r"""
entities:
  stay:
    key: id
    pattern: 'T\d{3}'
    fields:
      guests: {type: count, fixed: true}
      booked_at: {type: date, names: booked, fixed: true}
      recent:
        {type: boolean, value: 'false', names: less than a week, opposites: more than a week, fixed: true}
      used: {type: boolean, value: 'false', fixed: true}
      total: {type: money, value: ['rate * guests', 'former_rate * guests']}
      difference: {type: money, value: '[(new - rate) * guests for new in (55, 95)]'}
      surcharge: {type: money, value: '[max(change, 0) for change in difference]'}
  room:
    key: id
    pattern: 'R\d{3}'
    label: name
    fields:
      price: {type: money, fixed: true}
      view: {type: text, fixed: true}
      available: {type: boolean, opposites: taken, fixed: true}
tools: {get_stay: stay, get_room: room}
"""
HOTEL = World().ruled(RULES).said("user", "Hello.")
STAY = HOTEL.called(
    "get_stay", {"id": "T318", "guests": 3, "rate": 72, "former_rate": 64, "booked_at": "2031-01-09"}
)
ROOMS = (
    HOTEL.called(
        "get_room", {"id": "R101", "name": "Attic", "price": 81, "view": "garden", "available": True}
    )
    .called("get_room", {"id": "R102", "name": "Garden Lodge", "price": 93, "view": "sea", "available": True})
    .called("get_room", {"id": "R103", "name": "Loft", "price": 77, "view": "street", "available": False})
    .called("get_room", {"id": "R104", "name": "Annex", "price": 68, "view": "street", "available": True})
)


def flagged(world, reply):
    return [reply[finding.start : finding.end] for finding in world.check(reply).findings]


@each(
    ("The difference for T318 is $95 - $72 = $23.", "$23"),
    ("A night goes from $72 to $95. The difference for T318 is $23.", "$23"),
    ("A night goes from $72 to $55 for your 3 guests. The surcharge for T318 is $51.", "$51"),
    names="reply, wrong",
)
def test_working_does_not_excuse_one_share_or_a_lost_sign(reply, wrong):
    assert flagged(STAY, reply) == [wrong]


@each(
    "The difference for T318 is $95 - $72 = $23 per guest.",
    "The difference for T318 is $95 - $72 = $23. For all of you that makes $69.",
    "The difference for T318 is $80 - $72 = $8.",
    "None of the nights of T318 have been used.",
    "If you booked T318 less than a week ago, it is free to cancel.",
)
def test_what_only_looks_like_a_slip(reply):
    STAY.assert_no_finding(reply)


@each(
    "Stay T318:\n- Total: $216 (previously «$177|$192»)",
    "You booked T318 «less than a week|more than a week» ago.",
)
def test_further_ways_to_state_a_derived_value(reply):
    STAY.assert_catches(reply)


def test_the_amount_of_an_action_may_stand_before_which():
    CANCELLED.assert_catches("B6204 has been cancelled. That frees «$49|$94», which has been refunded.")


def test_a_lists_introduction_speaks_of_each_entry():
    assert flagged(ROOMS, "Here are the available rooms:\n- Attic: $81\n- Loft: $77\n- Annex: $68") == ["$77"]


@each(
    "Here are the available rooms:\n- Attic: $81\n- Loft: $77 (taken)\n- Annex: $68",
    "Here are the available rooms:\n- Attic: $81\n- Loft: $77\n  - From June\n- Annex: $68",
    "I looked for available rooms. These are all of our rooms:\n- Attic: $81\n- Loft: $77\n- Annex: $68",
    "Here are the available rooms:\n- Loft: $77",
)
def test_an_entry_that_the_introduction_may_not_cover(reply):
    ROOMS.assert_no_finding(reply)


def test_a_value_before_its_field_names_no_thing():
    ROOMS.assert_catches("- Attic: quiet, garden view («$93|$81»)")
