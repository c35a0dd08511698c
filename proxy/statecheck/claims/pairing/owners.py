"""How strongly the text points to each record."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from statecheck.facts.index import Term, WordIndex
from statecheck.facts.things import Thing

Pointers = dict[Thing, float]

_MOST_SHARING = 60  # a term that more records have picks out none
_NUMBER, _SMALL_NUMBER = 0.7, 0.2  # a number is a weaker sign than a word
_STRONGEST = 2.0
_THROUGH_A_PART = 0.6
_OUTLINE, _SIBLINGS, _DIALOGUE = 0.5, 0.35, 0.2


def pointers(index: WordIndex, terms: Iterable[tuple[Term, float]]) -> Pointers:
    """A term counts for less the more records of a kind it fits."""
    found: Pointers = defaultdict(float)
    for term, nearness in terms:
        things = index.things.get(term)
        if not things or len(things) > _MOST_SHARING:
            continue
        if isinstance(term, float):
            nearness *= _SMALL_NUMBER if term < 13 and term.is_integer() else _NUMBER
        sharing = Counter(thing.kind for thing in things) if len(things) > 1 else {things[0].kind: 1}
        for thing in things:
            found[thing] += nearness / sharing[thing.kind] ** 0.5
    return {thing: min(strength, _STRONGEST) for thing, strength in found.items()}


class Owners:
    """The records that one value could belong to."""

    def __init__(
        self, sentence: Pointers, outline: Pointers, siblings: Pointers, dialogue: Pointers, given: Pointers
    ) -> None:
        self._zones: Mapping[str, Pointers] = {
            "owner_in_sentence": sentence,
            "owner_in_outline": outline,
            "owner_in_siblings": siblings,
            "owner_in_dialogue": dialogue,
            "owner_given": given,
        }
        own: Pointers = defaultdict(float, sentence)
        for zone, weight in (
            (outline, _OUTLINE),
            (siblings, _SIBLINGS),
            (dialogue, _DIALOGUE),
            (given, _DIALOGUE),
        ):
            for thing, strength in zone.items():
                own[thing] += strength * weight
        self._through_parts: Pointers = {}
        for thing, strength in own.items():
            for whole in (*thing.ancestors(), *thing.referrers[:8]):
                self._through_parts[whole] = max(self._through_parts.get(whole, 0.0), strength)
        self.strengths = dict(own)
        for whole, strength in self._through_parts.items():
            self.strengths[whole] = self.strengths.get(whole, 0.0) + strength * _THROUGH_A_PART
        self.strongest = sorted(self.strengths, key=lambda thing: -self.strengths[thing])
        self._best: dict[str, list[float]] = {}
        for thing, strength in self.strengths.items():
            self._best[thing.kind] = sorted([*self._best.get(thing.kind, [0.0]), strength])[-2:]

    def features(self, thing: Thing) -> dict[str, float]:
        line = [each for each in (thing, *thing.ancestors()) if each.path] or [thing]
        found = {name: zone.get(thing, 0.0) for name, zone in self._zones.items()}
        found["whole_is_named"] = sum(self.strengths.get(whole, 0.0) for whole in line[1:])
        found["part_is_named"] = self._through_parts.get(thing, 0.0)
        found["rival_is_named"] = sum(self._lead(each)[0] for each in line)
        found["owner_leads"] = self._lead(thing)[1]
        return found

    def _lead(self, thing: Thing) -> tuple[float, float]:
        """How far the best of its kind is ahead of it, and it of the next."""
        second, best = self._best.get(thing.kind, (0.0, 0.0))
        own = self.strengths.get(thing, 0.0)
        return best - own, max(own - second, 0.0)
