"""Text to `Rules`, or every mistake in it with its line."""

import difflib
import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from statecheck.ruleset.idle import idle_rules
from statecheck.ruleset.names import meaningless_names
from statecheck.ruleset.primitives import Section
from statecheck.ruleset.problems import Problem, RulesError
from statecheck.ruleset.raw import Mistakes
from statecheck.ruleset.references import broken_references
from statecheck.ruleset.rules import Rules
from statecheck.ruleset.yaml_reader import Location, YamlDocument, YamlError
from statecheck.state.values import dumps

Check = Callable[[dict[str, Any]], Mistakes]

_PLAIN_WORDS = {
    "missing": "is required",
    "dict_type": "must be a mapping of names to values",
    "model_type": "must be a mapping of names to values",
    "tuple_type": "must be a list",
    "too_short": "must not be empty",
}


def parse_rules(text: str, filename: str = "rules", checks: Iterable[Check] = ()) -> Rules:
    """`checks` find the mistakes that take more knowledge than this layer has."""
    try:
        document = YamlDocument(text.removeprefix("\ufeff"))
    except YamlError as error:
        raise RulesError([Problem(filename, error.line, error.message)]) from None
    if not isinstance(document.value, dict):
        raise RulesError([Problem(filename, 1, "a rules file is a mapping that starts with `version: 1`")])
    # A key with nothing after it keeps its default, unless it is misspelt.
    given = {k: v for k, v in document.value.items() if v is not None or k not in Rules.model_fields}

    mistakes = [*_version_mistakes(given), *broken_references(given), *meaningless_names(given)]
    mistakes += [mistake for check in checks for mistake in check(given)]
    try:
        rules = Rules.model_validate({**given, "version": 1})
    except ValidationError as error:
        mistakes += [(details["loc"], _describe(details)) for details in error.errors()]

    problems = [Problem(filename, line, f"{key} is given twice") for line, key in document.repeated_keys]
    for location, message in mistakes:
        where = ".".join(map(str, document.as_written(location)))
        problems.append(Problem(filename, document.line_of(location), f"{where}: {message}"))
    if problems:
        raise RulesError(sorted(problems, key=lambda problem: problem.line or 0))
    rules._revision = hashlib.sha256(dumps(given).encode()).hexdigest()[:12]
    rules._file, rules._lines = filename, document.lines
    warnings = (rules.problem_at(location, message) for location, message in idle_rules(rules))
    rules._warnings = tuple(sorted(warnings, key=lambda problem: problem.line or 0))
    return rules


def _version_mistakes(given: dict[str, Any]) -> Iterator[tuple[Location, str]]:
    if "version" not in given:
        yield ("version",), "is required; start the file with `version: 1`"
    elif str(given["version"]) != "1":
        yield ("version",), f"this statecheck reads version 1, not {given['version']}"


def _describe(details: ErrorDetails) -> str:
    if details["type"] == "extra_forbidden":
        *above, key = details["loc"]
        close = difflib.get_close_matches(str(key), _keys_at(above), n=1, cutoff=0.7)
        return "is not a known key here" + (f"; did you mean {close[0]}?" if close else "")
    message = details["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    return _PLAIN_WORDS.get(details["type"], message)


def _keys_at(location: list[str | int]) -> list[str]:
    """The keys of the section at `location`."""
    section: type[Section] = Rules
    steps = iter(location)
    for step in steps:
        if isinstance(step, str) and (field := section.model_fields.get(step)):
            section = next(_sections_in(field.annotation), section)
            if get_origin(field.annotation) is dict:
                next(steps, None)  # a name of the user's choosing
    return [field.alias or name for name, field in section.model_fields.items()]


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if annotation in Section.__subclasses__():
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
