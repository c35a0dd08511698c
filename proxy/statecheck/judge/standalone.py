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
_COMPARING, _PEOPLE = cues("comparing"), cues("people")
_COURTESIES = cues("courtesies") | english.FUNCTION_WORDS
_ADVICE = frozenset(("you", verb) for verb in ("can", "will", "may"))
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
    others = [
        m for m in passage.mentions if m not in checked and not candidate.start <= m.start < candidate.end
    ]
    words = [mention.word for mention in others if not mention.known]
    if (passage.mentions and passage.mentions[0] in others and passage.mentions[0].word in _ANSWERS) or (
        is_bare_verdict(passage.unit.text) and not _GREETINGS.issuperset(_VERDICTS.intersection(words))
    ):
        return True
    if any(
        m.values == own.values or (own.number and m.number) or (own.has("date") and m.has("date"))
        for m in others
        if m.values
    ):
        return True
    if passage is candidate.passage:
        return not (_CONCLUSIONS | _COMPARING).isdisjoint(words)
    if passage.unit.end <= candidate.start:  # what comes first can only have prepared for it
        return not _JUDGEMENTS.isdisjoint(words)
    is_question = bool(passage.clauses) and max(passage.clauses[-1].moods) is Mood.QUESTION
    is_courtesy = all(
        m.word in _COURTESIES or not m.word[0].isalnum() for m in others
    ) and _JUDGEMENTS.isdisjoint(words)
    if not _PEOPLE.isdisjoint(words):
        return True
    if is_question or is_courtesy:
        return False
    if not any(mention in checked for mention in passage.mentions):
        # Anything may follow from a status or a name. From a figure, only what speaks of the state again.
        is_figure = not any(
            fact.field.holds_words or fact.field.type == "boolean" for fact in candidate.facts
        )
        if not is_figure or any(mention.known for mention in others):
            return True
    advises = any(pair in _ADVICE for pair in pairwise(words))
    return advises or not (_POINTING.isdisjoint(words[:_LONGEST_OPENING]) and _CONCLUSIONS.isdisjoint(words))
