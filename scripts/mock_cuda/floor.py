"""The least memory traffic of a bf16 training step, and the arithmetic of its matrix products.

Every layer reads each input once and writes each output once, forward and backward. Activations
and their gradients are bf16. The transformer's residual stream, logits, master weights, their
gradients and AdamW's moments are f32. A gradient that two branches share is read once more.
Dropout masks are recomputed, and vectors as small as a norm's statistics are left out.
"""

from collections import Counter
from itertools import pairwise
from typing import Any

BF16, F32 = 2, 4
SQUARES, TAPS, RATING_BINS = 64, 9, 11
BOARD_PLANES, MOVES, SIDE_INFO = 18, 1880, 2021
FACT_PLANES, FACTS_OF_MOVE, FACTS_OF_CONTEXT, MOVE_SLOTS = 28, 44, 11, 64


class Floor:
    """Of the network that `architecture` in a model's config.json describes."""

    def __init__(self, model: dict[str, Any], positions: int) -> None:
        self.bytes: Counter[str] = Counter()
        self.product_flop = self.parameters = 0
        self.positions, self.model = positions, model
        self.width: int = model["transformer"]["width"]

        by_squares, channels = model["tokens"] == "squares", model["tower"]["output_channels"]
        tokens, patch = (SQUARES, channels) if by_squares else (channels, SQUARES)
        self.tower(FACT_PLANES if by_squares else BOARD_PLANES)
        self.transformer(tokens, patch)
        self.value_head()
        if by_squares:
            self.move_policy()
        else:
            self.classifier(MOVES)
            self.classifier(SIDE_INFO)
        self.parameters += RATING_BINS * model["embedding"]
        # It reads the weight, its gradient and two moments, and writes all but the gradient.
        self.bytes["AdamW"] += 7 * F32 * self.parameters

    def product(
        self,
        layer: str,
        rows: int,
        inputs: int,
        outputs: int,
        taps: int = 1,
        *,
        output_size: int = BF16,
        input_learns: bool = True,
    ) -> None:
        """Forward: x and w in, y out. Backward: x, w and dy in, dw and dx out."""
        products, weights = 3 if input_learns else 2, taps * inputs * outputs
        self.bytes[layer] += products * (rows * inputs * BF16 + weights * F32)
        self.bytes[layer] += 2 * rows * outputs * output_size
        self.product_flop += products * 2 * rows * weights
        self.parameters += weights

    def tower(self, planes: int) -> None:
        sizes, rows = self.model["tower"], self.positions * SQUARES
        channels, blocks = sizes["channels"], sizes["blocks"]
        widths = [planes, *[channels] * (2 * blocks + 1), sizes["output_channels"]]
        for place, (inputs, outputs) in enumerate(pairwise(widths)):
            self.product("convolution", rows, inputs, outputs, TAPS, input_learns=place > 0)
            # Forward: x in, y out. Backward: x and dy in, dx out.
            self.bytes["batch norm"] += 5 * rows * outputs * BF16
        # A skip is read forward, and backward for the ReLU. Its gradient is written, and is read
        # where the branches meet.
        self.bytes["batch norm"] += 4 * blocks * rows * channels * BF16

    def layer_norm(self, rows: int, input_size: int, output_size: int) -> None:
        """Forward: x in, y out. Backward: x and dy in, dx out."""
        self.bytes["layer norm"] += rows * self.width * (3 * input_size + 2 * output_size)

    def activation(self, elements: int) -> None:
        """With its dropout. Forward: x in, y out. Backward: x and dy in, dx out."""
        self.bytes["GELU and ReLU"] += 5 * elements * BF16

    def residual_sum(self, rows: int) -> None:
        """Forward: the stream and the branch in, the stream out. Backward: the stream's gradient
        in and the branch's out, and the first once more where the two meet."""
        self.bytes["residual sum"] += rows * self.width * (4 * F32 + 2 * BF16)

    def transformer(self, tokens: int, patch: int) -> None:
        sizes, rows, width = self.model["transformer"], self.positions * tokens, self.width
        inner, hidden = sizes["heads"] * sizes["head_width"], sizes.get("feed_forward", width)
        self.product("linear", rows, patch, width)
        self.layer_norm(rows, BF16, F32)
        for _ in range(sizes["blocks"]):
            self.layer_norm(rows, F32, BF16)
            self.product("linear", rows, width, 3 * inner)
            self.product("linear", self.positions, 2 * self.model["embedding"], inner)
            # Forward: q, k and v in, y out. Backward: those and dy in, three gradients out.
            self.bytes["attention"] += (11 * rows + 3 * self.positions) * inner * BF16
            self.product("linear", rows, inner, width)
            self.residual_sum(rows)
            self.layer_norm(rows, F32, BF16)
            self.product("linear", rows, width, hidden)
            self.activation(rows * hidden)
            self.product("linear", rows, hidden, width)
            self.residual_sum(rows)
        self.layer_norm(rows, F32, BF16)
        self.layer_norm(self.positions, F32, BF16)

    def value_head(self) -> None:
        self.product("linear", self.positions, self.width, self.model["value_hidden"])
        self.activation(self.positions * self.model["value_hidden"])

    def loss(self, classes: int) -> None:
        """Forward: the logits in. Backward: the logits in, their gradient out."""
        self.bytes["loss"] += 3 * self.positions * classes * F32

    def classifier(self, classes: int) -> None:
        self.product("linear", self.positions, self.width, classes, output_size=F32)
        self.loss(classes)

    def move_policy(self) -> None:
        hidden, traits = self.model["policy_hidden"], self.model["embedding"]
        squares, moves = self.positions * SQUARES, self.positions * MOVE_SLOTS
        for outputs in (hidden, traits):
            self.product("linear", moves, FACTS_OF_MOVE, outputs, input_learns=False)
            self.product("linear", self.positions, self.width + FACTS_OF_CONTEXT, outputs)
            self.product("linear", moves, hidden, outputs)
        for _ in ("origin", "target"):
            self.product("linear", squares, self.width, hidden)
        # Joining a move's two squares and its facts, with a GELU: three inputs, each read twice
        # and given a gradient, and an output and its gradient. Then the same for scoring its traits.
        self.bytes["move policy"] += (6 * squares + 5 * moves) * hidden * BF16
        self.activation(moves * hidden)
        self.bytes["move policy"] += moves * (6 * traits * BF16 + 2 * F32)
        self.loss(MOVE_SLOTS)
