"""The fold shares and edits containers in place. It must equal an interpreter that rebuilds everything."""

from copy import deepcopy
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, product

from hypothesis import given, seed, settings
from hypothesis import strategies as st
from tests.support.strategies import START, events

from statecheck.state.events import read_batch
from statecheck.state.fold import State
from statecheck.state.values import DELETED, UNKNOWN, Partial

OPEN = "(open)"  # a key that marks an object which was never set whole
PATHS = [path for depth in range(4) for path in product(["a", "b", "0", "1"], repeat=depth)]


def plain(value):
    """A value of the fold, in the reference's terms."""
    if isinstance(value, dict):
        return {k: plain(v) for k, v in value.items()} | ({OPEN: True} if type(value) is Partial else {})
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, bool):
        return str(value)
    return Fraction(value) if isinstance(value, int | Decimal) else value


def get(node, path):
    for step in path:
        if isinstance(node, dict):
            node = node.get(step, UNKNOWN if OPEN in node else DELETED)
        elif isinstance(node, list) and step.isdigit() and int(step) < len(node):
            node = node[int(step)]
        elif node is not UNKNOWN:
            node = DELETED
    return node


def put(node, path, value, failures):
    """What cannot hold the path becomes unknown."""
    if not path:
        return value
    step = path[0]
    if node in (UNKNOWN, DELETED, None):
        node = {OPEN: True}
    if isinstance(node, dict):
        return {**node, step: put(get(node, [step]), path[1:], value, failures)}
    if isinstance(node, list) and step.isdigit() and (n := int(step)) <= len(node):
        return [*node[:n], put(get(node, [step]), path[1:], value, failures), *node[n + 1 :]]
    failures.append(path)
    return UNKNOWN


def interpret(root, event):
    """The state after the event, and whether the event failed."""
    failures = []
    op, path, value = event["op"], steps(event["path"]), plain(event.get("value"))
    other = steps(event.get("from", event.get("with", "")))
    here, there = get(root, path), get(root, other)

    def write(target, new):
        nonlocal root
        root = put(root, target, new, failures)

    def fail(*targets):
        failures.append(op)
        for target in targets:
            write(target, UNKNOWN)

    def delete(target):
        parent = get(root, target[:-1])
        if get(root, target) is DELETED:
            return
        if target and isinstance(parent, list):
            write(target[:-1], [item for n, item in enumerate(parent) if str(n) != target[-1]])
        else:
            write(target, DELETED)

    if op == "set":
        write(path, value)
    elif op == "forget" or (op in ("add", "append", "remove") and here is UNKNOWN):
        write(path, UNKNOWN)
    elif op == "delete":
        delete(path)
    elif op == "merge" and (isinstance(here, dict) or here in (UNKNOWN, DELETED, None)):
        write(path, (here if isinstance(here, dict) else {OPEN: True}) | value)
    elif op in ("copy", "move") and there is not DELETED:
        if op == "move" and path != other:
            delete(other)
        write(path, there)
    elif op == "swap" and path != other:
        if DELETED in (here, there) or all(a == b for a, b in zip(path, other, strict=False)):
            fail(path, other)
        else:
            write(path, there)
            write(other, here)
    elif op == "add" and isinstance(here, Fraction):
        write(path, (here + value) % plain(event["modulus"]) if "modulus" in event else here + value)
    elif op == "append" and isinstance(here, list):
        write(path, [*here, value])
    elif op == "remove" and isinstance(here, list) and value in here:
        write(path, here[: here.index(value)] + here[here.index(value) + 1 :])
    elif op not in ("action", "swap"):
        fail(path)
    return root, bool(failures)


def steps(text):
    return tuple(text.split(".")) if text else ()


runs = st.lists(events, min_size=3, max_size=12)
quick = settings(max_examples=200, deadline=None, database=None)


def advance(state, root, batch):
    """Apply the batch to both, comparing after each event. Returns each reference state."""
    roots = []
    for raw, event in zip(batch, read_batch(batch, "events"), strict=True):
        failed_before = state.failed
        state.apply(event, "events")
        root, failed = interpret(root, raw)
        assert (plain(state.root), state.failed - failed_before) == (root, failed), raw
        roots.append(root)
    return roots


@seed(1)
@quick
@given(runs)
def test_the_fold_equals_the_reference(batch):
    state, sent = State(), deepcopy(batch)
    root = advance(state, {OPEN: True}, START + batch)[-1]
    assert [plain(state.get(path)) for path in PATHS] == [get(root, path) for path in PATHS]
    assert batch == sent


@seed(2)
@settings(quick, max_examples=80)
@given(runs, runs, runs)
def test_forks_do_not_affect_each_other(shared, left, right):
    def record(state):
        return [
            ([(plain(v.value), v.stamp) for v in state.versions(path)], state.swaps.group_of(path))
            for path in PATHS[:21]
        ], (plain(state.root), list(state.done_actions))

    parent = State()
    root = advance(parent, {OPEN: True}, START + shared)[-1]
    before, child = record(parent), parent.fork()
    advance(child, root, left)
    assert record(parent) == before
    after, grandchild = record(child), child.fork()
    advance(parent, root, right)
    advance(child, after[1][0], right)
    assert record(grandchild) == after


@seed(3)
@quick
@given(runs)
def test_history_tells_what_a_path_held_and_since_when(batch):
    state = State()
    roots = advance(state, {OPEN: True}, START + batch)
    for path in PATHS:
        held = [get(root, path) for root in roots]
        for value, stamp in state.versions(path):
            if isinstance(value, int | Decimal | str):
                assert plain(value) == held[stamp.event - 1], path
        if isinstance(held[-1], Fraction | str):
            assert plain(next(state.changes(path)).value) == held[-1], path
        # An index names another item after a removal, so only other paths keep their whole history.
        if all(step.isalpha() for step in path):
            told = [plain(version.value) for version in state.changes(path)][::-1]
            assert scalars(told) == scalars(held), path


def scalars(sequence):
    return [value for value, _ in groupby(v for v in sequence if isinstance(v, Fraction | str))]
