"""What the demo's app sends, and what its scripted provider answers."""

from dataclasses import dataclass

from statecheck import events
from statecheck.events import Event


@dataclass(frozen=True, slots=True)
class Act:
    title: str
    mode: str
    events: tuple[Event, ...]
    question: str
    reply: str
    stream: bool = False
    model: str = "scripted"
    session: str | None = None


_CART = (events.set("cart.total", 40), events.add("cart.total", 15))
_SEATS = (
    events.set("x", 1),
    events.set("y", 2),
    events.set("z", 3),
    events.swap("x", "y"),
    events.swap("y", "z"),
)
_CHATTY = """\
Great choice! Here's where things stand:

- **Cart total:** $40
- **Shipping:** $5

If you add the mug, your cart total will be **$67**. Want me to pop it in?"""

ACTS = (
    Act("A right answer", "flag", _CART, "What is my total?", "Your cart total is $55."),
    Act("A stale value", "flag", _CART, "How much do I owe?", "Your cart total is $40."),
    Act("A duplicate after swaps", "flag", _SEATS, "What are x, y and z now?", "x = 2, y = 3, z = 2"),
    Act(
        "A wrong fact beside a right projection",
        "flag",
        (*_CART, events.set("cart.shipping", 5)),
        "Where am I at, and what if I add the $12 mug?",
        _CHATTY,
    ),
    Act("A block", "block", _CART, "What will I pay?", "Your cart total is $45.", stream=True),
    Act(
        "A correction",
        "correct",
        _CART,
        "Remind me of my total.",
        "Happy to help. Your cart total is $40.",
        stream=True,
    ),
)

_SCORES = (events.set("scores.ada", 12), events.set("scores.lin", 31), events.add("scores.ada", 7))
_VISIT = (
    events.set("cart.total", 40, id="1"),
    events.add("cart.total", 15, id="2"),
    events.add("cart.total", -6, id="3"),
    events.set("user.name", "Ada", id="4"),
)
_MODELS = ("scripted-large", "scripted-small")
# The events, the session, the question, and what each model answers.
_EXCHANGES = (
    (_CART, None, "What is my total?", "Your cart total is $55.", "Your cart total is $55."),
    (_CART, None, "Hello!", "Hello! How can I help?", "Hi there."),
    (_CART, None, "How much do I owe?", "Your cart total is $55.", "Your cart total is $40."),
    (_CART, None, "What will I pay?", "Your cart total is $55.", "Your cart total is $45."),
    (_SEATS, None, "What are x, y and z now?", "x = 2, y = 3, z = 1", "x = 2, y = 3, z = 2"),
    (_SCORES, None, "How is Ada doing?", "Ada's score is 19.", "Ada's score is 31."),
    (_SCORES, None, "And Lin?", "Lin's score is 31.", "Lin's score is 31."),
    (_VISIT[:2], "demo", "What is it so far?", "Your cart total is $55.", "Your cart total is $55."),
    (
        _VISIT,
        "demo",
        "I took something out. What do I pay now?",
        "Thanks, Ada. Your cart total is $55. Can I help with anything else?",
        "Your cart total is $40.",
    ),
)

# What fills the console.
TRAFFIC = tuple(
    Act("", "flag", tagged, question, reply, model=model, session=session)
    for tagged, session, question, *replies in _EXCHANGES
    for model, reply in zip(_MODELS, replies, strict=True)
)
