from tests.support.wording import each, holding

from statecheck import events

PARCEL = holding(
    total=1234.5,
    attempts=21,
    offset=-4,
    discount=15,
    delivery_date="2031-09-04",
    pickup_time="14:30",
    insured=True,
    status="shipped",
    courier="Dana Voss",
    items=["pen", "ink", "pad"],
    weight_kg=5,
).after(events.set("status", "packed"))


@each(
    "Attempts: «20|21»",
    "The number of attempts is «twelve|twenty-one».",
    "The offset is «4|-4».",
    "The total is «$1,243.50|$1,234.50».",
    "The total is «1234.05 USD|1234.50 USD».",
    "The total is «€1.243,50|€1.234,50».",
    "The discount is «20%|15%».",
    "The discount is «20 percent|15 percent».",
)
def test_numbers(reply):
    PARCEL.assert_catches(reply)


@each(
    "The delivery date is «2031-09-05|2031-09-04».",
    "The delivery date is «September 5th|September 4th».",
    "The delivery date is «4 October 2031|4 September 2031».",
    "The delivery date is «September 4, 2032|September 4, 2031».",
    "The delivery date is «Sept 5|Sept 4».",
    "The pickup time is «15:30|14:30».",
    "The pickup time is «2:30 AM|2:30 PM».",
    "The pickup time is «3:30|2:30» in the afternoon.",
)
def test_dates_and_times(reply):
    PARCEL.assert_catches(reply)


@each(
    "Insured: «no|yes»",
    "insured = «false|true»",
    "The status is «shipped|packed».",
    'The courier is "«Lee Park|Dana Voss»".',
)
def test_booleans_and_words(reply):
    PARCEL.assert_catches(reply)


@each("Ivy is in the «cellar|attic».", "Ivy is in the attic and Tom is in the «attic|cellar».")
def test_a_value_can_imply_its_field(reply):
    holding(Ivy={"location": "attic"}, Tom={"location": "cellar"}).assert_catches(reply)


@each("You have «two|three» items.", "There are «4|3» items.", "Number of items: «2|3»")
def test_counts(reply):
    PARCEL.assert_catches(reply)


@each("Ivy's inventory contains a «lamp|rope».", "Ivy has the «lamp|rope».")
def test_membership(reply):
    holding(Ivy={"inventory": ["rope", "key"]}, Tom={"inventory": ["lamp"]}).assert_catches(reply)


@each("Scores: 4, 8, 6", "The scores are 4, 8 and 6.", "scores = [4, 8, 6]", '{"scores": [4, 8, 6]}')
def test_a_number_in_a_series_is_not_a_count(reply):
    holding(scores=[4, 8, 6]).assert_no_finding(reply)


@each("scores = [4]", '{"scores": [4]}')
def test_a_number_alone_in_brackets_is_not_a_count(reply):
    holding(scores=[4]).assert_no_finding(reply)


@each(
    "The status is «not packed|not shipped».",
    "The offset is «not -4|not 4».",
    "The total is «over $1,300|over $1,200».",
    "The total is «less than $1,000|less than $2,000».",
    "The discount is «at least 16%|at least 15%».",
    "The discount is «at most 14%|at most 15%».",
    "The total is «about $2,000|about $1,200».",
    "The total is «about $1.9k|about $1.2k».",
)
def test_negations_bounds_and_roundings_are_checked_as_they_say(reply):
    PARCEL.assert_catches(reply)


@each(
    (1_250_000, "$1.25 M"),
    (1500, "1 500"),
    (0.5, "1/2"),
    (2.5, "2 and a half"),
    (2.5, "2 1/2"),
    (2.5, "2½"),
    (3, "2-4"),
    (1000, "10^3"),
    (1000, "1e3"),
    (1234.5, "1.234,50"),
    names="value, written",
)
def test_a_literal_that_goes_on_is_not_read_by_its_first_part(value, written):
    holding(amount=value).assert_no_finding(f"The amount is {written}.")


def test_a_value_is_compared_only_in_its_own_unit():
    PARCEL.assert_catches("The weight is «11|5» kg.")
    PARCEL.assert_no_finding("The weight is 11 lbs.")
