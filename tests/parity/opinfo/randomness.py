"""Judges random operators, whose numbers differ from PyTorch's, by their distributions."""

import functools

import torch

from opinfo.bridge import call_in_keyrail, tensors_in
from opinfo.judging import attempt, outcome
from opinfo.report import Failure, Kind

QUANTILES = torch.tensor([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95], dtype=torch.float64)
STANDARD_ERRORS = 6


def draws_random_numbers(operator, args, kwargs):
    """Whether PyTorch does for these arguments: dropout does not outside training."""
    if not is_seeded(operator):
        return False
    before = torch.get_rng_state()
    outcome(operator, args, kwargs)
    return not torch.equal(before, torch.get_rng_state())


@functools.cache
def is_seeded(operator):
    return torch.Tag.nondeterministic_seeded in operator.tags


def draws(outcomes):
    """A row for each run, with the elements of its first result."""
    firsts = torch.stack([tensors_in(result)[0].flatten() for result, _, _ in outcomes])
    return (torch.view_as_real(firsts).flatten(1) if firsts.is_complex() else firsts).double()


def difference_of_distributions(operator, args, kwargs):
    """Compares the share of the elements that lie below each of PyTorch's quantiles.

    The elements of one run may depend on each other, as dropout2d's do. Runs do not, so the
    standard error comes from how a share varies between runs.
    """
    first = tensors_in(outcome(operator, args, kwargs)[0])[0]
    if first.numel() == 0:
        return None
    runs = min(max(4000 // first.numel(), 24), 100)

    def in_keyrail(*args, **kwargs):
        return call_in_keyrail(operator, args, kwargs)

    actual = [attempt(in_keyrail, args, kwargs) for _ in range(runs)]
    if failures := [result for result in actual if isinstance(result, Failure)]:
        return failures[0]
    ours, theirs = draws(actual), draws([outcome(operator, args, kwargs) for _ in range(runs)])

    # Many elements may equal a quantile, and must count as equal though rounded otherwise.
    limits = theirs.flatten().quantile(QUANTILES, interpolation="lower")
    if first.is_floating_point():
        limits += (limits.abs() + theirs.abs().mean()) * 4 * torch.finfo(first.dtype).eps
    shares = [(side[:, :, None] <= limits).double().mean(1) for side in (ours, theirs)]
    error = ((shares[0].var(0) + shares[1].var(0)) / runs).sqrt()
    found, wanted = (share.mean(0) for share in shares)
    excess = (found - wanted).abs() - STANDARD_ERRORS * error
    if excess.max() <= 1e-9:
        return None
    i = excess.argmax()
    detail = f"{found[i]:.1%} of the draws are at most {limits[i]:.4g}, not {wanted[i]:.1%}"
    return Failure(Kind.WRONG, detail)
