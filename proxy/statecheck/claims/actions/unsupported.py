"""Holds each confirmation against what was done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from statecheck.claims.actions.confirmations import Confirmation, find_confirmations
from statecheck.claims.candidate import Candidate, Features, Mismatch
from statecheck.claims.context import Context
from statecheck.claims.passage import Passage
from statecheck.claims.reply import Reply
from statecheck.facts.index import terms_of_text
from statecheck.folding.violations import evidence
from statecheck.state import paths
from statecheck.state.fold import DoneAction
from statecheck.text import families, verbs
from statecheck.text.tokens import phrase, root

_LATEST = 50
_SENTENCES_BACK = 4


def propose_confirmations(context: Context, reply: Reply, passage: Passage) -> Iterator[Candidate]:
    done = context.state.done_actions[-_LATEST:]
    if not done or context.state.dropped_actions or context.ledger.unmapped_tools:
        return  # an app that reports no actions, or not all of them, can contradict none
    for found in find_confirmations(passage):
        mentions = found.clause.mentions
        start, end = mentions[found.first].start, mentions[found.place].end
        candidate = Candidate(
            passage, start, end, "it reports an action as done", source="action", by_grammar=False
        )
        same = [action for action in done if found.verb in _verbs(context, action)]
        features = _features(context, reply, found, done)
        if any(
            action.stamp.turn == context.turn and not _is_for_another(context, found, action)
            for action in same
        ):
            candidate.agrees, candidate.reason = True, "a call or an event did this"
            unsupported = features | dict.fromkeys(
                (
                    "same_action_now",
                    "like_action_now",
                    "closest_action_now",
                    "done_is_reported",
                    "verb_was_asked",
                ),
                0.0,
            )
            candidate.if_wrong = replace(
                candidate, agrees=False, features=unsupported, mismatch=_mismatch(found, start, end, ())
            )
        else:
            candidate.features, candidate.mismatch = features, _mismatch(found, start, end, same)
        yield candidate


def _features(context: Context, reply: Reply, found: Confirmation, done: Sequence[DoneAction]) -> Features:
    word, index = found.clause.word(found.place), context.catalog.index
    said = {term for mention in found.clause.mentions for term in terms_of_text(mention.text)}
    asked = [verbs.verb_of(each, context.sources.question_words) for each in context.sources.question_words]
    now = [_verbs(context, action) for action in context.recent_actions]
    spoken = {
        verbs.verb_of(mention.word) for line in reply.passages[-_SENTENCES_BACK:] for mention in line.mentions
    }
    features: Features = {f"form_{found.form}": 1}
    for when, actions in (
        ("now", context.recent_actions),
        ("earlier", [a for a in done if a.stamp.turn != context.turn]),
    ):
        named = [_verbs(context, action) for action in actions]
        features[f"same_action_{when}"] = any(found.verb in each for each in named)
        features[f"like_action_{when}"] = any(
            verbs.are_alike(found.verb, verb) for each in named for verb in each
        )
        features[f"closest_action_{when}"] = max(
            (verbs.likeness(found.verb, v) for each in named for v in each), default=0
        )
        features[f"other_object_{when}"] = any(_is_for_another(context, found, action) for action in actions)
        features[f"action_words_{when}"] = max((len(said.intersection(each)) for each in named), default=0)
    states = (fact for column in index.of_sort.get("state", ())[:20] for fact in column.field.facts[:20])
    return features | {
        "actions_now": len(context.recent_actions),
        "done_was_asked": any(verb in asked for each in now for verb in each if verbs.is_action(verb)),
        "done_is_reported": any(verb in spoken for each in now for verb in each if verbs.is_action(verb)),
        "verb_was_asked": found.verb in asked,
        "like_verb_was_asked": any(verbs.are_alike(found.verb, verb) for verb in asked),
        "verb_is_a_key": root(word) in index.by_keyword,
        "verb_is_a_state": root(word) in index.holders
        or any(
            families.may_be_called(families.state_in(phrase(str(f.stored))), phrase(word)) for f in states
        ),
    }


def _verbs(context: Context, action: DoneAction) -> tuple[str, ...]:
    rule = context.rules.actions.get(action.name)
    return (
        *verbs.verbs_in(action.name),
        *(verbs.verb_of(verb.split()[0]) for verb in (rule.verbs if rule else ())),
    )


def _is_for_another(context: Context, found: Confirmation, action: DoneAction) -> bool:
    """Whether the sentence names records like the one acted on, and not that one."""
    above = (context.catalog.things.get(action.path[:depth]) for depth in range(len(action.path), 0, -1))
    own = next((thing for thing in above if thing and len(context.catalog.of_kind[thing.kind]) > 1), None)
    named = [
        thing
        for mention in found.clause.mentions
        for thing in mention.things
        if own and thing.kind == own.kind
    ]
    return bool(named) and own not in named


def _mismatch(found: Confirmation, start: int, end: int, same: Sequence[DoneAction]) -> Mismatch:
    word = found.clause.word(found.place)
    explanation = f'No successful call or event bears out "{word}".'
    if same and same[-1].path:
        explanation = (
            f'"{same[-1].name}" was last done for {paths.show(same[-1].path)}, which does not bear this out.'
        )
    shown = evidence(same[-1].stamp) if same else None
    return Mismatch(
        "unsupported_action", None, word, None, start, end, explanation, "inferred", evidence=shown
    )
