"""Timing PyTorch by the rule of `playlike bench`, and the peer's training step.

Run alone, as the GPU check does, it prints that step's speed in the better memory layout:
peer_timing.py SIZES BATCH_SIZE cpu|cuda f32|bf16
"""

import json
import sys
import time
from collections.abc import Callable

import torch

import peer_network


def set_up() -> None:
    torch.manual_seed(0)
    # Trained weights can give subnormal numbers, which are slow.
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    # playlike's f32 may multiply in TF32 on a GPU, and so may PyTorch's.
    torch.backends.cuda.matmul.allow_tf32 = True


def rate(work: Callable[[], int], seconds: float, device: str = "cpu") -> float:
    """Items a second, where `work` gives the number that it did."""
    on_gpu = device != "cpu"
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    for _ in range(3 if on_gpu else 1):
        work()
        wait()
    start = time.perf_counter()
    items = work()
    while time.perf_counter() - start < seconds:
        items += work()
    wait()
    return items / (time.perf_counter() - start)


def training(
    model: torch.nn.Module, size: int, seconds: float, device: str = "cpu", precision: str = "f32"
) -> dict[str, float]:
    """Whole steps with all three losses, on one batch that is already on the device."""
    model, losses = model.to(device).train(), torch.nn.functional
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=1e-5, fused=True)
    with torch.device(device):
        boards = (torch.rand(size, 18, 8, 8) < 0.1).float()
        moves, bins = torch.randint(1880, (size,)), torch.randint(11, (size,))
        labels, outcomes = (torch.rand(size, 2021) < 0.02).float(), torch.randn(size)

    def step() -> int:
        with torch.autocast(device, torch.bfloat16, enabled=precision == "bf16"):
            policy, side_info, value = model(boards, bins, bins)
            loss = losses.cross_entropy(policy, moves) + losses.mse_loss(value, outcomes)
            loss = loss + losses.binary_cross_entropy_with_logits(side_info, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return size

    parameters = sum(parameter.numel() for parameter in model.parameters())
    return {"rate": rate(step, seconds, device), "parameters": parameters}


def main(sizes: str, batch_size: str, device: str, precision: str) -> None:
    set_up()
    models = (peer_network.build(json.loads(sizes), layout) for layout in (False, True))
    results = [training(model, int(batch_size), 3, device, precision) for model in models]
    print(json.dumps(max(results, key=lambda each: each["rate"]) | {"torch": torch.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
