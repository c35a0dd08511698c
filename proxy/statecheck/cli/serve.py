"""`statecheck serve`: the proxy, with a flag for each of its settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from statecheck.cli.rule_options import RulesOption
from statecheck.cli.terminal import BadInput, rule_errors_as_bad_input
from statecheck.server.settings import Settings
from statecheck.store.database import StoreError

_METAVARS = {int: "N", float: "NUMBER", Path: "FILE"}
_NAMED_METAVARS = {
    "upstream": "URL",
    "rules": "FILE|PACK",
    "store": "URL",
    "webhook": "URL",
    "public_url": "URL",
    "workspace": "FOLDER",
    "arbiter_url": "URL",
    "reader": "MODEL",
    "reader_url": "URL",
    "read": "suspects|all|SHARE",
}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _variable(name: str) -> str:
    return f"STATECHECK_{name.upper()}"


def _option(name: str, field: FieldInfo) -> click.Option:
    """Click only collects the words: defaults, variables and validation all stay with `Settings`."""
    remarks = [_variable(name)]
    if field.is_required():
        remarks.append("required")
    elif field.default not in (None, ()) and field.default is not False:
        remarks.append(f"default: {field.default}")
    description = f"{field.description}  [{'; '.join(remarks)}]"
    if field.annotation is bool:
        return click.Option([f"{_flag(name)}/{_flag(f'no_{name}')}"], default=None, help=description)
    kind = RulesOption if name == "rules" else click.Option
    return kind([_flag(name)], metavar=_metavar(name, field.annotation), help=description)


def _metavar(name: str, annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    kind = (get_args(annotation) or (annotation,))[0]
    return _NAMED_METAVARS.get(name) or _METAVARS.get(kind, "TEXT")


def _problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        cause = "is required" if problem["type"] == "missing" else problem["msg"]
        cause = cause.removeprefix("Value error, ").removeprefix("Input ")
        name = str(problem["loc"][0]) if problem["loc"] else None
        yield f"{_flag(name)} (or {_variable(name)}) {cause}" if name else cause


@click.command(params=[_option(name, field) for name, field in Settings.model_fields.items()])
def serve(**flags: Any) -> None:
    """Run the proxy in front of a provider.

    Each flag is also an environment variable; the flag wins.
    """
    try:
        settings = Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise BadInput(*_problems(error)) from error

    from statecheck.server import run

    try:
        with rule_errors_as_bad_input():
            run.serve(settings)
    except StoreError as error:
        raise BadInput(f"--store: {error}") from error
    except OSError as error:
        address = f"listen on {settings.host}:{settings.port}"
        attempt = f"write {error.filename}" if error.filename else address
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise BadInput(f"cannot {attempt}: {cause}") from error
