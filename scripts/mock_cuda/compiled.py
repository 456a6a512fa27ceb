"""What becomes of compiled kernels: they fit in their registers, and outlive a rebuild of playlike."""

import json
import os
import re
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from .runs import CheckFailed, Mock, of_kind, require
from .toolkit import CUDA, ROOT

KERNEL = re.compile(r"#\[cube\(launch[^\]]*\][^{]*?fn (\w+)")
# An ELF note's name size, its size, its type, which is NT_GNU_BUILD_ID, and its name.
BUILD_ID = re.compile(rb"\x04\0\0\0[\x08\x10\x14\x20]\0\0\0\x03\0\0\0GNU\0")


def own_kernels() -> set[str]:
    sources = ROOT.glob("model/nn/src/ops/gpu/**/*.rs")
    return {name for source in sources for name in KERNEL.findall(source.read_text())}


def spilled(ptx: Path) -> int:
    """Bytes, for an H100."""
    ptxas = [str(CUDA / "bin/ptxas"), "-v", "-arch=sm_90a", "-o", os.devnull, str(ptx)]
    report = subprocess.run(ptxas, capture_output=True, text=True, check=False).stderr
    sizes = re.findall(r"(\d+) bytes spill stores", report)
    require(sizes, f"{ptx} does not assemble:\n{report}")
    return sum(map(int, sizes))


def check_spills(mock: Mock) -> None:
    """Of each variant of playlike's own kernels that any run has loaded."""
    lines = (
        line for trace in mock.folder.glob("*.trace") for line in trace.read_text().splitlines()
    )
    loads = {
        each["hash"]: each["name"] for each in map(json.loads, lines) if each["kind"] == "load"
    }
    own = own_kernels()
    # CubeCL appends a kernel's types to its name.
    variants = {key: name for key, name in loads.items() if name.startswith(tuple(own))}
    paths = {name: mock.toolkit.kernels / f"{key}.ptx" for key, name in variants.items()}
    spills = [
        f"{name}, {size} bytes: {ptx}" for name, ptx in paths.items() if (size := spilled(ptx))
    ]
    require(not spills, "\n  ".join(["these kernels spill registers:", *spills]))
    unused = [name for name in own if not any(each.startswith(name) for each in paths)]
    require(own and not unused, f"no run has used the kernels {unused}")
    print(f"{len(paths)} variants of our kernels have no spills")


def check_rebuilt_binary(mock: Mock) -> None:
    """CubeCL's first key has the build id in it. Its second, the hash of the C++, must then hit."""
    binary = bytearray(mock.playlike.read_bytes())
    note = BUILD_ID.search(binary)
    if note is None:
        raise CheckFailed("the binary has no GNU build id")
    binary[note.end()] ^= 0xFF
    rebuilt = replace(mock, playlike=mock.folder / "playlike-rebuilt")
    rebuilt.playlike.write_bytes(binary)
    rebuilt.playlike.chmod(0o755)
    first = mock.run("before-rebuild", "doctor").succeeded()
    doctor = rebuilt.run("rebuilt", "doctor").succeeded()
    events = of_kind(doctor.events, "compile", "load")
    # Timing may have the second run pick a variant that the first did not.
    known = {event.name for event in of_kind(first.events, "load")}
    compiled = {loaded.name for before, loaded in pairwise(events) if before.kind == "compile"}
    again = sorted(compiled & known)
    is_comparable = any(event.name in known for event in events)
    require(is_comparable, "the rebuilt binary loaded none of the first one's kernels")
    # CubeCL numbers a kernel's shared arrays in an order that changes from one process to the next.
    hint = "has any of them more than one shared array?"
    require(not again, f"a rebuilt binary compiles {', '.join(again)} again; {hint}")
