"""An encoder of all-MiniLM-L6-v2's shape with seeded weights, traced on one row of 64 tokens."""

import transformers

from definition import Definition, token_cases
from models.minilm import SentenceEncoder
from seeding import seed_weights


def define():
    config = transformers.BertConfig(
        hidden_size=384,
        num_hidden_layers=6,
        num_attention_heads=12,
        intermediate_size=1536,
        # At the default of 0.02, attention is nearly uniform.
        initializer_range=0.05,
    )
    cases = token_cases(config.vocab_size, {"first": [64], "second": [64]})
    _, mask = cases["second"]
    mask[:, 20:] = 0
    return Definition(SentenceEncoder(seed_weights(transformers.BertModel(config))), cases)
