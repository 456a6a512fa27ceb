"""Times one step of one peer, and prints the result as `playlike bench` would.

The chess steps go through the `maia2` package's own functions and network. Where there is a choice, the
peer gets the easier task: its training batches wait in memory, and its tower runs only once while
it adapts.
"""

import argparse
import contextlib
import importlib
import json
import sys
from pathlib import Path

# Each step is a function of that name. Only its own module is imported, so that ONNX Runtime and
# NumPy are not charged for PyTorch's memory.
MODULES = {
    "prepare": "peer_data",
    "parse": "peer_data",
    "batches": "peer_data",
    "train": "peer_training",
    "predict_batch": "peer_predict",
    "predict_one": "peer_predict",
    "export_onnx": "peer_predict",
    "predict_onnx": "peer_onnx",
    "adam": "peer_adapt",
    "lbfgs": "peer_adapt",
    "gemm_torch": "peer_gemm",
    "gemm_numpy": "peer_gemm",
    "text_score": "peer_text",
    "text_lora": "peer_text",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=MODULES)
    parser.add_argument("--seconds", type=float, default=3)

    work = parser.add_argument_group("the work")
    work.add_argument("--games", type=Path, help="a .pgn.zst file")
    work.add_argument("--positions", type=Path, help="from `playlike bench --save-inputs`")
    work.add_argument("--sizes", type=json.loads, help="a playlike `[model]` table, as JSON")
    work.add_argument("--batch-size", type=int, default=256)
    work.add_argument("--onnx", type=Path, help="the folder that export_onnx writes")
    work.add_argument("--model", type=Path, help="a playlike model folder, to adapt")
    work.add_argument("--until-loss", type=float, help="adapting stops at this mean cross-entropy")
    work.add_argument("--side", type=int, default=2048, help="of gemm's matrices")
    work.add_argument("--language-model", help="a Llama's folder, or its name on Hugging Face")
    work.add_argument("--window", type=int, default=250, help="tokens in each sequence")
    work.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="to train on")
    work.add_argument("--precision", choices=["f32", "bf16"], default="f32", help="to train in")

    settings = parser.add_argument_group("PyTorch's settings")
    settings.add_argument("--channels-last", action="store_true")
    settings.add_argument("--compile", action="store_true", help="train under torch.compile")
    settings.add_argument("--eager-dropout", action="store_true", help="but keep eager's masks")
    settings.add_argument("--attention", choices=["sdpa", "eager"], default="sdpa")
    settings.add_argument("--learning-rate", type=float, default=0.1, help="for adam")
    options = parser.parse_args()

    # The package prints as it works.
    with contextlib.redirect_stdout(sys.stderr):
        result = getattr(importlib.import_module(MODULES[options.step]), options.step)(options)
    libraries = [
        name
        for name in ("torch", "onnxruntime", "numpy", "transformers", "peft")
        if name in sys.modules
    ]
    print(json.dumps(result | {name: sys.modules[name].__version__ for name in libraries}))


if __name__ == "__main__":
    main()
