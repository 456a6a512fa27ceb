"""`doctor` finds every fast path when all is well, and each fault gives its fallback or message."""

from collections.abc import Sequence

from .runs import SKIP_BYTES, Mock, Run, settings

FAST = {
    "convolution": "cudnn",
    "linear": "cublaslt",
    **dict.fromkeys(
        ["batch_norm", "layer_norm", "gelu", "dropout", "attention", "lookup"], "fused"
    ),
    **dict.fromkeys(["move_policy", "cross_entropy", "binary_cross_entropy"], "fused"),
    **dict.fromkeys(["gradient_norm", "adamw"], "fused"),
    "library_ordering": "events",
    "all_reduce": "nccl",
    "resident_features": "device",
}
FALLBACKS = {"convolution": "implicit-gemm", "linear": "stock", "all_reduce": "mpi"}

# Faults that are injected together, and what each operation's reason must then say.
FAULTY_LIBRARIES = [
    (
        ["no-cudnn", "no-cublaslt", "no-nccl"],
        {
            "convolution": "libcudnn.so.9",
            "linear": "libcublasLt.so.13",
            "all_reduce": "libnccl.so.2",
        },
    ),
    (["wrong-cudnn", "failing-cublaslt"], {"convolution": "differ", "linear": "EXECUTION_FAILED"}),
    (["failing-cudnn", "wrong-cublaslt"], {"convolution": "EXECUTION_FAILED", "linear": "differ"}),
    (["wrong-cudnn-gradient"], {"convolution": "differ"}),
]

# What the message must say.
FAULTY_INSTALLATIONS = {
    "no-driver": "driver (libcuda) was not found",
    "old-driver": "the driver is for CUDA 12.4",
    "old-gpu": "compute capability 7.0",
    "no-nvrtc": "libnvrtc.so.13",
    "new-nvrtc": "NVRTC 13.1 is newer than the driver",
    "no-headers": "headers",
}


def require_implementations(doctor: Run, expected: dict[str, str]) -> dict[str, str]:
    """Returns each operation's reason."""
    operations = doctor.json["operations"]
    found = {each["name"]: each["implementation"] for each in operations}
    unexpected = [
        each for each in operations if each["implementation"] != expected.get(each["name"])
    ]
    doctor.require(found == expected, f"has {unexpected or found}")
    doctor.require(doctor.json["check"]["passed"], f"did not pass: {doctor.json['check']}")
    return {each["name"]: each["reason"] for each in operations}


def check_fast_paths(mock: Mock) -> None:
    for precision in ("f32", "bf16"):
        doctor = mock.run(f"doctor-{precision}", "doctor", *settings(f"precision={precision}"))
        require_implementations(doctor.succeeded(), FAST)
        outputs, gradients = (doctor.json["check"][key] for key in ("outputs", "gradients"))
        print(
            f"doctor in {precision}: outputs within {outputs:.1e} of the CPU's, gradients {gradients:.1e}"
        )


def check_ordering(mock: Mock) -> None:
    """Every run is held to its order. This shows that a lost event is seen, and that the switch needs none."""
    faults = ["lost-stream-wait", "lost-context-wait"]
    for fault in faults:
        doctor = mock.run(fault, "doctor", faults=[fault])
        doctor.require("mock CUDA: nothing orders" in doctor.stderr, "got past the mock")
    doctor = mock.run("synchronize", "doctor", faults=faults, PLAYLIKE_DISABLE="library_ordering")
    require_implementations(doctor.succeeded(), FAST | {"library_ordering": "synchronize"})


def check_faulty_libraries(mock: Mock) -> None:
    for faults, reasons in FAULTY_LIBRARIES:
        doctor = mock.run(faults[0], "doctor", faults=faults)
        doctor.require(doctor.status == 0, f"ended with status {doctor.status}")
        given = require_implementations(doctor, FAST | {name: FALLBACKS[name] for name in reasons})
        for name, reason in reasons.items():
            doctor.require(reason in given[name], f"does not say `{reason}` but `{given[name]}`")
            doctor.require(f"{name} falls back" in doctor.stderr, f"did not warn of {name}")


def check_faulty_installations(mock: Mock, config: Sequence[str]) -> None:
    for fault, message in FAULTY_INSTALLATIONS.items():
        asked = mock.run(fault, "run", *config, "--dry-run", faults=[fault])
        is_clear = message in asked.stderr and "panicked" not in asked.stderr
        asked.require(asked.status == 1 and is_clear, f"did not fail with `{message}`")

        auto = mock.run(f"{fault}-auto", "run", *config, "--dry-run", faults=[fault], device="auto")
        auto.succeeded().require("device: cpu" in auto.stderr, "did not take the CPU")
        # Without a driver there may be no GPU either, which is no cause for a warning.
        warned = any(
            line.startswith("warning") and message in line for line in auto.stderr.splitlines()
        )
        auto.require(
            warned == (fault != "no-driver"), "must warn of an unusable GPU, and only of that"
        )


def check_out_of_memory(mock: Mock, config: Sequence[str]) -> None:
    large = settings(
        "population.batch_size=4096", "population.micro_batch_size=4096", "model.tower.channels=256"
    )
    train = ["train", "population", *config, *large, "--out=full"]
    run = mock.run("full", *train, MOCK_CUDA_MIB="256", MOCK_CUDA_SKIP_BYTES=str(SKIP_BYTES))
    is_clear = "population.micro_batch_size" in run.stderr and "panicked" not in run.stderr
    run.require(run.status == 1 and is_clear, "did not name the setting to lower")
