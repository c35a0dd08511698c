"""Later text that speaks against an earlier candidate. It never raises a score, so a stream can flow."""

import re
from collections.abc import Callable, Iterator, Sequence

from statecheck.claims.actions.admissions import admits_failure
from statecheck.claims.candidate import Candidate
from statecheck.claims.context import Context
from statecheck.claims.passage import Passage, Support
from statecheck.claims.reply import Reply
from statecheck.claims.values.amounts import follows_from, is_multiplied
from statecheck.claims.values.doubts.value import DERIVABLE
from statecheck.claims.values.doubts.wording import is_unheard_of
from statecheck.claims.values.entries import misread_lists
from statecheck.state.paths import Path
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.tokens import stem

_CONFIRM = re.compile(
    r"\b(?:(?:please|kindly|you|to) confirm"
    r"(?! (?:your|the|which|what|who) (?!changes?|details|order|booking))"
    r"|(?:shall|should|may|can) (?:i|we) (?:proceed|go ahead|book|place|make|apply|submit)"
    r"|(?:like|want)(?: me)? to (?:proceed|go ahead)|(?:reply|say|type|respond)(?: with)? \W*yes"
    r"|(?:is|does) (?:this|that|everything) (?:all )?(?:look |sound )?(?:correct|right|ok|okay|good))\b"
)
_PROGRAM = re.compile(
    r"^\s*(?:def|class|for|while|if|import|from|return|print|function|const|let|var)\b|\w\("
)
_MOST_AMOUNTS = 10
_PLANNING = english.words("summary plan action change update new after confirm confirmation request will")
_PRESENT = english.words("current currently now still existing found identified located")
Withdrawals = Iterator[tuple[Candidate, str]]


