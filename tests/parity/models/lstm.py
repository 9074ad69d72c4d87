"""A two-layer bidirectional LSTM tagger with seeded weights."""

import torch

from definition import Definition
from seeding import seed_weights


class Tagger(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(500, 48)
        self.lstm = torch.nn.LSTM(48, 64, num_layers=2, batch_first=True, bidirectional=True)
        self.head = torch.nn.Linear(128, 10)

    def forward(self, tokens):
        states, (hidden, cell) = self.lstm(self.embedding(tokens))
        # PyTorch's decomposition gives the final states an extra dimension that eager mode lacks.
        shape = (-1, len(tokens), self.lstm.hidden_size)
        return self.head(states), hidden.reshape(shape), cell.reshape(shape)


def define():
    cases = {name: (torch.randint(500, (3, 12)),) for name in ("first", "second")}
    return Definition(seed_weights(Tagger()), cases)
