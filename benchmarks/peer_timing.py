"""Timing by the rule of `playlike bench`."""

import os
import time
from collections.abc import Callable
from typing import Any

Result = dict[str, Any]

CORES = len(os.sched_getaffinity(0))


def rate(
    work: Callable[[], int],
    seconds: float,
    warm_up_rounds: int = 1,
    wait: Callable[[], None] = lambda: None,
) -> float:
    """Items a second, where `work` gives the number that it did, and `wait` waits for the device."""
    for _ in range(warm_up_rounds):
        work()
        wait()
    start = time.perf_counter()
    items = work()
    while time.perf_counter() - start < seconds:
        items += work()
    wait()
    return items / (time.perf_counter() - start)
