"""A small Llama with grouped-query attention, seeded weights, and dynamic batch and length."""

import torch
import transformers

from definition import Definition, Logits, token_cases
from seeding import seed_weights


def define():
    config = transformers.LlamaConfig(
        vocab_size=1000,
        hidden_size=128,
        intermediate_size=344,
        num_hidden_layers=3,
        num_attention_heads=8,
        num_key_value_heads=2,
        max_position_embeddings=256,
        # At the default of 0.02, attention is nearly uniform and hides wrong rotary positions.
        initializer_range=0.1,
    )
    model = seed_weights(transformers.LlamaForCausalLM(config))
    lengths = {"first": [16, 11], "second": [9, 16], "1x50": [50], "3x7": [7, 1, 4]}
    # Named dimensions fail here: export cannot prove a guard on the strides of the shared heads.
    sizes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    return Definition(Logits(model), token_cases(config.vocab_size, lengths), (sizes, sizes))
