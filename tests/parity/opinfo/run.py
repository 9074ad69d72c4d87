"""Runs PyTorch's OpInfo database against Keyrail. docs/opinfo.md describes the checks."""

import argparse
import fnmatch
import gc
import os
import sys
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path[0] = str(ROOT / "tests/parity")

from opinfo.expectations import Expectations  # noqa: E402
from opinfo.printing import print_core_calls, print_counts, print_findings  # noqa: E402
from opinfo.report import DTYPES  # noqa: E402
from opinfo.workers import run_jobs  # noqa: E402


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("entries", nargs="*", default=["*"], help="names or patterns, such as 'fft.*'")
    add("--dtypes", nargs="+", choices=DTYPES, default=DTYPES, metavar="DTYPE")
    add("--jobs", type=int, default=os.cpu_count(), help="the number of processes")
    add("--build", type=Path, default=ROOT / "build", help="the build folder to test")
    add("--verbose", action="store_true", help="show the expected failures too")
    add("--core", action="store_true", help="show how many calls each Core overload was given")
    add("--update", action="store_true", help="rewrite these entries' expected failures")
    page = ROOT / "docs/operators.md"
    add("--page", type=Path, nargs="?", const=page, help="only write docs/operators.md")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def unreached_core_overloads(reports):
    from opinfo.core import CORE

    reached = {name for report in reports for name in report.core_calls}
    unreached = sorted({operator.name() for operator in CORE} - reached)
    print(f"{len(CORE) - len(unreached)} of the {len(CORE)} Core overloads were reached")
    return unreached


def hold_to_avx2():
    """PyTorch rounds otherwise with AVX-512, and the expected failures are those of AVX2."""
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        for name in ("ATEN_CPU_CAPABILITY", "KEYRAIL_CPU_TARGET"):
            os.environ.setdefault(name, "avx2")
        for name in ("MKL_ENABLE_INSTRUCTIONS", "DNNL_MAX_CPU_ISA"):
            os.environ.setdefault(name, "AVX2")


def main():
    options = parse_options()
    sys.path.insert(0, str(options.build / "python"))
    os.environ["OMP_NUM_THREADS"] = "1"
    hold_to_avx2()
    warnings.simplefilter("ignore")
    # Importing the database makes a million objects that no collection would free.
    gc.disable()
    from opinfo.entries import ENTRIES, check_entry, supports

    gc.freeze()
    gc.enable()

    if options.page:
        from opinfo.page import page_text

        options.page.write_text(page_text(options.build / "bin/keyrail"))
        return 0

    names = {}
    for pattern in options.entries:
        if not (matches := fnmatch.filter(ENTRIES, pattern)):
            sys.exit(f"no OpInfo entry is named {pattern!r}")
        names |= dict.fromkeys(matches)
    jobs = [(name, dtype) for name in names for dtype in options.dtypes if supports(name, dtype)]
    reports = list(run_jobs(check_entry, jobs, options.jobs))

    expectations = Expectations()
    if options.update:
        expectations.update(reports)
    surprises = [
        (subject, report.dtype, failure)
        for report in reports
        for subject, failure in expectations.surprises(report)
    ]
    if options.verbose:
        print_findings((s, r.dtype, failure) for r in reports for s, failure in r.failures.items())
        print(f"\n{len(surprises)} are not as listed:")
    print_findings(surprises)
    if options.core:
        print_core_calls(reports)
    print_counts(reports)

    is_everything = len(names) == len(ENTRIES) and options.dtypes == DTYPES
    if is_everything and (unreached := unreached_core_overloads(reports)):
        sys.exit(f"own_entries.py needs samples for {', '.join(unreached)}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
