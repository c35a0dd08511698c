"""The `timezone` and `locale` keys, wherever a conversation is given or written down."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from statecheck.ruleset.primitives import read_locale, read_timezone
from statecheck.state.conversation import NO_DISPLAY, Display
from statecheck.state.errors import MalformedEvent

T = TypeVar("T")

DISPLAY_KEYS = Display._fields


def read_display(fields: Mapping[str, object], *, prefix: str = "", default: Display = NO_DISPLAY) -> Display:
    """A key that is absent or null keeps its default. Raises MalformedEvent, which names the key."""

    def read(key: str, reader: Callable[[object], T]) -> T | None:
        try:
            return None if fields.get(key) is None else reader(fields[key])
        except ValueError as error:
            raise MalformedEvent(prefix + key, str(error)) from None

    return Display(
        read("timezone", read_timezone) or default.timezone, read("locale", read_locale) or default.locale
    )


def write_display(display: Display) -> dict[str, str]:
    return {key: str(value) for key, value in display._asdict().items() if value is not None}
