"""Finds the claims that a clause makes with a value, by trying each way of stating one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from statecheck.claims.grammar.calculations import find_calculations
from statecheck.claims.grammar.counts import counted
from statecheck.claims.grammar.groups import distribute
from statecheck.claims.grammar.implied import implied
from statecheck.claims.grammar.named import named_after, named_before
from statecheck.claims.grammar.sites import Site
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Clause, Support
from statecheck.facts.catalog import Catalog
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

# The first that fits is taken.
_CONSTRUCTIONS: tuple[Callable[[Site], Claim | None], ...] = (counted, named_before, named_after, implied)
_FORMERLY = listed("grammar", "formerly")


def find_statements(catalog: Catalog, clause: Clause) -> Iterator[Claim]:
    calculations = find_calculations(clause)
    terms = {n for c in calculations for n in range(c.first, c.result or _end_of_terms(clause, c.first))}
    results = {calculation.result: calculation for calculation in calculations}
    taken: set[Mention] = set()
    for index in range(clause.borrowed, len(clause.mentions)):
        mention = clause.mentions[index]
        if not mention.values or index in terms or mention in taken:
            continue
        start = index
        while start in results:  # in "total: 1 + 2 = 3", the name stands before the working
            start = results[start].first
        site = Site.at(catalog, clause, index, start)
        if (claim := _read(site)) is None:
            continue
        claim.worked_out = index in results
        for member in distribute(site, claim):
            taken.add(member.mention)
            yield member
            if (gloss := _gloss(member) or _former_amount(member)) is not None:
                taken.add(gloss.mention)
                yield gloss


def _read(site: Site) -> Claim | None:
    claim = next((claim for construction in _CONSTRUCTIONS if (claim := construction(site))), None)
    if claim is not None and claim.support is Support.NONE and site.is_money:  # "Total: $40 paid by card"
        return named_before(site) or claim
    return claim


def _end_of_terms(clause: Clause, first: int) -> int:
    index = first + 1
    while index < len(clause.mentions) and (
        clause.word(index) in english.OPERATORS or clause.mentions[index].number
    ):
        index += 1
    return index


def _gloss(claim: Claim) -> Claim | None:
    """The code in "Boston (BOS)" says the same again."""
    mentions = claim.clause.mentions
    after = mentions[claim.position + 1 :][:3] if claim.fields[0].holds_words else []
    if [mention.word for mention in after[::2]] != ["(", ")"] or set(after[1].values).isdisjoint(
        claim.values
    ):
        return None
    return replace(claim, mention=after[1], values=after[1].values, start=after[1].start, end=after[1].end)


def _former_amount(claim: Claim) -> Claim | None:
    """In "Total: $40 (previously $55)", the second amount is an earlier total."""
    after = claim.clause.mentions[claim.position + 1 :][:3] if claim.mention.has("money") else []
    if len(after) < 3 or after[0].word != "(" or after[1].word not in _FORMERLY or not after[2].has("money"):
        return None
    if not any(field.contextual for field in claim.fields):
        return None
    old = after[2]
    mood = max(claim.mood, Mood.PAST)
    return replace(
        claim, mention=old, values=old.values, start=old.start, end=old.end, mood=mood, worked_out=False
    )
