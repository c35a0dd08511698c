"""Finding and reading rules: a file of the user's, or a pack that ships with statecheck."""

import logging
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

from statecheck.ruleset.parse import parse_rules
from statecheck.ruleset.problems import Problem, RulesError
from statecheck.ruleset.raw import Mistakes, field_rules, mapping
from statecheck.ruleset.rules import Rules
from statecheck.text.measures import unit_of_key
from statecheck.textfiles import UnreadableFile, read_text

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the packs inside the package; a checkout keeps them at its top.
_PACKS = _PACKAGE / "packs" if (_PACKAGE / "packs").is_dir() else _PACKAGE.parents[1] / "rules"


def packs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_PACKS.glob("*.yaml"))}


def locate(name_or_path: str | os.PathLike[str]) -> Path:
    """The file of that name or, failing that, the pack. Raises `RulesError` when there is neither."""
    name = os.fspath(name_or_path)
    # os.path answers False where pathlib raises, as it does for a name that is too long.
    path = os.path.expanduser(name)
    if os.path.exists(path) and not os.path.isdir(path):
        return Path(path)
    shipped = packs()
    if name in shipped:
        return shipped[name]
    cause = "is a folder, not a rules file" if os.path.isdir(path) else "no such rules file or pack"
    raise RulesError([Problem(name, None, f"{cause} (the packs are {', '.join(shipped)})")])


def load_rules(name_or_path: str | os.PathLike[str]) -> Rules:
    """Read a rules file, or a pack by name. Raises `RulesError` with every mistake, by file and line.

    Rules that can be seen to do nothing are logged as warnings, and listed in the result's `warnings`.
    """
    rules = read_rules(name_or_path)
    for warning in rules.warnings:
        log.warning("%s", warning)
    return rules


def read_rules(name_or_path: str | os.PathLike[str]) -> Rules:
    """As `load_rules`, for a caller that shows the warnings itself."""
    path = locate(name_or_path)
    try:
        text = read_text(path)
    except UnreadableFile as error:
        raise RulesError([error.in_file(str(path))]) from error
    return parse_rules(text, str(path), [_unknown_units])


def _unknown_units(given: dict[str, Any]) -> Mistakes:
    """Here, as the units belong to `text`, which `ruleset` may not import."""
    for location, field in field_rules(given):
        unit = mapping(field).get("unit")
        # Read as `facts` reads it, so that whatever passes here takes effect there.
        if isinstance(unit, str | int | Decimal) and not unit_of_key(f"in {unit}"):
            advice = "use a measure such as cents, GB, kg or minutes, or a currency code such as EUR"
            yield (*location, "unit"), f"there is no unit {unit}; {advice}"
