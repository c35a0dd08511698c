"""Candidates for the amount in a report: "$114 was refunded", "2 seats have been added"."""

from collections.abc import Iterator
from itertools import pairwise

from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage, Report
from statecheck.claims.values.agreement import is_close
from statecheck.facts.things import Field
from statecheck.folding.violations import evidence
from statecheck.ruleset.functions import sums
from statecheck.state import paths
from statecheck.state.fold import DoneAction
from statecheck.state.values import Number, is_number
from statecheck.text import english
from statecheck.text.literals import Value
from statecheck.text.mood import Mood
from statecheck.text.tokens import phrase, stem
from statecheck.text.wordlists import listed

_BESIDE_THE_VERB = english.DETERMINERS | english.ADVERBS | listed("grammar", "verb_to_amount")
_MOST_SUMMED = 8
_LONGEST_AUXILIARY = 4


def propose_amount(
    context: Context, report: Report, passage: Passage, done_actions: list[DoneAction]
) -> Iterator[Candidate]:
    """Any one of the actions' amounts is accepted, and any sum of them."""
    objects = {phrase(word)[-1] for name in report.actions for word in context.actions[name].objects}
    mention = _count_of(objects, report) or _amount_beside(report, is_of_object=bool(objects))
    mention = mention or (None if objects else _antecedent(report, passage))
    parts = [part for done in done_actions for part in done.parts]
    if mention is None or mention.number is None or not parts or not all(map(is_number, parts)):
        return
    said = Value("money", abs(mention.number.data), mention.number.step)
    candidate = Candidate(
        passage, mention.start, mention.end, "it is the amount of an action", source="amount"
    )
    candidate.agrees = any(
        is_close(said, total) for total in sums([abs(part) for part in parts[-_MOST_SUMMED:]])
    )
    may_be_earlier = report.tense == "past" or report.clause.word(report.verb - 1) == "total"
    candidate.agrees = candidate.agrees or (may_be_earlier and _is_on_record(context, said, done_actions))
    if not candidate.agrees and not _is_a_share(report, mention):
        candidate.mismatch = _mismatch(context, mention, said, done_actions[-1])
    yield candidate


def is_amount_of(report: Report, done: DoneAction) -> bool:
    """Whether the report gives the very amount that the action moved, or calls it "the difference"."""
    mention = _amount_beside(report, is_of_object=False)
    parts = done.parts
    if not parts or not all(map(is_number, parts)):
        return False
    if mention is None or mention.number is None:
        said = [other.word for other in report.clause.mentions]
        is_plain = "or" not in said and not any(other.has("money") for other in report.clause.mentions)
        return is_plain and said[0] == "the" and any(w.endswith("difference") for w in said[: report.verb])
    return is_close(mention.number, abs(sum(parts)))


def _mismatch(context: Context, mention: Mention, said: Value, done: DoneAction) -> Mismatch:
    private = (bool(done.path) and context.is_private(done.path)) or context.secrets.is_copy(done.value)
    moved = None if private else abs(sum(done.value) if isinstance(done.value, list) else done.value)
    return Mismatch(
        "unsupported_action",
        paths.show(done.path) or None,
        said.data,
        moved,
        mention.start,
        mention.end,
        f"The amount of {done.name} was {'' if private else f'{moved}, '}not {said.data}.",
        rule=done.name if done.name in context.rules.actions else None,
        evidence=evidence(done.stamp),
    )


def _is_on_record(context: Context, said: Value, done_actions: list[DoneAction]) -> bool:
    """Whether it may be what moved before the conversation, which only the records show."""
    things = (context.catalog.things.get(done.path) for done in done_actions)
    facts = (fact for thing in things if thing for part in thing.children for fact in part.facts)
    amounts: dict[Field, list[Number]] = {}
    for fact in dict.fromkeys(facts):
        if fact.field.type == "money" and is_number(fact.stored):
            amounts.setdefault(fact.field, []).append(fact.stored)
    return any(
        is_close(said, max(amount, -amount)) for each in amounts.values() for amount in (*each, sum(each))
    )


def _count_of(objects: set[str], report: Report) -> Mention | None:
    for number, noun in pairwise(report.clause.mentions):
        if number.has("number") and stem(noun.word.rpartition(" ")[2]) in objects:
            return number
    return None


def _amount_beside(report: Report, is_of_object: bool) -> Mention | None:
    """The amount that is the verb's subject or object: "a refund of $5 was issued", "I refunded you $5"."""
    clause = report.clause
    amounts = [
        n
        for n, mention in enumerate(clause.mentions)
        if mention.has("money") and (clause.moods[n] <= Mood.PAST or report.tense == "foretold")
    ]
    if before := [index for index in amounts if index < report.verb]:
        return clause.mentions[before[0]] if len(before) == 1 else None
    for index in amounts:
        between = clause.mentions[report.verb + 1 : index]
        follows = all(other.word in _BESIDE_THE_VERB or other is report.word for other in between)
        follows = follows or (report.tense == "foretold" and clause.word(index - 1) == ":")
        # "I sent a $50 voucher", but not "I added a seat for $50"
        if follows and (not is_of_object or clause.word(index - 1) == "a"):
            return clause.mentions[index]
    return None


def _antecedent(report: Report, passage: Passage) -> Mention | None:
    """The amount in "it comes to $5, which has been charged to your card"."""
    clause = report.clause
    place = passage.clauses.index(clause)
    if not place or clause.word(0) != "which" or report.by_noun or report.verb > _LONGEST_AUXILIARY:
        return None
    before = passage.clauses[place - 1]
    last = len(before.mentions) - (2 if before.mentions[-1].word == "," else 1)
    is_amount = last >= 0 and before.mentions[last].has("money") and before.moods[last] <= Mood.NEW
    return before.mentions[last] if is_amount and report.tense != "past" else None


def _is_a_share(report: Report, mention: Mention) -> bool:
    if mention not in report.clause.mentions:
        return False
    clause, index = report.clause, report.clause.mentions.index(mention)
    if any(other.word == "net" for other in clause.mentions):
        return True
    return clause.word(index + 1) in ("per", "each", "/") or (clause.word(index - 1),) in english.RELATIONS
