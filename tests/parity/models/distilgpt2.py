"""DistilGPT2, a pretrained language model, with dynamic length."""

import torch
import transformers

from definition import Definition, Logits, token_cases


def define():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    # One row only: with more, PyTorch's own decomposition of this model fails on a view.
    lengths = {"first": [12], "second": [12], "1x1": [1], "padded": [33]}
    cases = token_cases(model.config.vocab_size, lengths)
    _, mask = cases["padded"]
    mask[:, 25:] = 0
    sizes = {1: torch.export.Dim("length", min=1, max=1024)}
    return Definition(Logits(model), cases, (sizes, sizes))
