"""What becomes of compiled kernels: they fit in their registers, and outlive a rebuild of playlike."""

import json
import os
import re
import subprocess
from dataclasses import replace

from .runs import CheckFailed, Mock, of_kind, require
from .toolkit import CUDA, ROOT

KERNEL = re.compile(r"#\[cube\(launch[^\]]*\][^{]*?fn (\w+)")
# An ELF note's name size, its size, its type, which is NT_GNU_BUILD_ID, and its name.
BUILD_ID = re.compile(rb"\x04\0\0\0[\x08\x10\x14\x20]\0\0\0\x03\0\0\0GNU\0")


def own_kernels() -> set[str]:
    sources = ROOT.glob("model/src/ops/gpu/**/*.rs")
    return {name for source in sources for name in KERNEL.findall(source.read_text())}


def check_spills(mock: Mock, *, all_are_used: bool) -> None:
    """Of each variant of playlike's own kernels that any run has loaded."""
    lines = (
        line for trace in mock.folder.glob("*.trace") for line in trace.read_text().splitlines()
    )
    loads = {
        each["hash"]: each["name"] for each in map(json.loads, lines) if each["kind"] == "load"
    }
    own, most_registers = own_kernels(), 0
    # CubeCL appends a kernel's types to its name.
    variants = {key: name for key, name in loads.items() if name.startswith(tuple(own))}
    unused = [name for name in own if not any(each.startswith(name) for each in variants.values())]
    require(variants and not (all_are_used and unused), f"no run has used the kernels {unused}")
    for key, name in variants.items():
        ptx = mock.toolkit.kernels / f"{key}.ptx"
        ptxas = [str(CUDA / "bin/ptxas"), "-v", "-arch=sm_90a", "-o", os.devnull, str(ptx)]
        report = subprocess.run(ptxas, capture_output=True, text=True, check=False).stderr
        registers = re.search(
            r" 0 bytes spill stores, 0 bytes spill loads.*Used (\d+) registers", report, re.DOTALL
        )
        require(registers, f"{name} spills registers, or does not assemble: {ptx}\n{report}")
        most_registers = max(most_registers, int(registers[1]) if registers else 0)
    print(
        f"{len(variants)} variants of our kernels: no spills, and at most {most_registers} registers"
    )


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
    mock.run("before-rebuild", "doctor").succeeded()
    doctor = rebuilt.run("rebuilt", "doctor").succeeded()
    loads, compilations = (len(of_kind(doctor.events, kind)) for kind in ("load", "compile"))
    doctor.require(
        loads and not compilations, f"compiled {compilations} of its {loads} kernels again"
    )
