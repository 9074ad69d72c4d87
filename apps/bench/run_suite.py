"""Times models on Keyrail, libtorch and ONNX Runtime in turn, and prints the tables as Markdown."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from suite.catalog import KEYRAIL, LIBTORCH, MODELS, RUNTIMES, SCALINGS
from suite.chart import chart
from suite.hosts import SuiteError, program_of
from suite.measuring import Bench, processor
from suite.report import report
from suite.results import OPTIMIZED, Results
from suite.wording import duration, on_threads


def positive(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"{word} is not a whole number above 0")
    return int(word)


def pattern(word: str) -> re.Pattern[str]:
    try:
        return re.compile(word, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{word} is not a regular expression: {error}") from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the folder that `make bench-models` built in")
    add("--only", type=pattern, default="", help=f"picks from: {' '.join([*MODELS, *SCALINGS])}")
    add("--sides", nargs="+", choices=RUNTIMES, help="default: all that are built")
    add("--threads", nargs="+", type=positive, default=[1, 2], help="default: 1 2")
    add("--rounds", type=positive, default=7, help="turns for each side (default: 7)")
    add("--json", type=Path, help="default: BUILD/bench/models.json")
    add("--chart", type=Path, help="default: BUILD/bench/models.svg")
    add("--again", action="store_true", help="measures nothing, and reports what the JSON holds")
    return parser.parse_args()


def sides_to_run(build: Path, asked: list[str] | None) -> list[str]:
    sides = []
    for runtime in dict.fromkeys(asked or RUNTIMES):
        if program_of(build, runtime).exists():
            sides += [runtime, OPTIMIZED] if runtime == LIBTORCH else [runtime]
        elif asked or runtime == KEYRAIL:
            raise SuiteError(
                f"{program_of(build, runtime)} is missing: `make bench-models` builds it"
            )
        else:
            print(f"{RUNTIMES[runtime]}'s host is not built, so it is left out", file=sys.stderr)
    return sides


def measure(arguments: argparse.Namespace) -> Results:
    build, only = arguments.build.resolve(), arguments.only
    sides = sides_to_run(build, arguments.sides)
    models = [model for name, model in MODELS.items() if only.search(name)]
    scalings = [each for name, each in SCALINGS.items() if only.search(name) and KEYRAIL in sides]
    if not models and not scalings:
        raise SuiteError(f"--only {only.pattern} matches nothing to run: --help lists the names")

    bench = Bench(build, arguments.rounds)
    results = Results(processor(), arguments.rounds, bench.versions, [], [], [])
    thread_counts = list(dict.fromkeys(arguments.threads))
    if models:
        results.peaks += map(bench.peak, thread_counts)
    for model in models:
        for threads in thread_counts:
            results.rows.append(row := bench.row(model, threads, sides))
            medians = (f"{side} {duration(each.median)}" for side, each in row.sides.items())
            print(f"{model.name}, {on_threads(threads)}: {', '.join(medians)}", file=sys.stderr)
    results.growths += (bench.growth(scaling, thread_counts[0]) for scaling in scalings)
    return results


def main() -> None:
    arguments = parse_arguments()
    saved = arguments.json or arguments.build / "bench" / "models.json"
    results = Results.load(saved) if arguments.again else measure(arguments)
    print(report(results), end="")
    if not arguments.again:
        results.save(saved)
    if results.rows:
        drawing = arguments.chart or arguments.build / "bench" / "models.svg"
        drawing.write_text(chart(results), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (SuiteError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
