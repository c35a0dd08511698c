"""In the account of an action, names of things that had no part in it: "charged to card 1234"."""

from collections.abc import Collection, Iterator
from itertools import dropwhile, islice, takewhile

from statecheck.claims.binding.sieve import below
from statecheck.claims.candidate import Candidate, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage, Report
from statecheck.claims.values.truths import Truths
from statecheck.facts.things import Thing
from statecheck.folding.violations import evidence
from statecheck.state import paths
from statecheck.state.values import dumps, known
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.wordlists import listed

_VERSIONS = 8
_REACH = 24
_TOWARDS = listed("grammar", "towards")
_LISTING = english.DEFINITE | listed("grammar", "between_parts")
_AFTER_A_LIST = listed("grammar", "after_parts")
_WITHIN = english.DEFINITE | english.NEUTRAL | {"("}


def propose_involvement(context: Context, passage: Passage) -> Iterator[Candidate]:
    """For a passage that reports what was just done, or that lists its details."""
    acted_on = context.acted_on
    if not acted_on or not context.recent_actions or context.state.dropped_actions:
        return
    involved = {part for thing in acted_on for part in thing.inside}
    kinds = {thing.kind for thing in involved} - {thing.kind for thing in acted_on}
    for clause in passage.clauses:
        for index in range(clause.borrowed, len(clause.mentions)):
            mention = clause.mentions[index]
            if (
                clause.moods[index] > Mood.NEW
                or not _is_specific(mention)
                or not involved.isdisjoint(mention.things)
            ):
                continue
            if any(thing.kind in kinds for thing in mention.things) and not _had_a_part(
                context, mention, acted_on
            ):
                yield _mismatched(context, passage, mention, acted_on[-1])


def propose_objects(context: Context, report: Report, passage: Passage) -> Iterator[Candidate]:
    """The parts in "the return of the lamp and desk has been filed", if the call listed its parts."""
    done_actions = [done for done in context.recent_actions if done.name in report.actions]
    names = _objects(report) if done_actions and report.tense == "just" else []
    if not names or context.dialogue.abridged or context.ledger.unmapped_tools:
        return
    calls = " ".join(call.arguments for message in context.messages for call in message.tool_calls)
    for name in names:
        parts = [thing for thing in name.things if thing.key and thing.parent in context.acted_on]
        parts = [part for part in parts if part.kind in context.rules.entities]
        if parts and all(_was_left_out(context, part, calls) for part in parts):
            yield _mismatched(context, passage, name, next(parts[0].ancestors()))


def _objects(report: Report) -> list[Mention]:
    """The names that are the verb's subject, or that follow the "of" or "for" after the action's noun."""
    mentions, first = report.clause.mentions, 0
    if report.by_noun:
        noun = mentions.index(report.word)
        reach = (*range(noun + 1, noun + 3), report.verb + 1)
        first = next((n + 1 for n in reach if report.clause.word(n) in ("of", "for")), len(mentions))
    listed = list(takewhile(lambda mention: mention.things or mention.word in _LISTING, mentions[first:]))
    is_whole = report.clause.word(first + len(listed)) in _AFTER_A_LIST  # unlike "the lamp order"
    return [mention for mention in listed if mention.things] if is_whole else []


def _was_left_out(context: Context, part: Thing, calls: str) -> bool:
    peers = (peer for peer in next(part.ancestors()).children if peer.kind == part.kind)
    return _key(context, part) not in calls and any(_key(context, peer) in calls for peer in peers)


def _key(context: Context, thing: Thing) -> str:
    return str(thing.data.get(context.rules.entities[thing.kind].key[0]))


def propose_means(context: Context, truths: Truths, report: Report, passage: Passage) -> Iterator[Candidate]:
    """Where an action's amount went or came from: "will be refunded to your voucher"."""
    moved = any(done.name in report.actions for done in context.recent_actions)
    rules = [context.actions[name] for name in report.actions]
    if not moved or context.state.dropped_actions or not all(r.amount and not r.objects for r in rules):
        return
    facts = [fact for part in _parties(context) for fact in part.facts if fact.field.holds_words]
    for mention in _means(report):
        if _is_specific(mention):
            is_checked = report.tense != "foretold"  # as a part of the account
            is_wrong = not is_checked and not _had_a_part(context, mention, context.acted_on)
        else:
            choices = {value for value in mention.values if value.type in context.rules.types}
            held = [truths.of(fact) for fact in facts if any(fact.field.type == c.type for c in choices)]
            is_wrong = any(held) and all(values is not None and choices.isdisjoint(values) for values in held)
        if is_wrong:
            yield _mismatched(context, passage, mention, context.acted_on[-1])
            return


def _parties(context: Context) -> Collection[Thing]:
    """What had a part. If one record was acted on, of its many links, only those that the call names."""
    parts = below(context.acted_on)
    turn = next(context.dialogue.rounds(), range(0))
    calls = (index for index in turn if context.messages[index].tool_calls)
    named = {thing for index in calls for m in context.dialogue.mentions(index) for thing in m.identified}
    sources = {
        thing for thing in named & parts if any(f.field.type in context.rules.types for f in thing.facts)
    }
    sources -= set(context.acted_on)
    return sources if sources and len(set(context.acted_on)) == 1 else parts


def _means(report: Report) -> Iterator[Mention]:
    """The values in the phrase after the report's "to" or "from"."""
    after = report.clause.mentions[report.verb + 1 : report.verb + _REACH]
    phrase = dropwhile(lambda mention: mention.word not in _TOWARDS, after)
    for mention in islice(phrase, 1, None):
        if mention.values and mention.known:
            yield mention
        elif not (mention.known or mention.word in _WITHIN):
            return


def _is_specific(mention: Mention) -> bool:
    keys = {thing.key for thing in mention.things}
    return len(keys) == 1 and None not in keys and any(character.isdigit() for character in mention.text)


def _had_a_part(context: Context, mention: Mention, acted_on: list[Thing]) -> bool:
    """Whether a call of this turn names it, or an acted-on record ever did."""
    key = _key(context, mention.things[0])
    turn = next(context.dialogue.rounds(), range(0))
    texts = [call.arguments for index in turn for call in context.messages[index].tool_calls]
    for record in acted_on:
        texts += [
            dumps(known(version.value)) for version in islice(context.state.versions(record.path), _VERSIONS)
        ]
    return any(key in text for text in texts)


def _mismatched(context: Context, passage: Passage, mention: Mention, record: Thing) -> Candidate:
    path = paths.show(record.path)
    mismatch = Mismatch(
        "misattributed",
        path,
        mention.text,
        None,
        mention.start,
        mention.end,
        f"{mention.text} had no part in what was done to {path}.",
        binding="inferred",
        evidence=evidence(context.recent_actions[-1].stamp),
    )
    return Candidate(
        passage,
        mention.start,
        mention.end,
        "it describes what was just done",
        mismatch=mismatch,
        source="involvement",
    )
