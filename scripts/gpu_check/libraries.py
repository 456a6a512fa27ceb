"""Finds CUDA's headers and NVIDIA's libraries, in a toolkit or in PyTorch's wheels."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path


def wheels() -> list[Path]:
    nvidia = importlib.util.find_spec("nvidia")
    roots = (nvidia.submodule_search_locations or []) if nvidia else []
    return [wheel for root in roots for wheel in sorted(Path(root).iterdir())]


def toolkits() -> list[Path]:
    named = [Path(os.environ[name]) for name in ("CUDA_PATH", "CUDA_HOME") if os.environ.get(name)]
    of_nvcc = [Path(nvcc).resolve().parents[1]] if (nvcc := shutil.which("nvcc")) else []
    return [*named, *of_nvcc, Path("/usr/local/cuda")]


def variables() -> dict[str, str]:
    """What playlike needs in its environment."""
    # The wheels' libraries come first, so that playlike is timed with the same ones as PyTorch.
    folders = [root / lib for root in wheels() + toolkits() for lib in ("lib", "lib64")]
    paths = [str(folder) for folder in folders if folder.is_dir()]
    paths += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    found = {"LD_LIBRARY_PATH": ":".join(dict.fromkeys(paths))}
    # A toolkit's headers come first, since PyTorch installs only some of the wheels that hold them.
    for root in toolkits() + wheels():
        if (root / "include/cuda_fp16.h").exists():
            return found | {"CUDA_PATH": str(root)}
    return found


def gpus() -> str:
    query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=10).strip()
    except (OSError, subprocess.SubprocessError) as error:
        return f"no GPU was found: {error}"
