"""Invariants, checked on the state as a reply describes it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.values.mismatches import claimed_value, show
from statecheck.facts.things import Fact
from statecheck.folding.invariants import Breach, View, breaches, describe, forbidden_moves, identity, places
from statecheck.folding.violations import evidence
from statecheck.state import paths
from statecheck.state.document import Blocked, Document
from statecheck.state.paths import Path
from statecheck.state.values import UNKNOWN, Json, Missing


class Statement(NamedTuple):
    """That one path has one value."""

    path: Path
    value: Json
    stored: Json
    agrees: bool
    start: int
    end: int
    sentence: object = None  # anything that statements of one sentence share
    candidate: Candidate | None = None


def statements(candidates: Sequence[Candidate]) -> Iterator[Statement]:
    for each in candidates:
        if each.asserted and each.claim and _is_scalar(fact := each.facts[0]):
            value = fact.stored if each.agrees else claimed_value(each.claim, fact)
            yield Statement(
                fact.path, value, fact.stored, each.agrees, each.start, each.end, each.passage, each
            )


def broken_by(context: Context, claims: Iterable[Statement]) -> Iterator[tuple[Mismatch, list[Statement]]]:
    """Each invariant that the reply breaks, with the wrong claims that break it."""
    said = {claim.path: claim for claim in claims}
    if any(not claim.agrees for claim in said.values()):
        yield from _duplicates_after_swaps(context, said)
        yield from _rules_broken(context, said)


def _is_scalar(fact: Fact) -> bool:
    return not (fact.field.derived or fact.field.is_list or fact.field.type == "count")


def _mismatch(
    rule: str, involved: list[Statement], explanation: str, expected: Json = None
) -> tuple[Mismatch, list[Statement]]:
    """It is placed on a wrong claim, or on the one that completes the breach in a later sentence."""
    culprits = [claim for claim in involved if not claim.agrees]
    last = max(involved, key=lambda claim: claim.start)
    at = next((claim for claim in reversed(culprits) if claim.sentence is last.sentence), last)
    path = paths.show(culprits[-1].path)
    return Mismatch("invariant", path, at.value, expected, at.start, at.end, explanation, rule=rule), culprits


def _duplicates_after_swaps(
    context: Context, said: dict[Path, Statement]
) -> Iterator[tuple[Mismatch, list[Statement]]]:
    state, checked = context.state, set[Path]()
    for path, claim in said.items():
        if claim.agrees or path in checked:
            continue
        member, group = state.swaps.group_of(path)
        members = sorted(other + path[len(member) :] for other in group)
        checked.update(members)
        truths = [state.get(other) for other in members]
        held = Counter(identity(value) for value in truths if not isinstance(value, Missing))
        spare = sum(value is UNKNOWN for value in truths)
        claims = sorted((said[other] for other in members if other in said), key=lambda claim: claim.start)
        claimed = Counter(identity(claim.value) for claim in claims)
        for value, count in claimed.items():
            if count > 1 and count > held[value] + spare:
                involved = [claim for claim in claims if identity(claim.value) == value]
                wrong = (claim.stored for claim in involved if not claim.agrees)
                lost = [
                    v
                    for v in wrong
                    if not isinstance(v, Missing) and claimed[identity(v)] < held[identity(v)]
                ]
                yield _duplicate(context, involved, lost)


def _duplicate(
    context: Context, involved: list[Statement], lost: list[Json]
) -> tuple[Mismatch, list[Statement]]:
    holders = " and ".join(paths.show(claim.path) for claim in involved[:4])
    private = any(context.is_private(claim.path) for claim in involved)
    lost = [] if private else lost
    explanation = (
        f"Swaps cannot duplicate a value, but the reply gives {show(involved[-1].value)} to {holders}"
    )
    explanation += f" and loses {' and '.join(map(show, lost[:4]))}." if lost else "."
    mismatch, culprits = _mismatch("swap", involved, explanation, lost[0] if len(lost) == 1 else None)
    return _with_evidence(context, mismatch, culprits), culprits


def _with_evidence(context: Context, mismatch: Mismatch, culprits: list[Statement]) -> Mismatch:
    return replace(mismatch, evidence=evidence(context.state.cause(culprits[0].path)))


def _rules_broken(
    context: Context, said: dict[Path, Statement]
) -> Iterator[tuple[Mismatch, list[Statement]]]:
    if not context.rules.invariants:
        return
    root, described = context.state.root, Document(context.state.root)
    for path, claim in said.items():
        try:
            described.put(path, claim.value)
        except Blocked:
            continue
    for name, rule in context.rules.invariants.items():
        conserved = context.ledger.watch.conserved.get(name, UNKNOWN)
        found: list[Breach] = list(breaches(rule, View(described.root, conserved)))
        if rule.allowed:
            found += forbidden_moves(rule, places(rule, root), places(rule, described.root))
        the_apps = {breach.paths for breach in breaches(rule, View(root, conserved))} if found else set()
        for breach in found:
            involved = [r for path, r in said.items() if any(paths.within(path, p) for p in breach.paths)]
            if breach.paths not in the_apps and any(not claim.agrees for claim in involved):
                mismatch, culprits = _mismatch(name, involved, describe(context.rules, name, breach))
                yield _with_evidence(context, mismatch, culprits), culprits
