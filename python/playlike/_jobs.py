"""Calling the native module: a request, and waiting with progress bars, logging and Ctrl-C."""

import json
import logging
import os
from typing import Any, TypeAlias, TypeVar

import numpy as np
from tqdm import tqdm

from . import _native
from ._errors import ConfigError, with_keywords

StrPath: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")

_POLL_MILLISECONDS = 100
_SECONDS_BEFORE_A_BAR = 1.0
_log = logging.getLogger("playlike")


def request(**settings: object) -> str:
    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise ConfigError(
            f"{value!r:.80} is no setting; give numbers, text, paths or lists of them"
        )

    return json.dumps(settings, default=plain)


def finish(job: "_native.Job[T]") -> T:
    """After Ctrl-C it waits for the work to stop, which may save first. A second one ends that wait."""
    bars: dict[int, tqdm[Any]] = {}
    try:
        while not (result := job.wait(_POLL_MILLISECONDS)):
            _pass_log_on()
            _show(job, bars)
        return result[0]
    except BaseException:
        while not job.interrupt(_POLL_MILLISECONDS):
            _pass_log_on()
        raise
    finally:
        for bar in bars.values():
            bar.close()
        _pass_log_on()


def _pass_log_on() -> None:
    for is_warning, line in _native.take_log():
        _log.log(logging.WARNING if is_warning else logging.INFO, "%s", with_keywords(line))


def _show(job: "_native.Job[T]", bars: "dict[int, tqdm[Any]]") -> None:
    tasks = job.tasks()
    for ended in bars.keys() - {number for number, *_ in tasks}:
        bars.pop(ended).close()
    for number, label, unit, done, total, status in tasks:
        if number not in bars:
            bars[number] = tqdm(
                desc=label,
                total=total,
                initial=done,
                unit=f" {unit}" if unit else "B",
                unit_scale=total is None or total >= 1000,
                miniters=0,
                delay=_SECONDS_BEFORE_A_BAR,
                leave=False,
            )
        if not bars[number].disable:
            bars[number].set_postfix_str(status, refresh=False)
            bars[number].update(done - bars[number].n)
