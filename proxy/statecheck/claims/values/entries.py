"""What a list's introduction says of every entry: "Here are the available rooms:"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage
from statecheck.claims.reply import Reply
from statecheck.claims.values.truths import Truths
from statecheck.facts.things import Fact, Field
from statecheck.state import paths
from statecheck.text import english
from statecheck.text.layout import introduces
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

_INTRODUCED = "the list's introduction says this of each entry"
_EXCEPTIONS = english.NEGATIONS | listed("grammar", "exceptions")
_MOST_ADJECTIVES = 3


def propose_entry(
    truths: Truths, reply: Reply, entry: Passage, candidates: Sequence[Candidate]
) -> Iterator[Candidate]:
    """An entry is known by its one listed price, which `candidates` have found to be right."""
    heading = reply.passage(entry.unit.parent)
    if heading is None or entry.unit.form != "item" or not introduces(heading.unit.text):
        return
    priced = [
        candidate for candidate in candidates if candidate.claim and candidate.claim.mention.has("money")
    ]
    if len(priced) != 1 or not priced[0].agrees or any(fact.field.derived for fact in priced[0].facts):
        return
    # "Here they are:" leaves the description to the sentence before it.
    lines = list(islice(reply.line(heading), 1 if any(m.is_name for m in heading.mentions) else 2))
    price, flags = priced[0], [flag for line in lines for flag in _attributes(line)]
    said = (mention for line in (entry, *lines) for mention in line.mentions)
    if not flags or any(mention.word in _EXCEPTIONS or mention.opposites for mention in said):
        return
    facts = [[flag for flag in fact.thing.facts if flag.field in flags] for fact in price.facts]
    lacking = [[flag for flag in own if _is_false(truths, flag)] for own in facts if own]
    if lacking:
        candidate = Candidate(
            entry, price.start, price.end, _INTRODUCED, agrees=not all(lacking), source="entry"
        )
        candidate.mismatch = None if candidate.agrees else _mismatch(lacking[0][0], price)
        yield candidate


def misread_lists(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """If it is untrue of many entries, or an entry has more to say, the introduction meant something else."""
    entries = [candidate for candidate in candidates if candidate.reason == _INTRODUCED]
    balance: Counter[object] = Counter()
    for candidate in entries:
        balance[candidate.passage.unit.parent] += 1 if candidate.agrees else -1
    for candidate in entries:
        if candidate.is_undoubted and (
            balance[candidate.passage.unit.parent] < 1 or candidate.passage.unit.children
        ):
            yield candidate


def _attributes(heading: Passage) -> Iterator[Field]:
    """The flags that stand before a noun for their own kind of thing."""
    for clause in heading.clauses[-1:]:
        for index, mention in enumerate(clause.mentions):
            nouns = clause.mentions[index + 1 : index + 1 + _MOST_ADJECTIVES]
            for field in mention.fields if clause.moods[index] <= Mood.PROPOSED else ():
                if field.type == "boolean" and field.declared and any(_names(n, field) for n in nouns):
                    yield field


def _names(noun: Mention, field: Field) -> bool:
    return field.kind in noun.kinds or any(other.type == "count" for other in noun.fields)


def _is_false(truths: Truths, flag: Fact) -> bool:
    values = truths.of(flag)
    return bool(values) and not truths.is_private(flag) and not any(value.data for value in values or ())


def _mismatch(flag: Fact, price: Candidate) -> Mismatch:
    path = paths.show(flag.path)
    explanation = f"The list's introduction does not hold for this entry: {path} is false."
    return Mismatch(
        "wrong_value",
        path,
        True,
        False,
        price.start,
        price.end,
        explanation,
        binding="inferred",
    )
