"""Prints what a run found."""

from collections import Counter, defaultdict

from opinfo.expectations import generated_reason
from opinfo.report import DTYPES, OWN_PREFIX, Kind


def in_order(dtypes):
    return " ".join(dtype for dtype in DTYPES if dtype in dtypes)


def print_findings(findings):
    """Prints a line for each entry and Core overload, and under it the first call that failed."""
    groups = defaultdict(list)
    for subject, dtype, failure in sorted(findings, key=lambda found: DTYPES.index(found[1])):
        entry, _, overload = subject.partition(" > ")
        key = (overload or entry, failure.kind) if failure else (subject, None)
        groups[(bool(overload), *key)].append((entry, dtype, failure))

    for (is_core, subject, kind), found in sorted(groups.items(), key=lambda item: item[0][:2]):
        entries, dtypes, (failure, *_) = zip(*found, strict=True)
        if is_core and failure:
            names = sorted(set(entries))
            subject = f"{', '.join(names[:3])}{', ...' if names[3:] else ''} > {subject}"
        heading = f"{subject} | {in_order(dtypes)} |"
        if not failure:
            print(heading, "passes, but is listed as failing")
            continue
        print(heading, generated_reason(failure) or "FAILS")
        if kind != Kind.LACKING:
            print(f"    {failure.call:.500}\n    {failure.detail:.300}")


def total(counters):
    summed = Counter()
    for counter in counters:
        summed.update(counter)
    return summed


def print_counts(reports):
    print(f"\n{'':10}{'entries':>8}{'whole':>8}{'cases':>8}{'Core calls':>12}{'failed':>8}")
    for dtype in DTYPES:
        if chosen := [report for report in reports if report.dtype == dtype]:
            theirs = [report for report in chosen if not report.entry.startswith(OWN_PREFIX)]
            whole = sum(report.is_whole() for report in theirs)
            cases = sum(report.cases for report in chosen)
            calls = sum(report.core_calls.total() for report in chosen)
            failed = sum(report.core_failures.total() for report in chosen)
            print(f"{dtype:10}{len(theirs):8}{whole:8}{cases:8}{calls:12}{failed:8}")
    print(f"{sum(report.seconds for report in reports):.0f} s of processor time")


def print_core_calls(reports):
    """For each Core overload and form, its failed calls and all of them in each dtype."""
    columns = [[report for report in reports if report.dtype == dtype] for dtype in DTYPES]
    calls = [total(report.core_calls for report in column) for column in columns]
    failures = [total(report.core_failures for report in column) for column in columns]
    print(f"\n{'':48}" + "".join(f"{dtype:>10}" for dtype in DTYPES))
    for name in sorted(total(calls)):
        cells = (
            f"{failed[name]}/{made[name]}" if failed[name] else made[name] or "-"
            for made, failed in zip(calls, failures, strict=True)
        )
        print(f"{name:48}" + "".join(f"{cell:>10}" for cell in cells))
