"""What a tool does, going by the verb in its name."""

from dataclasses import dataclass
from typing import Literal

from statecheck.infer import naming
from statecheck.text.english import words

Effect = Literal["reads", "creates", "changes", "aside", "unknown"]

_READS = words("get find search list look lookup fetch read show view query retrieve describe check load")
_ASIDES = words(
    "think calculate calculator calc compute reason human handoff escalate estimate preview quote"
)
_CREATES = words("create book place open register reserve schedule order buy purchase")

# The verb, its past participle, and the nouns for doing it.
_FORMS = """
    activate activated activation, add added, apply applied, approve approved approval, archive archived,
    assign assigned assignment, block blocked, book booked booking, borrow borrowed, buy bought,
    cancel cancelled cancellation, change changed change, charge charged charge, close closed closure,
    confirm confirmed, create created, deactivate deactivated deactivation, delete deleted deletion,
    deposit deposited deposit, disable disabled, downgrade downgraded downgrade, edit edited, enable enabled,
    exchange exchanged exchange, extend extended extension, freeze frozen, issue issued, lock locked,
    modify modified modification, move moved, open opened, order ordered, pause paused, pay paid payment,
    place placed, purchase purchased purchase, refund refunded refund, register registered registration,
    reject rejected, remove removed removal, renew renewed renewal, reopen reopened,
    replace replaced replacement, reschedule rescheduled, reserve reserved, reset reset, resume resumed,
    return returned return, schedule scheduled, send sent, set set, ship shipped, submit submitted,
    subscribe subscribed, suspend suspended suspension, swap swapped, transfer transferred transfer,
    unlock unlocked, unsubscribe unsubscribed, update updated update, upgrade upgraded upgrade,
    waive waived, withdraw withdrawn withdrawal
"""
FORMS = {verb: (done, nouns) for verb, done, *nouns in map(str.split, _FORMS.split(","))}
# A tool named by one of these may do what a reply reports in a more exact word.
VAGUE = words("update modify change edit set")
# These are said of all sorts of things, so only their object shows that the tool is meant.
NEED_AN_OBJECT = words("add apply confirm create issue move open order place remove send submit")
# No mere edit is reported in these words.
FINAL = words("cancel close delete return approve reject archive")


@dataclass(frozen=True, slots=True)
class Purpose:
    effect: Effect
    verb: str
    nouns: tuple[str, ...]  # what it acts on

    @property
    def writes(self) -> bool:
        return self.effect in ("creates", "changes")


def purpose(tool: str) -> Purpose:
    parts = naming.split(tool)
    # In `order_cancel` and `orders.get`, the first word is a noun.
    known = [word for word in parts if word in _READS or word in FORMS]
    last = len(known) > 1 and known[0] in ("order", "book", "issue") and known[-1] == parts[-1]
    verb = known[-1 if last else 0] if known else ""
    rest = parts[: parts.index("by")] if "by" in parts else parts
    after = rest[rest.index(verb) + 1 :] if verb in rest else []
    nouns = tuple(naming.nouns(" ".join(after)) or naming.nouns(" ".join(w for w in rest if w != verb)))
    effect: Effect
    if verb in _READS:
        effect = "reads"
    elif "human" in parts or (parts and parts[0] in _ASIDES) or (verb == "transfer" and "agent" in nouns):
        effect = "aside"
    else:
        effect = "creates" if verb in _CREATES else "changes" if verb else "unknown"
    return Purpose(effect, verb, nouns)
