"""Two ranks that sum their gradients by NCCL learn what two that sum them by MPI do."""

import shutil
from collections.abc import Sequence

from .runs import Mock, of_kind
from .stages import require_same_figures

# The sums are the same, and only the rounding of the gradient's norm differs.
TOLERANCE = 1e-4


def has_mpi(mock: Mock) -> bool:
    return b"MPI_Allreduce" in mock.playlike.read_bytes()


def check_ranks(mock: Mock, config: Sequence[str]) -> None:
    if not has_mpi(mock):
        print("ranks: NOT CHECKED, since the binary was built without `mpi`")
        return
    # Each rank has a cache of its own, and the second would compile every kernel again.
    for cache in list(mock.folder.glob("home/kernels/*")):
        stem, _, suffix = cache.name.partition(".")
        shutil.copy(cache, cache.with_name(f"{stem}-rank-1.{suffix}"))

    train = ["train", "population", *config]
    by_mpi = mock.run(
        "mpi", *train, "--out=mpi", ranks=2, PLAYLIKE_DISABLE="all_reduce"
    ).succeeded()
    by_nccl = mock.run("nccl", *train, "--out=nccl", ranks=2).succeeded()
    faulty = mock.run(
        "wrong-nccl", *train, "--out=wrong-nccl", ranks=2, faults=["wrong-nccl"]
    ).succeeded()

    for run in (by_mpi, by_nccl, faulty):
        sums = [event for event in run.last_steps("population") if event.name == "ncclAllReduce"]
        run.require(bool(sums) == (run is by_nccl), f"made {len(sums)} calls of ncclAllReduce")
        run.require(
            len(set(run.json["rank_checksums"])) == 1, "left the ranks with different weights"
        )
    by_nccl.require(
        not of_kind(by_nccl.last_steps("population"), "read"), "reads from the device in a step"
    )
    faulty.require("all_reduce falls back" in faulty.stderr, "did not warn of all_reduce")
    require_same_figures(faulty, by_mpi, TOLERANCE)
    difference = require_same_figures(by_nccl, by_mpi, TOLERANCE)
    print(f"two ranks: NCCL's losses within {difference:.1e} of MPI's")
