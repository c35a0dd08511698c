from tests.support.hire import ONE_RENTAL, SHOP
from tests.support.wording import each, holding, right_form, wrong_form


@each(
    "Rental R4417 is «overdue|active».",
    "Rental R4417 is «late|ongoing».",
    "The deposit for R9052 is «$80|$35».",
    "Rental R9052 «is insured|is uninsured».",
    "Rental R4417 has «three|two» tools.",
    "The Tile Cutter costs «$23|$41».",
    "The hammer drill is «green|yellow».",
    "The yellow tool costs «$44|$23».",
    "The rental with the Ladder has a deposit of «$80|$35».",
)
def test_reference_by_id_name_or_attribute(reply):
    SHOP.assert_catches(reply)


@each(
    "I found rental R9052. Its deposit is «$80|$35».",
    "I found rental R4417. It is «overdue|active».",
    "Rental R4417 is active. Rental R9052 is overdue. Its deposit is «$80|$35».",
    "Rental R4417:\n- Deposit: $80\n\nRental R9052:\n- Deposit: «$80|$35»\n- Due date: «March 14|March 6»",
    "Rental R4417:\n- Hammer Drill\n  - Price: $23\n- Tile Cutter\n  - Price: «$23|$41»",
)
def test_focus_within_a_reply(reply):
    SHOP.assert_catches(reply)


@each(("R4417", "«$35|$80»"), ("R9052", "«$80|$35»"), names="rental, deposit")
def test_focus_follows_the_user(rental, deposit):
    SHOP.said("user", f"Tell me about {rental}.").assert_catches(f"The deposit is {deposit}.")


def test_a_subject_from_an_earlier_turn_is_inferred_and_only_flagged():
    world, reply = SHOP.said("user", "Tell me about R9052."), "The deposit is $60."
    assert [finding.binding for finding in world.check(reply).findings] == ["inferred"]
    assert world.corrected(reply) == reply


@each("- Premium, active, deposit $80", "The yellow tool costs $23.")
def test_attributes_alone_pick_out_a_record(reply):
    assert "its subject is described" in {note.reason for note in SHOP.check(reply).notes}


def test_the_only_candidate_is_as_good_as_named():
    assert [finding.binding for finding in ONE_RENTAL.check("The deposit is $60.").findings] == ["explicit"]


@each(
    "R4417 is active and R9052 is «active|overdue».",
    "R4417 and R9052 are active and «active|overdue».",
    "The Hammer Drill ($23) and the Tile Cutter («$17|$41») are with you.",
)
def test_several_entities_with_a_value_each(reply):
    SHOP.assert_catches(reply)


@each("Rentals R4417 and R9052 are active.", "Both rentals are active.")
def test_what_is_said_of_a_group_must_hold_of_each(reply):
    assert [finding.path for finding in SHOP.check(reply).findings] == ["rentals.R9052.status"]


@each(
    "The Hammer Drill and Tile Cutter cost «$66|$64».", "The Hammer Drill and the Tile Cutter are «$66|$64»."
)
def test_one_price_for_several_things_may_be_their_sum(reply):
    assert SHOP.check(wrong_form(reply)).verdict == "disagree"
    SHOP.assert_no_finding(right_form(reply))


def test_a_remark_or_a_verb_is_not_a_value():
    ONE_RENTAL.assert_unread("There is a deposit. That is standard.")
    ONE_RENTAL.assert_catches("Rental R4417: this is a «standard|premium» rental.")
    orders = holding(orders={"A1001": {"status": "cancelled", "total": 80}})
    orders.assert_no_finding("The agent cancelled order A1001 ($80) and refunded it.")
    orders.assert_catches("Order A1001 is «refunded|cancelled».")


VISITS = (
    holding(member={"fees": 4})
    .ruled(
        "fields: {member.fees: {type: money, names: unpaid fees}}\n"
        "entities: {visit: {key: id, pattern: 'V\\d{4}', fields: {date: date, time: time}}}\n"
        "tools: {get_visit: visit}"
    )
    .called("get_visit", {"id": "V2041", "date": "2031-05-06", "time": "14:30"})
)


@each(
    "V2041 is at «3:30 PM|2:30 PM».",
    "Your visit is on «May 7|May 6».",
    "Visit V2041 is on May 6. Your unpaid fees are «$9|$4».",
)
def test_an_entity_has_its_own_moment_and_leaves_other_fields_alone(reply):
    VISITS.assert_catches(reply)
    VISITS.assert_unread("Please arrive at 2:15 PM for V2041. A reminder for V2041 goes out on May 4.")
