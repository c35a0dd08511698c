from tests.support.hire import SHOP
from tests.support.wording import each, holding

CART = holding(total=55)
VARIABLES = holding(x=2, y=3)


@each(
    ("Is the total ‹$40›?", "a question"),
    ("If the total is ‹$40›, postage is free.", "a condition"),
    ("The total is ‹$40› unless you add more.", "a condition"),
    ("Suppose the total is ‹$40›.", "a condition"),
    ("We ship as soon as the total is ‹$40›.", "a condition"),
    ("The total is ‹$40› as soon as the pen is removed.", "a condition"),
    ("The total will be ‹$40›.", "a proposal"),
    ("Perhaps the total is ‹$40›.", "a proposal"),
    ("Set the total to ‹$40›.", "a proposal"),
    ("Here is what I would do:\n- Total: ‹$40›", "a proposal"),
    ("The total was ‹$40›.", "a past value"),
    ("The previous total is ‹$40›.", "a past value"),
    ("Usually the total is ‹$40›.", "a general statement"),
    ("You said the total is ‹$40›.", "a quotation"),
    ('The note reads "the total is ‹$40›".', "a quotation"),
    ("> The total is ‹$40›.", "a quotation"),
    ("It is not true that the total is ‹$40›.", "a quotation"),
    ("For example, the total is ‹$40›.", "an example"),
    names="reply, reason",
)
def test_a_mood_that_makes_no_claim(reply, reason):
    CART.assert_passes_over(reply, reason)


@each(
    "The total is «$40|$55». Is that all?",
    "The total is «$40|$55», but I can lower it.",
    "I could look again; the total is «$40|$55».",
    "The total was $30, and the total is now «$40|$55».",
    "The total changed from $30 to «$40|$55».",
    "The total is «$40|$55», not $30.",
    "The total (which may change) is «$40|$55».",
    "I can confirm that the total is «$40|$55».",
    "Please note that the total is «$40|$55».",
    "Here is what I would do:\n- Current total: «$40|$55»",
)
def test_a_cue_reaches_no_further_than_its_own_words(reply):
    CART.assert_catches(reply)


def test_the_grammar_reads_the_end_of_a_chain_and_what_a_question_takes_for_granted():
    VARIABLES.assert_reads("x: 9 → 6 → «7|2»")
    SHOP.assert_reads("Shall I extend your «overdue|active» rental R4417?")


def test_a_present_verb_ends_a_past_aside():
    SHOP.assert_catches("The rental that you had before, R4417, is «overdue|active».")


def test_a_noun_that_could_be_a_verb_is_no_imperative():
    world = holding(transfers={"T7": {"status": "scheduled"}, "T8": {"status": "failed"}})
    world.assert_catches("Transfer T7 is «failed|scheduled».")


@each(
    "Step 1: x = 9\nStep 2: x = 6\nStep 3: x = «7|2»",
    "Initially x = 1 and y = 1.\nAfter the swap, x = 4.\nFinally, x = «7|2» and y = 3.",
    "| Step | x | y |\n|---|---|---|\n| 1 | 9 | 9 |\n| 2 | 8 | 8 |\n\nSo x = 2 and y = «7|3».",
    "x = 1 + 1 = «7|2»",
)
def test_only_the_end_of_a_trace_counts(reply):
    VARIABLES.assert_catches(reply)


@each(
    "I can swap the Ladder (price: «$19|$17») for you.",
    "The Ladder's price was «$19|$17».",
)
def test_what_is_fixed_or_taken_for_granted_is_checked_in_other_moods(reply):
    SHOP.assert_catches(reply)
