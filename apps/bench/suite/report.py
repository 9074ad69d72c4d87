"""A run's tables as Markdown, with each ratio beside its target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from suite.catalog import (
    KEYRAIL,
    LATENCY_TARGET,
    LIBTORCH,
    MEAN_LATENCY_TARGET,
    MEMORY_TARGET,
    MODELS,
    RUNTIMES,
    SCALINGS,
)
from suite.results import Figures, Growth, Peak, Results, Row, mean_ratio, share_of_peak
from suite.wording import digits, duration, on_threads, operations, size, with_version

Cells = dict[str, str]


def report(results: Results) -> str:
    return "\n\n".join(paragraphs(results)) + "\n"


def paragraphs(results: Results) -> Iterator[str]:
    runtimes = (with_version(results, name) for name in RUNTIMES if name in results.versions)
    yield f"{', '.join(runtimes)}; {results.processor}; rounds: {results.rounds}."
    for peak in results.peaks:
        yield f"### Latency on {on_threads(peak.threads)}"
        yield (
            "The median, and in brackets the 99th percentile. The machine's peaks are "
            f"{operations(peak.flops)}/s and {digits(peak.bandwidth / 1e9)} GB/s."
        )
        rows = results.rows_with(peak.threads)
        yield table([*(latency_cells(row, peak) for row in rows), *mean_cells(rows)])
    if results.rows:
        yield "### Peak memory"
        yield "The most that each took, on any number of threads."
        yield table([memory_cells(rows) for rows in rows_by_model(results)])
        rows = results.rows_with(results.peaks[0].threads)
        yield "### Starting"
        yield (
            f"From the start of the process to the first result, on {on_threads(rows[0].threads)}, "
            "and in brackets the time to load."
        )
        yield table([start_cells(row) for row in rows])
    if results.growths:
        yield "### At ten times the size"
        yield f"Keyrail on {on_threads(results.growths[0].threads)}."
        yield table([growth_cells(growth) for growth in results.growths])
    if results.rows:
        yield "### The work in a call"
        yield table([work_cells(rows[0]) for rows in rows_by_model(results)])


def rows_by_model(results: Results) -> list[list[Row]]:
    names = dict.fromkeys(row.model for row in results.rows)
    return [[row for row in results.rows if row.model == name] for name in names]


def table(rows: Sequence[Cells]) -> str:
    """Leaves out the columns that no row fills."""
    heads = [head for head in rows[0] if any(row.get(head) for row in rows)]
    lines = [heads, *([row.get(head, "") for head in heads] for row in rows)]
    text = [f"| {' | '.join(line)} |" for line in lines]
    return "\n".join([text[0], "|---" * len(heads) + "|", *text[1:]])


def judged(ratio: float | None, target: float | None) -> str:
    if ratio is None:
        return ""
    if target is None:
        return f"{ratio:.2f}"
    return f"{ratio:.2f} (≤ {target:.3g}{'' if ratio <= target else ', **missed**'})"


def cells_by_runtime(row: Row, cell: Callable[[Figures], str]) -> Cells:
    cells = {"Model": MODELS[row.model].label}
    for runtime, label in RUNTIMES.items():
        figures = row.figures(runtime)
        cells[label] = cell(figures) if figures else ""
    return cells


def latency_cells(row: Row, peak: Peak) -> Cells:
    cells = cells_by_runtime(row, lambda each: f"{duration(each.median)} ({duration(each.p99)})")
    cells["To the faster peer"] = judged(row.ratio("median"), LATENCY_TARGET)
    cells["To libtorch"] = judged(row.ratio("median", LIBTORCH), MODELS[row.model].latency_target)
    cells["Keyrail's share of the peak"] = ""
    if ours := row.figures(KEYRAIL):
        share, limit = share_of_peak(row, peak, ours.median)
        cells["Keyrail's share of the peak"] = f"{share:.0%} of {limit}"
    return cells


def mean_cells(rows: Sequence[Row]) -> list[Cells]:
    if len(rows) < 2 or not (mean := mean_ratio(rows)):
        return []
    # The target is for the whole suite.
    target = MEAN_LATENCY_TARGET if len(rows) == len(MODELS) else None
    return [{"Model": "geometric mean", "To the faster peer": judged(mean, target)}]


def memory_cells(rows: Sequence[Row]) -> Cells:
    sides = {
        side: max((row.sides[side] for row in rows), key=lambda each: each.memory)
        for side in rows[0].sides
    }
    most = replace(rows[0], sides=sides)
    cells = cells_by_runtime(most, lambda each: size(each.memory))
    return cells | {"To the leaner peer": judged(most.ratio("memory"), MEMORY_TARGET)}


def start_cells(row: Row) -> Cells:
    cells = cells_by_runtime(row, lambda each: f"{duration(each.start)} ({duration(each.load)})")
    ratio = row.ratio("start", LIBTORCH)
    return cells | {"To libtorch": judged(ratio, MODELS[row.model].start_target)}


def growth_cells(growth: Growth) -> Cells:
    def factor(pair: Sequence[float]) -> float:
        return pair[1] / pair[0]

    # Memory must be linear even where the arithmetic is not.
    memory_target = min(factor(growth.flops), factor(growth.sizes))
    return {
        "Model": f"{SCALINGS[growth.scaling].label} {growth.sizes[0]} to {growth.sizes[1]}",
        "Time": " to ".join(map(duration, growth.medians)),
        "Growth, and that of the arithmetic": judged(factor(growth.medians), factor(growth.flops)),
        "Peak memory": " to ".join(map(size, growth.memories)),
        "Growth": judged(factor(growth.memories), memory_target),
    }


def work_cells(row: Row) -> Cells:
    return {
        "Model": MODELS[row.model].label,
        "Weights": row.weights,
        "Weights read": size(row.weight_bytes),
        "Arithmetic": operations(row.flops),
    }
