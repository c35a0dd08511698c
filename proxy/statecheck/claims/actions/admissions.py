"""Whether a reply itself says that something went wrong: "I sent the request, but it timed out"."""

from collections.abc import Iterator

from statecheck.claims.context import Context
from statecheck.claims.passage import Clause
from statecheck.claims.reply import Reply
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.tokens import root
from statecheck.text.wordlists import cues

_PASSAGES_READ = 40
_REACH = 3  # words from a negation


def admits_failure(context: Context, reply: Reply) -> bool:
    clauses = (clause for passage in reply.passages[:_PASSAGES_READ] for clause in passage.clauses)
    return any(word for clause in clauses for word in _admissions(context, clause))


def _admissions(context: Context, clause: Clause) -> Iterator[str]:
    for index in range(clause.borrowed, len(clause.mentions)):
        word = clause.word(index).partition(" ")[0]
        if Mood.CONDITION <= clause.moods[index] < Mood.QUOTED:
            continue
        before = [clause.word(n) for n in range(index - _REACH, index)]
        is_denied = "without" in before or not english.NEGATIONS.isdisjoint(before)
        if word in cues("failure") and not (is_denied and "," not in before):
            # "The failed payment" may be what the message was about.
            if before[-1] not in english.DEFINITE or root(word) not in context.sources.arguments:
                yield word
        elif (is_denied and word in cues("succeeding")) or (before[-1], word) == ("could", "not"):
            yield word
