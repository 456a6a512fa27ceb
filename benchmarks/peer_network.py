"""The `maia2` package's network, at any of playlike's sizes and with playlike's weights."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from maia2 import main as maia2
from maia2 import utils

from peer_timing import CORES

# In the form of a playlike config's `[model]` table.
Sizes = dict[str, Any]

# Each part of a tensor's name in the package, then in playlike. They are replaced in turn.
RENAMES = {
    "chess_cnn.conv1.": "tower.stem.",
    "chess_cnn.bn1.": "tower.stem.",
    "chess_cnn.conv_last.": "tower.output.",
    "chess_cnn.bn_last.": "tower.output.",
    "chess_cnn.layers.": "tower.blocks.",
    ".conv1.": ".first.",
    ".bn1.": ".first.",
    ".conv2.": ".second.",
    ".bn2.": ".second.",
    "to_patch_embedding.0.": "tokens.project.",
    "to_patch_embedding.1.": "tokens.norm.",
    "pos_embedding": "tokens.positions",
    ".elo_layers.": ".blocks.",
    ".0.norm.": ".attention.norm.",
    ".0.to_qkv.": ".attention.qkv.",
    ".0.elo_query.": ".attention.skill_query.",
    ".0.to_out.0.": ".attention.output.",
    ".1.net.0.": ".feed_forward.norm.",
    ".1.net.1.": ".feed_forward.hidden.",
    ".1.net.4.": ".feed_forward.output.",
    "last_ln.": "summary_norm.",
    "fc_1.": "heads.policy.",
    "fc_2.": "heads.side_info.",
    "fc_3_1.": "heads.value_hidden.",
    "fc_3.": "heads.value.",
    "elo_embedding.weight": "ratings",
}


def set_up_torch() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(CORES)
    # Trained weights can give subnormal numbers, which are slow.
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    # playlike's f32 may multiply in TF32 on a GPU, and so may PyTorch's.
    torch.backends.cuda.matmul.allow_tf32 = True


def build(sizes: Sizes, channels_last: bool) -> torch.nn.Module:
    set_up_torch()
    tower, transformer = sizes["tower"], sizes["transformer"]
    config = SimpleNamespace(
        input_channels=18,
        dim_cnn=tower["channels"],
        num_blocks_cnn=tower["blocks"],
        vit_length=tower["output_channels"],
        dim_vit=transformer["width"],
        num_blocks_vit=0,
        elo_dim=sizes["embedding"],
    )
    model = maia2.MAIA2Model(1880, utils.create_elo_dict(), config)
    # The model class fixes attention at 16 heads of 64, and the transformer class does not.
    model.transformer = maia2.Transformer(
        dim=transformer["width"],
        depth=transformer["blocks"],
        heads=transformer["heads"],
        dim_head=transformer["head_width"],
        mlp_dim=transformer.get("feed_forward", transformer["width"]),
        dropout=0.1,
        elo_dim=2 * sizes["embedding"],
    )
    if channels_last:
        model.to(memory_format=torch.channels_last)
        # The package reshapes the tower's input and output with `view`, in the plain layout.
        model.chess_cnn.register_forward_pre_hook(
            lambda _module, inputs: inputs[0].contiguous(memory_format=torch.channels_last)
        )
        model.chess_cnn.register_forward_hook(lambda _module, _input, output: output.contiguous())
    return model


def load(folder: Path, channels_last: bool) -> torch.nn.Module:
    """A playlike model folder, less its prototypes and its matcher."""
    from safetensors.torch import load_file

    model = build(json.loads((folder / "config.json").read_text())["architecture"], channels_last)
    weights = load_file(folder / "model.safetensors")
    for theirs, tensor in model.state_dict().items():
        name = theirs
        for part, replacement in RENAMES.items():
            name = name.replace(part, replacement)
        if ".bn" in theirs or "norm." in name:
            name = name.replace(".weight", ".gamma").replace(".bias", ".beta")
        if not name.endswith("num_batches_tracked"):
            is_linear = tensor.dim() == 2 and name.endswith(".weight")
            tensor.copy_(weights[name].T if is_linear else weights[name])
    return model
