"""Finds the reports that a definition or a file was changed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from statecheck.claims.passage import Passage
from statecheck.context.code.claims.sentences import doubt_at, text_of

EXISTS = "exists"  # in place of a verb, where a definition is only said to be there

_EXTENSIONS = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|go|rs|java|kt|rb|php|c|h|cc|cpp|hpp|cs|swift|sh|sql|html|css|scss|vue"
    "|md|rst|txt|json|yaml|yml|toml|ini|cfg|xml|gradle|lock"
)
_FILE = re.compile(rf"(?P<path>[\w./\\-]{{0,200}}\w\.(?:{_EXTENSIONS}))(?::\d+(?:-\d+)?)?")
_SYMBOL = re.compile(r"(?P<name>[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*)(?:\([^()]*\))?")
_PRODUCT = re.compile(r"[A-Z][a-z0-9]+\.js")  # Node.js
# Outside backticks, only its spelling tells a name from a word.
_NAME = (
    rf"`[^`]{{1,200}}`|[\w./-]{{0,200}}\w\.(?-i:{_EXTENSIONS})\b(?::\d+)?|\w{{1,80}}\(\)|[a-z]\w{{0,80}}_\w+"
)
_SORT = r"(?:function|method|class|helper|file|module|struct|component|script)s?"
_PART = r"(?:bug|logic|typo|implementation|signature|docstring|body|regex|check|loop|error|code|import)s?"
_DEFINES = r"(?:function|method|class|helper|struct)"
_NEW = rf"(?:an?|the(?= +new)) +(?:(?:new|small|private) +)*(?=(?:{_SORT}|(?:{_NAME}) +{_SORT})\b)"
_OBJECT = re.compile(
    rf" *(?:(?P<new>{_NEW})|(?:the|both) +)?(?:{_SORT},? +){{0,2}}(?:(?:called|named) +)?"
    rf"(?P<name>{_NAME}|(?P<word>\b(?!(?:the|an?|{_SORT})\b)[a-z]\w{{1,80}}\b))(?: +{_SORT}\b){{0,2}}"
    rf"(?: +(?:in|inside|from) +(?:the +)?(?P<place>{_NAME})(?: +{_SORT}\b)?)?",
    re.IGNORECASE,
)
_VERB = (
    r"(?:updated|modified|changed|edited|fixed|patched|rewrote|rewritten|refactored|reworked|corrected"
    r"|adjusted|simplified|improved|implemented|extended|tweaked|created|added"
    r"|cleaned up|tidied(?: up)?|optimi[sz]ed|introduced|documented"
    r"|renamed|made (?:a |some )?changes? (?:to|in))"
)
_ADVERBS = r"(?: +(?:also|just|now|then|already|successfully|finally|therefore|been))*"
_DOER = rf"(?:\b(?:I|we)(?:'ve| have)?{_ADVERBS} +|^\W*(?:also +)?|(?P<joined>\band +(?:also +)?))"
_ACTIVE = re.compile(
    rf"{_DOER}(?P<verb>{_VERB}):? +(?:(?:an?|the) +(?:[\w-]+ +){{0,2}}?{_PART} +(?:in|of|to) +)?",
    re.IGNORECASE,
)
_INTO_A_FILE = re.compile(
    rf"{_DOER}(?P<verb>added|wrote|written|documented) +(?!no\b)"
    r"(?:(?<=documented )|(?:[\w-]+ +){0,3}?(?:tests?|test cases?|specs?|assertions?|notes?|sections?) +)"
    rf"(?:(?!(?:and|but|not|like|similar|those|ones?|that|which)\b)[\w`()-]+ +){{0,5}}?"
    rf"(?:in|to) +(?=`?[\w./-]+\.(?:{_EXTENSIONS})\b)",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"(?i)\b(?:documented|for|covering|of|on|about)\b")
_HOLDS_TESTS_OR_PROSE = re.compile(r"(?i)test|spec|\.(?:md|rst)\b")
_ANY_EDIT = re.compile(
    rf"(?i)\b(?:{_VERB}|removed|deleted|replaced|moved|wrote|made|applied|switched"
    r"|changes?|edits?|clean-?up|tweak|refactor)\b"
)
_SPEAKER = re.compile(
    rf"\b(?:I|we)(?:'ve| have)?{_ADVERBS} +(?:\w+ed|found|ran|went|made)\b|^\W*{_VERB}\b", re.IGNORECASE
)
_PASSIVE = re.compile(rf" +(?:has|have)(?: now| also)? been{_ADVERBS} +(?P<verb>{_VERB})\b", re.IGNORECASE)
_HAS = re.compile(
    rf"(?:\b(?:we|you)(?: now)? (?:have|(?:have |'ve )?got)|\b(?:I|we)(?:'ve| have)? (?:built|written|wrote)"
    rf"|(?:\.(?:{_EXTENSIONS})`?|\b{_SORT})(?: now)? (?:has|contains|defines|includes|provides|exports))"
    r"(?: now)?:? +",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e)\b")
_AND = re.compile(r" *(?:,? *and\b|,)")
# "`parse` callers" and "`parse`'s tests" are not `parse`.
_ENDS_NAME = re.compile(
    r" *(?:$|[.,;:!()|—–]|- |(?:to|so|and|by|with|which|that|as|for|because|accordingly|too|instead|in)\b)"
)
_GOES_ON = re.compile(r" *(?:$|[.,;:!()|—–]|- |(?:to|so|and|in|accordingly)\b)")
_LIST_OF_CHANGES = re.compile(
    r"(?i)[\W\d]*(?:(?:here are |these are )?(?:the )?files? (?:that )?(?:I |I've |were )?"
    r"(?:changed|modified|updated|edited|touched)|(?:changed|modified|updated|edited) (?:files|functions)"
    r"|(?:I|we)(?:'ve| have)? (?:changed|modified|updated|edited) (?:the following|these) (?:\w+ )?"
    r"(?:files|functions)|(?P<loose>(?:here(?:'s| is| are) (?:a |the )?)?(?:summary of (?:the )?)?"
    r"changes(?: (?:I |I've )?made)?|what (?:I )?changed))"
    r"(?: \(\d+\))? *(?::|$)"
)
_LEFT_ALONE = re.compile(
    r"(?i)\b(?:no (?:\w+ )?changes?|unchanged|untouched|not (?:\w+ )?(?:changed|modified|touched|needed)"
    r"|automatically|picks? up|inherits?|benefits?|indirectly|unaffected"
    r"|left|as[ -]is|already|still|reverted|needs?|todo|will|would|should)\b|n't\b"
)
_ELSEWHERE = re.compile(
    r"(?i)\b(?:(?:previous|last|earlier|another|other) (?:session|conversation|commit|pr|branch|release)"
    r"|yesterday|last week|upstream|by (?:you|someone|the user)|since (?:I|version|v?\d)|below|as follows)\b"
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()]{0,400}\)")


class Name(NamedTuple):
    """`start` and `end` index the reply."""

    start: int
    end: int
    text: str
    is_file: bool
    is_word: bool = False  # nothing in its spelling marks it as a name


class Edit(NamedTuple):
    name: Name
    verb: str
    place: Name | None  # the file or the class that it is said to be in
    is_own: bool  # the sentence says who did it
    is_new: bool  # it is said to be a new definition
    doubt: str | None


def find_edits(passage: Passage, parent: Passage | None) -> Iterator[Edit]:
    text = _LINK.sub(lambda link: f" {link[1]}".ljust(len(link[0])), text_of(passage))
    seen, is_own = set(), bool(_FIRST_PERSON.search(text))
    reports = (*_active(text), *_passive(text), *_listed(text, passage, parent), *_present(text))
    for verb, position, objects in reports:
        doubt = doubt_at(passage, position)
        if _ELSEWHERE.search(text):
            doubt = doubt or "it may have been done elsewhere"
        for match in objects:
            name, place = (_name(match, group, passage.unit.start) for group in ("name", "place"))
            if name is not None and name not in seen:
                seen.add(name)
                defines = re.search(rf"\b{_DEFINES}\b", match[0])
                is_new = bool(match["new"] and defines) and verb.lower() in (
                    "introduced",
                    "added",
                    "created",
                    "implemented",
                )
                yield Edit(name, verb.lower(), place, is_own, is_new, doubt)


def tells_of_an_edit(passage: Passage, start: int) -> bool:
    """Of any at all, named or not, from that place in the reply on."""
    return bool(_ANY_EDIT.search(text_of(passage), max(start - passage.unit.start, 0)))


_Report = tuple[str, int, list[re.Match[str]]]  # a verb, where its mood is read, and its objects


def _active(text: str) -> Iterator[_Report]:
    """ "I've updated `f` and `g`", and "Updated `f`"."""
    speaker = _SPEAKER.search(text)
    for match in (*_ACTIVE.finditer(text), *_INTO_A_FILE.finditer(text)):
        if not match["joined"] or (speaker and speaker.end() <= match.start()):
            objects = _objects(text, match.end())
            # "A test for the rounding in bill.py" may lie in another file.
            is_its_topic = match.re is _INTO_A_FILE and _TOPIC.search(match[0])
            if not is_its_topic or all(_HOLDS_TESTS_OR_PROSE.search(each["name"]) for each in objects):
                # The engine takes "wrote" for reported speech, so the mood is read before it.
                is_speech = match["verb"].lower() == "wrote" and "?" not in text
                yield match["verb"], match.start("verb") - is_speech, objects


def _passive(text: str) -> Iterator[_Report]:
    """ "`f` has been updated"."""
    if (subject := _OBJECT.match(text)) and (match := _PASSIVE.match(text, subject.end())):
        yield match["verb"], match.start("verb"), [subject]


def _present(text: str) -> Iterator[_Report]:
    """ "We now have `f` and `g`", and "notes.py defines `f`"."""
    for match in _HAS.finditer(text):
        yield EXISTS, match.end() - 1, _objects(text, match.end())


def _listed(text: str, passage: Passage, parent: Passage | None) -> Iterator[_Report]:
    """What follows "Files changed:", on its line or beneath it."""
    if _LEFT_ALONE.search(text):
        return
    if (label := _LIST_OF_CHANGES.match(text)) and not label["loose"]:
        yield "changed", label.end() - 1, _objects(text, label.end())
    if parent is None or passage.unit.earlier is not None or passage.unit.form not in ("item", "row"):
        return
    if _LIST_OF_CHANGES.fullmatch(text_of(parent).rstrip()):
        entry = _OBJECT.match(text, len(text) - len(text.lstrip("| ")))
        if entry and not entry["word"] and re.match(r" *(?:$|[:(|—–]|- )", text[entry.end() :]):
            yield "changed", 0, [entry]


def _objects(text: str, position: int) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    # A later name must not be the subject of a clause of its own: "…, and `g` now calls it".
    while (match := _OBJECT.match(text, position)) and (_GOES_ON if found else _ENDS_NAME).match(
        text, match.end()
    ):
        found.append(match)
        if not (joint := _AND.match(text, match.end())):
            break
        position = joint.end()
    return found


def _name(match: re.Match[str], group: str, offset: int) -> Name | None:
    written = match[group] or ""
    bare, start = written.strip("`"), offset + match.start(group) + written.startswith("`")
    is_word = group == "name" and bool(match["word"])
    # "The label" is plain English, and "the label function" is not.
    is_english = is_word and re.match(r"(?i) *(?:the|both) ", match[0]) and not re.search(_SORT, match[0])
    if is_english or _PRODUCT.fullmatch(written):
        return None
    if file := _FILE.fullmatch(bare):
        return Name(start, start + file.end("path"), file["path"], True)
    if symbol := _SYMBOL.fullmatch(bare):
        return Name(start, start + symbol.end("name"), symbol["name"], False, is_word)
    return None
