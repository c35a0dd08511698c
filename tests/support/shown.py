"""Compares a command's output with a page's, leaving aside what retraining changes."""

import re

_SCORE = re.compile(r"\bscore [01]\.\d\d")


def is_as_shown(output, shown):
    """Any score fits any other, and a line of "..." stands for any lines."""
    output, shown = (_SCORE.sub("score", text) for text in (output, shown))
    parts = re.split(r"(?m)^ *\.\.\.\n", shown)
    return re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), output) is not None
