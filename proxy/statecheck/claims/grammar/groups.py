"""Statements about several subjects or several values at once."""

from dataclasses import replace

from statecheck.claims.grammar.sites import Site
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Claim, Clause, Support
from statecheck.facts.things import Field
from statecheck.text import english
from statecheck.text.wordlists import listed

_SEPARATORS = frozenset({",", "and"})
_SKIPPED = english.DETERMINERS | english.QUOTES
_PLURAL_LINKS = listed("grammar", "plural_links")
_LONGEST_LIST = 200


def distribute(site: Site, claim: Claim) -> list[Claim]:
    """A claim for each subject and value of "x and y are 2 and 3", "A and B are late", "it has a and b"."""
    if site.subject is None or claim.support is Support.NONE:
        return [claim]
    links = site.subject.links
    sites = [site, *_listed_values(site, claim.fields)]
    if len(owners := _respective_owners(site)) == len(sites) > 1:
        paired = replace(claim, support=Support.STATED) if site.subject.fields else claim
        return [_restated(paired, s, claim.fields, [owner]) for s, owner in zip(sites, owners, strict=True)]
    subjects = _listed_subjects(site, claim) if not _PLURAL_LINKS.isdisjoint(links) else []
    if subjects and len(sites) == len(subjects) + 1:
        pairs = zip(sites, [*subjects, (claim.fields, claim.subject)], strict=True)
        return [_restated(claim, other, fields, names) for other, (fields, names) in pairs]
    if subjects and len(sites) == 1 and not {":", "="}.intersection(links):
        return [*(_restated(claim, site, fields, names) for fields, names in subjects), claim]
    if subjects and len(sites) > 1:
        return [replace(claim, support=Support.NONE)]
    if any(field.is_list or (field.declared and site.sort != "number") for field in claim.fields):
        claim.of_each = _is_of_each(site)
        return [
            claim,
            *(_restated(claim, other, other.cued(claim.fields), claim.subject) for other in sites[1:]),
        ]
    claim.of_each = _is_of_each(site)
    return [claim]


def _is_of_each(site: Site) -> bool:
    assert site.subject is not None
    reach = (
        site.clause.mentions[max(site.subject.first - 4, 0) : site.index] if not site.mention.things else []
    )
    return any(mention.word in ("both", "all") for mention in reach) and "not" not in site.subject.links


def _restated(claim: Claim, site: Site, fields: list[Field], names: list[Mention]) -> Claim:
    mention = site.mention
    start = claim.start if mention is claim.mention else mention.start
    return replace(
        claim,
        mention=mention,
        values=mention.values,
        fields=fields,
        subject=names,
        start=start,
        end=mention.end,
    )


def _listed_values(site: Site, fields: list[Field]) -> list[Site]:
    clause, found = site.clause, list[Site]()
    position = site.index + 1
    while len(found) < _LONGEST_LIST:
        start = position
        while clause.word(position) in _SEPARATORS | _SKIPPED or _is_unit(clause, position, site):
            position += 1
        separated = any(mention.word in _SEPARATORS for mention in clause.mentions[start:position])
        if not separated or position >= len(clause.mentions) or not clause.mentions[position].values:
            break
        other = Site(site.catalog, clause, position, position)
        if not any(map(other.fits_named, fields)) or _begins_statement(clause, position + 1, other):
            break
        found.append(other)
        position += 1
    return found


def _is_unit(clause: Clause, position: int, site: Site) -> bool:
    """A noun repeated before each value: "seat 1A and seat 2B"."""
    return clause.word(position) != "" and clause.word(position) == clause.word(site.index - 1).rstrip(":=")


def _begins_statement(clause: Clause, position: int, site: Site) -> bool:
    if position >= len(clause.mentions):
        return False
    following = clause.mentions[position]
    return following.word in english.COPULAS or (site.sort == "number" and following.is_name)


def _listed_subjects(site: Site, claim: Claim) -> list[tuple[list[Field], list[Mention]]]:
    """The subjects before the last one, in order."""
    assert site.subject is not None
    clause, position = site.clause, site.subject.first - 1
    by_field = bool(site.subject.fields)
    found: list[tuple[list[Field], list[Mention]]] = []
    if by_field and clause.word(position) not in _SEPARATORS and site.subject.names:
        return _listed_owners(clause, site.subject.names[0], claim)
    while len(found) < _LONGEST_LIST:
        while clause.word(position) in english.DETERMINERS and not clause.mentions[position].known:
            position -= 1
        if position >= 0 and clause.mentions[position].kinds and not by_field:
            position -= 1
        if clause.word(position) not in _SEPARATORS:
            break
        while clause.word(position) in _SEPARATORS:
            position -= 1
        if position < 0 or clause.word(position - 1) in english.COPULAS - {":", "are"}:
            break
        mention = clause.mentions[position]
        fields = [field for field in mention.fields if site.fits_named(field)]
        if by_field and fields:
            found.append((fields, [name for name in claim.subject if not name.things]))
        elif mention.things and any(name.things for name in claim.subject):
            found.append((claim.fields, [mention]))
        else:
            break
        position -= 1
    return found[::-1]


def _respective_owners(site: Site) -> list[Mention]:
    """The A and B of "the prices of A and B are 3 and 5, respectively"."""
    mentions = site.clause.mentions
    if not any(mention.word == "respectively" for mention in mentions[site.index :]):
        return []
    return [mention for mention in mentions[: site.index] if mention.identified and not mention.fields]


def _listed_owners(clause: Clause, last: Mention, claim: Claim) -> list[tuple[list[Field], list[Mention]]]:
    """ "Alice and Bob have 3 and 5 points": the field is shared and the owners are listed."""
    position = clause.mentions.index(last) - 1
    found: list[tuple[list[Field], list[Mention]]] = []
    while clause.word(position) in _SEPARATORS and len(found) < _LONGEST_LIST:
        while clause.word(position) in _SEPARATORS:
            position -= 1
        if position < 0 or not clause.mentions[position].things:
            break
        found.append((claim.fields, [clause.mentions[position]]))
        position -= 1
    return found[::-1]
