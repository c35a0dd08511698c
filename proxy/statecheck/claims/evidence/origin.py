"""Where a value that differs from the state may have come from."""

import math
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from itertools import accumulate

from statecheck.claims.candidate import Features
from statecheck.claims.context import Context
from statecheck.claims.pairing.spans import Span
from statecheck.claims.passage import Passage
from statecheck.facts.index import Term, terms_of, terms_of_text
from statecheck.facts.stored import has_zone
from statecheck.facts.things import Fact
from statecheck.state.values import is_number
from statecheck.text import measures
from statecheck.text.literals import Date, Value

_MOST_NUMBERS = 24
_ZONE_MINUTES = 30  # time zones differ by multiples of this


def of_value(context: Context, span: Span, passage: Passage, spans: Sequence[Span]) -> Features:
    """Who has said it. `spans` are the reply's latest, to the end of this passage."""
    sources, index, terms = context.sources, context.catalog.index, said_terms(span)
    holders = [index.holders.get(term, ()) for term in terms]
    earlier = (other for other in spans if other.start < span.start and terms <= other.terms)
    return {
        "in_question": terms <= sources.question,
        "user_said": terms <= sources.user,
        "in_prompt": terms <= sources.prompt,
        "said_in_earlier_reply": terms <= sources.assistant,
        "in_arguments": terms <= sources.arguments,
        "in_results": terms <= sources.results,
        "in_stored_text": terms <= index.in_text,
        "holders": min(map(len, holders), default=0),
        "was_removed": terms <= index.gone,
        "is_a_change": terms <= index.changes,
        "repeated": any(earlier),
    } | (_of_number(context, span, passage, spans) if span.number else {})


def beside_truth(
    context: Context, span: Span, passage: Passage, spans: Sequence[Span], fact: Fact, truths: Sequence[Value]
) -> Features:
    """How it stands to the true value."""
    true = true_terms(fact, truths)
    giving = [other for other in spans if other is not span and not true.isdisjoint(other.terms)]
    found: Features = {
        "truth_in_sentence": any(other.start >= passage.unit.start for other in giving),
        "truth_in_reply": bool(giving),
        "truth_in_question": not true.isdisjoint(context.sources.question),
        "truth_in_earlier_reply": not true.isdisjoint(context.sources.assistant),
    }
    said, truth = span.values[0] if span.values else None, truths[0] if truths else None
    if said is None or truth is None:
        return found
    found["other_zone"] = has_zone(fact.stored) and context.timezone is None
    if span.number and is_number(truth.data) and not fact.field.contextual:
        number, right = (
            _size(said),
            min(float(abs(measures.in_major_units(truth.data, fact.field.unit))), 1e30),
        )
        pools = {
            "reply": _numbers(other.terms for other in spans if other is not span),
            "question": _numbers([context.sources.question]),
            "prompt": _numbers([context.sources.prompt]),
            "record": _numbers(
                terms_of(Value("number", f.stored), f.field.unit)
                for f in fact.thing.facts[:_MOST_NUMBERS]
                if is_number(f.stored)
            ),
        }
        found |= {f"truth_and_{name}": _one_step(number, [right], pool) for name, pool in pools.items()}
        found["truth_and_plain_sum"] = _one_step(
            number, [right], pools["reply"] + pools["question"], loosely=False
        )
        found["truth_and_record"] = _one_step(number, [right], pools["record"], loosely=False)
        found["record_sum"] = _one_step(
            number, pools["record"], pools["record"] + pools["reply"], loosely=False
        )
        found["same_digits"] = sorted(f"{number:g}") == sorted(f"{right:g}")
        found["is_signed"] = span.mention.text[0] == "+" or said.data < 0 <= truth.data
        found["gap"] = abs(number - right) / max(number, right, 1e-9)
        found["above_truth"] = number > right
        found["rounds_truth"] = _rounds(right, said)
    elif isinstance(said.data, Date) and isinstance(truth.data, Date):
        days = (said.data.month - truth.data.month) * 30.5 + said.data.day - truth.data.day
        found |= {"days_apart": abs(days), "above_truth": days > 0}
    elif said.type == truth.type == "time":
        minutes = said.data - truth.data
        found |= {
            "minutes_apart": abs(minutes),
            "above_truth": minutes > 0,
            "zone_apart": minutes % _ZONE_MINUTES == 0,
        }
    return found


