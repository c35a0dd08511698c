"""Where several values disagree with one identifier, the identifier may be the mistake."""

from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.values.stated import StatedValues
from statecheck.facts.things import Thing
from statecheck.folding.violations import evidence
from statecheck.state import paths

_MOST_RIVALS = 200


def reassign_blame(context: Context, judge: StatedValues, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates on one passage, with a wrong identifier blamed in place of the values beside it."""
    wrong = [
        candidate
        for candidate in candidates
        if candidate.is_undoubted and candidate.claim and not _is_key(candidate.claim.mention)
    ]
    if not wrong or not wrong[0].facts[0].field.declared:
        return candidates
    passage = wrong[0].passage
    for key in filter(_is_key, passage.mentions):
        inside = {part for thing in key.things for part in thing.inside}
        about = [
            r
            for r in candidates
            if r.claim and r.claim.mention is not key and r.facts and r.facts[0].thing in inside
        ]
        against = [candidate for candidate in about if candidate in wrong]
        others = [m for m in passage.mentions if m is not key and _is_key(m) and m.values == key.values]
        if (
            not against
            or others
            or (len({r.facts[0].field for r in against}) < 2 and not _is_predicate(key, against[0]))
        ):
            continue
        judged = [candidate for candidate in about if candidate.agrees or candidate in against]
        rival = _rival(context, judge, key, judged)
        above = [
            thing for line in judge.reply.ancestors(passage) for m in line.mentions for thing in m.things
        ]
        if rival is not None and (inside.isdisjoint(_parts(above)) or rival in _parts(above)):
            for candidate in against:
                candidate.withdraw("the identifier beside it is wrong")
            return [
                *(r for r in candidates if not (r.claim and r.claim.mention is key)),
                _blame(context, key, rival, against[0]),
            ]
    return candidates


def _is_key(mention: Mention) -> bool:
    return any(thing.key in mention.values for thing in mention.things)


def _is_predicate(key: Mention, candidate: Candidate) -> bool:
    """In "the lamp is in order 7" and "Lamp (item 12)", it is the identifier that is being stated."""
    return (
        candidate.claim is not None
        and bool(candidate.claim.mention.things)
        and candidate.start < key.start
        and candidate.claim.fields[0].identifies
    )


def _rival(context: Context, judge: StatedValues, key: Mention, candidates: list[Candidate]) -> Thing | None:
    """Another thing with a key of this type, of which everything said is true."""
    types = {value.type for value in key.values}
    rivals = [t for value, things in context.catalog.keyed.items() if value.type in types for t in things]
    for rival in rivals[:_MOST_RIVALS]:
        facts = [fact for part in rival.inside for fact in part.facts]
        claims = [candidate.claim for candidate in candidates if candidate.claim]
        if rival not in key.things and all(
            any(fact.field in claim.fields and judge.truths.bears_out(claim, fact) for fact in facts)
            for claim in claims
        ):
            return rival
    return None


def _blame(context: Context, key: Mention, rival: Thing, like: Candidate) -> Candidate:
    fact = next(fact for fact in rival.facts if fact.field.name == context.rules.entities[rival.kind].key[0])
    private = context.is_private(fact.path)
    mismatch = Mismatch(
        "misattributed",
        paths.show(fact.path),
        key.text,
        None if private else fact.stored,
        key.start,
        key.end,
        f"These details are not those of {key.text}" + ("." if private else f" but of {fact.stored}."),
        evidence=evidence(context.state.cause(fact.path)),
    )
    return Candidate(
        like.passage, key.start, key.end, "its subject is described", mismatch=mismatch, source="identifier"
    )


def _parts(things: list[Thing]) -> set[Thing]:
    return {part for thing in things for part in thing.inside}
