"""Keyrail's tensors and models, spelled as PyTorch's are.

Beside the names here, each aten operator is a function of this module.
"""

import importlib as _importlib
import typing as _typing
from math import e, inf, nan, pi

from . import (
    _C,
    _plugin_packages,
    _registry,
    _types,
    cuda,
    errors,
    fft,
    jit,
    linalg,
    modes,
    nn,
    ops,
    overrides,
    plugins,
    special,
)
from ._autograd import inference_mode, is_grad_enabled, no_grad, set_grad_enabled
from ._creation import as_tensor, tensor
from ._exchange import from_dlpack, from_numpy
from ._functions import (
    atleast_1d,
    atleast_2d,
    atleast_3d,
    block_diag,
    broadcast_shapes,
    broadcast_tensors,
    cartesian_prod,
    cdist,
    einsum,
    is_complex,
    is_floating_point,
    is_tensor,
    meshgrid,
    nonzero,
    norm,
    numel,
    split,
    stft,
    tensordot,
    unique,
    unique_consecutive,
)
from ._model import Method, Model, load
from ._modes import (
    DispatchMode,
    FunctionMode,
    mode,
    no_dispatch,
    no_function,
    no_names,
    no_subclass,
)
from ._names import diagonal, flatten, unflatten
from ._printing import set_printoptions
from ._promotion import can_cast, promote_types, result_type
from ._random import Generator, manual_seed
from ._settings import get_num_threads, set_num_threads
from ._tensor import Tensor
from ._types import (
    Size,
    bfloat16,
    channels_last,
    channels_last_3d,
    complex64,
    complex128,
    contiguous_format,
    device,
    dtype,
    finfo,
    float16,
    float32,
    float64,
    get_default_dtype,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    layout,
    memory_format,
    preserve_format,
    strided,
    uint8,
)
from .errors import OutOfMemoryError
from .jit import save, script

__version__ = _C.version

bool = _types.bool_
short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128
newaxis = None

_find_operator, __dir__ = _registry.module_hooks(globals())
_plugin_packages.extend_search_path()


def __getattr__(name: str) -> _typing.Any:
    # Importing it loads a plugin.
    if name == "tv_tensors":
        return _importlib.import_module(".tv_tensors", __name__)
    return _find_operator(name)
