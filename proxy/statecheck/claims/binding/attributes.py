"""Narrows a claim by the other values beside it."""

from collections.abc import Iterable

from statecheck.claims.binding.bound import Anchor, Bound
from statecheck.claims.binding.sieve import Sieve, above, below
from statecheck.claims.binding.surroundings import Ring
from statecheck.claims.passage import Claim, Passage, Support
from statecheck.facts.catalog import Catalog
from statecheck.facts.stored import index_key
from statecheck.facts.things import Thing

_MOST_CLAIMS = 40  # a longer line describes more than one thing


def by_qualifier(bound: Bound, around: Iterable[Ring]) -> None:
    """Of a price by size, the one for the nearest size that is mentioned."""
    qualifiers = {fact.qualifier for fact in bound.facts} - {None}
    for ring in around if qualifiers else ():
        if said := qualifiers.intersection(value for mention in ring.mentions for value in mention.values):
            bound.facts = [fact for fact in bound.facts if fact.qualifier is None or fact.qualifier in said]
            return


def by_attributes(
    sieve: Sieve, catalog: Catalog, bound: Bound, claim: Claim, lines: Iterable[Passage]
) -> None:
    """A line describes a thing that has all of the other values on it."""
    declared = claim.fields[0].declared
    if len(bound.facts) < 2 or claim.mention.things or (not declared and bound.anchor is Anchor.NAMED):
        return
    if any(field.derived for field in claim.fields) and claim.support is not Support.IMPLIED:
        return
    for line in lines:
        attributes = _attributes(claim, line)
        if attributes is None:
            return
        if len(attributes) > 1 or any(not declared or _is_telling(catalog, bound, a) for a in attributes):
            holders = set.intersection(*(_holders(catalog, attribute) for attribute in attributes))
            owners = {thing for fact in bound.facts for thing in (fact.thing, *fact.thing.ancestors())}
            if holders & owners and (kept := sieve.keep(bound.facts, below(holders) | above(holders))):
                bound.narrow(kept, Anchor.DESCRIBED)
            return


def _attributes(claim: Claim, line: Passage) -> list[Claim] | None:
    """The other values on a line. None if it gives one field twice, and so speaks of two things."""
    if len(line.claims) > _MOST_CLAIMS:
        return None
    found: dict[frozenset[str], Claim] = {}
    for other in filter(_could_describe, line.claims):
        names = frozenset(field.name for field in other.fields)
        earlier = next((known for fields, known in found.items() if fields & names), None)
        if earlier is not None and set(earlier.values).isdisjoint(other.values):
            return None
        found.setdefault(names, other)
    own = {field.name for field in claim.fields}
    indexes = {field.rule.by for field in claim.fields}
    return [
        other for names, other in found.items() if not names & own and other.fields[0].type not in indexes
    ]


def _could_describe(claim: Claim) -> bool:
    mention = claim.mention
    is_amount = mention.has("money") or (mention.number is not None and not mention.known)
    return claim.relation == "=" and not (mention.things or is_amount or claim.fields[0].type == "boolean")


def _is_telling(catalog: Catalog, bound: Bound, attribute: Claim) -> bool:
    """Whether one attribute is enough: a variety, the rest of a key, or as in "your overdue loan"."""
    fields = [field for field in attribute.fields if field.declared]
    completes_key = any(field.name in catalog.rules.entities[field.kind].key for field in fields)
    noun = attribute.clause.mentions[attribute.position + 1 :][:1]
    picks_out = attribute.presupposed and any(field.kind in m.kinds for m in noun for field in fields)
    return picks_out or any(field.free_text for field in fields) or (completes_key and bound.is_keyed)


def _holders(catalog: Catalog, claim: Claim) -> set[Thing]:
    facts = (fact for value in claim.values for fact in catalog.holders.get(index_key(value), ()))
    return {fact.thing for fact in facts if fact.field in claim.fields}
