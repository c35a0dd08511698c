"""How tools report that a call failed, in whole or in part."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from statecheck.ruleset.envelopes import is_of_the_call
from statecheck.state.values import Json
from statecheck.text import english, naming, verbs
from statecheck.text.wordlists import cues

_STATUS_KEYS = ("status", "statuscode", "httpstatus", "result", "responsetype")
_GOOD_STATUS = re.compile(r"(?i)ok|success(ful)?|20\d")
_FAILED_STATUS = re.compile(r"(?i)err(or)?|fail(ed|ure)?|[45]\d\d")
_STATUS_OF_A_CALL = re.compile(r"(?i)err(or)?|\d+")
_REASONS = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= HTTPStatus.BAD_REQUEST)
_OPENS_AS_A_FAILURE = re.compile(
    r"(?i)\W*(?:(?:error|exception|failed|failure|traceback|sorry|unable|cannot"
    r"|can't|could not|couldn't|invalid)\b|\w*(?:error|exception):|http\W*[45]\d\d\b"
    rf"|[45]\d\d(?::|\W+(?:{_REASONS}|(?:[\w.]+ ){{0,3}}(?:{'|'.join(sorted(cues('failure')))}))\b))"
)
_TELLS_OF_A_FAILURE = re.compile(
    r"(?i)\W*(?P<before>[^{\[\n]{0,60})\b"
    r"(?:not found|does not exist|not allowed|denied|timed out|unauthori[sz]ed|has failed)\b"
)
_BEFORE_A_QUOTATION = re.compile(r"(.*)(?::| [\"'“])")
_NOT_FOUND = re.compile(r"(?i)not[ _-]?found|no such|does not exist|\b404\b")
_NO_ERROR = re.compile(r"no[ _]?errors?")
_SMALL_REPORT = 4  # keys


def reports_failure(wrapped: list[Json], *, writes: bool) -> bool:
    """A lookup that returns a failed job has not itself failed, so a bare status counts only for a write.

    Inside a wrapper that declares success, only a flag, an `error` or a `failed` list can say otherwise.
    """
    is_vouched_for = False
    for layer in wrapped:
        if isinstance(layer, str) and not is_vouched_for and _is_failure_text(layer):
            return True
        if not isinstance(layer, dict):
            continue
        given = _plain_keys(layer)
        if given.get("iserror") is True or any(given.get(key) is False for key in ("ok", "success")):
            return True
        if _declares_success(given):
            is_vouched_for = True
            continue
        status_counts = not is_vouched_for and (writes or layer is not wrapped[-1])
        if not status_counts and is_a_record(layer):
            continue
        if _holds_an_error(given):
            return True
        is_only_a_report = len(given) <= _SMALL_REPORT and "id" not in given and not is_vouched_for
        if (status_counts or is_only_a_report) and _has_failed_status(layer):
            return True
    return False


def has_error_field(result: dict[str, Json]) -> bool:
    return _says_something(result.get("error"))


def is_a_record(layer: Json) -> bool:
    """Whether it has a key and a status of its own, so that a failure in it may not be the call's."""
    if not isinstance(layer, dict) or not isinstance(status := layer.get("status"), str):
        return False
    keys = (key for key, value in layer.items() if not is_of_the_call(key, value))
    return not _STATUS_OF_A_CALL.fullmatch(status) and any(map(naming.is_identifier, keys))


def refused(result: Json) -> Iterator[str]:
    """The names of the members for which a call failed."""
    members = result.get("failed") if isinstance(result, dict) else None
    for member in members if isinstance(members, list) else ():
        for key, value in member.items() if isinstance(member, dict) else [("", member)]:
            if isinstance(value, str) and (key == "name" or not _is_reporting(key, value)):
                yield value


def is_not_found(text: str) -> bool:
    return bool(_NOT_FOUND.search(text[:400]))


def _is_failure_text(text: str) -> bool:
    if _OPENS_AS_A_FAILURE.match(text):
        return True
    told = _TELLS_OF_A_FAILURE.match(text)
    return told is not None and not _quotes_what_was_done(told["before"])


def _quotes_what_was_done(before: str) -> bool:
    """As in "Created a ticket: page not found"."""
    lead = _BEFORE_A_QUOTATION.match(before)
    words = re.findall(r"[a-z]+", lead[1].lower().replace("n't", " not")) if lead else []
    if not (english.NEGATIONS | cues("failure")).isdisjoint(words):
        return False
    return any(verbs.is_participle(word) and verbs.is_action(verbs.verb_of(word)) for word in words)


def _plain_keys(layer: dict[str, Json]) -> dict[str, Json]:
    return {key.lower().replace("_", ""): value for key, value in layer.items()}


def _declares_success(given: dict[str, Json]) -> bool:
    is_flagged = any(given.get(key) is True for key in ("ok", "success"))
    statuses = (given.get(key) for key in _STATUS_KEYS)
    return is_flagged or (
        any(_matches(_GOOD_STATUS, status) for status in statuses) and not _holds_an_error(given)
    )


def _holds_an_error(given: dict[str, Json]) -> bool:
    if any(_says_something(given.get(key)) for key in ("error", "fault")):
        return True
    lists = [key for key, value in given.items() if isinstance(value, list) and value]
    return lists == ["failed"] and not given.get("passed") and not given.get("succeeded")


def _has_failed_status(layer: dict[str, Json]) -> bool:
    given = _plain_keys(layer)
    if isinstance(given.get("failed"), list) and given["failed"] and not _holds_an_error(given):
        return False  # some succeeded
    # Beside a record's fields, a code is one of them.
    code_counts = all(_is_reporting(key, value) or not value for key, value in layer.items())
    keys = (*_STATUS_KEYS, "code") if code_counts else _STATUS_KEYS
    has_errors = isinstance(given.get("errors"), list) and bool(given["errors"]) and not given.get("data")
    return (
        has_errors
        or _says_something(given.get("errormessage"))
        or any(_matches(_FAILED_STATUS, given.get(key)) for key in keys)
    )


def _is_reporting(key: str, value: Json) -> bool:
    return key.lower() in cues("reporting_keys") or is_of_the_call(key, value)


def _says_something(error: Json) -> bool:
    """Unlike "none" and {"code": 0}."""
    if isinstance(error, dict):
        return any(map(_says_something, error.values()))
    if isinstance(error, str):
        text = error.lower().strip(". ")
        return bool(text) and text not in cues("no_error") and not _NO_ERROR.fullmatch(text)
    return bool(error)


def _matches(pattern: re.Pattern[str], value: Json) -> bool:
    return isinstance(value, str | int) and bool(pattern.fullmatch(str(value)))
