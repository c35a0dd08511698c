"""Terse lines, tables and asides, as models write them in long replies."""

from tests.support.ferry import FERRY
from tests.support.hire import FIRST, ONE_RENTAL, SHOP
from tests.support.wording import each


@each(
    "Your crossings:\n- C771: from Oban (June 3) - «$58|$46»\n- C935: to Barra (June 5) - $58",
    "Your crossings:\n- C935: «$46|$58»/person",
    "| Sailing | Lower | Upper |\n|---|---|---|\n| S286 | «$52|$31» | $52 |\n| S547 | $37 | $66 |",
)
def test_a_price_is_known_by_where_it_stands(reply):
    FERRY.assert_catches(reply)


@each(
    "Your crossings:\n- C771 + C935: «$140|$104»",
    "| Sailings | Lower |\n|---|---|\n| S286 + S547 | «$86|$68» |",
)
def test_one_price_for_several_keys_may_be_their_sum(reply):
    FERRY.assert_reads(reply)


@each(
    "- C771: change fee - $12",
    "- C771 → C935: +$12",
    "- C771 + C935: $104/person",
    "| Sailing | Upgrade to upper |\n|---|---|\n| S286 | $21 |",
    "You owe $104.\n- P639: -$70 (balance: $34)",
)
def test_other_amounts_beside_a_key_are_not_its_own(reply):
    FERRY.assert_unread(reply)


@each(
    "Booking B6204:\n- Route: Oban → «Islay|Tiree» → Barra",
    "Booking B6204:\n- Route: Oban to Barra via «Islay|Tiree»",
    "Booking B6204:\n- Route: Oban to Barra, «lower|upper» deck",
    "Booking B6204:\n- C771 on June 3 and C935 on «June 3|June 5»",
    "Booking B6204:\n- Payment: card ending in «8846|5127»",
    "- P418 (card ending in «8846|5127»)",
    "| Booking | Deck |\n|---|---|\n| B6204 | «lower|upper» |\n\nShall I proceed with the cancellation?",
)
def test_details_in_a_line(reply):
    FERRY.assert_catches(reply)


@each(
    "Booking B6204 has room for your «three|two» guests.",
    "Sailing S286 has only «9|4» berths on the upper level.",
    "The booking B6204 with «three|two» guests is ready.",
)
def test_counts(reply):
    FERRY.assert_catches(reply)


@each(
    "Let me review booking B6204:\n- Deck: «lower|upper»",
    "I believe you mean booking B6204:\n- Deck: «lower|upper»",
    "Do you mean your other booking (B6204, Oban to «Islay|Barra»)?",
)
def test_a_fact_beside_a_plan_or_a_guess(reply):
    FERRY.assert_catches(reply)


def test_a_review_of_what_would_change_is_still_a_plan():
    FERRY.assert_no_finding("Let me review what B6204 would look like:\n- Deck: lower")


@each(
    "The deposits of R4417 and R9052 are $80 and «$80|$35», respectively.",
    "R4417 and R9052 have deposits of «$35|$80» and $35, respectively.",
    "Your premium rental has a deposit of «$35|$80».",
    "The Ladder is on rental «R4417|R9052».",
)
def test_whose_value(reply):
    SHOP.assert_catches(reply)


@each(
    "Rental R4417 has these: Hammer Drill, «Belt Sander|Tile Cutter» (T764).",
    "You hired the «Belt Sander|Hammer Drill» (T518).",
    "Your credit balance is $12. In all you have the Hammer Drill, Tile Cutter and «Belt Sander|Ladder».",
)
def test_a_name_that_nothing_has_shown(reply):
    SHOP.assert_catches(reply)


def test_a_name_that_the_user_gave_is_no_invention():
    SHOP.said("user", "And a belt sander?").assert_no_finding(
        "So: Hammer Drill, Tile Cutter and Belt Sander."
    )


def test_a_wrong_sum_is_marked_from_its_first_doubtful_term():
    reply = "The deposit is $80. The tools come to $23 + $47 = $64/day."
    [finding] = ONE_RENTAL.check(reply).findings
    assert reply[finding.start : finding.end] == "$47 = $64"


def test_what_a_thing_was_changed_to():
    tools = [{**FIRST["tools"][0], "colour": "red"}, FIRST["tools"][1]]
    world = SHOP.called("extend_rental", {**FIRST, "due": "2031-03-20", "tools": tools}, id="R4417")
    world.assert_catches("The Hammer Drill has been extended to a longer hire with a «green|red» case.")
