"""Amounts that are prices by where they stand: "Item 12, blue (May 5) - $20 per night"."""

from collections.abc import Iterator

from statecheck.claims.grammar.sites import Site
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Clause
from statecheck.facts.things import Field
from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.wordlists import listed

_SETS_OFF = listed("grammar", "before_price_tag")
_CLOSERS = english.ENDINGS | words("each per")
_LONGEST_DESCRIPTION = 40


def closes_amount(site: Site) -> bool:
    """Whether no more than a rate follows the amount in its phrase."""
    following = site.clause.word(site.index + 1)
    return following in _CLOSERS or (following == "/" and site.clause.word(site.index + 2).isalpha())


def added_keys(clause: Clause, last: int) -> Iterator[Mention]:
    """The A and B of "A + B + C: $90", which the amount covers as well."""
    while last > 1 and clause.word(last - 1) == "+" and clause.mentions[last - 2].things:
        last -= 2
        yield clause.mentions[last]


def ends_description(site: Site) -> bool:
    """The price in a line such as "Blue, large, cotton: $20"."""
    clause = site.clause
    if not clause.in_list or clause.word(site.start - 1) not in (":", "-", "("):
        return False
    if any(mention.word[0].isalnum() for mention in clause.mentions[site.index + 1 :]):
        return False
    earlier = clause.mentions[clause.borrowed : site.start]
    attributes = [
        mention for mention in earlier if any(value.type.startswith("text:") for value in mention.values)
    ]
    return len(attributes) > 1 and not any(mention.has("money") for mention in earlier)


def priced_by_column(site: Site, fields: list[Field]) -> list[Field]:
    """Prices by size, for an amount alone in its cell under the heading "Large"."""
    clause = site.clause
    if not 1 < clause.borrowed == site.index == len(clause.mentions) - 1 or site.mention.text[0] in "+-":
        return []
    if clause.borrowed > 2 and clause.word(clause.borrowed - 3) != ":":
        return []
    heading = clause.mentions[clause.borrowed - 2]
    return [field for field in fields if field.rule.by and heading.has(field.rule.by)]


def priced_key(site: Site) -> Mention | None:
    """The one record of "item 12 is in stock at $20" or "12: blue - $20", if it has a price of its own."""
    clause, before = site.clause, site.clause.word(site.start - 1)
    if before == "at":
        about = clause.mentions
    elif before in _SETS_OFF and clause.is_terse and closes_amount(site) and site.mention.text[0] not in "+-":
        about = _description(site)
    else:
        return None
    keys = [m for m in about if any(thing.key in m.values for thing in m.things)]
    if len(keys) != 1 or site.relation != "=" or any(m.has("money") and m is not site.mention for m in about):
        return None
    is_priced = any(
        f.field.type == "money" and f.field.fixed for thing in keys[0].things for f in thing.facts
    )
    return keys[0] if is_priced else None


def _description(site: Site) -> list[Mention]:
    """The line or cell up to the amount, unless a word after its first key may make it another amount."""
    earlier = site.clause.mentions[site.clause.borrowed : site.start]
    if len(earlier) > _LONGEST_DESCRIPTION:
        return []
    first = next((n for n, mention in enumerate(earlier) if mention.identified), 0)
    is_telling = (
        (m.is_plain and m.word.isalpha() and m.word not in english.PREPOSITIONS and not m.text.isupper())
        or any(field.type == "money" for field in m.fields)
        for m in earlier[first:]
    )
    return [] if any(is_telling) else earlier
