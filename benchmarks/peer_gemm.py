"""A product of square f32 matrices. PyTorch and NumPy bring different BLAS libraries."""

from argparse import Namespace
from collections.abc import Callable

import numpy

from peer_timing import CORES, Result, rate


def timed(options: Namespace, multiply: Callable[[], object]) -> Result:
    def work() -> int:
        multiply()
        return int(2 * options.side**3)

    return {"rate": rate(work, options.seconds) / 1e9, "side": options.side}


def gemm_numpy(options: Namespace) -> Result:
    x = numpy.random.default_rng(0).random((options.side, options.side), numpy.float32)
    product = numpy.empty_like(x)
    return timed(options, lambda: numpy.matmul(x, x, out=product))


def gemm_torch(options: Namespace) -> Result:
    import torch  # Here, so that NumPy is not charged for its memory.

    torch.set_num_threads(CORES)
    x = torch.rand(options.side, options.side)
    product = torch.empty_like(x)
    return timed(options, lambda: torch.mm(x, x, out=product))
