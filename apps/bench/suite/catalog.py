"""What the suite times, the targets that it is held to, and where its files are kept."""

import os
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keyrail" / "bench"

KEYRAIL, LIBTORCH, ONNX_RUNTIME = "keyrail", "libtorch", "onnxruntime"
RUNTIMES = {KEYRAIL: "Keyrail", LIBTORCH: "libtorch", ONNX_RUNTIME: "ONNX Runtime"}

# The most that Keyrail's figure may be, as a share of the better peer's.
LATENCY_TARGET = 1.0
MEAN_LATENCY_TARGET = 0.8
MEMORY_TARGET = 1.0


@dataclass(frozen=True)
class Model:
    name: str
    label: str
    # Further targets, as shares of libtorch's figure.
    latency_target: float | None = None
    start_target: float | None = None


@dataclass(frozen=True)
class Scaling:
    """A model with a dynamic size, which Keyrail runs at `size` and at ten times that."""

    name: str
    label: str
    size: int

    @property
    def sizes(self) -> tuple[int, int]:
        return self.size, 10 * self.size


MODELS = {
    model.name: model
    for model in (
        Model("resnet18", "ResNet-18", start_target=0.25),
        Model("mobilenet_v3", "MobileNetV3-Small"),
        Model("minilm", "MiniLM, 64 tokens"),
        Model("distilgpt2", "distilgpt2, 128 tokens"),
        Model("llama", "Llama 135M, 1 token"),
        Model("lstm_policy", "LSTM policy", latency_target=0.35),
        Model("mlp", "MLP 48-64-64-12", latency_target=0.35),
        Model("silero", "Silero VAD", latency_target=0.35),
    )
}

SCALINGS = {
    scaling.name: scaling
    for scaling in (
        Scaling("scaling_batch", "ResNet-18, batch", 1),
        Scaling("scaling_length", "MiniLM, length", 50),
        Scaling("scaling_attention", "attention alone, length", 400),
    )
}


def folder_of(name: str) -> Path:
    return CACHE / "models" / name
