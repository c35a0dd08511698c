"""`statecheck rules`: tools for writing a rules file."""

import json

import click

from statecheck.assembly import build_checker
from statecheck.cli.terminal import BadInput, counted, plain, rule_errors_as_bad_input, say
from statecheck.judge.examples import run_examples
from statecheck.judge.rule_use import RuleUse
from statecheck.rulefiles import packs, read_rules
from statecheck.ruleset.coding import NEEDS_EXTRA
from statecheck.ruleset.problems import RulesError
from statecheck.ruleset.schema import json_schema


@click.group()
def rules() -> None:
    """Test a rules file, or print the schema of one."""


@rules.command()
def schema() -> None:
    """Print the JSON Schema of a rules file, for editors."""
    say(json.dumps(json_schema(), indent=2))


@rules.command("test")
@click.argument("names", nargs=-1, metavar="[FILE|PACK]...")
def run_tests(names: tuple[str, ...]) -> None:
    """Run the example cases that rules carry; with no argument, those of every pack.

    Exit status: 0 all passed; 1 a case failed, a rule does nothing, or a file has none; 2 bad input.
    """
    if not (names := names or tuple(filter(_is_usable, packs()))):
        raise BadInput("no packs are installed; name a rules file")
    passed = [_passes(name) for name in names]
    raise SystemExit(0 if all(passed) else 1)


def _is_usable(pack: str) -> bool:
    try:
        read_rules(pack)
    except RulesError as error:
        if NEEDS_EXTRA in str(error):
            say(f"{pack}: skipped; it {NEEDS_EXTRA}")
            return False
    return True


def _passes(name: str) -> bool:
    with rule_errors_as_bad_input():
        checker = build_checker(read_rules(name))
        use = RuleUse(checker.rules)
        results = run_examples(checker, use)
    idle = [*checker.rules.warnings, *use.faults]
    for rule in idle:
        say(f"{click.style('FAILED', fg='red', bold=True)} {plain(str(rule))}")
    if not results:
        say(click.style(f"{plain(name)}: no examples, so nothing was tested", fg="red"))
        return False
    failed = [result for result in results if result.problems]
    for result in failed:
        say(f"{click.style('FAILED', fg='red', bold=True)} {plain(result.name)}")
        for problem in result.problems:
            say(f"  {plain(problem)}")
    tally = f"{plain(name)}: {len(results) - len(failed):,} of {counted(len(results), 'example')} passed"
    if idle:
        tally += f", but {counted(len(idle), 'rule does', 'rules do')} nothing"
    say(click.style(tally, fg="red" if failed or idle else "green"))
    return not (failed or idle)
