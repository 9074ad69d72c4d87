"""Checks one OpInfo entry in one dtype."""

import contextlib
import functools
import time

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import noncontiguous_like, set_rng_seed

import keyrail
from opinfo.bridge import described_call, leaves, map_leaves, tensors_in
from opinfo.core import CORE, CORE_AND_FORMS
from opinfo.judging import REFUSALS, Values, attempt, difference, missing_error, outcome
from opinfo.modes import UNINITIALISED, AsCalled, LoweredToCore, is_composite
from opinfo.overrides import tolerance_of
from opinfo.own_entries import OWN_ENTRIES
from opinfo.randomness import difference_of_distributions
from opinfo.report import OWN_PREFIX, Failure, Kind, Report

# The jiterator entries claim the CPU, but raise on any machine without a GPU.
ENTRIES = {
    entry.full_name: entry
    for entry in (*op_db, *OWN_ENTRIES)
    if not entry.name.startswith("jiterator")
}
# Outside float32, only so many samples of a random operator have their distributions tested.
RANDOM_SAMPLES = 3


def supports(name, dtype):
    return getattr(torch, dtype) in ENTRIES[name].supported_dtypes("cpu")


def arguments_of(sample):
    return (sample.input, *sample.args), sample.kwargs


def out_tensor(is_resized, result):
    """An out= tensor for `result`: empty, or with its sizes, gaps and other values."""
    if is_resized:
        return torch.empty(0, dtype=result.dtype)
    return noncontiguous_like(torch.full(result.shape, 113).to(result.dtype))


def raises(error_type, function, args, kwargs):
    try:
        outcome(function, args, kwargs)
    except Exception as error:
        return isinstance(error, error_type)
    return False


class EntryCheck:
    def __init__(self, name, dtype):
        self.entry = ENTRIES[name]
        self.dtype = getattr(torch, dtype)
        self.tolerance = tolerance_of(self.entry, self.dtype)
        self.report = Report(name, dtype)
        self.lowered = LoweredToCore(self.report, self.tolerance)
        self.has_called = False
        self.random_samples = 0

    def run(self):
        # The entry's own iterators take far longer than the checks, as they search the stack.
        set_rng_seed()
        keyrail.manual_seed(0)
        samples = list(self.entry.sample_inputs_func(self.entry, "cpu", self.dtype, False))
        for number, sample in enumerate(samples):
            self.check_sample(number, sample)
        if not self.has_called and not self.entry.name.startswith(OWN_PREFIX):
            self.report.add(Failure(Kind.LACKING, "a sample that calls an operator"))
        # Error inputs bring their own dtypes.
        if self.dtype == torch.float32 and self.entry.error_inputs_func:
            for number, case in enumerate(self.entry.error_inputs_func(self.entry, "cpu")):
                call = self.entry.op, *arguments_of(case.sample_input)
                self.check_error(f"error input {number}", case.error_type, *call)
        return self.report

    def check_sample(self, number, sample):
        entry, label = self.entry, f"sample {number}"
        args, kwargs = arguments_of(sample)
        result = self.check_call(label, entry.op, args, kwargs, is_variant=False)
        if result is None:
            return

        tensors = tensors_in((args, kwargs))
        if tensors and all(tensor.layout == torch.strided for tensor in tensors):
            spread = arguments_of(sample.noncontiguous())
            self.check_call(f"{label}, non-contiguous", entry.op, *spread)

        inplace = entry.inplace_variant
        if inplace and sample.broadcasts_input:
            self.check_error(f"{label}, in place", RuntimeError, inplace, args, kwargs)
        elif inplace:
            self.check_call(f"{label}, in place", inplace, args, kwargs)

        if entry.supports_out and all(isinstance(leaf, torch.Tensor) for leaf in leaves(result)):
            # PyTorch's avg_pool3d writes to any out= tensor as if it had no gaps.
            is_resized = number % 2 == 1 or entry.name == "nn.functional.avg_pool3d"
            out = map_leaves(functools.partial(out_tensor, is_resized), result)
            self.check_call(f"{label}, out=", entry.op, args, kwargs | {"out": out})

    def check_call(self, label, function, args, kwargs, is_variant=True):
        """Returns PyTorch's result, or None for a call that PyTorch itself refuses."""
        call = function, args, kwargs
        try:
            expected = outcome(*call)
        except REFUSALS as error:
            if "can't be cast to the desired output type" in str(error):
                self.check_error(label, RuntimeError, *call)
            return None

        mode = AsCalled()
        failure = actual = attempt(mode.around(function), args, kwargs)
        if not isinstance(actual, Failure):
            values = Values.RANDOM if mode.random_calls else Values.EQUAL
            values = Values.UNINITIALISED if self.entry.name in UNINITIALISED else values
            failure = difference(actual, expected, call, self.tolerance, values)
        if not failure and not is_variant and mode.random_calls:
            failure = self.check_distribution(*mode.random_calls[-1])
        self.has_called |= bool(mode.calls)
        self.record(label, mode, failure)

        # A sample that is one call of one kernel needs no second run to find its Core calls.
        only = mode.only_operator()
        needs_lowering = only is None or is_composite(only) or isinstance(actual, Failure)
        if needs_lowering and function is self.entry.op and "out" not in kwargs:
            self.check_core_calls(*call)
            return expected[0]
        if only in CORE_AND_FORMS:
            self.report.add_core_call(only.name(), failure)
        if only in CORE and not is_variant:
            _, core_args, core_kwargs = mode.calls[0]
            self.lowered.check_forms(only, core_args, core_kwargs, expected[0])
        return expected[0]

    def check_distribution(self, operator, args, kwargs):
        self.random_samples += 1
        if self.dtype != torch.float32 and self.random_samples > RANDOM_SAMPLES:
            return None
        return difference_of_distributions(operator, args, kwargs)

    def check_error(self, label, error_type, function, args, kwargs):
        if not raises(error_type, function, args, kwargs):
            return
        mode = AsCalled()
        failure = missing_error(error_type, mode.around(function), args, kwargs)
        self.record(label, mode, failure)
        if (only := mode.only_operator()) in CORE_AND_FORMS:
            self.report.add_core_call(only.name(), failure)
        else:
            self.check_core_calls(function, args, kwargs, error_type)

    def check_core_calls(self, function, args, kwargs, error_type=None):
        self.lowered.error_type = error_type
        # The mode records Keyrail's errors, so what gets here is PyTorch's.
        with contextlib.suppress(error_type or (), *REFUSALS):
            outcome(self.lowered.around(function), args, kwargs)
        self.lowered.error_type = None

    def record(self, label, mode, failure):
        self.report.cases += 1
        if failure:
            if failure.kind != Kind.LACKING:
                last_calls = [described_call(*call) for call in mode.calls[-3:]]
                failure.call = f"{label}: {'; '.join(last_calls)}"
            self.report.add(failure)


@torch.inference_mode()
def check_entry(name, dtype):
    start = time.process_time()
    report = EntryCheck(name, dtype).run()
    report.seconds = time.process_time() - start
    return report
