"""Text that has a finding alone, and the later text that withdraws it."""

import re

from tests.support.hire import ONE_RENTAL, SHOP
from tests.support.wording import each, holding

VARIABLES = holding(x=2, y=3)
ASKED = SHOP.said("user", "Change the deposit of R4417 to $60.")
DERIVABLE = "it follows from other amounts"


@each(
    (VARIABLES, "```python\nx = ‹7›\n", "print(x)\n```", "code"),
    (VARIABLES, "x = ‹7›.", " Then x = 2.", "a step of a worked trace"),
    (VARIABLES, "Step 1: x = ‹7›", "\nIn the end, y = 3.", "a step of a worked trace"),
    (VARIABLES, "- x: ‹7›\n- y: 3", "\n\nShall I proceed?", "a proposal"),
    (ASKED, "Rental R4417:\n- Deposit: ‹$60›", "\n\nPlease confirm.", "a proposal"),
    (ONE_RENTAL, "For the Tile Cutter, the refund is ‹$47›.", " That is $41 and $6 for fuel.", DERIVABLE),
    (ONE_RENTAL, "For the Tile Cutter, the refund is ‹$64›.", " It covers the Hammer Drill too.", DERIVABLE),
    (
        ONE_RENTAL,
        "For the Tile Cutter, the refund is ‹$47›.",
        "".join(f"\n- Part: ${n}01.37" for n in range(1, 12)),
        DERIVABLE,
    ),
    (SHOP, "Rental R4417 has ‹1› tool:", "\n- Tile Cutter", "it counts the list that follows"),
    (
        SHOP,
        "The Hammer Drill costs ‹$41›.",
        " The Tile Cutter costs $23.",
        "the layout may have been misread",
    ),
    names="world, opening, rest, reason",
)
def test_later_text_withdraws_a_finding(world, opening, rest, reason):
    assert world.check(opening.replace("‹", "").replace("›", "")).verdict == "disagree"
    world.assert_doubts(opening + rest, reason)
    assert opening.index("‹") not in [
        f.start for f in world.check(re.sub("[‹›]", "", opening + rest)).findings
    ]


@each(
    (SHOP, "Rental R4417:\n- Deposit: «$60|$80»\n\nPlease confirm."),
    (ASKED, "Rental R4417:\n- Current deposit: «$60|$80»\n\nPlease confirm."),
    (ASKED, "Rental R4417:\n- Deposit: «$60|$80»\n\nPlease confirm your address."),
    (ASKED, "Please confirm.\n\nRental R4417:\n- Deposit: «$60|$80»"),
    (ASKED, "Summary for R4417:\n- Total: «$66|$64»\n\nShall I proceed?"),
    names="world, reply",
)
def test_a_request_to_confirm_does_not_excuse_everything(world, reply):
    world.assert_catches(reply)
