"""States to read hostile text against: with made-up rules, with a pack, and with no rules."""

from dataclasses import replace
from functools import cache

from tests.support import chat, hire
from tests.support.wording import World

from statecheck import events, load_rules
from statecheck.judge.baseline import Baseline

_TAGGED = World().after(
    *chat.EVENTS,
    events.swap("x", "z"),
    events.set("rentals", {"R4417": hire.FIRST, "R9052": hire.SECOND}),
    events.set("orders.A1001", {"id": "A1001", "status": "pending", "total": 80, "refunded": 0}),
    events.set("cart", {"total": 55.5, "items": {"mug": {"name": "mug", "quantity": 2, "price": 9}}}),
)
WORLDS = {
    "hire": hire.REFUNDED.after(*chat.EVENTS),
    "shop": replace(_TAGGED, rules=load_rules("shop")),
    "none": _TAGGED,
}


@cache
def baseline(name: str) -> Baseline:
    return WORLDS[name].baseline()
