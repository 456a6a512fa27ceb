"""Fitting one embedding with PyTorch's optimisers, on all of a player's positions at each pass."""

import contextlib
import math
from argparse import Namespace
from collections.abc import Callable

import pandas
import torch
from maia2 import inference, utils

import peer_network
from peer_timing import Result, rate

# Without a loss to stop at, Adam takes this many steps, and so sets that loss for everyone.
ADAM_STEPS = 100
MOST_PASSES = 300

# Gives the loss and leaves its gradient on the embedding, as PyTorch's optimisers expect.
Closure = Callable[[], torch.Tensor]
Optimise = Callable[[torch.Tensor, Closure], None]


class Finished(Exception):
    """Ends a fit at once, even in the middle of a line search."""


class Player:
    def __init__(self, options: Namespace) -> None:
        self.model = peer_network.load(options.model, options.channels_last)
        self.model.eval().requires_grad_(False)
        indices, bins, _ = inference.prepare()
        rows = pandas.read_csv(options.positions)
        encoded = [inference.preprocessing(fen, 0, 0, bins, indices) for fen in rows["board"]]
        self.boards, legal = (torch.stack([each[part] for each in encoded]) for part in (0, 3))
        as_white = [
            move if " w " in fen else utils.mirror_move(move)
            for fen, move in zip(rows["board"], rows["move"], strict=True)
        ]
        self.played, self.illegal = torch.tensor([indices[move] for move in as_white]), legal == 0
        self.bin = utils.map_to_category(int(rows["active_elo"].mean()), bins)

    def fit(self, optimise: Optimise, goal: float, most_passes: int) -> list[float]:
        """Each pass's loss. The embedding starts at the rating's, and fills both slots."""
        model, losses = self.model, []
        embedding = model.elo_embedding.weight[self.bin].clone().requires_grad_()
        features = model.chess_cnn(self.boards).flatten(2)
        tokens = model.to_patch_embedding(features) + model.pos_embedding

        def closure() -> torch.Tensor:
            pooled = model.transformer(tokens, embedding.repeat(len(tokens), 2)).mean(dim=1)
            logits = model.fc_1(model.last_ln(pooled)).masked_fill(self.illegal, -math.inf)
            loss = torch.nn.functional.cross_entropy(logits, self.played)
            losses.append(loss.item())
            if losses[-1] <= goal or len(losses) == most_passes:
                raise Finished
            embedding.grad = None
            loss.backward()
            return loss.detach()

        with contextlib.suppress(Finished):
            optimise(embedding, closure)
        return losses


def timed(options: Namespace, optimise: Optimise) -> Result:
    player, losses = Player(options), list[float]()
    has_goal = options.until_loss is not None
    goal, passes = (options.until_loss, MOST_PASSES) if has_goal else (-math.inf, ADAM_STEPS + 1)

    def fit() -> int:
        losses[:] = player.fit(optimise, goal, passes)
        return 1

    # Two passes warm up as well as a whole fit does.
    player.fit(optimise, goal, most_passes=2)
    players = rate(fit, options.seconds, warm_up_rounds=0)
    return {"rate": players, "passes": len(losses), "starting_loss": losses[0], "loss": min(losses)}


def adam(options: Namespace) -> Result:
    def optimise(embedding: torch.Tensor, closure: Closure) -> None:
        optimiser = torch.optim.Adam([embedding], lr=options.learning_rate)
        while True:
            optimiser.step(closure)

    return timed(options, optimise)


def lbfgs(options: Namespace) -> Result:
    def optimise(embedding: torch.Tensor, closure: Closure) -> None:
        # It remembers every step, and only the closure tells it to stop.
        torch.optim.LBFGS(
            [embedding],
            line_search_fn="strong_wolfe",
            max_iter=MOST_PASSES,
            history_size=MOST_PASSES,
            tolerance_grad=0,
            tolerance_change=0,
        ).step(closure)

    return timed(options, optimise)
