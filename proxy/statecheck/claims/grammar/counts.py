"""A number before its noun: "two items", "14 blue seats", "a $40 balance"."""

from itertools import pairwise

from statecheck.claims.grammar.owners import has_unknown_subject, owner
from statecheck.claims.grammar.sites import Site, fields_for
from statecheck.claims.grammar.subjects import is_negated, refers
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Clause, Support
from statecheck.facts.things import Field
from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.wordlists import listed

_HAVING = english.HAVE | english.BE | listed("grammar", "before_count")
_QUANTITIES = listed("grammar", "quantity_keys")
_FILLERS = english.PREPOSITIONS | english.DETERMINERS | english.OWNERS | english.NEUTRAL | words("stock all")
_LEFT = listed("grammar", "remaining")


def counted(site: Site) -> Claim | None:
    if site.sort != "number":
        return None
    names: list[Mention] = []
    tight = True
    for position in range(site.index + 1, min(site.index + 5, len(site.clause.mentions))):
        mention = site.clause.mentions[position]
        if fields := _countable(site, mention):
            return _claim(site, position, fields, names, tight)
        if refers(mention) and not mention.kinds:
            names.append(mention)
        elif mention.word in english.FUNCTION_WORDS or not mention.word.isalpha() or mention.known:
            return None
        elif mention.word not in english.NEUTRAL or mention.word in ("new", "previous", "old"):
            tight = False
    return None


def restriction(clause: Clause, position: int) -> tuple[bool, list[Mention]]:
    """Whether the words from `position` narrow a count to something unknown, and the names among them."""
    names: list[Mention] = []
    while clause.word(position) in _LEFT or (clause.word(position) and _is_truth(clause.mentions[position])):
        position += 1
    if clause.word(position) not in english.PREPOSITIONS:
        return clause.word(position) not in english.ENDINGS, names
    for previous, mention in pairwise(clause.mentions[position : position + 20]):
        if mention.word in english.ENDINGS - {"(", ")"} or mention.word in english.COPULAS:
            break
        is_described = previous.known and previous.values and not previous.things  # "in the blue colour"
        if refers(mention):
            names.append(mention)
        elif mention.word.isalpha() and not (mention.fields or mention.word in _FILLERS or is_described):
            return True, names
    return False, names


def _is_truth(mention: Mention) -> bool:
    return mention.word == "available" and bool(mention.fields)


def _countable(site: Site, noun: Mention) -> list[Field]:
    fields = [
        field for field in noun.fields if site.fits(field) and not (site.is_money and field.type == "count")
    ]
    if fields or site.is_money:
        return fields
    # "two notebooks" gives the quantity on the notebooks' line
    facts = (fact for thing in noun.things[:20] for fact in thing.facts)
    return list(dict.fromkeys(fact.field for fact in facts if fact.field.name.lower() in _QUANTITIES))


def _claim(site: Site, noun: int, fields: list[Field], names: list[Mention], tight: bool) -> Claim | None:
    clause = site.clause
    if longer := [
        field for after in clause.mentions[noun + 1 : noun + 2] for field in _countable(site, after)
    ]:
        noun, fields = noun + 1, longer  # "2 total items"
    if clause.word(noun + 1) in (":", "=", "is") and clause.word(site.start - 1) in ("=", ":", "is"):
        return None  # "x = 2 y = 3"
    before = site.before_fillers()
    holder = owner(clause, before + 1)
    restricted, places = restriction(clause, noun + 1)
    is_subject = clause.word(before) == "with" and clause.word(noun + 1) in english.BE | english.HAVE
    restricted = restricted and not is_subject  # "the order with two items has shipped"
    names = [*names, *places, *(holder.names if holder else ())]
    names += [clause.mentions[noun]] if clause.mentions[noun].things else []
    # A count of members is of all of them; "two blue items" and "two items on sale" count only some.
    filtered = any(field.type == "count" for field in fields) and not all(
        _says_whose(site, fields, n) for n in names
    )
    is_named_amount = (
        site.is_money and clause.word(site.start - 1) == "the" and all(f.derived for f in fields)
    )
    sure = tight and not restricted and not filtered and (is_named_amount or _is_held(clause, before, noun))
    links = [mention.word for mention in clause.mentions[max(before - 2, 0) : site.start]]
    is_all = tight and not restricted and not filtered and _covers_all(site, fields)
    claim = site.claim(
        fields, Support.STATED if sure or is_all else Support.NONE, names, is_negated(links[::-1])
    )
    claim.presupposed = is_all
    return claim


def _covers_all(site: Site, fields: list[Field]) -> bool:
    """ "All three tools", and "your two files" where no request could change how many there are."""
    before = site.clause.word(site.start - 1)
    is_whole = before == "all" or (before == "your" and all(field.fixed for field in fields))
    return is_whole and not any(field.derived for field in fields)


def _is_held(clause: Clause, before: int, noun: int) -> bool:
    """Whether the number is how many there are, and not how many were added, spent or wanted."""
    if clause.word(before) in ("of", "for", "to"):
        lead = clause.word(before - 1)
        return lead in ("total", "down") or (lead in english.BE and clause.word(before) == "for")
    if clause.word(before) in _HAVING:
        return not has_unknown_subject(clause, before)
    return before < clause.borrowed or clause.word(noun + 1) in _LEFT


def _says_whose(site: Site, fields: list[Field], name: Mention) -> bool:
    """Whether `name` says whose count is meant, and not which of the members are counted."""
    if (
        name.things
        or not name.values
        or any(value.type == f.rule.by for value in name.values for f in fields)
    ):
        return True
    kinds = {field.kind for field in fields}
    return any(field.kind in kinds for field in fields_for(site.catalog, name.values))
