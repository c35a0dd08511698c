"""Evaluates the expression that a reader gives as the truth, within bounds and only if it reads the state."""

import ast
from collections.abc import Callable, Iterator, Set
from decimal import Decimal
from typing import NamedTuple

from statecheck.ruleset.expressions import Expression
from statecheck.state import paths
from statecheck.state.paths import Path
from statecheck.state.values import DELETED, UNKNOWN, Json, flaw

_LONGEST, _MOST_NODES, _MOST_WORK = 600, 250, 2_000_000
_UNIT_FACTORS = frozenset({1, 2, 7, 12, 24, 60, 100, 1000, 1024, 3600})
_FUNCTIONS = {"sum", "len", "min", "max", "abs", "round", "any", "all", "keys", "values", "lower", "number"}
_FUNCTIONS |= {"days", "hours", "later"}
_LOOPS = (ast.ListComp, ast.GeneratorExp)


class Unproven(Exception):
    """Its message is one of a few fixed phrases, and never holds the reader's words."""


class Truth(NamedTuple):
    value: Json
    reads: list[Path]  # under the view's names
    is_plain: bool  # one path, and nothing worked out
    keeps_unit: bool  # it is in the unit of what it reads


def evaluate(text: str, scope: dict[str, Json], was_said: Callable[[Decimal], bool]) -> Truth:
    tree, expression = _parsed(text)
    if not expression.names:
        raise Unproven("the truth is a constant")
    if not expression.names <= scope.keys():
        raise Unproven("the truth names no known state")
    for constant, allowed in _operands(tree):
        is_number = type(constant) in (int, float)
        if not is_number or not (constant in allowed or (constant and was_said(Decimal(str(constant))))):
            raise Unproven("the truth rests on a constant")
    value = expression(_metered(scope, expression.names))
    reads, is_plain = [*_reads(tree, scope)], _path(tree) is not None
    # A plain path may hold null or be deleted. Any other None comes from reading past what is there.
    is_absent = value is None and not (is_plain and _is_held(scope, reads[0]))
    if value is UNKNOWN or is_absent or isinstance(value, dict) or not _is_flat(value) or flaw(value):
        raise Unproven("the truth is not a known value")
    return Truth(value, reads, is_plain, not any(map(_changes_unit, ast.walk(tree))))


def _parsed(text: str) -> tuple[ast.expr, Expression]:
    try:
        if len(text) > _LONGEST:
            raise ValueError
        expression, tree = Expression(text), ast.parse(f"({text}\n)", mode="eval").body
    except ValueError:
        raise Unproven("the truth is not an expression") from None
    nodes = [*ast.walk(tree)]
    is_nested = any(
        len(loop.generators) > 1 or any(map(_has_loop, (loop.elt, *loop.generators[0].ifs)))
        for loop in nodes
        if isinstance(loop, _LOOPS)
    )
    called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    if len(nodes) > _MOST_NODES or is_nested or not called <= _FUNCTIONS:
        raise Unproven("the truth is too much work")
    return tree, expression


def _has_loop(node: ast.AST) -> bool:
    return any(isinstance(inner, _LOOPS) for inner in ast.walk(node))


def _operands(node: ast.AST, allowed: Set[int] = frozenset()) -> Iterator[tuple[object, Set[int]]]:
    """The constants that can reach the result, each with those that need no source in its place."""
    function = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    if isinstance(node, ast.Constant):
        yield node.value, allowed
    elif isinstance(node, ast.Name) and node.id in ("true", "false", "null"):
        yield node.id, allowed
    elif isinstance(node, ast.Subscript):
        yield from _operands(node.value)
    elif isinstance(node, ast.Call) and function == "len" and isinstance(node.args[0], ast.List | ast.Tuple):
        yield len(node.args[0].elts), frozenset()
    elif isinstance(node, ast.Call) and function == "round":
        yield from _operands(node.args[0])
    elif not isinstance(node, ast.Compare):
        is_floored = isinstance(node, ast.IfExp) or function in ("max", "min")
        inner = (
            _UNIT_FACTORS
            if _is_scaling(node)
            else {0}
            if is_floored
            else {1}
            if isinstance(node, _LOOPS)
            else set()
        )
        for child in ast.iter_child_nodes(node):
            yield from _operands(child, inner)


def _is_scaling(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Sub)


def _changes_unit(node: ast.AST) -> bool:
    is_count = isinstance(node, ast.Call) and ast.unparse(node.func) in ("len", "days", "hours")
    return is_count or _is_scaling(node)


def _metered(scope: dict[str, Json], names: frozenset[str]) -> Callable[[str], Json]:
    """Each use of a name costs its size, which bounds a loop that goes over it again for each item."""
    sizes, spent = {name: _size(scope[name]) for name in names}, 0

    def look_up(name: str) -> Json:
        nonlocal spent
        if spent > _MOST_WORK:
            return UNKNOWN
        spent += sizes[name]
        return scope[name]

    return look_up


def _size(value: Json) -> int:
    return (
        1
        + len(value if isinstance(value, str) else "") // 10
        + sum(_size(member) for _, member in paths.members(value))
    )


def _path(node: ast.AST) -> Path | None:
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (above := _path(node.value)):
        return *above, node.attr
    if (
        isinstance(node, ast.Subscript)
        and isinstance(node.slice, ast.Constant)
        and (above := _path(node.value))
    ):
        return *above, str(node.slice.value)
    return None


def _reads(node: ast.AST, scope: dict[str, Json]) -> Iterator[Path]:
    if (path := _path(node)) is None:
        children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        for child in children:
            yield from _reads(child, scope)
    elif path[0] in scope:
        yield path


def _is_held(scope: dict[str, Json], path: Path) -> bool:
    owner = paths.dig(scope, path[:-1])
    return isinstance(owner, dict) and owner.get(path[-1], UNKNOWN) in (None, DELETED)


def _is_flat(value: Json) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) or item is UNKNOWN or item is DELETED for item in items)
