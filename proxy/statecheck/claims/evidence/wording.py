"""How a candidate is worded, and where in the reply it stands."""

from collections.abc import Iterable, Iterator
from itertools import islice

from statecheck.claims.candidate import Features
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause, Passage
from statecheck.claims.reply import Reply
from statecheck.text import english
from statecheck.text.literals import NUMERIC
from statecheck.text.mood import Mood
from statecheck.text.tokens import stem
from statecheck.text.wordlists import cues

_SUPPOSING = cues("supposing")
_ARITHMETIC = frozenset(["→", "=", "+", "×"])
_BEFORE, _AFTER, _ABOVE = 12, 8, 14  # words


def of_place(
    context: Context, reply: Reply, passage: Passage, clause: Clause, first: int, last: int
) -> Features:
    unit, mood, words = (
        passage.unit,
        clause.moods[first],
        [mention.word for mention in passage.mentions[:200]],
    )
    before = [mention.word for mention in clause.mentions[max(first - 30, 0) : first]]
    opening = unit.text[: max(clause.mentions[first].start - unit.start, 0)]
    return {
        "mood": mood,
        "sentence_mood": max(clause.moods),
        "is_past": mood is Mood.PAST,
        "is_new": mood is Mood.NEW,
        "in_list": unit.form == "item",
        "in_table": bool(unit.cells),
        "in_code": unit.language not in (None, "", "json", "text"),
        "labelled": bool(passage.label) and passage.label[-1].end <= clause.mentions[first].start,
        "in_label": clause.mentions[first] in passage.label,
        "in_brackets": before.count("(") > before.count(")"),
        "in_bold": opening.count("**") % 2,
        "has_arithmetic": not _ARITHMETIC.isdisjoint(words),
        "is_a_rate": clause.word(last + 1) in ("per", "each", "a")
        or (clause.word(last + 1) == "/" and clause.word(last + 2).isalpha()),
        "in_a_range": any(_joins_numbers(clause, n, "-", "to", "or") for n in (first - 1, last + 1)),
        "in_a_series": any(_joins_numbers(clause, n, ",") for n in (first - 1, last + 1)),
        "sentence_length": len(words),
        "sentences_before": len(reply.passages) - 1,
        "state_just_changed": context.was_just_written,
        "action_just_done": bool(context.recent_actions),
        "after_tool_result": bool(context.sources.this_turn),
        "is_equation": clause.word(first - 1) == "=" or clause.quoted_values,
        "question_has_figures": any(isinstance(term, float) for term in context.sources.question),
        "question_supposes": supposes(context),
    }


def supposes(context: Context) -> bool:
    """Whether the user asked about something other than how things stand."""
    return not _SUPPOSING.isdisjoint(context.sources.question_words)


def words_around(
    context: Context, reply: Reply, passage: Passage, clause: Clause, first: int, last: int
) -> list[str]:
    """Each is tagged with where it stands. What the state knows is replaced by its role."""
    own, row = clause.mentions[first], clause.mentions if passage.unit.cells else passage.mentions
    place = row.index(own) if own in row else 0
    before = [*_names(row[max(place - _BEFORE, 0) : place][::-1]), "^", "^", "^"]
    after = [*_names(row[place + last - first + 1 :][:_AFTER]), "$", "$"]
    sort = _role(own) or "word"
    above = (m for line in islice(reply.ancestors(passage), 2) for m in line.mentions[-_ABOVE:])
    return [
        *(f"{sort} after {before[0]}", f"{sort} before {after[0]}", f"after {before[1]} {before[0]}"),
        *(f"after {before[0]}", f"two after {before[1]}", f"three after {before[2]}"),
        *(f"before {after[0]}", f"two before {after[1]}", f"before {after[0]} {after[1]}"),
        *(f"is {stem(own.word)}",) * (own.word[0].isalpha()),
        *(f"follows {word}" for word in dict.fromkeys(before[:-3])),
        *(f"precedes {word}" for word in dict.fromkeys(after[:-2])),
        *(f"under {word}" for word in dict.fromkeys(_names(above))),
        *(f"asked {word}" for word in dict.fromkeys(context.sources.question_words[-_ABOVE:])),
    ]


def _names(mentions: Iterable[Mention]) -> Iterator[str]:
    for mention in mentions:
        is_small = mention.word in english.FUNCTION_WORDS
        yield mention.word if is_small else _role(mention) or stem(mention.word)


def _role(mention: Mention) -> str:
    if mention.values:
        type_ = mention.values[0].type
        return f"<{type_}>" if type_ in NUMERIC or type_ in ("date", "time") else "<value>"
    return "<key>" if mention.fields else "<record>" if mention.things or mention.kinds else ""


def _joins_numbers(clause: Clause, index: int, *joins: str) -> bool:
    if clause.word(index) not in joins or not 0 < index < len(clause.mentions) - 1:
        return False
    left, right = (clause.mentions[n].values for n in (index - 1, index + 1))
    return bool(left and right) and left[0].type == right[0].type and type(left[0].data) is not tuple
