"""Tells a new value of an open type from other things that are said of a field: "is ochre", "is correct"."""

import re
from collections.abc import Sequence

from statecheck.text import english
from statecheck.text.mood_cues import CUE_WORDS
from statecheck.text.wordlists import listed

_PARTICIPLE = re.compile(r".*[aeiouy].*(?:ed|ing)")  # not "red" or "spring"
_INFLECTED = listed("grammar", "inflected")
_ARTICLES = listed("grammar", "articles")
_REMARKS = listed("grammar", "remarks").union(CUE_WORDS, english.NEUTRAL, english.CHANGES)


def is_open_value(word: str, links: Sequence[str], after: Sequence[str]) -> bool:
    """`links` lead back from the word to the field's name. `after` is the type's."""
    if not word.isalpha() or word in _REMARKS:
        return False
    is_sentence = not (english.COPULAS - english.ASSIGNMENTS).isdisjoint(links)
    is_placed, has_article = not set(after).isdisjoint(links), not _ARTICLES.isdisjoint(links)
    if is_placed or (after and is_sentence):
        return is_placed and has_article  # "in the loft", but not "in charge"
    return not has_article and word not in _INFLECTED and not _PARTICIPLE.fullmatch(word)
