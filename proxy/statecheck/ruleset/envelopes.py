"""What tools wrap their results in, and how they report that a call failed."""

import re
from decimal import Decimal

import yaml

from statecheck.ruleset.results import read_data
from statecheck.state.values import UNKNOWN, Json, flaw, is_number

_CONTENTS = (
    "structuredContent",
    "structured_content",
    "data",
    "result",
    "results",
    "response",
    "payload",
    "body",
    "output",
)
# Beside the contents, these tell of the call and not of any record.
_OF_THE_CALL = re.compile(
    r"(?i)ok|success|is_?error|errors?|meta(data)?|_?links|(request|trace)_?id|jsonrpc|status_?code|http_?status"
    r"|(next_?)?cursor|(next_?)?page(_?token|_?size)?|has_?more|response_?type|took(_?ms)?"
)
_CALL_STATUS = re.compile(r"(?i)ok|success(ful)?|20\d")
_FAILED_STATUS = re.compile(r"(?i)err(or)?|fail(ed|ure)?|[45]\d\d")
_FAILED_TEXT = re.compile(
    r"(?i)\W*(?:(?:error|exception|failed|failure|traceback|sorry|unable|cannot"
    r"|can't|could not|couldn't|invalid)\b"
    r"|(?:http\W*)?[45]\d\d\W+[a-z]|\w*(?:error|exception):"
    r"|[^{\[\n]{0,60}\b(?:not found|does not exist|not allowed|denied|timed out"
    r"|unauthori[sz]ed|has failed)\b)"
)
_NOT_FOUND = re.compile(r"(?i)not[ _-]?found|no such|does not exist|\b404\b")
_YAML_LINE = re.compile(r"(?m)^[ \t]*(?:- )?[^\W\d][\w ./()-]{0,40}:(?: |$)")
_FLAT_LINE = re.compile(r"(?m)^[ \t]*(?:[-*] )?([^\W\d][\w ./()-]{0,40}): +(\S.{0,200})$")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})(\.\d{1,9})?")
_LONGEST_YAML = 20_000  # the parser is slow
_DEEPEST = 6
_LEVELS_FREE = 8  # for the path at which a result is stored


def layers(text: str) -> list[Json]:
    """A result from its outermost wrapper to its contents, which come last."""
    found = [_parsed(text)]
    while len(found) < _DEEPEST and (inner := _inside(found[-1])) is not None:
        found.append(_parsed(inner) if isinstance(inner, str) else inner)
    return [UNKNOWN] if flaw(found[-1], _LEVELS_FREE) else found


def contents(layer: Json) -> Json:
    """The innermost layer without what tells of the call, and a table's rows as records."""
    if not isinstance(layer, dict):
        return layer
    kept = {key: value for key, value in layer.items() if not _is_of_the_call(key, value)}
    columns = kept.get("columns")
    rows = next((key for key in ("rows", "data", "values") if isinstance(kept.get(key), list)), None)
    if rows and isinstance(columns, list) and all(isinstance(name, str) for name in columns):
        table, _ = kept.pop(rows), kept.pop("columns")
        kept["rows"] = [
            dict(zip(columns, row, strict=False)) if isinstance(row, list) else row for row in table
        ]
    return kept


def reports_failure(wrapped: list[Json], *, writes: bool) -> bool:
    """A lookup that returns a failed job has not itself failed, so a bare status counts only for a write."""
    return any(_is_failure(layer, writes or layer is not wrapped[-1]) for layer in wrapped)


def is_not_found(text: str) -> bool:
    return bool(_NOT_FOUND.search(text[:400]))


def _is_failure(layer: Json, status_counts: bool) -> bool:
    if isinstance(layer, str):
        return bool(_FAILED_TEXT.match(layer))
    if not isinstance(layer, dict):
        return False
    given = {key.lower().replace("_", ""): value for key, value in layer.items()}
    if (
        (given.get("error") or given.get("fault"))
        or given.get("iserror") is True
        or any(given.get(key) is False for key in ("ok", "success"))
    ):
        return True
    if isinstance(given.get("failed"), list) and given["failed"]:
        return not any(isinstance(value, list) and value for key, value in given.items() if key != "failed")
    statuses = (
        given.get(key) for key in ("status", "statuscode", "httpstatus", "code", "result", "responsetype")
    )
    has_failed = any(isinstance(each, str | int) and _FAILED_STATUS.fullmatch(str(each)) for each in statuses)
    has_errors = isinstance(given.get("errors"), list) and bool(given["errors"]) and not given.get("data")
    is_only_a_report = len(given) <= 4 and "id" not in given
    return (has_failed or has_errors or bool(given.get("errormessage"))) and (
        status_counts or is_only_a_report
    )


def _is_of_the_call(key: str, value: Json) -> bool:
    is_status = key in ("status", "code") and (isinstance(value, str) or is_number(value))
    return bool(_OF_THE_CALL.fullmatch(key) or (is_status and _CALL_STATUS.fullmatch(str(value))))


def _inside(layer: Json) -> Json:
    """None if it wraps nothing."""
    parts = layer.get("content") if isinstance(layer, dict) and "structuredContent" not in layer else layer
    if (
        isinstance(parts, list)
        and parts
        and all(isinstance(part, dict) and part.get("type") == "text" for part in parts)
    ):
        return "\n".join(str(part.get("text", "")) for part in parts)
    if not isinstance(layer, dict) or "columns" in layer:
        return None
    key = next((key for key in _CONTENTS if isinstance(layer.get(key), dict | list | str)), None)
    others = [
        name for name, value in layer.items() if name != key and value and not _is_of_the_call(name, value)
    ]
    is_envelope = key is not None and set(others) <= {
        "content",
        "message",
        "id" if "jsonrpc" in layer else "",
    }
    return layer[key] if is_envelope else None


def _parsed(text: str) -> Json:
    try:
        return read_data(text)
    except ValueError:
        return _as_yaml(text) or _as_lines(text) or text.strip()


def _as_yaml(text: str) -> Json:
    """What follows a line of preamble, if it is YAML. Anchors could blow it up, so they are refused."""
    starts = [line.start() for line in _YAML_LINE.finditer(text[:_LONGEST_YAML])]
    if len(starts) < 2 or len(text) > _LONGEST_YAML or re.search(r"\s[&*]\w", text):
        return None
    for start in starts[:2]:
        try:
            data = yaml.load(text[start:], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            continue
        if isinstance(data, dict | list):
            return _typed(data)
    return None


def _as_lines(text: str) -> Json:
    pairs = _FLAT_LINE.findall(text[:_LONGEST_YAML])
    is_one_record = len(pairs) > 1 and len(dict(pairs)) == len(pairs)
    return _typed({key.strip(): value.strip() for key, value in pairs}) if is_one_record else None


def _typed(value: Json) -> Json:
    """Only numbers and true or false: YAML's own guesses would make a truth of `off`."""
    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if _NUMBER.fullmatch(value):
        return Decimal(value) if "." in value else int(value)
    return {"true": True, "false": False}.get(value.lower(), value)
