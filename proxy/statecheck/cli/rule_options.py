"""`--rules`, as every command that takes it reads it."""

from collections.abc import Sequence
from typing import Any

import click

from statecheck.cli.terminal import plain, say


class RulesOption(click.Option):
    """Click would keep the last of several without a word."""

    def __init__(self, declarations: Sequence[str], **settings: Any) -> None:
        settings.update(multiple=True, callback=_last)
        super().__init__(declarations, **settings)

    def value_from_envvar(self, ctx: click.Context) -> Any:
        """One name, though it may hold spaces."""
        name = self.resolve_envvar_value(ctx)
        return [name] if name else None


def _last(_context: click.Context, _option: click.Parameter, names: Sequence[str]) -> str | None:
    if ignored := [name for name in names if name != names[-1]]:
        problem = f"--rules takes one file or pack, so {names[-1]} is used and not {', '.join(ignored)}"
        say(plain(f"Warning: {problem}. Put the rules in one file."), err=True)
    return names[-1] if names else None
