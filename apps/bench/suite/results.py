"""What a run of the suite measured, in seconds and bytes, and its form as JSON."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from suite.catalog import KEYRAIL

# libtorch is run twice, and this is the side with optimize_for_inference.
OPTIMIZED = "libtorch-optimized"


@dataclass
class Figures:
    median: float
    p99: float
    calls: int
    load: float
    start: float
    memory: int
    # From eager PyTorch's results, as a share of their largest magnitude.
    error: float


@dataclass
class Row:
    model: str
    threads: int
    weights: str
    flops: int
    weight_bytes: int
    sides: dict[str, Figures]

    def figures(self, runtime: str) -> Figures | None:
        """For libtorch, the latencies of its faster side and the better of each other figure."""
        own = [figures for side, figures in self.sides.items() if runtime_of(side) == runtime]
        if not own:
            return None
        fastest = min(own, key=lambda figures: figures.median)
        return replace(
            fastest,
            load=min(figures.load for figures in own),
            start=min(figures.start for figures in own),
            memory=min(figures.memory for figures in own),
        )

    def ratio(self, figure: str, peer: str | None = None) -> float | None:
        """Keyrail's figure as a share of that peer's, or of the better peer's."""
        peers = [peer] if peer else {runtime_of(side) for side in self.sides} - {KEYRAIL}
        theirs: list[float] = [getattr(f, figure) for f in map(self.figures, peers) if f]
        if KEYRAIL not in self.sides or not theirs:
            return None
        ours: float = getattr(self.sides[KEYRAIL], figure)
        return ours / min(theirs)


@dataclass
class Growth:
    """A scaling, with each list holding the small size and then the large."""

    scaling: str
    threads: int
    sizes: list[int]
    flops: list[int]
    medians: list[float]
    memories: list[int]


@dataclass
class Peak:
    threads: int
    flops: float
    bandwidth: float
    cache_bytes: int


@dataclass
class Results:
    processor: str
    rounds: int
    versions: dict[str, str]
    peaks: list[Peak]
    rows: list[Row]
    growths: list[Growth]

    def rows_with(self, threads: int) -> list[Row]:
        return [row for row in self.rows if row.threads == threads]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        for row in saved["rows"]:
            row["sides"] = {side: Figures(**figures) for side, figures in row["sides"].items()}
        for name, kind in (("peaks", Peak), ("rows", Row), ("growths", Growth)):
            saved[name] = [kind(**item) for item in saved[name]]
        return Results(**saved)


def runtime_of(side: str) -> str:
    return side.partition("-")[0]


def percentile_99(samples: Sequence[float]) -> float:
    """By nearest rank, so with fewer than 100 samples it is the largest."""
    return sorted(samples)[math.ceil(99 * len(samples) / 100) - 1]


def mean_ratio(rows: Sequence[Row]) -> float | None:
    ratios = [ratio for row in rows if (ratio := row.ratio("median"))]
    return statistics.geometric_mean(ratios) if ratios else None


def share_of_peak(row: Row, peak: Peak, seconds: float) -> tuple[float, str]:
    """The share of the peak that limits the model, and which that is."""
    shares = [(row.flops / peak.flops / seconds, "FLOP rate")]
    # Weights that fit in the cache need not come from memory.
    if row.weight_bytes > peak.cache_bytes:
        shares.append((row.weight_bytes / peak.bandwidth / seconds, "bandwidth"))
    return max(shares)
