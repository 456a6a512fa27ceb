"""Installs NVIDIA's wheels, builds the mock against them, and sets a process up to use it."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WHEELS = TARGET / "cuda-toolkit"
CUDA = WHEELS / "nvidia/cu13"
CACHE = TARGET / "cuda-mock"

REQUIREMENTS = [
    *(f"nvidia-cuda-{part}==13.0.*" for part in ("nvrtc", "runtime", "crt", "cccl", "nvcc")),
    "nvidia-cublas==13.1.*",
    "nvidia-cudnn-cu13==9.19.*",
    "nvidia-nccl-cu13==2.28.*",
]

FAULTS = {
    "no-driver": "there is no driver",
    "old-driver": "the driver is for CUDA 12.4",
    "old-gpu": "the compute capability is 7.0",
    "no-nvrtc": "NVRTC is missing",
    "new-nvrtc": "NVRTC is newer than the driver",
    "no-headers": "CUDA_PATH has no headers",
    "no-cudnn": "cuDNN is missing",
    "wrong-cudnn": "cuDNN gives wrong numbers",
    "wrong-cudnn-gradient": "only its gradient of the filters is wrong",
    "failing-cudnn": "its convolutions return an error",
    "no-cublaslt": "cuBLASLt is missing",
    "wrong-cublaslt": "cuBLASLt gives wrong numbers",
    "failing-cublaslt": "its products return an error",
    "no-nccl": "NCCL is missing",
    "wrong-nccl": "NCCL gives wrong numbers",
    "lost-stream-wait": "cuStreamWaitEvent does nothing",
    "lost-context-wait": "cuCtxWaitEvent does nothing",
}


class Library(NamedTuple):
    """Each has a folder of its own, so that it can be left off the loader's path."""

    name: str
    file: str
    sources: str
    # NVIDIA's own, which it is in front of.
    real: Path | None = None


# NVIDIA's libraries look for libcuda.so.1, and would call its private functions. cudarc takes this too.
DRIVER = Library("driver", "libcuda.so", "driver/*.cpp")
LIBRARIES = [
    DRIVER,
    Library("nvrtc", "libnvrtc.so.13", "libraries/nvrtc.cpp", CUDA / "lib"),
    Library("cudnn", "libcudnn.so.9", "libraries/cudnn*.cpp", WHEELS / "nvidia/cudnn/lib"),
    Library("cublaslt", "libcublasLt.so.13", "libraries/cublaslt*.cpp", CUDA / "lib"),
    Library("nccl", "libnccl.so.2", "libraries/nccl.cpp"),
]

# CubeCL reinterprets values through references, and gives a kernel one buffer twice.
KERNEL_COMPILER = "g++ -std=c++20 -O1 -w -fPIC -fvisibility=hidden -fno-strict-aliasing -fwrapv"
KERNEL_COMPILER += " -fno-exceptions -fno-gnu-unique -D__restrict__= -pipe"


def digest(patterns: Iterable[str]) -> str:
    files = sorted(file for pattern in patterns for file in HERE.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


class Toolkit:
    """Whatever is missing is installed or built. Folders are named after their sources' hash."""

    def __init__(self) -> None:
        common = ["toolkit.py", "emulation/*"]
        self.libraries = CACHE / f"libraries-{digest([*common, 'driver/*', 'libraries/*'])}"
        self.kernels = CACHE / f"kernels-{digest([*common, 'translate.py'])}"
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install_wheels()
            if not (self.libraries / "complete").exists():
                self.build_libraries()
            self.kernels.mkdir(exist_ok=True)

    def build_libraries(self) -> None:
        shutil.rmtree(self.libraries, ignore_errors=True)
        driver = self.libraries / DRIVER.name / DRIVER.file
        for library in LIBRARIES:
            output = self.libraries / library.name / library.file
            output.parent.mkdir(parents=True)
            command: list[str | Path] = [
                "g++",
                "-std=c++20",
                "-O2",
                "-ftree-vectorize",
                "-shared",
                "-fPIC",
            ]
            command += [
                "-Wall",
                "-Wextra",
                "-Werror",
                "-Wno-deprecated-declarations",
                "-Wno-unused-function",
            ]
            command += [f"-isystem{folder}" for folder in WHEELS.glob("nvidia/*/include")]
            command += [f"-Wl,-soname,{library.file},-Bsymbolic,-z,nodelete,-z,defs", "-o", output]
            command += sorted(HERE.glob(library.sources))
            if library != DRIVER:
                command += [driver, f"-Wl,-rpath,{driver.parent}"]
            if library.real:
                command += [f'-DREAL_LIBRARY="{library.real / library.file}"']
            subprocess.run(command, check=True)
        # NVRTC loads this by name, and the folder that it is in must stay off the loader's path.
        for builtins in CUDA.glob("lib/libnvrtc-builtins.so.*"):
            (self.libraries / "nvrtc" / builtins.name).symlink_to(builtins)
        # For the same reason, CUDA_PATH has nothing but the headers.
        (self.libraries / "headers").mkdir()
        (self.libraries / "headers/include").symlink_to(CUDA / "include")
        (self.libraries / "complete").touch()

    def environment(self, faults: Sequence[str] = ()) -> dict[str, str]:
        present = [each.name for each in LIBRARIES if f"no-{each.name}" not in faults]
        compiler = [
            sys.executable,
            "-I",
            "-S",
            str(HERE / "translate.py"),
            *KERNEL_COMPILER.split(),
        ]
        compiler += ["-include", str(HERE / "emulation/cuda.h"), "-shared", "-nostdlib"]
        return {
            "CUDA_PATH": str(self.libraries / ("" if "no-headers" in faults else "headers")),
            "LD_LIBRARY_PATH": ":".join(str(self.libraries / name) for name in present),
            "MOCK_CUDA_COMPILER": shlex.join(compiler),
            "MOCK_CUDA_FAULTS": ",".join(faults),
            "MOCK_CUDA_KERNELS": str(self.kernels),
        }


def install_wheels() -> None:
    installed, wanted = WHEELS / "requirements.txt", "\n".join(REQUIREMENTS)
    if installed.exists() and installed.read_text() == wanted:
        return
    shutil.rmtree(WHEELS, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", f"--target={WHEELS}"]
    subprocess.run([*pip, *REQUIREMENTS], check=True)
    installed.write_text(wanted)
