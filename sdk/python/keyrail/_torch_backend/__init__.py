"""`torch.compile(model, backend="keyrail", options={"device": "opencl"})`.

PyTorch finds `compile_graph` by its entry point. Nothing else in Keyrail imports this, or torch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import torch
from torch._decomp import core_aten_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func

from ._lowering import lower
from ._operators import counterpart
from ._options import read_options
from ._program import Program


def _refuse_backward(*_: object) -> NoReturn:
    raise RuntimeError(
        'backend="keyrail" is for inference, and cannot compute gradients; '
        "train the model that was given to torch.compile, or use another backend"
    )


def compile_graph(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, object] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """Compiles one graph of a model. PyTorch calls it for each stretch between graph breaks."""
    if mode is not None:
        raise ValueError(f'backend="keyrail" has no mode {mode!r}; it takes only options')
    settings = read_options(options or {})

    def compile_forward(functional: torch.fx.GraphModule, _: object) -> Program:
        weights = torch._guards.TracingContext.get().fw_metadata.static_input_indices
        return Program(lower(functional, set(weights), settings), settings.fallback)

    # PyTorch hands over a graph of ATen operators with no writes, and applies those itself.
    compiler = aot_autograd(
        fw_compiler=compile_forward,
        bw_compiler=lambda *_: make_boxed_func(_refuse_backward),
        decompositions={
            operator: formula
            for operator, formula in core_aten_decompositions().items()
            if counterpart(operator) is None
        },
    )
    compiled: Callable[..., Any] = compiler(module, example_inputs)
    return compiled
