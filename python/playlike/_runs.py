"""Training from a config."""

import json
from collections.abc import Mapping
from typing import Any

from . import _native
from ._jobs import StrPath, finish, request


def run(
    config: StrPath,
    *,
    out: StrPath | None = None,
    set: Mapping[str, object] | None = None,
    device: str = "auto",
    from_run: StrPath | None = None,
    accept: bool = False,
    dry_run: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """Trains whatever a config's run has not done yet, then sweeps, as `playlike run` does.

    Ctrl-C saves a checkpoint and raises `KeyboardInterrupt`. The same call then goes on from there.

    Args:
        config: a TOML file.
        out: the run folder, which `Model.load` then opens. By default `runs/` and the config's name.
        set: settings that replace the file's, such as `{"population.steps": 100}`.
        device: as in `Model.load`.
        from_run: another run, of which every stage and dataset is reused that the settings do not touch.
        accept: ends a stage that was stopped at its checkpoint.
        dry_run: only checks all that the run would, and estimates its time and memory.
        force: lets the run replace files of another kind in its folder.

    Returns:
        The command's JSON: a sweep's `rows`, `players` and `report`, or a dry run's `config` and `stages`.
    """
    settings = request(
        config=config,
        out=out,
        set=dict(set or {}),
        device=device,
        from_run=from_run,
        accept=accept,
        dry_run=dry_run,
        force=force,
    )
    return dict(json.loads(finish(_native.run(settings))))
