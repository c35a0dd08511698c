"""A session's state and history as the API gives them, without the values that are private."""

from collections.abc import Callable, Iterator

from statecheck.privacy.masking import MASK
from statecheck.privacy.secrets import Secrets, covers, is_private
from statecheck.ruleset.rules import Rules
from statecheck.session.history import Page
from statecheck.state import paths
from statecheck.state.codec import write_event
from statecheck.state.events import Event
from statecheck.state.fold import State
from statecheck.state.paths import Path
from statecheck.state.values import DELETED, UNKNOWN, Json, Missing, known

PRIVATE = "[private]"


def state_view(state: State, rules: Rules) -> dict[str, Json]:
    """`unknown` lists the paths that were made so; one that was never set is in neither."""
    censor = Censor(state, rules)
    root = censor.shown((), state.root)
    return {
        "state": {} if isinstance(state.root, Missing) else root,
        "version": state.version,
        "unknown": [paths.show(censor.path(path)) for path in _unknown(state.root, ())],
    }


def history_view(
    state: State, rules: Rules, path: Path, page: Page, event: Callable[[int], Event]
) -> dict[str, Json]:
    censor = Censor(state, rules)
    history = [
        {
            "version": write.stamp.event,
            "path": paths.show(censor.path(place)),
            "status": status_of(write.value),
            "value": censor.shown(place, write.value),
            "source": write.stamp.source,
            "event": censor.event(event(write.stamp.event)),
        }
        for place, write in page.writes
    ]
    return {"path": paths.show(path), "version": state.version, "history": history, "next": page.following}


def status_of(value: Json) -> str:
    return str(value.value) if isinstance(value, Missing) else "known"


class Censor:
    def __init__(self, state: State, rules: Rules) -> None:
        self._rules, self._secrets = rules, Secrets(state, rules.private_paths)
        self._closed = tuple(map(_without_last_stars, rules.private_paths))

    def is_closed(self, path: Path) -> bool:
        """Whether all that `path` holds is private, and so its keys are too."""
        return covers(self._closed, path)

    def shown(self, path: Path, value: Json) -> Json:
        if not self._rules.private_paths or isinstance(value, Missing):
            return known(value)
        if isinstance(value, dict | list) and self.is_closed(path):
            return PRIVATE
        if isinstance(value, list):
            return [self.shown((*path, step), item) for step, item in paths.members(value)]
        if isinstance(value, dict):
            return {
                self._secrets.mask(key): self.shown((*path, key), item)
                for key, item in value.items()
                if not isinstance(item, Missing)
            }
        if is_private(self._rules, path) or self._secrets.is_copy(value):
            return PRIVATE
        return self._secrets.mask(value) if isinstance(value, str) else value

    def path(self, path: Path) -> Path:
        return tuple(
            MASK if self.is_closed(path[:depth]) else self._secrets.mask(step)
            for depth, step in enumerate(path)
        )

    def event(self, event: Event) -> dict[str, Json]:
        place = (*event.path, "0") if event.op in ("append", "remove") else event.path
        shown = event._replace(
            op="forget" if event.op == "unreadable" else event.op,  # the same, to the reader
            path=self.path(event.path),
            other=self.path(event.other),
            value=None if event.value is None else self.shown(place, event.value),
            id=event.id and self._secrets.mask(event.id),
        )
        return write_event(shown)


def _without_last_stars(pattern: Path) -> Path:
    return _without_last_stars(pattern[:-1]) if pattern[-1:] == (paths.ANY,) else pattern


def _unknown(value: Json, path: Path) -> Iterator[Path]:
    if value is UNKNOWN:
        yield path
    elif value is not DELETED:
        for step, member in paths.members(value):
            yield from _unknown(member, (*path, step))
