"""A state as JSON, with the recent part of its history."""

from collections.abc import Container
from datetime import datetime

from statecheck.state.codec import decode, encode
from statecheck.state.fold import DoneAction, State
from statecheck.state.history import History, ListEdit, Stamp, Write
from statecheck.state.paths import Path, parse, show
from statecheck.state.swaps import SwapGroups
from statecheck.state.values import UNKNOWN, Json, Missing, Partial

WRITES_KEPT = 100  # of each path
ACTIONS_KEPT = 1000
GONE_KEPT = 200  # paths that are deleted or unknown


def freeze(state: State) -> dict[str, Json]:
    chains = list(state.history.recent(WRITES_KEPT))
    gone = [
        (writes[0].stamp.event, path) for path, writes, _ in chains if isinstance(state.get(path), Missing)
    ]
    dropped = {path: event for event, path in sorted(gone)[:-GONE_KEPT]}
    return {
        "root": encode(_without(state.root, (), dropped) if dropped else state.root),
        "version": state.version,
        "failed": state.failed,
        "history": [
            {"path": show(path), "whole": whole, "writes": [_write(write) for write in writes]}
            for path, writes, whole in chains
            if path not in dropped
        ],
        "dropped_until": max([state.history.dropped_until, *dropped.values()]),
        "dropped_actions": sorted(
            state.dropped_actions | {done.name for done in state.done_actions[:-ACTIONS_KEPT]}
        ),
        "swapped": [sorted(map(show, group)) for group in state.swaps.groups()],
        "actions": [
            {"name": done.name, "path": show(done.path), "value": encode(done.value), **_stamp(done.stamp)}
            for done in state.done_actions[-ACTIONS_KEPT:]
        ],
    }


def thaw(frozen: dict[str, Json]) -> State:
    """Raises LookupError, TypeError or ValueError for anything that `freeze` did not write."""
    state = State.holding(decode(frozen["root"]))
    state.version, state.failed = frozen["version"], frozen["failed"]
    state.history = History.of(map(_read_chain, frozen["history"]))
    state.history.dropped_until = frozen["dropped_until"]
    state.dropped_actions = frozenset(frozen["dropped_actions"])
    state.swaps = SwapGroups.of([parse(path) for path in group] for group in frozen["swapped"])
    state.done_actions = [
        DoneAction(done["name"], parse(done["path"]), decode(done["value"]), _read_stamp(done))
        for done in frozen["actions"]
    ]
    return state


def _without(value: Json, path: Path, dropped: Container[Path]) -> Json:
    """`value` without the marks at these paths. Nothing becomes known, or absent, that was not."""
    if isinstance(value, list):
        return [_without(item, (*path, str(index)), dropped) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    # One unknown member stays, since it is what keeps a sum or a count of them unknown.
    witness = next((key for key, member in value.items() if member is UNKNOWN), None)
    kept, is_partial = {}, type(value) is Partial
    for key, member in value.items():
        if isinstance(member, Missing) and key != witness and (*path, key) in dropped:
            is_partial |= member is UNKNOWN
            continue
        pruned = _without(member, (*path, key), dropped)
        is_emptied = type(member) is Partial and member and not pruned
        if not (is_emptied and type(value) is Partial):
            kept[key] = pruned
    return Partial(kept) if is_partial else kept


def _stamp(stamp: Stamp) -> dict[str, Json]:
    at = {"at": stamp.at.isoformat()} if stamp.at else {}
    return {"event": stamp.event, "source": stamp.source, "turn": stamp.turn, **at}


def _read_stamp(written: dict[str, Json]) -> Stamp:
    at = datetime.fromisoformat(written["at"]) if "at" in written else None
    return Stamp(written["event"], written["source"], written["turn"], at)


def _write(write: Write) -> dict[str, Json]:
    value, edit = write.value, {}
    if isinstance(value, ListEdit):
        value, edit = value.item, {"added" if value.added else "removed": value.position}
    return {"order": write.order, "value": encode(value), **edit, **_stamp(write.stamp)}


def _read_chain(chain: dict[str, Json]) -> tuple[Path, list[Write], bool]:
    writes = []
    for written in chain["writes"]:
        value = decode(written["value"])
        if "added" in written or "removed" in written:
            value = ListEdit("added" in written, written.get("added", written.get("removed")), value)
        writes.append(Write(written["order"], _read_stamp(written), value, None))
    return parse(chain["path"]), writes, chain["whole"]
