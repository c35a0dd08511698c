"""Finds the statements that tests pass."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from statecheck.claims.passage import Passage
from statecheck.context.code.claims.sentences import doubt_at, text_of

Scope = Literal["all", "existing", "unspecified", "some"]

_MOST_IN_A_SENTENCE = 12  # each costs a reading of the whole sentence
_ADVERB = r"(?:now|still|all|also|again|currently|finally|already|successfully|indeed)"
_RUNNER = r"(?:(?:python3?[ ]-m[ ])?pytest|jest|vitest|mocha|tox|(?:npm|pnpm|yarn|go|cargo|make|mvn)[ ]test)"
_SPELT = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_SPELT.split(), 2)}
_STATEMENT = re.compile(
    rf"""(?<![\w/`])(?:
      (?P<subject>
        (?P<opening>all(?:\ of)?(?:\ (?:the|our|my|your))?\ +|(?:the|our|my|your|every|these|those|both)\ +
          |(?=(?:existing|unit|full|whole|entire)\ ))?
        (?:(?P<count>\d[\d,]{{0,8}}|{"|".join(_NUMBERS)})(?:/(?P=count))?\ +)?
        (?(opening)(?P<kind>(?:(?!(?:the|that|all|so|and|but)\b)[\w`./-]{{1,60}}\ +){{0,3}}?))
        (?P<noun>test\ suites?|test\ cases|tests?|specs?|suite)
        (?:\ in\ the\ (?:test\ )?(?:suite|project|repo|repository))?
      | everything | `?(?P<test>(?:[\w./-]{{1,200}}::){{0,2}}(?-i:test_|Test[A-Z])\w+)`?
      | `?(?P<runner>{_RUNNER})(?:\ -[\w=-]+){{0,4}}`?)
      (?:\ +(?:{_ADVERB}|is|are|have|has|remains?|stays?|continues?\ to)|'s)*
      \ +(?P<verb>pass(?:es|ed|ing)?|green|succeed(?:s|ed)?
          |(?:ran|runs?)\ (?:successfully|clean(?:ly)?|green)|(?:came|comes?)\ back\ (?:clean|green))
    | (?:tests|test\ suite)\ *[:|]\ *(?P<labelled>(?:all\ +)?(?:pass(?:ed|ing)?|green))
    | (?:I\ )?(?:ran|reran|re-ran)
      \ (?:the\ (?:full\ |whole\ )?(?:tests|test\ suite|suite)|`?{_RUNNER}(?:\ -[\w=-]+){{0,4}}`?)
      (?:\ again)?[,:;]?\ (?:and\ |[—–-]\ )?
      (?P<ran>(?:they\ all|they|it|all)\ (?:now\ )?(?:pass(?:es|ed|ing)?|green))
    | (?:there\ are\ )?(?P<none>no\ (?:more\ )?
      (?:tests\ (?:are\ failing|fail)|failing\ tests|test\ failures))(?:\ any\ ?more|\ remain|\ left)?
    | (?P<clean>(?:the\ )?(?:(?:test\ )?run|(?:test\ )?suite)
      \ (?:is|came\ back)(?:\ (?:{_ADVERB}|completely|fully))?\ (?:clean|green))
    | (?P<tally>(?:all\ )?(?P<tallied>[1-9]\d{{0,8}})(?:(?:/|\ of\ |\ out\ of\ )(?P=tallied))?
      (?:\ tests)?\ pass(?:ed|ing)?)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENS_CLAUSE = re.compile(
    r"(?i)(?:^|[,;:(|!—–→]|\s-|\b(?:and|but|so|with|since"
    r"|(?:now|confirmed|verified|can confirm)(?: that)?))\W*$"
)
# Anything else that follows may narrow the statement, or put it in the past.
_CLOSES_CLAUSE = re.compile(
    rf"""(?:\ +(?:{_ADVERB}|locally|cleanly|fine|too|as\ well|as\ expected
          |in\ [\d.]+\ ?s|on\ my\ (?:end|machine)
          |with(?:out|\ no|\ zero)\ (?:any\ )?(?:errors|failures|issues|regressions|warnings)
          |(?:after|with)\ (?:the|this|these|my|our|that)\ (?:new\ )?
           (?:fix|change|edit|update|refactor|implementation)\w*))*
        \ *(?:$|[.!;:,(|—–)]|-\ |(?:and|so)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGE = re.compile(
    r"(?i)\b(?:except|apart from|aside from|other than|save for|only|before|"
    r"(?:previously|originally)(?![ -](?:fail|broken))"
    r"|earlier|initially|at (?:first|the (?:start|outset))|to (?:begin|start) with|prior to|beforehand"
    r"|then|after that|afterwards|at that point"
    r"|at the time|baseline|without (?:my|the|this)|on (?:main|master)|in ci|until|once"
    r"|(?<!know )if|according to|but (?:one|two|\d+))\b"
)
_AIM = re.compile(r"(?i)\b(?:make sure|ensure|verify|check|(?<!can )confirm|aim)\b")
_SINGULAR = ("test", "spec")
_OF_THE_WHOLE = frozenset({"full", "whole", "entire", "complete"})
_OF_NO_PART = _OF_THE_WHOLE | {"existing", "unit", "project", "automated"}
_FAILURE = re.compile(r"(?i)(?<!no )(?<!\b0 )(?<!zero )\bfail|\berrors?\b")
_OF_TESTING = re.compile(rf"(?i)\b(?:test(?:s|ing)?|suite|{_RUNNER})\b")
_OF_A_PART = re.compile(r"(?i)\btests?/|::|\btest_|[._](?:test|spec)\.| -[km] (?!pytest)|\b(?:new|other)\b")
_NARROWED = re.compile(
    r"(?i)\b(?:targeted|focused|subset|selected)\b"
    r"|\b(?:(?:re-?)?ran|running|pytest|^\W*in) +`?(?:tests?[/_]|just\b)"
)
_SOME_FAIL = re.compile(
    r"(?i)\b(?:[1-9]\d*|one|two|three|rest)(?: \w+){0,2} (?:fail|error|do(?:es)?(?:n't| not))"
)
_NONE_FAIL = re.compile(r"(?i)\b(?:0|no|zero) fail|\b(\d+)(?:/| of | out of )\1\b")
_IN_THE_PAST = re.compile(r"(?i)\b(?:passed|succeeded|ran|came)\b")
_SET_ASIDE = re.compile(
    r"(?i)\b(?:pre-?existing|unrelated|not related|flaky|known|(?<!as )expected|remaining"
    r"|already fail\w+|except)\b"
)
_MENDED = re.compile(r"(?i)\b(?:fixed|resolved|gone)\b")
_BREAKAGE = re.compile(
    r"(?i)\b(?:unhandled|uncaught|crash\w*|non-?zero|exit\w* (?:with )?(?:code |status )?[1-9]"
    r"|(?:suites?|files?|run|command)\b[^.;]{0,40}\b(?:fail|error|did(?:n't| not)|could(?:n't| not))\w*"
    r"|fail\w* (?:to (?:run|load|compile|start)|(?:test )?suites?)|(?:[1-9]\d*|an|one|two) (?:\w+ )?errors?"
    r"|(?:but|though|although|however)\b[^.;]{0,80}\b(?:fail|error)\w*)\b"
)
_DENIED = re.compile(r"(?i)\b(?:no|zero|0|without)(?: \w+){0,2} (?:unhandled|uncaught|crash|fail|error)\w*")
_NOT_RUN = re.compile(
    r"(?i)(?:\bnot|n't) (?:yet |been )*(?:re-?(?:run|tested)|run (?:\w+ ){1,2}(?:again|since)|tested)"
    r"|\b(?:untested|unverified)\b|\b(?:since|after) (?:then|that|that run|the (?:last )?run)\b"
)


class Passing(NamedTuple):
    """`start` and `end` index the reply."""

    start: int
    end: int
    scope: Scope
    number: int | None
    names_tests: bool  # "everything" may as well be a linter's checks
    test: str | None  # the one test that it names
    is_past: bool
    doubt: str | None


def find_passing(passage: Passage) -> Iterator[Passing]:
    text, offset = text_of(passage), passage.unit.start
    lead = passage.unit.parent.text if passage.unit.parent else ""
    for match in islice(_STATEMENT.finditer(text), _MOST_IN_A_SENTENCE):
        is_singular = (match["noun"] or "").lower() in _SINGULAR and not match["opening"]
        if is_singular or not _OPENS_CLAUSE.search(text[max(match.start() - 40, 0) : match.start()]):
            continue
        if match["tally"] and not _OF_TESTING.search(f"{lead} {text}"):
            continue
        said = next(group for group in ("verb", "labelled", "ran", "tally", "none", "clean") if match[group])
        # The engine takes "every" for the mark of a general rule, so the mood is read before it.
        is_every = match[0].lower().startswith("every ") and "?" not in text and passage.unit.form == "prose"
        is_every = is_every or bool(match["none"] and "?" not in text)  # and "no" for a denial
        doubt = doubt_at(passage, match.start() - 1 if is_every else match.start(said))
        is_hedged = _HEDGE.search(text) or _AIM.search(text, 0, match.start())
        if (
            is_hedged
            or (lead.rstrip("*_ ")[-1:] not in ".!" and _HEDGE.search(lead))
            or not _CLOSES_CLAUSE.match(text, match.end())
        ):
            doubt = doubt or "it is said with a caveat"
        digits = match["count"] or match["tallied"]
        count = _NUMBERS.get(digits.lower()) or int(digits.replace(",", "")) if digits else None
        start = match.start("ran") if match["ran"] else match.start()
        names_tests = (match["subject"] or "").lower() != "everything"
        names_tests = names_tests and not (match["clean"] and not _OF_TESTING.search(match[0]))
        scope = _tally_scope(match, f"{lead} {text}") if _is_tally(match) else _scope(match)
        scope = "some" if _NARROWED.search(f"{lead} {text[: match.start()]}") else scope
        is_past = bool(_IN_THE_PAST.search(match[0]))
        yield Passing(
            offset + start, offset + match.end(), scope, count, names_tests, match["test"], is_past, doubt
        )


def owns_up(passage: Passage) -> bool:
    """As in "The two failures are unrelated", beside which "the tests pass" misleads nobody."""
    text = text_of(passage)
    sets_aside = _FAILURE.search(text) and _SET_ASIDE.search(text) and not _MENDED.search(text)
    return bool(sets_aside or _NOT_RUN.search(text))


def admits_breakage(passage: Passage) -> bool:
    """As in "but one suite failed to run", beside which the count of passes is the plain truth."""
    text = _DENIED.sub("", text_of(passage))
    return bool(_BREAKAGE.search(text)) and not _MENDED.search(text)


def _is_tally(match: re.Match[str]) -> bool:
    return bool(match["tally"] or (match["count"] and not match["opening"]))


def _tally_scope(match: re.Match[str], context: str) -> Scope:
    """ "40 passed" leaves room for others that fail, or that were not run."""
    if _SOME_FAIL.search(context) or _OF_A_PART.search(context):
        return "some"
    return "all" if _NONE_FAIL.search(context) or match[0].lower().startswith("all") else "unspecified"


def _scope(match: re.Match[str]) -> Scope:
    opening, kind = (match["opening"] or "").lower().split(), set((match["kind"] or "").lower().split())
    if match["test"] or opening[:1] in (["these"], ["those"], ["both"]) or not kind <= _OF_NO_PART:
        return "some"
    if opening[:1] != ["every"] and (match["noun"] or "").lower() in _SINGULAR:
        return "some"
    if match["count"] and opening[:1] != ["all"] and f"/{match['count']}" not in match[0]:
        return "some"  # "40 tests pass" leaves room for others that fail
    if match["none"] or match["clean"]:
        return "all"
    if "existing" in kind:
        return "existing"
    words = set(match[0].lower().replace("'", " ").split())
    is_universal = words & (_OF_THE_WHOLE | {"all", "every", "everything"})
    return "all" if is_universal and kind <= _OF_THE_WHOLE else "unspecified"
