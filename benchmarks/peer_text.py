"""Scoring text and a LoRA step, with `transformers` and `peft` in f32, on random tokens."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import peft
import torch
import transformers

from peer_timing import CORES, Result, rate

# The defaults of `playlike text run`.
LORA = {"r": 4, "lora_alpha": 8, "target_modules": "all-linear", "task_type": "CAUSAL_LM"}


def load(options: Namespace) -> Any:  # noqa: ANN401
    torch.set_num_threads(CORES)
    return transformers.AutoModelForCausalLM.from_pretrained(
        options.language_model, dtype=torch.float32, attn_implementation=options.attention
    )


def timed(options: Namespace, model: Any, use: Callable[[Any], None]) -> Result:  # noqa: ANN401
    """`use` gets each batch's mean loss. One more token is drawn than is predicted."""
    tokens = torch.randint(model.config.vocab_size, (options.batch_size, 1 + options.window))

    def work() -> int:
        logits = model(input_ids=tokens[:, :-1], use_cache=False).logits
        use(torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten()))
        return int(options.batch_size * options.window)

    sizes = {"batch_size": options.batch_size, "window": options.window}
    return sizes | {"rate": rate(work, options.seconds)}


def text_score(options: Namespace) -> Result:
    model = load(options).eval()
    with torch.inference_mode():
        return timed(options, model, lambda loss: loss.item())


def text_lora(options: Namespace) -> Result:
    """It has no author's token, which playlike's step also trains."""
    model = peft.get_peft_model(load(options), peft.LoraConfig(**LORA)).train()
    trainable = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(trainable, lr=1e-3, fused=True)

    def step(loss: Any) -> None:  # noqa: ANN401
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trainable, 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return timed(options, model, step)