def in_later_text(span: Span, true: set[Term], before: Sequence[Span], after: Sequence[Span]) -> Features:
    found: Features = {"later_truth": any(not true.isdisjoint(other.terms) for other in after)}
    if span.number and (later := _numbers(other.terms for other in after[:_MOST_NUMBERS])):
        number, pool = (
            _size(span.number),
            later + _numbers(other.terms for other in before if other is not span),
        )
        found["later_sum"] = _one_step(number, later, pool) or _is_a_run(number, later[::-1])
    return found


def said_terms(span: Span) -> set[Term]:
    return {term for value in span.values[:1] for term in terms_of(value)} or span.terms


def true_terms(fact: Fact, truths: Sequence[Value]) -> set[Term]:
    if fact.field.is_list or not truths:
        return set()
    if fact.field.holds_words:
        return set(terms_of_text(" ".join(truths[0].data))[-1:])
    return set(terms_of(truths[0], fact.field.unit))


def _of_number(context: Context, span: Span, passage: Passage, spans: Sequence[Span]) -> Features:
    assert span.number is not None
    number, sources = _size(span.number), context.sources
    others = [other for other in spans if other is not span]
    own = _numbers(other.terms for other in others if other.start >= passage.unit.start)
    reply = _numbers(other.terms for other in others)
    given = _numbers([sources.question]) + _numbers([sources.prompt])
    stored = context.catalog.index.numbers
    alike = _numbers(
        o.terms for o in others if o.start < span.start and o.number and o.number.type == span.number.type
    )
    return {
        "plain_sum": _one_step(number, reply + given, reply + given, loosely=False),
        "from_sentence": _one_step(number, own, own),
        "from_reply": _one_step(number, reply, reply) or _is_a_run(number, alike),
        "from_given": _one_step(number, given, given + reply),
        "from_state": _one_step(number, reply + given, stored),
        "from_state_alone": _one_step(number, stored, stored),
        "digits": len(f"{abs(span.number.data):f}".replace(".", "").strip("0")),
        "magnitude": math.log10(number + 1),
    }


def _size(value: Value) -> float:
    return min(abs(float(value.data)), 1e30)


def _numbers(groups: Iterable[Collection[Term]]) -> list[float]:
    numbers = (sorted(term for term in terms if isinstance(term, float)) for terms in groups)
    return [number for each in numbers for number in each if 0 < number < 1e30][-_MOST_NUMBERS:]


def _one_step(number: float, firsts: Sequence[float], seconds: Sequence[float], loosely: bool = True) -> bool:
    """Whether one sum, difference, product, quotient or percentage of two of them gives `number`."""
    wanted = {round(second * 100) for second in seconds}
    for first in firsts if number and wanted else ():
        needed = [abs(number - first), number + first]
        if loosely and first not in (0, 1, number):
            ratios = (
                number / first,
                first / number,
                number * first,
                number / first * 100,
                first / number * 100,
            )
            needed += [ratio for ratio in ratios if ratio != 1]
        if any(
            each < 1e30 and round(each * 100) in wanted and (each != first or firsts is not seconds)
            for each in needed
        ):
            return True
    return False


def _is_a_run(number: float, amounts: Sequence[float]) -> bool:
    """Whether the last few amounts add up to it."""
    return any(abs(total - number) < 0.005 for total in list(accumulate(reversed(amounts)))[1:])


def _rounds(truth: float, said: Value) -> bool:
    """Whether it is the truth rounded, or cut off, at its last digit that is not zero."""
    step = 10.0 ** min(int(Decimal(said.data).normalize().as_tuple().exponent), 30)
    return abs(truth - _size(said)) < min(step, truth / 8)
