"""The rows of `compare`: playlike's step, its target, and the peers that could do the same work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Peer:
    # The step of peer.py, and its flags.
    step: str
    settings: tuple[str, ...] = ()
    # A step to run once beforehand, whose time and memory do not count.
    set_up: str | None = None


@dataclass(frozen=True)
class Row:
    step: str
    unit: str
    # The least ratio to the fastest of `peers`, in no more memory than it takes.
    target: float | None
    peers: dict[str, Peer]
    one_core: bool = False


def eager(step: str) -> dict[str, Peer]:
    return {"pytorch": Peer(step), "pytorch-channels-last": Peer(step, ("--channels-last",))}


def transformers(step: str) -> dict[str, Peer]:
    kinds = ("sdpa", "eager")
    return {f"transformers-{kind}": Peer(step, (f"--attention={kind}",)) for kind in kinds}


# On a CPU, Inductor lays convolutions out channels-last in any case.
COMPILED = ("--compile", "--channels-last")
TRAINING = eager("train") | {
    "torch.compile": Peer("train", COMPILED),
    "torch.compile-eager-dropout": Peer("train", (*COMPILED, "--eager-dropout")),
}
ONNX = {"onnxruntime": Peer("predict_onnx", set_up="export_onnx")}
ADAM = {
    f"pytorch-adam-{rate}": Peer("adam", (f"--learning-rate={rate}", "--channels-last"))
    for rate in (0.1, 0.3, 1, 3)
}
LBFGS = {"pytorch-lbfgs": Peer("lbfgs", ("--channels-last",))}
GEMM = {"pytorch": Peer("gemm_torch"), "numpy": Peer("gemm_numpy")}

ROWS = {
    # No target, since the work is unlike: playlike stores games, and the peer a FEN for each position.
    "prepare": Row("prepare", "positions/s", None, {"maia2": Peer("prepare")}),
    "prepare_one_thread": Row(
        "prepare", "games/s", 40, {"python-chess": Peer("parse")}, one_core=True
    ),
    "batches": Row("batches", "positions/s", 120, {"maia2": Peer("batches")}, one_core=True),
    "train_small": Row("train_small", "positions/s", 2, TRAINING),
    "train_paper": Row("train_paper", "positions/s", 2, TRAINING),
    "predict_batch": Row("predict_batch", "positions/s", 2.2, eager("predict_batch") | ONNX),
    "predict_one": Row("predict_one", "positions/s", 1.7, eager("predict_one") | ONNX),
    "adapt": Row("adapt", "players/s", 5, ADAM | LBFGS),
    "gemm": Row("gemm", "GFLOP/s", 0.8, GEMM),
    "text_score": Row("text_score", "tokens/s", 1, transformers("text_score")),
    "text_lora": Row("text_lora", "tokens/s", 1, transformers("text_lora")),
}
