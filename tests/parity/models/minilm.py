"""all-MiniLM-L6-v2, a pretrained sentence encoder, with dynamic batch and length."""

import torch
import transformers

from definition import Definition, token_cases


class SentenceEncoder(torch.nn.Module):
    """Returns the state of each token, and their normalised mean as the sentence's embedding."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        tokens = self.model(input_ids, attention_mask=attention_mask).last_hidden_state
        weights = attention_mask.unsqueeze(-1).to(tokens.dtype)
        mean = (tokens * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
        return tokens, torch.nn.functional.normalize(mean, dim=1)


def define():
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    lengths = {
        "first": [16, 11],
        "second": [9, 16],
        "1x64": [64],
        "1x1": [1],
        "5x37": [37, 2, 20, 36, 8],
        "2x300": [300, 129],
    }
    cases = token_cases(model.config.vocab_size, lengths)
    sizes = {
        0: torch.export.Dim("batch", min=1, max=64),
        1: torch.export.Dim("length", min=1, max=512),
    }
    return Definition(SentenceEncoder(model), cases, (sizes, sizes))
