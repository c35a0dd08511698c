"""Puts the state in the order in which it matters to the next reply."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from statecheck.claims.context import Context
from statecheck.claims.dialogue import Dialogue
from statecheck.claims.mentions import Mention
from statecheck.context.grounding.shortlist import catalog_for_turn
from statecheck.facts.things import Thing
from statecheck.state.paths import Path
from statecheck.state.values import Json

_TURNS = 3
_VAGUE = 50  # a word that could mean more things than this names none of them


def by_relevance(context: Context) -> Iterator[Path]:
    """What the last turns name, latest first; then what was written last. Paths repeat and overlap."""
    catalog = catalog_for_turn(context)
    dialogue = Dialogue(catalog, context.messages, {})
    turns = list(islice(dialogue.rounds(), _TURNS))
    named = [_things(_mentions(dialogue, turn)) for turn in turns]
    for age, turn in enumerate(turns):
        # A tool call names things by its arguments, but their keys are not what anyone asked about.
        mentions = _mentions(dialogue, (n for n in turn if not context.messages[n].tool_calls))
        # "And its price?" is about what an earlier turn named.
        subjects = next(filter(None, named[age:]), [])
        yield from _fields(context, mentions, subjects)
        yield from (thing.path for thing in named[age])
        for kind in dict.fromkeys(kind for mention in mentions for kind in sorted(mention.kinds)):
            things = catalog.of_kind.get(kind, [])
            yield from _newest(context, [thing.path for thing in _meant(things, subjects)])
    yield from context.state.history.newest_first()


def _mentions(dialogue: Dialogue, messages: Iterable[int]) -> list[Mention]:
    """The user's before the assistant's, and each from the end, where a long message has its question."""
    return [mention for index in messages for mention in reversed(dialogue.mentions(index))]


def _things(mentions: Iterable[Mention]) -> list[Thing]:
    meant = (mention.identified or mention.things for mention in mentions)
    return list(dict.fromkeys(thing for things in meant if len(things) <= _VAGUE for thing in things))


def _fields(context: Context, mentions: Iterable[Mention], subjects: Sequence[Thing]) -> Iterator[Path]:
    for field in dict.fromkeys(f for mention in mentions for f in (*mention.fields, *mention.opposites)):
        if field.identifies:  # a key says little without its record
            continue
        owners = set(_meant([fact.thing for fact in field.facts], subjects))
        places = [fact.path for fact in field.facts if fact.thing in owners]
        yield from _newest(context, [path for path in places if not _is_collection(context.state.get(path))])


def _is_collection(value: Json) -> bool:
    """Its name is also that of a kind, and would put every record before the one that is meant."""
    return isinstance(value, dict) or (isinstance(value, list) and len(value) > _VAGUE)


def _meant(things: Sequence[Thing], subjects: Sequence[Thing]) -> Sequence[Thing]:
    """Those that belong to the subjects or, if none does, all of a few."""
    own = [thing for subject in subjects for thing in filter(subject.inside.__contains__, things)]
    return own or (things if len(things) <= _VAGUE else ())


def _newest(context: Context, paths: Sequence[Path]) -> list[Path]:
    return sorted(paths, key=context.state.history.last_order, reverse=True)
