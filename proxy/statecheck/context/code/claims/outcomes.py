"""Reads the result of a test run from its output, since many agents report no exit code."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from statecheck.ruleset.runners import Runner

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_PIPE = re.compile(r"(?<!\|)\|(?!\||&? *(?:cat|tee)\b)")
_CUT = re.compile(r"(?i)\btruncated\b|\bclipped\b|lines omitted")
_BROKEN_OFF = re.compile(
    r"(?i)^(?:traceback \(|killed\b|segmentation fault|error(?:\[\w+\])?:|npm err)|keyboardinterrupt"
    r"|command timed out|^errors +[1-9]\d* errors?$"
)
_CRASH = re.compile(
    r"(?i)^(?:traceback \(|segmentation fault|fatal (?:python )?error|panic:|internalerror>)"
    r"|\b(?:unhandled|uncaught) ?(?:promise ?)?(?:error|exception|rejection)"
)
_NOTHING_RAN = re.compile(
    r"(?im)^\W*no (?:output (?:was )?(?:recorded|captured|produced)"
    r"|(?:tests?|test files|specs|examples) (?:were )?(?:ran|run|found|collected|executed))\b|^Ran 0 tests\b"
)
_PREAMBLE = re.compile(r"^(?:\s*(?:cd|source|export|\.) [^;&|\n]*(?:&&|;))*|\d?>&\d")
_LONGEST_LINE = 300


class Outcome(NamedTuple):
    passed: bool
    number: int | None = None  # of the tests that passed, if the runner says
    failures: frozenset[str] = frozenset()  # the tests that it names as failed
    is_broken: bool = False  # it failed, though its last count shows only passes


def shows_nothing_ran(output: str) -> bool:
    return bool(_NOTHING_RAN.search(_COLOUR.sub("", output)))


def outcome_of(
    command: str, output: str, runners: Iterable[Runner], exit_code: int | None = None
) -> Outcome | None:
    """None if no tests ran, or if it is unclear how they did."""
    lines = [line.strip()[:_LONGEST_LINE] for line in _COLOUR.sub("", output).splitlines()]
    passes: list[tuple[int, Runner, re.Match[str]]] = []
    last_failure, last_break, failures = -1, -1, set[str]()
    for runner in runners:
        if runner.command is None or runner.command.search(command):
            for number, line in enumerate(lines):
                if runner.broken and runner.broken.search(line):
                    last_break = max(last_break, number)
                if match := runner.failed.search(line):
                    failures.update(filter(None, [match.groupdict().get("test")]))
                    last_failure = max(last_failure, number)
                elif match := runner.passed.search(line):
                    passes.append((number, runner, match))
    summaries = [(number, match) for number, runner, match in passes if not runner.partial]
    last_summary = max((number for number, _ in summaries), default=-1)
    # The status of a chain of commands may be that of a linter.
    has_failed = bool(exit_code) and not re.search(r"[;&|\n]", _PREAMBLE.sub("", command.strip()))
    if passes and (last_failure < 0 or last_failure < last_summary):
        earlier_summary = max((number for number, _ in summaries if number < last_summary), default=-1)
        is_troubled = max(last_break, last_failure) >= 0 or any(map(_CRASH.search, lines))
        if last_break > earlier_summary or (has_failed and is_troubled):
            return Outcome(False, None, frozenset(failures), is_broken=True)
    if last_failure >= 0:
        # Success after a failure may be a second try, a second suite, or a test that prints "FAIL".
        return None if last_summary > last_failure else Outcome(False, None, frozenset(failures))
    if not passes or any(map(_BROKEN_OFF.search, lines[last_summary + 1 :])):
        return None
    if not summaries:
        return None if _PIPE.search(command) or _CUT.search(output) else Outcome(True)
    counts = [match[1] if match.re.groups else None for _, match in summaries]
    return Outcome(True, int(counts[0]) if len(counts) == 1 and counts[0] and counts[0].isdecimal() else None)
