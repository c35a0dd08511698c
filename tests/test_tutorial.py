"""Follows the tutorial from top to bottom."""

import re
import shlex
import shutil
from pathlib import Path

from click.testing import CliRunner
from tests.support.shown import is_as_shown

from statecheck.cli import main
from statecheck.cli.serve import serve

DOCS = Path(__file__).parents[1] / "docs"


def run(block):
    line, _, shown = block.partition("\n")
    command, _, target = line.removeprefix("$ statecheck ").partition(" > ")
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    if target:
        Path(target).write_text(result.stdout, encoding="utf-8")
    output = result.stderr if target else result.output
    assert is_as_shown(output, shown), output


def edit(block):
    old, new = (line[1:] for line in block.splitlines())
    text = Path("library.yaml").read_text(encoding="utf-8")
    assert old in text
    Path("library.yaml").write_text(text.replace(old, new), encoding="utf-8")


def append(block):
    with open("library.yaml", "a", encoding="utf-8") as file:
        file.write(block)


def parse_without_serving(block):
    for line in block.splitlines():
        serve.make_context("serve", shlex.split(line.removeprefix("statecheck serve")))


def test_each_step_does_what_is_shown(tmp_path, monkeypatch):
    shutil.copy(DOCS / "examples/library.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    steps = {"console": run, "diff": edit, "yaml": append, "sh": parse_without_serving}
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (DOCS / "tutorial.md").read_text(encoding="utf-8"))
    assert {language for language, _ in blocks} == steps.keys()
    for language, block in blocks:
        steps[language](block)
