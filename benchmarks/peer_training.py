"""PyTorch's training step, eager or compiled, on the CPU or a GPU."""

from argparse import Namespace

import torch
from torch.nn import functional

import peer_network
from peer_timing import Result, rate


def train(options: Namespace) -> Result:
    """Whole steps with all three losses, on one batch that is already on the device."""
    size, device = options.batch_size, options.device
    model = peer_network.build(options.sizes, options.channels_last).to(device).train()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=1e-5, fused=True)
    with torch.device(device):
        boards = (torch.rand(size, 18, 8, 8) < 0.1).float()
        moves, bins = torch.randint(1880, (size,)), torch.randint(11, (size,))
        labels, outcomes = (torch.rand(size, 2021) < 0.02).float(), torch.randn(size)

    def total_loss() -> torch.Tensor:
        policy, side_info, value = model(boards, bins, bins)
        loss = functional.cross_entropy(policy, moves) + functional.mse_loss(value, outcomes)
        return loss + functional.binary_cross_entropy_with_logits(side_info, labels)

    # Inductor fuses its own random numbers into the kernels, which can be the slower way on a CPU.
    inductor = {"fallback_random": options.eager_dropout}
    forward = torch.compile(total_loss, options=inductor) if options.compile else total_loss

    def step() -> int:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=options.precision == "bf16"):
            loss = forward()
        loss.backward()
        optimiser.step()
        return int(size)

    # Compiling, and cuDNN's trials of its algorithms, happen while warming up.
    if device == "cpu":
        positions = rate(step, options.seconds)
    else:
        positions = rate(step, options.seconds, warm_up_rounds=3, wait=torch.cuda.synchronize)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return {"rate": positions, "parameters": parameters, "batch_size": size}
