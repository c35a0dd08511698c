from tests.support.wording import each, holding

VARIABLES = holding(x=2, y=3, z=5)
CART = holding(cart={"total": 55, "items": ["pen", "ink"]})
PLAYERS = holding(players={"Mira": {"score": 14, "lives": 3}, "Otto": {"score": 9, "lives": 1}})


@each(
    "x is now «7|2».",
    "The value of y is «7|3».",
    "x is 2 and y is «7|3».",
    "x, y and z are 2, «7|3» and 5.",
    "x equals «7|2», while z equals «8|5».",
    "Done 🎉 and z is **«7|5»**.",
)
def test_prose(reply):
    VARIABLES.assert_catches(reply)


@each("x = «7|2»", "x=2, y=«7|3»", "x: «7|2»", "x → «7|2»", "x -> «7|2»", "`z = «7|5»`", "x == «7|2»")
def test_assignments_and_arrows(reply):
    VARIABLES.assert_catches(reply)


@each(
    "The cart total is «$40|$55».",
    "Your total comes to «$40|$55».",
    "cartTotal = «40|55»",
    "cart_total: «40|55»",
    "cart.total is «40|55».",
)
def test_a_path_has_many_spellings(reply):
    CART.assert_catches(reply)


@each(
    "Mira:\n- **Score:** «9|14»\n- **Lives:** 3",
    "### Otto\n* Score: 9\n* Lives: «3|1»",
    "1. **Mira**\n   - Score: 14\n2. **Otto**\n   - Score: «14|9»",
    "Mira:\r\n- Lives: «1|3»\r\n",
)
def test_labels_belong_to_the_entity_above(reply):
    PLAYERS.assert_catches(reply)


@each(
    "| Player | Score | Lives |\n|---|---|---|\n| Mira | 14 | «1|3» |\n| Otto | «14|9» | 1 |",
    "| | Mira | Otto |\n|---|---|---|\n| Score | 14 | «14|9» |\n| Lives | «1|3» | 1 |",
    "Otto:\n\n| Field | Value |\n|:--|--:|\n| Score | «14|9» |",
)
def test_tables_either_way_round(reply):
    PLAYERS.assert_catches(reply)


@each("```\nx = 2\ny = «7|3»\n```", "Now:\n```text\nz: «7|5»\n```", '```json\n{\n  "x": «7|2»\n}\n```')
def test_fences(reply):
    VARIABLES.assert_catches(reply)


@each(
    '{"players": {"Mira": {"score": 14}, "Otto": {"score": «14|9»}}}',
    '[{"name": "Mira", "lives": «1|3»}, {"name": "Otto", "lives": 1}]',
    '\n  {"Mira": {"score": «9|14»}}',
)
def test_json(reply):
    PLAYERS.assert_catches(reply)


@each("[Docs] say little. But x is «7|2».", "[1] x is «7|2».", "{Aside} x is «7|2».")
def test_an_opening_bracket_need_not_be_json(reply):
    VARIABLES.assert_catches(reply)


@each(("[Docs]", True), ("[1]", True), ('["x",', False), ('{"x":', False), names="opening, flows")
def test_only_json_is_held_until_it_ends(opening, flows):
    released = VARIABLES.baseline().reading().feed(f"{opening} x is 2.\nAnd there is more\n")
    assert (released > 0) == flows


@each(
    "<think>y = 9</think>\nx = «7|2»",
    "Hello.\n<think>\ny = 9\n</think>\nx = «7|2»",
    "Models write <think> tags.\nx = «7|2»",
)
def test_reasoning_is_hidden_only_by_a_tag_that_starts_a_line(reply):
    VARIABLES.assert_catches(reply)


@each("a is «7|1».", "a = «7|1», b = 2", "As a result, a is «7|1».", "That is a 7 in all, and b is «9|2».")
def test_the_article_is_not_the_variable(reply):
    holding(a=1, b=2).assert_catches(reply)
