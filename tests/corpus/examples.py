"""What the reader makes of labelled replies, as rows to train on."""

import random
from dataclasses import dataclass
from itertools import islice

from tests.corpus.data import overlaps, replies

from statecheck.claims.evidence.caveats import caveat
from statecheck.claims.proposer import Proposer
from statecheck.claims.values.planting import wrong_wordings
from statecheck.scoring.bounds import is_clear, is_excused, is_plain, may_be_innocent
from statecheck.scoring.model import HOPELESS
from statecheck.state import paths
from statecheck.text.intake import Intake

SELF_PLANTED = 3  # errors a reply
MOST_PLANTED = 6


@dataclass(frozen=True)
class Choice:
    """One value: the features of each fact that it may be about, and which of them it is about."""

    sort: str
    pairs: list[dict]
    meant: list[bool]  # none, for a value that is no claim


@dataclass(frozen=True)
class Row:
    """A candidate that differs from the state."""

    features: dict
    wording: list[str]
    is_clear: bool
    is_plain: bool
    is_grounded: bool
    has_caveat: bool
    start: int
    end: int
    path: str

    def is_bounded(self, chance):
        """Whether the grammar keeps it at `likely` or above."""
        return self.is_clear and (self.is_grounded or chance >= HOPELESS)


@dataclass(frozen=True)
class Example:
    """A right reply with all its rows, or an error with the rows that would catch it."""

    app: str
    group: str
    sort: str  # "right", "planted", "self-planted" or "natural"
    rows: list[Row]
    text: str
    label: dict | None = None


def choices(app, fit):
    found = []
    for reply in replies(app):
        right = _pairings(reply, reply.text, fit)
        claimed = set()
        for label, text, end in reply.planted():
            own = [p for p in right if overlaps(p.span, label["start"], label["end"])]
            claimed.update(map(id, own))
            if len(own) == 1 and (meant := _meant(own[0], label)):
                wrong = [p for p in _pairings(reply, text, fit, end) if overlaps(p.span, label["start"], end)]
                both = (_choice(pairing, meant) for pairing in (*own, *wrong[:1]))
                found += [choice for choice in both if any(choice.meant)]
        idle = (p for p in right if id(p) not in claimed and not p.best(agreeing=True))
        found += [_choice(pairing, set()) for pairing in idle if reply.is_right]
    return found


def examples(app, fit):
    found = []
    for reply in replies(app):
        rows, candidates = _rows(reply, reply.text, fit)
        if reply.is_right:
            found.append(Example(app.id, app.group, "right", rows, reply.text))
        elif errors := reply.labelled("error"):
            kept = [row for row in rows if any(overlaps(row, e["start"], e["end"]) for e in errors)]
            found.append(Example(app.id, app.group, "natural", kept, reply.text, errors[0]))
        for label, text, end in islice(reply.planted(), MOST_PLANTED):
            kept = [row for row in _rows(reply, text, fit)[0] if overlaps(row, label["start"], end)]
            found.append(Example(app.id, app.group, "planted", kept, text, label))
        for start, words, text in _self_planted(reply, candidates) if app.is_long else ():
            kept = [row for row in _rows(reply, text, fit)[0] if overlaps(row, start, start + len(words))]
            found.append(Example(app.id, app.group, "self-planted", kept, text))
    return found


def _units(text):
    return (unit for units, _ in Intake(structured=False).feed(text, final=True) for unit in units)


def _pairings(reply, text, fit, until=None):
    proposer = Proposer(reply.baseline.context.with_results, fit)
    units = (unit for unit in _units(text) if until is None or unit.start < until)
    return [pairing for unit in units for pairing in proposer.pairer.pair(proposer.reply.add(unit))]


def _meant(pairing, label):
    """The facts that bear a true claim out; of those, the labelled one if it can be told."""
    agreeing = {pair.fact for pair in pairing.pairs if pair.agrees}
    about = str(label.get("about")).rpartition(":")[2].split(".")
    exact = {fact for fact in agreeing if list(fact.path[-len(about) :]) == about}
    return exact or {fact for fact in agreeing if paths.name_of(fact.path) == about[-1]} or agreeing


def _choice(pairing, meant):
    pairs = pairing.pairs
    return Choice(pairing.span.sorts[0], [pair.features for pair in pairs], [p.fact in meant for p in pairs])


def _rows(reply, text, fit):
    context = reply.baseline.context.with_results
    proposer = Proposer(context, fit)
    candidates = [candidate for unit in _units(text) for candidate in proposer.propose(unit)]
    proposer.reconsider(candidates, ())
    rows = [
        Row(
            {name: float(value) for name, value in each.features.items() if value},
            each.wording,
            is_clear(each),
            is_plain(each),
            not may_be_innocent(each),
            caveat(context, proposer.reply, each) is not None,
            (each.mismatch or each).start,
            (each.mismatch or each).end,
            paths.show(each.contradicted_by.path) if each.contradicted_by else "",
        )
        for each in candidates
        if each.differs and not is_excused(each)
    ]
    return rows, candidates


def _self_planted(reply, candidates):
    """Long replies have few labels, but a value that matches its best-fitting fact labels itself."""
    chance = random.Random(f"{reply.app.id} {reply.index}")
    sure = [each for each in candidates if each.agrees and each.claim and each.if_wrong and _is_sure(each)]
    for each in chance.sample(sure, min(len(sure) // 2, SELF_PLANTED)) if reply.is_right else ():
        if options := list(wrong_wordings(each.claim, each.facts[0])):
            words = chance.choice(options)
            yield (
                each.claim.start,
                words,
                reply.text[: each.claim.start] + words + reply.text[each.claim.end :],
            )


def _is_sure(candidate):
    has = candidate.if_wrong.features.get
    return candidate.if_wrong.is_undoubted or (
        has("fit_share", 0) > 0.7 and has("fit", 0) > 0 and not has("mood")
    )
