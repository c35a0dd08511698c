"""Whether a statement stands alone, so that putting its value right leaves the rest of the reply true."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from statecheck.claims.candidate import Candidate
from statecheck.claims.mentions import Mention
from statecheck.claims.passage import Passage
from statecheck.text import english
from statecheck.text.mood import Mood
from statecheck.text.tokens import plain, tokenize
from statecheck.text.wordlists import cues

_VERDICTS, _GREETINGS = cues("verdicts"), cues("greetings")
_JUDGEMENTS, _POINTING = cues("judgements"), cues("pointing")
_CONCLUSIONS = cues("conclusions") | _JUDGEMENTS
_AROUND_A_VERDICT = english.FUNCTION_WORDS | english.words("do does can")
_ANSWERS = english.words("yes yep yeah yup no nope done")
_LONGEST_VERDICT = 60  # characters
_LONGEST_OPENING = 3  # words


def is_bare_verdict(text: str) -> bool:
    """ "Done!" and "Yes, you can!" say nothing by themselves, and rest on what follows."""
    words = (
        {word for _, _, word in tokenize(plain(text)) if word.isalnum()}
        if len(text) < _LONGEST_VERDICT
        else set()
    )
    return bool(words & _VERDICTS) and words <= _VERDICTS | _AROUND_A_VERDICT


def stands_alone(candidate: Candidate, passages: Sequence[Passage], checked: Collection[Mention]) -> bool:
    """`checked` are the values that agree with the state, or that will be put right too."""
    claim = candidate.claim
    assert claim is not None
    if claim.clause.word(0) in ("since", "because", "as", "with"):
        return False
    return not any(_rests_on(passage, candidate, checked) for passage in passages)


def _rests_on(passage: Passage, candidate: Candidate, checked: Collection[Mention]) -> bool:
    assert candidate.claim is not None
    own = candidate.claim.mention
    free = [
        m
        for m in passage.mentions
        if not (m.known or m in checked or candidate.start <= m.start < candidate.end)
    ]
    words = [mention.word for mention in free]
    if words and passage.mentions[0] is free[0] and words[0] in _ANSWERS:
        return True
    if is_bare_verdict(passage.unit.text) and not _GREETINGS.issuperset(_VERDICTS.intersection(words)):
        return True
    others = [m for m in passage.mentions if m.values and m is not own and m not in checked]
    if any(
        m.values == own.values or (own.number and m.number) or (own.has("date") and m.has("date"))
        for m in others
    ):
        return True
    if passage.clauses and max(passage.clauses[-1].moods) is Mood.QUESTION:
        return False
    if passage.unit.end <= candidate.start:  # what comes first can only have prepared for it
        return not _JUDGEMENTS.isdisjoint(words)
    is_after = passage.unit.start > candidate.start
    refers_back = is_after and not _POINTING.isdisjoint(words[:_LONGEST_OPENING])
    advises = any(pair in (("you", "can"), ("you", "will"), ("you", "may")) for pair in pairwise(words))
    return refers_back or advises or not _CONCLUSIONS.isdisjoint(words)
