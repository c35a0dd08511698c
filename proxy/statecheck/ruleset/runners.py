"""How to tell from a command's output what became of the tests that it ran."""

from statecheck.ruleset.primitives import Pattern, Section


class Runner(Section):
    """A test runner. Its patterns are tried on each line of the output, without colours or indentation."""

    passed: Pattern
    """A line that reports success. Its first group, if any, is the number of tests."""
    failed: Pattern
    """A line that reports a failure. Its group `test`, if any, names the test."""
    broken: Pattern | None = None
    """A line that fails the run though every counted test passed: an unloaded suite, a stray error."""
    partial: bool = False
    """Such a line speaks for only a part of the run, so output that was cut or piped shows no success."""
    command: Pattern | None = None
    """Only for commands in which this is found."""
