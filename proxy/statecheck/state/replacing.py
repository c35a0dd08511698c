"""Turns a snapshot of the app's state into the events that say what changed."""

from collections.abc import Iterable, Iterator

from statecheck.state.events import SNAPSHOT, Event
from statecheck.state.fold import State
from statecheck.state.paths import Path, dig
from statecheck.state.values import DELETED, Json, Missing, Partial, same

_FEW = 8  # changed members, which are always worth an event each


def spelled_out(state: State, events: Iterable[Event]) -> Iterator[Event]:
    """Apply each before taking the next: a snapshot is compared with what the earlier events left."""
    for event in events:
        if event.op == SNAPSHOT:
            yield from replacements(state, event.value)
        else:
            yield event


def replacements(state: State, snapshot: dict[str, Json]) -> list[Event]:
    """The events after which each key of `snapshot` holds its value. There are none if all do."""
    root = state.root
    events = [event for key, value in snapshot.items() for event in _edits((key,), dig(root, (key,)), value)]
    can_hold_keys = root is None or isinstance(root, dict | Missing)
    return events if can_hold_keys or not snapshot else [Event("forget"), *replacements(State(), snapshot)]


def _edits(path: Path, held: Json, given: Json) -> list[Event]:
    if isinstance(held, Partial):  # only setting it whole makes the keys that it lacks absent
        return [Event("set", path, given)]
    if isinstance(held, dict) and isinstance(given, dict):
        members = [_edits((*path, key), held.get(key, DELETED), value) for key, value in given.items()]
        gone = (key for key, value in held.items() if key not in given and value is not DELETED)
        members += [[Event("delete", (*path, key))] for key in gone]
    elif _are_records(held) and _are_records(given):
        members = _item_edits(path, held, given)
    else:
        return [] if same(held, given) else [Event("set", path, given)]
    changed = [edits for edits in members if edits]
    if len(changed) > max(_FEW, len(members) // 2):
        return [Event("set", path, given)]
    return [event for edits in changed for event in edits]


def _are_records(value: Json) -> bool:
    """Any other list is one value, whose earlier forms are remembered whole."""
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _item_edits(path: Path, held: list[Json], given: list[Json]) -> list[list[Event]]:
    """For each item. Those that went are taken out where the lists first differ, so the rest move up."""
    edits = []
    if (lost := len(held) - len(given)) > 0:
        first = next((n for n, item in enumerate(given) if not same(held[n], item)), len(given))
        if not same(held[first + lost :], given[first:]):
            return [[Event("set", path, given)]]
        edits = [[Event("delete", (*path, str(first)))] for _ in range(lost)]
        held = held[:first] + held[first + lost :]
    edits += [_edits((*path, str(n)), item, given[n]) for n, item in enumerate(held)]
    return edits + [[Event("append", path, item)] for item in given[len(held) :]]
