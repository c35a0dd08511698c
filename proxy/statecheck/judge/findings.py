"""Turns a wrong claim into a finding: its kind, its evidence and one plain sentence."""

from decimal import Decimal

from statecheck.claims.binding import Anchor
from statecheck.claims.passage import Claim
from statecheck.claims.values.doubts.suspect import Suspect
from statecheck.facts.things import Fact
from statecheck.folding.violations import evidence
from statecheck.judge.restyle import restyle
from statecheck.judge.verdict import Finding
from statecheck.privacy.secrets import withheld
from statecheck.ruleset.constraints import Kind
from statecheck.state import paths
from statecheck.state.history import Stamp
from statecheck.state.values import DELETED, Json, dumps, known
from statecheck.text.literals import NUMERIC, Date, Value

_NEAR = 20  # characters
_LONGEST_SHOWN = 80
_FACTS_COMPARED = 20
_RELATIONS = {"!=": "not ", "about": "about ", "!about": "not about ", ">": "over ", "<": "under "}
_RELATIONS |= {">=": "at least ", "<=": "at most ", "=": ""}


def wrong_value(suspect: Suspect) -> Finding:
    claim, bound = suspect.claim, suspect.bound
    fact = _likeliest(suspect)
    expected, stamp = _expected(suspect, fact), _cause(suspect, fact)
    kind, explanation = _diagnose(suspect, fact, expected, stamp)
    start, end = _span(claim)
    is_unseen = fact.field.is_open and not claim.mention.known  # a word that may be no value at all
    explicit = bound.anchor >= Anchor.SOLE and not suspect.is_computed and not is_unseen
    finding = Finding(
        kind,
        paths.show(fact.path),
        claimed_value(claim, fact),
        expected,
        start,
        end,
        explanation,
        binding="explicit" if explicit else "inferred",
        certainty="certain" if explicit else "likely",
        evidence=evidence(stamp),
        replacement=_replacement(suspect, fact, expected)
        if (start, end) == (claim.start, claim.end)
        else None,
    )
    return withheld(finding) if suspect.truths.is_private(fact) else finding


def claimed_value(claim: Claim, fact: Fact) -> Json:
    """What the claim says, as JSON."""
    numeric = not fact.field.holds_words
    value = next((value for value in claim.values if (value.type in NUMERIC) == numeric), claim.values[0])
    return _as_json(value) if value.type in NUMERIC | {"boolean", "date", "time"} else claim.mention.text


def show(value: Json) -> str:
    text = value if isinstance(value, str) else dumps(value)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"


def _diagnose(suspect: Suspect, fact: Fact, expected: Json, stamp: Stamp | None) -> tuple[Kind, str]:
    claim, path = suspect.claim, paths.show(fact.path)
    said = _RELATIONS[claim.relation] + show(claimed_value(claim, fact))
    truth = "deleted" if fact.stored is DELETED else show(expected)
    if stamp is not None and suspect.truths.was_true(claim, fact):
        change = "deleted it" if fact.stored is DELETED else f"made it {truth}"
        return (
            "stale",
            f"{path} {'had' if fact.field.is_list else 'was'} {said} until event {stamp.event} {change}.",
        )
    if (other := suspect.truths.another_with(claim, fact)) is not None:
        return "misattributed", f"{path} is {truth}; {said} is the value of {paths.show(other.path)}."
    if claim.relation == "!=":
        return "wrong_value", f"{path} is {truth}, which the reply denies."
    if fact.field.derived and expected is None:
        return "wrong_value", f"No reading of {path} gives {said}."
    return "wrong_value", f"{path} is {truth}, {'without' if fact.field.is_list else 'not'} {said}."


def _likeliest(suspect: Suspect) -> Fact:
    """Of the facts that could be meant, one of which it was once true, or else a stored one."""
    claim, truths = suspect.claim, suspect.truths
    facts = suspect.bound.facts[:_FACTS_COMPARED]
    return min(
        facts,
        key=lambda f: (
            not truths.of(f),
            not truths.was_true(claim, f),
            f.field.derived,
            claim.fields.index(f.field),
        ),
    )


def _expected(suspect: Suspect, fact: Fact) -> Json:
    """The stored value, or the usual reading of a derived one, if it has one."""
    truths, stored = suspect.truths.of(fact), suspect.truths.stored(fact)
    if not fact.field.derived:
        return _as_json(truths[0]) if fact.field.type == "count" and truths else known(stored)
    if fact.field.holds_words:
        return known(stored[0] if len(stored) == 1 else stored)
    has_many = isinstance(stored[0], list) and len(set(stored[0])) != 1
    return _as_json(truths[0]) if truths and not has_many else None


def _cause(suspect: Suspect, fact: Fact) -> Stamp | None:
    state = suspect.context.state
    if fact.field.derived:
        return state.cause(fact.thing.path)
    change = None if isinstance(fact.stored, dict) else next(state.changes(fact.path), None)
    return change.stamp if change else state.cause(fact.path)


def _span(claim: Claim) -> tuple[int, int]:
    """In "Visa ending in 1234" or "Lamp (item 12)", either half may be the wrong one, so both are marked."""
    for name in claim.subject if claim.presupposed and claim.fields[0].fixed else ():
        if name.things and 0 < name.start - claim.end < _NEAR and (claim.mention.things or not name.kinds):
            return claim.start, name.end
    return claim.start, claim.end


def _replacement(suspect: Suspect, fact: Fact, expected: Json) -> str | None:
    claim, truths = suspect.claim, suspect.truths.of(fact) or []
    has_one_reading = len(suspect.bound.facts) == 1 and len({value.data for value in truths}) == 1
    if not has_one_reading or fact.field.is_list or claim.relation != "=" or claim.worked_out:
        return None
    return restyle(claim, fact, truths[0], expected)


def _as_json(value: Value) -> Json:
    data = value.data
    if isinstance(data, Date):
        return f"{data.year or '-'}-{data.month:02}-{data.day:02}"
    if value.type == "time":
        return f"{data // 60:02}:{data % 60:02}"
    if isinstance(data, Decimal) and data.as_tuple().exponent == 0:
        return int(data)
    return " ".join(data) if isinstance(data, tuple) else data
