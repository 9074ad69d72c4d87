"""A named first argument changes no operator's values, and causes no error, on OpInfo's samples."""

import contextlib
import itertools
import warnings

import torch

import keyrail
from opinfo.bridge import Exchange, copied, keyrail_operator, leaves, map_leaves
from opinfo.entries import ENTRIES, arguments_of, supports
from opinfo.modes import UNINITIALISED, EagerMode

SAMPLES_PER_ENTRY = 20


class Recording(EagerMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.calls.append((operator, copied((args, kwargs or {}))))
        return operator(*args, **(kwargs or {}))


def sample_calls():
    torch.manual_seed(0)
    for name, entry in ENTRIES.items():
        if supports(name, "float32"):
            recording = Recording()
            samples = entry.sample_inputs_func(entry, "cpu", torch.float32, False)
            for sample in itertools.islice(samples, SAMPLES_PER_ENTRY):
                args, kwargs = arguments_of(sample)
                with torch.inference_mode(), recording, contextlib.suppress(Exception):
                    entry.op(*args, **kwargs)
            yield from recording.calls


def run(operator, arguments, is_named):
    """The first tensor argument, and the tensors that Keyrail returns."""
    args, kwargs = map_leaves(Exchange().to_keyrail, copied(arguments))
    first = next(leaf for leaf in leaves(args) if isinstance(leaf, keyrail.Tensor))
    if is_named:
        keyrail.ops.names.rename_(first, [f"d{dim}" for dim in range(first.dim())])
    keyrail.manual_seed(0)
    results = leaves(keyrail_operator(operator)(*args, **kwargs))
    return first, [leaf for leaf in results if isinstance(leaf, keyrail.Tensor)]


def runnable_calls():
    for operator, arguments in sample_calls():
        with contextlib.suppress(Exception):
            plain = run(operator, arguments, is_named=False)[1]
            yield operator, arguments, plain


def test_names_change_no_values_and_cause_no_errors():
    warnings.simplefilter("ignore")
    faults, reached = {}, set()
    for operator, arguments, plain in runnable_calls():
        reached.add(operator)
        try:
            named = run(operator, arguments, is_named=True)[1]
            if operator.overloadpacket.__name__ not in UNINITIALISED:
                actual, expected = (map_leaves(Exchange().to_torch, x) for x in (named, plain))
                torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
        except Exception as error:
            faults[operator.name()] = str(error)

    assert len(reached) > 300
    assert faults == {}
