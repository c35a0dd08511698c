"""Narrows a claim by the keys and labels around it, nearest first."""

from collections.abc import Iterable, Sequence

from statecheck.claims.binding.bound import Anchor, Bound
from statecheck.claims.binding.sieve import Sieve, above, below
from statecheck.claims.binding.surroundings import Reach, Ring
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Support
from statecheck.facts.things import Fact, Thing


def by_names(sieve: Sieve, claim: Claim, around: Iterable[Ring]) -> Bound:
    """Has no facts if no name applies."""
    bound = Bound([])
    for ring in around:
        if ring.reach is Reach.BEYOND and bound.is_keyed:
            break  # a heading cannot overrule a key
        spoken_for = {thing.kind for name in bound.names for thing in name.things}
        for names in _grouped(ring, claim):
            things = [thing for name in names for thing in ring.things_meant(name)]
            if not bound.names:
                kept = _first_facts(sieve, claim, things, ring)
                if not kept and _rule_out_others(claim, names, ring):
                    return Bound([], elsewhere=True)
            elif _may_narrow_further(claim, ring, names, spoken_for):
                kept = sieve.keep(bound.facts, _circle(claim, things))
            else:
                continue
            if kept:
                bound.narrow(kept, Anchor.NAMED if _are_kin(kept, things) else Anchor.DESCRIBED)
                bound.names += names
        if not bound.names and _names_another_kind(claim, ring):
            break
        if not bound.names and ring.has_unknown_name:
            return Bound([], elsewhere=True)
    return bound


def _grouped(ring: Ring, claim: Claim) -> list[list[Mention]]:
    """Names of one sort are alternatives; those of different sorts each narrow. Keys come before labels."""
    keys: dict[str, list[Mention]] = {}
    labels: dict[str, list[Mention]] = {}
    for mention in ring.mentions:
        if mention.is_plain or mention is claim.mention or _is_peer(mention, claim):
            continue
        if (key_type := ring.key_type(mention)) is not None:
            keys.setdefault(key_type, []).append(mention)
        elif mention.things:
            labels.setdefault(mention.things[0].kind, []).append(mention)
    return [*keys.values(), *labels.values()]


def _is_peer(mention: Mention, claim: Claim) -> bool:
    """Another name in the same list, and not the claim's own key as in "Lamp (item 12)"."""
    own = claim.mention
    if not own.things:
        return False
    if not {value.type for value in own.values}.isdisjoint(value.type for value in mention.values):
        return True
    if {thing.kind for thing in own.things}.isdisjoint(thing.kind for thing in mention.things):
        return False
    before = claim.clause.mentions[max(claim.position - 5, 0) : claim.position]
    if mention in before and claim.presupposed and len(mention.things) == 1:
        return claim.clause.word(claim.clause.mentions.index(mention) + 1) != "("  # "card_7 (ending 1234)"
    after = claim.clause.mentions[claim.position + 1 : claim.position + 5]
    return not (mention in after and after[0].word in ("(", "-"))


def _circle(claim: Claim, things: Sequence[Thing]) -> set[Thing]:
    circle = below(things)
    if claim.support is Support.IMPLIED and claim.mention.number:  # a card's amount, or a payment from it
        circle.update(referrer for thing in things for referrer in thing.referrers if referrer.key is None)
    return circle


def _first_facts(sieve: Sieve, claim: Claim, things: Sequence[Thing], ring: Ring) -> list[Fact]:
    """Facts of the things or their parts; failing that, of what they are part of."""
    kept = sieve.find(claim, _circle(claim, things))
    if claim.fields[0].holds_words and any(fact.thing in things[:20] for fact in kept):
        linked = {link for thing in things[:20] for link in thing.links} - set(things)
        kept = [fact for fact in kept if fact.thing not in linked]  # a card's status, not its account's
    could_have_it = not claim.fields[0].declared or _have_kind(things, claim)
    return (
        kept if kept or (ring.reach is Reach.SUBJECT and could_have_it) else sieve.find(claim, above(things))
    )


def _have_kind(things: Sequence[Thing], claim: Claim) -> bool:
    return any(thing.kind == field.kind for thing in things[:1] for field in claim.fields)


def _rule_out_others(claim: Claim, names: list[Mention], ring: Ring) -> bool:
    """Whether the names are of a sort that could have the field, so that no other thing may stand in."""
    entities = ring.catalog.rules.entities
    kinds = {field.kind for field in claim.fields if field.declared}
    if not kinds:
        are_entities = all(thing.kind in entities for name in names for thing in name.things)
        is_described = all(field.rule.type or field.rule.names for field in claim.fields)
        # The rules have said whose field it is, so a record in an earlier sentence has no claim on it.
        return (
            ring.reach < Reach.SENTENCE if are_entities and is_described else ring.reach is not Reach.SENTENCE
        )
    if ring.reach is Reach.SUBJECT and any(_have_kind(name.things, claim) for name in names):
        return True
    for kind in list(kinds):
        while inside := entities[kind].inside:
            kinds.add(kind := inside[0])
    return any(value.type in kinds for name in names for value in name.values)


def _may_narrow_further(claim: Claim, ring: Ring, names: list[Mention], spoken_for: set[str]) -> bool:
    is_key = ring.key_type(names[0]) is not None
    if is_key and ring.reach is not Reach.BEYOND:
        return True
    if any(thing.kind in spoken_for for name in names for thing in name.things):
        return False  # a nearer name of this kind has settled it
    # A label outside its clause need not be what a bare value is about.
    return is_key or ring.reach <= Reach.CLAUSE or claim.support is not Support.IMPLIED


def _are_kin(facts: list[Fact], things: list[Thing]) -> bool:
    """Whether one contains the other. A user's name says little about which of their records is meant."""
    named = set(things)
    wholes = {ancestor for thing in things for ancestor in thing.ancestors()}
    return any(f.thing in wholes or not named.isdisjoint((f.thing, *f.thing.ancestors())) for f in facts)


def _names_another_kind(claim: Claim, ring: Ring) -> bool:
    """Whether a heading such as "Your profile:" says whose field this is, so that keys above it do not."""
    kinds = {field.kind for field in claim.fields if field.declared}
    is_heading = ring.reach is Reach.BEYOND and len(ring.mentions) <= 3
    singletons = (kind for mention in ring.mentions for kind in mention.kinds & kinds) if is_heading else ()
    return len(kinds) > 1 and any(len(ring.catalog.of_kind[kind]) == 1 for kind in singletons)
