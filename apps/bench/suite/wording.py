"""Figures as the tables and the chart spell them."""

from suite.catalog import RUNTIMES
from suite.results import Results


def digits(value: float) -> str:
    """Three that matter, or all of those before the point."""
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def scaled(value: float, units: dict[str, float]) -> str:
    unit = next((unit for unit, scale in units.items() if value >= scale), list(units)[-1])
    return f"{digits(value / units[unit])} {unit}"


def duration(seconds: float) -> str:
    return scaled(seconds, {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9})


def size(count: float) -> str:
    return scaled(count, {"MB": 1e6, "kB": 1e3})


def operations(count: float) -> str:
    return scaled(count, {"GFLOP": 1e9, "MFLOP": 1e6, "kFLOP": 1e3})


def on_threads(count: int) -> str:
    return f"{count} thread{'' if count == 1 else 's'}"


def with_version(results: Results, runtime: str) -> str:
    return f"{RUNTIMES[runtime]} {results.versions[runtime]}"
