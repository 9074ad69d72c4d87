"""The tolerances that PyTorch sets for single entries."""

from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride

from opinfo.judging import Tolerance

# PyTorch's tests that compare the results of ordinary samples from two implementations.
COMPARING_TESTS = (
    ("TestBinaryUfuncs", "test_reference_numerics"),
    ("TestCommon", "test_compare_cpu"),
    ("TestCommon", "test_noncontiguous_samples"),
    ("TestCommon", "test_numpy_refs"),
    ("TestConsistency", "test_output_match"),
    ("TestDecomp", "test_comprehensive"),
    ("TestDecomp", "test_quick"),
    ("TestInductorOpInfo", "test_comprehensive"),
    ("TestReductions", "test_ref_small_input"),
    ("TestUnaryUfuncs", "test_reference_numerics_normal"),
)


def tolerance_of(entry, dtype):
    found = Tolerance()
    for test in COMPARING_TESTS:
        for decorator in entry.get_decorators(*test, "cpu", dtype, {}):
            if isinstance(decorator, precisionOverride) and dtype in decorator.d:
                found.atol = max(found.atol, decorator.d[dtype])
            if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                found.atol = max(found.atol, decorator.d[dtype].atol)
                found.rtol = max(found.rtol, decorator.d[dtype].rtol)
    return found
