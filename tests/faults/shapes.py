"""Replies shaped to make a reader slow. Each is a function of its length in characters."""

from collections.abc import Callable
from itertools import count

Shape = Callable[[int], str]


def run(unit: str, before: str = "", after: str = "") -> Shape:
    """`unit` over and over, with a new five-digit number for each @ and a four-digit one for each ¤."""

    def shape(length: int) -> str:
        numbers = count(10_000)
        repeats = length // len(unit.replace("@", "10000").replace("¤", "1000"))
        units = (unit.replace("@", n := str(next(numbers))).replace("¤", n[1:]) for _ in range(repeats))
        return before + "".join(units) + after

    return shape


def nested(opening: str, core: str, closing: str) -> Shape:
    return lambda length: opening * (depth := length // len(opening + closing)) + core + closing * depth


def staircase(length: int) -> str:
    return "".join(f"{' ' * (line % 40)}- R4417 deposit: $80\n" for line in range(length // 41))


def wide_table(length: int) -> str:
    return "".join(
        f"| R4417 {cell * (length // 30)}|\n" for cell in ("| deposit ", "| ------- ", "|   $80   ")
    )


CLAIM = "x = 2. The deposit of R4417 is "

SHAPES: dict[str, Shape] = {
    # One class of token.
    "letters": run("a", CLAIM),
    "capitals": run("A", CLAIM),
    "digits": run("7", CLAIM),
    "digit groups": run(",000", CLAIM + "$1"),
    "dotted digits": run("1.", CLAIM),
    "dotted path": run("x.", after="x = 2"),
    "hyphenated": run("a-", CLAIM),
    "letters and digits": run("a1", CLAIM),
    "spaces": run(" ", CLAIM, "$80."),
    "spaces after a stop": run(" ", "x = 2.", "y = 3."),
    "indentation": run("\t", after="x = 2"),
    "line ends": run("\r\n", CLAIM),
    "dots": run(".", CLAIM),
    "dashes": run("-", CLAIM),
    "a rule that is not one": run("- ", after="| x"),
    "a table rule that is not one": run("-", "|", "x"),
    "stars": run("*", CLAIM),
    "underscores": run("_", CLAIM),
    "backslashes": run("\\", CLAIM),
    "quotation marks": run('"', CLAIM),
    "quote markers": run("> " * 40 + "x = 2\n"),
    "currency signs": run("$", CLAIM),
    "colons": run("x: "),
    "pipes": run("|"),
    "emoji": run("😀\u200d", CLAIM),
    "combining marks": run("e\u0301", CLAIM),
    "chinese": run("订单", CLAIM),
    # Nesting.
    "brackets": nested("(", "x = 2", ")"),
    "brackets with claims": nested("R4417 ($80 ", "", ")"),
    "open brackets": run("(x is 2 "),
    "nested lists": staircase,
    "nested arrays": nested("[", "1", "]"),
    "nested objects": nested('{"x":', "2", "}"),
    # Tables and JSON.
    "wide table": wide_table,
    "long table": run("| R4417 | $80 | active |\n", "| Rental | Deposit | Status |\n|---|---|---|\n"),
    "long header": lambda length: f"| {'x, ' * (length // 6)}| y |\n|-|-|\n" + "| 2 | 3 |\n" * (length // 20),
    "json array": run('{"id": "R4417", "deposit": 80, "x": 2},', "[", "{}]"),
    "json numbers": run("@,", '{"x": [', "1]}"),
    "json members": run('"k@": @,', "{", '"x": 2}'),
    "json repeated members": run('"deposit": 80, "x": 2, "id": "R4417", ', "{", '"y": 3}'),
    "json sentence": run("x is 2 and R4417 is active and ", '{"answer": "', '"}'),
    "json word": run("a1", '{"x": "', '"}'),
    "json key": run("deposit x ", '{"', '": 2}'),
    "json key over an array": lambda length: f'{{"{"x " * (length // 4)}": [{"2," * (length // 4)}2]}}',
    "broken json": run('{"x": 2},', "["),
    # One endless sentence.
    "claims": run("x is 2 and the deposit of R4417 is $80, "),
    "ids": run("R¤, ", "Your rentals are "),
    "known ids": run("R4417, R9052, ", "I have cancelled "),
    "numbers": run("@, ", CLAIM),
    "number words": run("twenty one hundred ", CLAIM),
    "dates": run("March 14, 2031, ", "R4417 is due "),
    "sums": run("$23 + ", "The total of R4417 is ", "$41 = $64."),
    "equations": run("x = ", after="2"),
    "arrows": run("2 → ", "x: "),
    "negations": run("not never ", "R4417 is ", "active."),
    "conditions": run("if x is 1 then "),
    "field names": run("deposit status x ", after="is 2."),
    "possessives": run("R4417's ", after="deposit is $80."),
    "verbs": run("cancelled and refunded $30 and ", "I have "),
    # Many sentences.
    "true sentences": run("x is 2. R4417 is active. "),
    "false sentences": run("x is 7. The deposit of R4417 is $@. "),
    "false items": run("- Deposit: $@\n- x: 7\n", "Rental R4417:\n"),
    "unknown ids": run("Rental R¤ is active.\n"),
    "pronouns": run("It is overdue. ", "Rental R4417 is here. "),
    "done_actions": run("I have refunded $@ for R4417. "),
    "listed done_actions": run("- R4417 ($@)\n", "I have cancelled these:\n"),
    "retractions": run("x is 7. Sorry, I mean x is 2. "),
    "proposals": run("R4417 is overdue. Please confirm.\n\n"),
    "totals": run("- Ladder: $17\n- Total: $@\n"),
    "headings": run("# R4417\nDeposit: $81\n"),
    "fences": run("```\nx = 2\n```\n", after="x is 7."),
    "open fence": run("x = 2\n", "```python\n"),
    "fenced json": run('{"x": 2},\n', "```json\n[\n", "{}]\n```"),
    "spaces in a fence marker": run(" ", "```", "!"),
    "thoughts": run("<think>x is 7.</think>x is 2.\n"),
    "open thought": run("x is 7. ", "<think>"),
    "open tags": run("<think"),
}
