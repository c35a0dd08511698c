"""What must hold of a state: the true one, or the one that a reply describes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from statecheck.ruleset.constraints import Invariant
from statecheck.ruleset.expressions import Expression
from statecheck.ruleset.rules import Rules
from statecheck.state import paths
from statecheck.state.paths import Path
from statecheck.state.values import DELETED, EXACT, UNKNOWN, Json, Missing, add, dumps, is_number, known


class Breach(NamedTuple):
    paths: tuple[Path, ...]
    explanation: str


class View(NamedTuple):
    """A state to check, and the sum that a conserved one must keep."""

    root: Json
    conserved: Json = UNKNOWN


def identity(value: Json) -> str:
    """Equal for values that a reader would call the same."""
    if is_number(value):
        return f"{Decimal(value).normalize(EXACT):f}" if value else "0"
    if isinstance(value, str):
        return value.casefold().replace("_", " ")
    if isinstance(value, dict):
        return repr(sorted((key, identity(item)) for key, item in known(value).items()))
    return repr(list(map(identity, known(value)))) if isinstance(value, list) else dumps(known(value))


def is_present(value: Json) -> bool:
    return value is not None and not isinstance(value, Missing)


def places(rule: Invariant, root: Json) -> dict[Path, Json]:
    patterns = rule.patterns if rule.holds is None else (rule.each or (),)
    return {path: value for pattern in patterns for path, value in paths.expand(root, pattern)}


def breaches(rule: Invariant, view: View) -> Iterator[Breach]:
    """Transitions need two states; see `forbidden_moves`."""
    found = places(rule, view.root)
    if rule.sum:
        yield from _wrong_sum(rule, view, found)
    elif rule.unique or rule.permutation:
        yield from duplicates(rule, found)
    else:
        yield from filter(None, (breach_at(rule, path, value) for path, value in found.items()))


def breach_at(rule: Invariant, path: Path, value: Json) -> Breach | None:
    """For `range`, `one_of` and `holds`, which judge each place by itself."""
    if rule.holds is not None:
        if not isinstance(value, dict) or _evaluate(rule.holds, value):  # UNKNOWN is true
            return None
        owner = f" of {paths.show(path)}" if path else ""
        return Breach(_read_by(rule.holds, value, path), f"`{rule.holds.text}` is false{owner}")
    if rule.one_of and is_present(value) and identity(value) not in map(identity, rule.values or ()):
        return _not_allowed(path, value)
    if is_number(value) and rule.min is not None and value < rule.min:
        return Breach((path,), f"{paths.show(path)} is {value}, below {rule.min}")
    if is_number(value) and rule.max is not None and value > rule.max:
        return Breach((path,), f"{paths.show(path)} is {value}, above {rule.max}")
    return None


def duplicates(rule: Invariant, found: Mapping[Path, Json]) -> Iterator[Breach]:
    """For `unique` and `permutation`."""
    available = Counter(map(identity, rule.of or ()))
    holders: dict[str, list[Path]] = {}
    for path, value in found.items():
        if is_present(value):
            holders.setdefault(identity(value), []).append(path)
    for key, group in holders.items():
        most = 1 if rule.unique else available[key]
        if not most:
            yield from (_not_allowed(path, found[path]) for path in group)
        elif len(group) > most:
            *first, last = map(paths.show, group[: min(most, 3) + 1])
            all_ = "all" if len(first) > 1 else "both"
            yield Breach(tuple(group), f"{', '.join(first)} and {last} are {all_} {_text(found[group[0]])}")


def wanted_sum(rule: Invariant, view: View) -> Json:
    return _evaluate(rule.equals, view.root) if rule.equals else view.conserved


def _wrong_sum(rule: Invariant, view: View, found: Mapping[Path, Json]) -> Iterator[Breach]:
    owners = (pattern[:n] for pattern in rule.sum for n, step in enumerate(pattern) if step == paths.ANY)
    if any(value is UNKNOWN for owner in owners for _, value in paths.expand(view.root, owner)):
        return
    amounts, wanted = [value for value in found.values() if value is not DELETED], wanted_sum(rule, view)
    if amounts and all(map(is_number, [wanted, *amounts])) and (total := reduce(add, amounts)) != wanted:
        inputs = _read_by(rule.equals, view.root, ()) if rule.equals else ()
        yield Breach((*found, *inputs), f"the sum is {total}, not {wanted}")


def forbidden_moves(
    rule: Invariant, before: Mapping[Path, Json], after: Mapping[Path, Json]
) -> Iterator[Breach]:
    allowed = {identity(start): set(map(identity, ends)) for start, ends in (rule.allowed or {}).items()}
    for path, new in after.items():
        old = before.get(path, UNKNOWN)
        if not (is_present(old) and is_present(new)) or identity(old) == identity(new):
            continue
        if identity(new) not in allowed.get(identity(old), ()):
            yield Breach((path,), f"{paths.show(path)} cannot go from {_text(old)} to {_text(new)}")


def describe(rules: Rules, name: str, breach: Breach) -> str:
    if any(paths.overlaps(path, private) for path in breach.paths for private in rules.private_paths):
        return f"{name} is broken by a private value."
    return f"{name} is broken: {breach.explanation}."


def _evaluate(formula: Expression, owner: Json) -> Json:
    return formula(lambda name: paths.dig(owner, (name,)))


def _read_by(formula: Expression, owner: Json, home: Path) -> tuple[Path, ...]:
    """The paths that `formula` reads. One that goes through a list, as `items.price` does, ends there."""
    found = []
    for chain in sorted(formula.chains):
        lists = (n for n in range(1, len(chain)) if isinstance(paths.dig(owner, chain[:n]), list))
        found.append(home + chain[: next(lists, len(chain))])
    return tuple(found)


def _not_allowed(path: Path, value: Json) -> Breach:
    return Breach((path,), f"{paths.show(path)} is {_text(value)}, which is not one of the values")


def _text(value: Json) -> str:
    return (value if isinstance(value, str) else dumps(known(value)))[:80]
