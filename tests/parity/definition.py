"""What a file under models/ returns from its `define()`, and the inputs that models share."""

from dataclasses import dataclass

import torch


@dataclass
class Definition:
    module: torch.nn.Module
    # Positional tensors by case name. The first case is the one that is traced.
    cases: dict[str, tuple[torch.Tensor, ...]]
    dynamic_shapes: tuple | None = None


def image_cases(size):
    """Two images, each with coarse structure under its noise: pooling averages pure noise away."""
    return {name: (images(1, size),) for name in ("first", "second")}


def images(count, size):
    coarse = torch.nn.functional.interpolate(torch.randn(count, 3, 4, 4), size, mode="bilinear")
    return coarse + 0.5 * torch.randn(count, 3, size, size)


def token_cases(vocabulary, lengths):
    """Token ids and a padding mask for each case, given the length of each of its rows."""
    cases = {}
    for name, rows in lengths.items():
        mask = (torch.arange(max(rows)) < torch.tensor(rows)[:, None]).long()
        cases[name] = (torch.randint(1, vocabulary, mask.shape) * mask, mask)
    return cases


class Logits(torch.nn.Module):
    """Gives a Transformers decoder positional arguments and no key-value cache."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids, attention_mask=attention_mask, use_cache=False).logits
