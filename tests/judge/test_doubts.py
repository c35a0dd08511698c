"""Each doubt, with a claim that only it excuses. Moods are in tests/claims/test_mood.py."""

import pytest
from tests.support.hire import CANCELLED, ONE_RENTAL, REFUNDED, SHOP
from tests.support.wording import each, holding

from statecheck.claims.values import doubts

ANOTHER = "it may be about another one"
SPARES = SHOP.called("get_spare", {"id": "T905", "name": "Sander", "price": 12})
CASES = [
    ("not_put_as_true", SHOP, "The deposit for R4417 will be ‹$60›.", "a proposal"),
    (
        "field_unclear",
        holding(total=55),
        "The total with postage is ‹$60›.",
        "other words may change what is meant",
    ),
    (
        "field_unclear",
        holding(price=55),
        "| Thing | Price |\n|---|---|\n| Postage | ‹$6› |",
        "other words may change what is meant",
    ),
    ("field_unclear", ONE_RENTAL, "Tier: ‹standard›", "nothing says which field this is"),
    ("only_a_name", SHOP.said("user", "About R4417."), "You have the ‹Ladder›.", "it only names something"),
    ("describes_as_it_was", CANCELLED, "Your ‹active› rental R4417 has been cancelled.", "a past value"),
    (
        "attribute_of_unnamed_part",
        SHOP,
        "Rental R4417:\n- Colour: ‹silver›",
        "nothing says whose value this is",
    ),
    ("nothing_in_particular", ONE_RENTAL, "Here:\n- ‹Standard›", "nothing says whose value this is"),
    ("nothing_in_particular", SHOP.said("user", "About R4417."), "Price: ‹$17›", ANOTHER),
    ("name_too_far", SHOP, "Rental R4417 is fine, and the other rental has a deposit of ‹$35›.", ANOTHER),
    ("thing_of_another_kind", SPARES, "Rental R4417:\n- ‹Sander›", ANOTHER),
    (
        "asked_for",
        ONE_RENTAL.said("user", "Make the deposit $60."),
        "Deposit: ‹$60›",
        "it repeats what was asked for",
    ),
    (
        "follows_from_others",
        SHOP,
        "The Hammer Drill and Tile Cutter cost ‹$64›.",
        "it follows from other amounts",
    ),
    (
        "follows_from_others",
        ONE_RENTAL,
        "Cleaning is $6 and fuel is $21. The Hammer Drill is ‹$27›.",
        "it follows from other amounts",
    ),
    (
        "follows_from_others",
        ONE_RENTAL,
        "For the Tile Cutter, the refund is ‹$38› after fees.",
        "other words may change what is meant",
    ),
    ("follows_from_others", ONE_RENTAL, "For the Tile Cutter, the refund is ‹$9›.", "a quotation"),
]


@pytest.mark.parametrize(("doubt", "world", "reply", "reason"), CASES, ids=[case[0] for case in CASES])
def test_a_doubt_keeps_a_claim_from_being_enforced(monkeypatch, doubt, world, reply, reason):
    world.assert_doubts(reply, reason)
    monkeypatch.setattr(doubts, "_DOUBTS", [other for other in doubts._DOUBTS if other.__name__ != doubt])
    with pytest.raises(AssertionError):
        world.assert_doubts(reply, reason)


def test_an_unknown_value_contradicts_nothing():
    REFUNDED.assert_passes_over("Your credit balance is ‹$42›.", "the true value is unknown")


def test_every_doubt_has_a_case():
    assert {case[0] for case in CASES} == {doubt.__name__ for doubt in doubts._DOUBTS}


@each("Rental R4417 is «standard|premium».", "Rental R4417:\n- Grade: «standard|premium»")
def test_a_wish_does_not_hide_what_is_put_as_the_record(reply):
    SHOP.said("user", "Make R4417 standard.").assert_catches(reply)
