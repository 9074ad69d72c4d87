"""The two ways in which a sample's aten calls reach Keyrail.

Both need inference mode, where a dispatch mode sees composite operators before they decompose.
"""

import functools

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from opinfo.bridge import call_in_keyrail, described_call, leaves, tensors_in
from opinfo.core import CORE, name_of, out_names
from opinfo.judging import REFUSALS, Values, attempt, difference, missing_error, outcome
from opinfo.randomness import draws_random_numbers
from opinfo.report import Failure

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
UNINITIALISED = {
    *("empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"),
    *("resize_", "resize_as_"),
}
# These may give the index of any of several equal elements, unless they are asked to be stable.
FREE_IN_TIES = {"argsort", "kthvalue", "median", "mode", "nanmedian", "sort", "topk"}


@functools.cache
def is_composite(operator):
    name = operator.name()
    is_dispatched = torch._C._dispatch_has_kernel(name)
    return is_dispatched and torch._C._dispatch_has_kernel_for_dispatch_key(name, COMPOSITE)


def indices_in(result):
    return result if torch.is_tensor(result) else result[1]


def settle_ties(operator, args, kwargs, indices):
    """Replaces `indices` with PyTorch's if they are distinct and pick the same elements."""
    theirs = indices_in(outcome(operator, args, kwargs)[0])
    source = args[0]
    if indices.shape != theirs.shape or torch.equal(indices, theirs):
        return
    names = [argument.name for argument in operator._schema.arguments]
    dim = (dict(zip(names, args, strict=False)) | kwargs).get("dim", -1)
    ours, wanted = (i if i.dim() == source.dim() else i.unsqueeze(dim) for i in (indices, theirs))
    picked, expected = source.gather(dim, ours), source.gather(dim, wanted)
    are_distinct = ours.sort(dim).values.diff(dim=dim).all()
    if are_distinct and picked.allclose(expected, rtol=0, atol=0, equal_nan=True):
        indices.copy_(theirs)


def computed_by_keyrail(operator, /, *args, **kwargs):
    result = call_in_keyrail(operator, args, kwargs)
    has_indices = isinstance(result, tuple) or name_of(operator) == "argsort"
    if name_of(operator) in FREE_IN_TIES and has_indices and not kwargs.get("stable"):
        settle_ties(operator, args, kwargs, indices_in(result))
    return result


def is_like(argument, result):
    """Whether `argument` has room for `result`, with memory of its own for each element."""
    return torch.is_tensor(argument) and argument.shape == result.shape and argument.is_contiguous()


class EagerMode(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        # Guarding against the compiler costs its import, and time in every call.
        return False

    def around(self, function):
        def run(*args, **kwargs):
            with self:
                return function(*args, **kwargs)

        return run


class AsCalled(EagerMode):
    """Keyrail computes every call, and its results feed the calls that follow."""

    def __init__(self):
        super().__init__()
        self.calls = []
        self.random_calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        self.calls.append((operator, args, kwargs))
        result = computed_by_keyrail(operator, *args, **kwargs)
        if draws_random_numbers(operator, args, kwargs):
            self.random_calls.append(self.calls[-1])
        return result

    def only_operator(self):
        return self.calls[0][0] if len(self.calls) == 1 else None


class LoweredToCore(EagerMode):
    """PyTorch decomposes and computes every call, and each Core call is checked by itself."""

    def __init__(self, report, tolerance):
        super().__init__()
        self.report = report
        self.tolerance = tolerance
        self.with_forms_checked = set()
        # While an error input runs: what a Core call that PyTorch refuses must raise.
        self.error_type = None

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operator in CORE and all(t.layout == torch.strided for t in tensors_in(args)):
            result = self.check(operator, args, kwargs)
            self.check_forms(operator, args, kwargs, result)
        if is_composite(operator):
            with self:
                return operator._op_dk(COMPOSITE, *args, **kwargs)
        result = operator(*args, **kwargs)
        if "empty" in name_of(operator) and result.layout == torch.strided:
            # Later calls may read it, and the outcome must not depend on what was there.
            result.untyped_storage().fill_(0)
        return result

    def check(self, operator, args, kwargs):
        """Returns PyTorch's result, or None if it refuses the call."""
        ours = functools.partial(computed_by_keyrail, operator)
        try:
            expected = outcome(operator, args, kwargs)
        except REFUSALS as error:
            if self.error_type and isinstance(error, self.error_type):
                failure = missing_error(self.error_type, ours, args, kwargs)
                self.record(operator, args, kwargs, failure)
            return None

        failure = actual = attempt(ours, args, kwargs)
        if not isinstance(actual, Failure):
            values = Values.EQUAL
            if name_of(operator) in UNINITIALISED:
                values = Values.UNINITIALISED
            elif draws_random_numbers(operator, args, kwargs):
                values = Values.RANDOM
            failure = difference(actual, expected, (operator, args, kwargs), self.tolerance, values)
        self.record(operator, args, kwargs, failure)
        return expected[0]

    def check_forms(self, operator, args, kwargs, result):
        """For an overload's first call. PyTorch's functions reach only some of the forms."""
        if self.error_type or result is None or operator in self.with_forms_checked:
            return
        self.with_forms_checked.add(operator)
        inplace, out = CORE[operator]
        if inplace and is_like(args[0], result):
            self.check(inplace, args, kwargs)
        if out and isinstance(result, torch.Tensor | tuple):
            accepted = {argument.name for argument in out._schema.arguments}
            kept = {name: value for name, value in kwargs.items() if name in accepted}
            targets = [leaf.new_empty(0) for leaf in leaves(result) if leaf is not None]
            self.check(out, args, kept | dict(zip(out_names(out), targets, strict=False)))

    def record(self, operator, args, kwargs, failure):
        if failure:
            failure.call = described_call(operator, args, kwargs)
        self.report.add_core_call(operator.name(), failure)
