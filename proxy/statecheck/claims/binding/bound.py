"""The facts that a claim may be about, and what picked them out."""

from dataclasses import dataclass, field
from enum import IntEnum

from statecheck.claims.mentions import Mention
from statecheck.facts.things import Fact


class Anchor(IntEnum):
    """From the weakest."""

    NOTHING = 0
    FOCUS = 1  # the reply or the conversation was last about it
    DESCRIBED = 2  # by its attributes, or through something that refers to it
    SOLE = 3  # nothing else has this field
    NAMED = 4


@dataclass(slots=True)
class Bound:
    facts: list[Fact]
    anchor: Anchor = Anchor.NOTHING
    names: list[Mention] = field(default_factory=list)  # that narrowed it, nearest first
    is_outcome: bool = False  # of an action that its sentence reports
    elsewhere: bool = False  # it is about something that the state does not have

    def narrow(self, facts: list[Fact], anchor: Anchor) -> None:
        self.facts, self.anchor = facts, max(self.anchor, anchor)

    @property
    def names_own_thing(self) -> bool:
        """Whether the facts' own things are named, and not merely what they are part of."""
        named = {thing for name in self.names for thing in name.things}
        return any(fact.thing in named for fact in self.facts)

    @property
    def is_keyed(self) -> bool:
        """Whether they are named by key, which unlike a label cannot mean another."""
        keyed = {thing for name in self.names for thing in name.things if thing.key in name.values}
        return bool(self.facts) and all(fact.thing in keyed for fact in self.facts)
