"""Replies that have gone to their clients, and wait to be read."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from statecheck.telemetry.reader import ReaderMetrics

log = logging.getLogger(__name__)

GRACE_SECONDS = 2.0  # at shutdown
_MOST_BYTES = 128 * 1024 * 1024
_FULL, _STOPPED = "too many replies were waiting to be read", "the proxy stopped before the reply was read"


class ReadQueue:
    def __init__(self, most: int, metrics: ReaderMetrics) -> None:
        self._most, self._metrics = most, metrics
        self._tasks: set[asyncio.Task[None]] = set()
        self._bytes = 0
        self._closed = False
        metrics.waiting.set_function(lambda: len(self._tasks))

    def add(
        self, size: int, read: Callable[[], Coroutine[Any, Any, None]], finish: Callable[[str], None]
    ) -> None:
        """`finish` is called exactly once, with the reason to give for whatever is still unread."""
        if self._closed or len(self._tasks) >= self._most or self._bytes + size > _MOST_BYTES:
            self._metrics.skipped.labels("shutdown" if self._closed else "queue_full").inc()
            finish(_STOPPED if self._closed else _FULL)
            return

        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            self._bytes -= size
            if task.cancelled():
                self._metrics.skipped.labels("shutdown").inc()
            elif error := task.exception():
                log.error("the model reader failed", exc_info=error)
            finish(_STOPPED)

        self._bytes += size
        self._tasks.add(task := asyncio.create_task(read()))
        task.add_done_callback(done)

    async def close(self) -> None:
        self._closed = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
        for task in self._tasks:
            task.cancel()
        while self._tasks:
            await asyncio.wait(self._tasks)
            await asyncio.sleep(0)  # for their callbacks
