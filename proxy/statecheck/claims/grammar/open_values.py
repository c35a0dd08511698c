"""Tells a new value of an open type from other things that are said of a field: "is ochre", "is correct"."""

import re
from collections.abc import Sequence

from statecheck.text import english
from statecheck.text.english import words
from statecheck.text.mood_cues import CUE_WORDS

_PARTICIPLE = re.compile(r".*[aeiouy].*(?:ed|ing)")  # not "red" or "spring"
# Listed, since their endings are also those of "green" and "silver".
_INFLECTED = words(
    """known unknown written overwritten rewritten given taken chosen shown seen unseen hidden forgotten
    broken frozen drawn redrawn thrown kept held lost made found built sent told meant brought stuck read
    reset undone larger smaller bigger higher lower greater lighter darker brighter paler older newer earlier
    later longer shorter closer nearer further faster slower harder easier simpler better worse best worst"""
)
_ARTICLES = words("the a an")
_REMARKS = words(
    """here there elsewhere somewhere anywhere nowhere away gone alone together first second third put
    different identical equal similar unique fine good ok okay done set unset unclear uncertain
    ambiguous irrelevant important temporary constant stable easy simple tricky false left next last ready
    independent"""
).union(CUE_WORDS, english.NEUTRAL, english.CHANGES)


def is_open_value(word: str, links: Sequence[str], after: Sequence[str]) -> bool:
    """`links` lead back from the word to the field's name. `after` is the type's."""
    if not word.isalpha() or word in _REMARKS:
        return False
    is_sentence = not (english.COPULAS - english.ASSIGNMENTS).isdisjoint(links)
    is_placed, has_article = not set(after).isdisjoint(links), not _ARTICLES.isdisjoint(links)
    if is_placed or (after and is_sentence):
        return is_placed and has_article  # "in the loft", but not "in charge"
    return not has_article and word not in _INFLECTED and not _PARTICIPLE.fullmatch(word)