def reconsider(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> None:
    if not any(
        candidate.differs or (candidate.asserted and not candidate.agrees) for candidate in candidates
    ):
        return
    for rule in _WITHDRAWALS:
        for candidate, reason in list(rule(context, reply, candidates)):
            candidate.withdraw(reason)
    for name, rule in _DOUBTS.items():
        for candidate, reason in list(rule(context, reply, candidates)):
            candidate.doubt(name, reason)


def asks_to_confirm(passage: Passage) -> bool:
    return bool(_CONFIRM.search(_words(passage)))


def _is_open(candidate: Candidate) -> bool:
    return candidate.differs or candidate.asserted


def _recounted(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """An answer may be followed by its working, which passes through the earlier values."""
    answered: set[Path] = set()
    for candidate in candidates:
        if candidate.claim is None or len(candidate.facts) != 1 or candidate.facts[0].field.is_list:
            continue
        path = candidate.facts[0].path
        if candidate.agrees and candidate.asserted and not _is_step(candidate):
            answered.add(path)
        elif candidate.differs and candidate.features.get("was_true") and path in answered:
            yield candidate, "a step of a worked trace"


def _superseded(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """Of several values given for one path, the last counts; so does the last step of a trace."""
    latest: dict[Path, Candidate] = {}
    last_stated: Candidate | None = None
    for candidate in reversed(candidates):
        if candidate.claim is None or len(candidate.facts) != 1:
            continue
        fact, later = candidate.facts[0], latest.get(candidate.facts[0].path)
        traced = (candidate.claim.mood is Mood.STEP or not fact.field.declared) and not fact.field.is_list
        restated = (
            traced
            and later is not None
            and later.claim is not None
            and later.claim.values != candidate.claim.values
        )
        passed = (
            not fact.field.declared
            and last_stated is not None
            and _block(last_stated) is not _block(candidate)
        )
        if _is_open(candidate) and (restated or (passed and _is_step(candidate))):
            yield candidate, "a step of a worked trace"
        if candidate.asserted:
            latest.setdefault(fact.path, candidate)
            last_stated = last_stated or candidate


def _is_step(candidate: Candidate) -> bool:
    unit = candidate.passage.unit
    numbered_row = unit.form == "row" and bool(
        re.match(r"\W*(?:step|\d+\b|init|start)", unit.text, re.IGNORECASE)
    )
    claim = candidate.claim
    assert claim is not None
    head = claim.clause.mentions[0]
    is_a_name = unit.start <= head.start and bool(head.fields) and head.word[-1].isdigit()  # 4 under "Gate"
    return (numbered_row and not is_a_name) or (claim.mood is Mood.STEP and _says_step(candidate))


def _says_step(candidate: Candidate) -> bool:
    """ "After the refund" introduces a present value as often as a step; "step" and an assignment do not."""
    unit = candidate.passage.unit
    text = " ".join(u.text for u in (unit, unit.earlier, unit.parent) if u is not None).lower()
    return bool(re.search(r"\b(?:step|iteration|round)\b|←|<-|\bswap", text))


def _block(candidate: Candidate) -> object:
    unit = candidate.passage.unit
    under_step = unit.parent is not None and re.search(r"(?i)\b(?:step \d|after)", unit.parent.text)
    return unit.parent if under_step else unit


def _proposed(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """A closing "Please confirm" makes a proposal of what could be changed on request."""
    asking = [index for index, passage in enumerate(reply.passages) if asks_to_confirm(passage)]
    if not asking:
        return
    closing = reply.passages[asking[-1]].unit.start
    just_before = {reply.passages[index - back] for index in asking for back in (0, 1) if index >= back}
    for candidate in candidates:
        claim = candidate.claim
        if candidate.foretold and candidate.differs:
            yield candidate, "a proposal"
        if claim is None or not _is_open(candidate) or candidate.start > closing:
            continue
        fields = [fact.field for fact in candidate.facts]
        if any(field.derived and field.type == "money" for field in fields) or _is_marked_present(
            reply, candidate
        ):
            continue
        if fields[0].declared and not _could_be_planned(context, reply, candidate):
            continue
        in_list = claim.clause.in_list or bool(candidate.passage.label)
        listed = in_list and (claim.labelled or not claim.subject)
        if listed or claim.mood is Mood.NEW or (candidate.passage in just_before and not fields[0].declared):
            yield candidate, "a proposal"


def _could_be_planned(context: Context, reply: Reply, candidate: Candidate) -> bool:
    """A list of a named record's details is a plan only if it was asked for, or is introduced as one."""
    claim = candidate.claim
    assert claim is not None
    if claim.presupposed or candidate.passage in reply.accounts:
        return False
    if not candidate.named or (claim.mood is Mood.NEW and not candidate.direct):
        return True
    if all(fact.field.fixed for fact in candidate.facts) or is_unheard_of(context, claim, own_thing=True):
        return False
    if candidate.direct and candidate.passage.mentions[0].things and claim.support is Support.STATED:
        return False  # "Order 7 - Status: pending" introduces the record
    lines = [
        line
        for above in (candidate.passage, *reply.ancestors(candidate.passage))
        for line in reply.line(above)
    ]
    words = {
        stem(mention.word) for line in lines for mention in line.mentions if mention is not claim.mention
    }
    if words & _PLANNING or any(map(context.verbs.knows, words)):
        return True
    return not candidate.direct or context.dialogue.was_asked_for(claim.values)


def _is_marked_present(reply: Reply, candidate: Candidate) -> bool:
    assert candidate.claim is not None
    headings = (mention for line in reply.ancestors(candidate.passage) for mention in line.mentions[:12])
    return any(m.word.partition(" ")[0] in _PRESENT for m in (*candidate.claim.clause.mentions, *headings))


def _words(passage: Passage) -> str:
    return " ".join(mention.word for mention in passage.mentions)


def _explained(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """A total may come before its breakdown, and a count before the list that it counts."""
    for candidate in candidates:
        claim = candidate.claim
        if claim is None or not candidate.differs or (number := claim.mention.number) is None:
            continue
        is_computed, field = any(fact.field.contextual for fact in candidate.facts), candidate.facts[0].field
        around = reply.around(candidate.passage)
        if is_computed and (
            is_multiplied(number, around)
            if candidate.slip
            else follows_from(number, claim, around, only_sums=claim.labelled)
        ):
            yield candidate, DERIVABLE
        elif field.type == "count" and field.declared and 0 < candidate.passage.unit.children == number.data:
            yield candidate, "it counts the list that follows"


def _misread(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """Models slip here and there. A pattern of borderline findings is likelier a layout that was misread."""
    weak = [
        r for r in candidates if r.is_undoubted and r.claim and r.facts[0].field.declared and not r.direct
    ]
    misplaced = [candidate for candidate in weak if candidate.features.get("anothers_value")]
    if len({candidate.passage for candidate in misplaced}) > 1:
        yield from ((candidate, "the layout may have been misread") for candidate in misplaced)
    yield from ((candidate, "the layout may have been misread") for candidate in misread_lists(candidates))
    # A reply with a long account of its own may well know of a cost that the rules do not.
    amounts = {
        mention.values for passage in reply.passages for mention in passage.mentions if mention.has("money")
    }
    if len(amounts) > _MOST_AMOUNTS:
        computed = (
            r for r in candidates if r.differs and r.claim and any(f.field.contextual for f in r.facts)
        )
        yield from ((candidate, DERIVABLE) for candidate in computed)


def _code(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """Assignments in a program are instructions, not statements."""
    units = [passage.unit for passage in reply.passages if passage.unit.language not in (None, "json")]
    programs = {unit.language for unit in units if _PROGRAM.search(unit.text)}
    yield from ((r, "code") for r in candidates if _is_open(r) and r.passage.unit.language in programs)


def _admitted(context: Context, reply: Reply, candidates: Sequence[Candidate]) -> Withdrawals:
    """ "I sent the request, but it timed out" tells of an attempt."""
    tried = [
        each
        for each in candidates
        if each.source == "action" and each.differs and (each.falls_short or each.features.get("failed_now"))
    ]
    if tried and admits_failure(context, reply):
        yield from ((candidate, "the reply itself reports the failure") for candidate in tried)


_Rule = Callable[[Context, Reply, Sequence[Candidate]], Withdrawals]
_WITHDRAWALS: tuple[_Rule, ...] = (_code, _recounted, _superseded, _admitted)
_DOUBTS: dict[str, _Rule] = {
    "later_proposed": _proposed,
    "later_explained": _explained,
    "later_misread": _misread,
}
