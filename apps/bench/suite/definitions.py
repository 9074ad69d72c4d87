"""The suite's PyTorch modules, each with its input. tests/parity must be on the search path."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass

import torch
import transformers

Tensors = tuple[torch.Tensor, ...]
LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass
class Definition:
    module: torch.nn.Module
    inputs: Tensors
    weights: str


@dataclass
class Scalable:
    module: torch.nn.Module
    inputs_of_size: Callable[[int], Tensors]
    # The dimension of every input that has that size.
    dimension: int


class LstmPolicy(torch.nn.Module):
    """One step of a recurrent controller, whose caller keeps the state."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = torch.nn.LSTM(48, 128)
        linear = torch.nn.Linear
        self.actor = torch.nn.Sequential(linear(128, 64), torch.nn.ELU(), linear(64, 12))

    def forward(
        self, observation: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor
    ) -> Tensors:
        features, (hidden, cell) = self.memory(observation.unsqueeze(0), (hidden, cell))
        return self.actor(features.squeeze(0)), hidden, cell


class Attention(torch.nn.Module):
    def forward(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(query, key, value)


def parity_module(name: str) -> torch.nn.Module:
    return importlib.import_module(f"models.{name}").define().module


def images(count: int) -> Tensors:
    return (importlib.import_module("definition").images(count, 224),)


def tokens(length: int) -> Tensors:
    """Ids that all three vocabularies hold, and a mask that hides none."""
    return torch.randint(1000, 30000, (1, length)), torch.ones(1, length, dtype=torch.long)


def heads(length: int) -> Tensors:
    return tuple(torch.randn(1, 8, length, 64) for _ in range(3))


def llama() -> Definition:
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(LLAMA, dtype=torch.float32)
        weights = LLAMA
    except OSError as error:
        print(f"Seeding the Llama's weights, as {LLAMA} cannot be had: {error}", file=sys.stderr)
        model, weights = seeded_llama(), "seeded"
    return Definition(importlib.import_module("definition").Logits(model), tokens(1), weights)


def seeded_llama() -> torch.nn.Module:
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    return transformers.LlamaForCausalLM(config)


def lstm_policy() -> Definition:
    state = (0.5 * torch.randn(1, 1, 128) for _ in range(2))
    return Definition(LstmPolicy(), (torch.randn(1, 48), *state), "seeded")


def mlp() -> Definition:
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    module = torch.nn.Sequential(linear(48, 64), relu(), linear(64, 64), relu(), linear(64, 12))
    return Definition(module, (torch.randn(1, 48),), "seeded")


DEFINITIONS: dict[str, Callable[[], Definition]] = {
    "resnet18": lambda: Definition(parity_module("resnet18"), images(1), "pretrained"),
    "mobilenet_v3": lambda: Definition(parity_module("mobilenet_v3"), images(1), "seeded"),
    "minilm": lambda: Definition(parity_module("minilm"), tokens(64), "pretrained"),
    "distilgpt2": lambda: Definition(parity_module("distilgpt2"), tokens(128), "pretrained"),
    "llama": llama,
    "lstm_policy": lstm_policy,
    "mlp": mlp,
}

SCALABLES: dict[str, Callable[[], Scalable]] = {
    "scaling_batch": lambda: Scalable(parity_module("resnet18"), images, 0),
    "scaling_length": lambda: Scalable(parity_module("minilm"), tokens, 1),
    "scaling_attention": lambda: Scalable(Attention(), heads, 2),
}
