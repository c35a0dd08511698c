"""How the work of reading a reply grows with its length: `python -m tests.faults.growth [SHAPE ...]`.

Calls are counted exactly, but miss what happens inside a regular expression. CPU time sees that too.
"""

import cProfile
import gc
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tests.faults.shapes import SHAPES
from tests.faults.worlds import baseline

from statecheck.judge.baseline import Baseline
from statecheck.state.errors import LimitExceeded

WHOLE, PIECE = sys.maxsize, 5
_LENGTH = 8000  # two of the longest sentences that are read as one
_MOST_GROWTH = 12
_NOISE_SECONDS = 0.01
_STEEP = "TOO STEEP"


def read(world: Baseline, text: str, piece: int) -> None:
    reading = world.reading()
    with suppress(LimitExceeded):  # too many claims, at which reading stops
        for start in range(0, len(text), piece):
            reading.feed(text[start : start + piece])
        reading.finish()


def calls(work: Callable[[], None]) -> int:
    with cProfile.Profile(subcalls=False) as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats())


def seconds(work: Callable[[], None]) -> float:
    gc.collect()
    started = time.process_time()
    work()
    return time.process_time() - started


def _growth(world: Baseline, name: str, piece: int) -> tuple[float, float, str]:
    def cost(times: int) -> float:
        return max(seconds(partial(read, world, SHAPES[name](times * _LENGTH), piece)), _NOISE_SECONDS)

    one, ten = cost(1), cost(10)
    if ten <= _MOST_GROWTH * one:
        return ten, ten / one, ""
    # A claim looks back over a few sentences, so a short reply is cheaper until it has that many.
    doubling = min(ten, cost(10)) / cost(5)
    return ten, ten / one, f"{doubling:.1f}x from half" if doubling <= _MOST_GROWTH / 5 else _STEEP


def main(names: list[str]) -> int:
    gc.disable()
    notes = []
    for name in names or SHAPES:
        for rules, fed, piece in (("hire", "whole", WHOLE), ("none", "pieces", PIECE)):
            cost, growth, note = _growth(baseline(rules), name, piece)
            print(f"{name:30} {rules:5} {fed:7} {cost:7.3f} s {growth:6.1f}x  {note}", flush=True)
            notes.append(note)
    return int(_STEEP in notes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
