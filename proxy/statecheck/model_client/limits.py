"""When the next call may start."""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass

FAILURES_BEFORE_PAUSE = 5
_LONGEST_BACK_OFF = 60.0


class NoAnswer(Exception):
    """`code` is one of CODES, and fit for a label. The message never quotes the provider."""

    CODES = ("timeout", "unreachable", "http_429", "http_4xx", "http_5xx", "unreadable", "limited", "paused")

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 20.0
    concurrency: int = 8
    per_minute: int | None = None
    pause_seconds: float = 30.0  # after repeated failures; 0 for no pause


class Rate:
    """At most so many calls in any minute."""

    def __init__(self, per_minute: int | None) -> None:
        self._starts: deque[float] = deque(maxlen=per_minute or 0)

    async def take(self, deadline: float) -> None:
        """Raises NoAnswer at once if there will be no turn before the deadline."""
        starts = self._starts
        while starts and len(starts) == starts.maxlen and (turn := starts[0] + 60) > time.monotonic():
            if turn >= deadline:
                raise NoAnswer("limited", "the limit on calls a minute was reached")
            await asyncio.sleep(turn - time.monotonic())
        starts.append(time.monotonic())


class Health:
    """How one credential has fared lately."""

    def __init__(self, pause_seconds: float) -> None:
        self._pause_seconds = pause_seconds
        self._failures = self._refusals = 0
        self._paused_until = self._backing_off_until = -math.inf

    async def wait(self, deadline: float) -> None:
        """Sit out a back-off. Raises NoAnswer during a pause, or if the back-off outlasts the deadline."""
        if time.monotonic() < self._paused_until:
            raise NoAnswer("paused", "calls are paused after repeated failures")
        while (left := self._backing_off_until - time.monotonic()) > 0:
            if self._backing_off_until >= deadline:
                raise NoAnswer("http_429", "the model's provider asked for fewer calls")
            await asyncio.sleep(left)

    def succeeded(self) -> None:
        self._failures = self._refusals = 0

    def failed(self) -> None:
        """The count outlives a pause, so one more failure after it begins the next."""
        self._failures += 1
        if self._failures >= FAILURES_BEFORE_PAUSE:
            self._paused_until = time.monotonic() + self._pause_seconds

    def back_off(self, retry_after: str) -> None:
        try:
            seconds = float(retry_after)
        except ValueError:
            seconds = math.nan
        if not seconds >= 0:
            seconds = 0.5 * 2 ** min(self._refusals, 8)
        self._refusals += 1
        until = time.monotonic() + min(seconds, _LONGEST_BACK_OFF)
        self._backing_off_until = max(self._backing_off_until, until)
