"""Builds one of CubeCL's CUDA kernels for the host. The mock driver runs this on a first launch.

CubeCL writes one operation a line and names each result, so patterns are enough to follow it.
"""

import os
import re
import sys

SIGNATURE = re.compile(r'extern "C" __global__ void __launch_bounds__\(\d+\)\s+(\w+)\((.*)\) \{')
SHARED = re.compile(r"extern __shared__ __align__\(\d+\) char (\w+)\[\];")
POINTER = re.compile(r"\* const (\w+) = ([^;]*);")
ACCESS = re.compile(r"(?<== )\*(\w+)(?=;)|(?<![\w)])\*(\w+)(?= = )")
ATOMIC = re.compile(
    r'asm volatile\("atom\.relaxed\.(add|min|max)\.[fus]\d+ .*"\((\w+)\), "\w"\((\w+)\) *\);'
)
BARRIER = re.compile(r"__sync|_sync\(")
# Loads, casts, constants and choices are not arithmetic.
ARITHMETIC = re.compile(
    r"\b(?:float|__nv_bfloat16|(__nv_bfloat162)) const \w+ = "
    r"(?:\w+ [-+*/] \w+|(fma|__hfma)\(.*\)|(?!float|__nv_bfloat16|__shfl)\w+\(.*\));"
)


class Parameter:
    def __init__(self, declaration: str) -> None:
        *words, self.name = declaration.removeprefix("__grid_constant__ ").split()
        self.element = words[0]
        self.is_buffer = "*" in declaration and not self.name.startswith("dynamic_meta")
        self.is_constant = "const*" in words
        self.type = " ".join(word for word in words if word != "__restrict__")


def pointers_into(roots: dict[str, str], body: str) -> dict[str, set[str]]:
    """For each pointer, the buffers that it may point into."""
    pointers = {name: {buffer} for name, buffer in roots.items()}
    for name, value in POINTER.findall(body):
        if buffers := {
            each for word in re.findall(r"\w+", value) for each in pointers.get(word, ())
        }:
            pointers[name] = buffers
    return pointers


def buffers_read(pointers: dict[str, set[str]], body: str) -> set[str]:
    """Any use of a pointer counts, other than storing through it or deriving another from it."""
    uses = re.sub(r"\*\w+ = |store_matrix_sync\(.*", "", POINTER.sub("", body))
    return {buffer for word in set(re.findall(r"\w+", uses)) for buffer in pointers.get(word, ())}


def with_bounds_checks(pointers: dict[str, set[str]], body: str) -> str:
    def checked(access: re.Match[str]) -> str:
        name = access[1] or access[2]
        if len(buffers := pointers.get(name, ())) != 1:
            return access[0]
        return f"*emulation::inside(emulation::machine->{min(buffers)}, {name})"

    return ACCESS.sub(checked, body)


def with_flop_counts(body: str) -> str:
    """One count for each run of statements without a branch, since each costs time to compile."""

    def counted(run: re.Match[str]) -> str:
        flop = sum(2 if pair or fused else 1 for pair, fused in ARITHMETIC.findall(run[0]))
        return f"{run[0]}emulation::machine->flop += {flop};\n" if flop else run[0]

    return re.sub(
        r"(?m)(?:^(?!.*\b(?:return|break|continue)\b)(?:[^{}\n]|\{[^{}\n]*\})*;\n+)+", counted, body
    )


def for_host(source: str) -> str:
    signature = SIGNATURE.search(source)
    if signature is None:
        sys.exit("mock CUDA: the source has no kernel of CubeCL's")
    parameters = [Parameter(each) for each in signature[2].split(", ")]
    buffers = {f"buffers[{place}]": each for place, each in enumerate(parameters) if each.is_buffer}
    head, body = re.sub(r"#include <.*>", "", source[: signature.end()]), source[signature.end() :]

    roots = {each.name: place for place, each in buffers.items()}
    pointers = pointers_into(roots | dict.fromkeys(SHARED.findall(body), "shared"), body)
    read = buffers_read(pointers, body)
    # CubeCL declares a buffer constant even if it changes it atomically.
    written = {place for place, each in buffers.items() if not each.is_constant}
    written.update(*(pointers[address] for _, address, _ in ATOMIC.findall(body)))
    body = with_bounds_checks(pointers, with_flop_counts(body))
    body = SHARED.sub(r"char *const \1 = emulation::machine->shared.start;", body)
    body = ATOMIC.sub(lambda atom: f"result = atomic{atom[1].title()}({atom[2]}, {atom[3]});", body)

    # The last argument begins with the scalars, and then has each buffer's length.
    lengths = f"static_cast<info_st *>(arguments[{len(parameters) - 1}])->static_meta"
    bindings = "\n".join(
        f"machine->{place} = {{*(char **)arguments[{number}], {lengths}[{number}], sizeof({each.element}), "
        f"{int(place in read or each.is_constant)}, {int(place in written)}}};"
        for number, (place, each) in enumerate(buffers.items())
    )
    arguments = ", ".join(
        f"*({each.type} *)arguments[{place}]" for place, each in enumerate(parameters)
    )
    return f"""{head}{body}
extern "C" __attribute__((visibility("default"))) const emulation::Kernel kernel = {{
    [](emulation::Machine *machine, void **arguments) {{
        emulation::machine = machine;
        machine->buffer_count = {len(buffers)};
        {bindings}
    }},
    [](void **arguments) {{ {signature[1]}({arguments}); }},
    {int(bool(BARRIER.search(body)))},
}};
"""


def main(*arguments: str) -> None:
    """Takes the compiler's command, and then the hash that names the kernel's files."""
    *compiler, name = arguments
    stem = os.path.join(os.environ["MOCK_CUDA_KERNELS"], name)
    with open(f"{stem}.ptx") as ptx:
        source = "".join(
            line.removeprefix("//source ") for line in ptx if line.startswith("//source ")
        )
    # Another process may be building the same kernel.
    partial = f"{stem}.{os.getpid()}"
    with open(partial, "w") as translated:
        translated.write(for_host(source))
    os.rename(partial, f"{stem}.cpp")
    if os.spawnvp(os.P_WAIT, compiler[0], [*compiler, f"{stem}.cpp", "-o", partial]) != 0:
        sys.exit(1)
    os.rename(partial, f"{stem}.so")


if __name__ == "__main__":
    main(*sys.argv[1:])
