"""The model suite's arithmetic, tables and chart, from made-up figures."""

import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from suite.catalog import MODELS
from suite.chart import COLOURS, chart
from suite.report import report
from suite.results import Figures, Growth, Peak, Results, Row, percentile_99, share_of_peak
from suite.wording import duration

PEAK = Peak(threads=1, flops=100e9, bandwidth=10e9, cache_bytes=32_000_000)
SVG = "{http://www.w3.org/2000/svg}"


def figures(ms, p99_ms=99, start_ms=500, mb=100):
    return Figures(ms / 1e3, p99_ms / 1e3, 50, 0.02, start_ms / 1e3, mb * 10**6, 0)


def row(model, threads=1, flops=10**9, weight_bytes=10**6, **sides):
    sides = {side.replace("_", "-"): each for side, each in sides.items()}
    return Row(model, threads, "seeded", flops, weight_bytes, sides)


def results(*rows, growths=()):
    versions = {side.partition("-")[0]: "1.0" for each in rows for side in each.sides}
    peaks = [Peak(n, 100e9, 10e9, 32_000_000) for n in sorted({each.threads for each in rows})]
    return Results("Made <up> & Co", 7, versions, peaks, list(rows), list(growths))


RESNET = row(
    "resnet18",
    keyrail=figures(20, p99_ms=21, start_ms=100, mb=90),
    libtorch=figures(80, p99_ms=81, start_ms=500, mb=200),
    libtorch_optimized=figures(50, p99_ms=95, start_ms=900, mb=300),
    onnxruntime=figures(40, p99_ms=41, start_ms=200, mb=120),
)
MLP = row("mlp", keyrail=figures(8), libtorch=figures(4), onnxruntime=figures(5))


class Arithmetic(unittest.TestCase):
    def test_the_99th_percentile_is_by_nearest_rank(self):
        self.assertEqual(percentile_99(range(1000, 0, -1)), 990)
        self.assertEqual(percentile_99(range(1, 101)), 99)
        self.assertEqual(percentile_99([3, 9, 4]), 9)

    def test_bandwidth_limits_only_weights_that_exceed_the_cache(self):
        large, small = (row("mlp", flops=10**6, weight_bytes=n) for n in (500 * 10**6, 10**6))
        self.assertEqual(share_of_peak(large, PEAK, 0.1), (0.5, "bandwidth"))
        self.assertEqual(share_of_peak(small, PEAK, 2e-5), (0.5, "FLOP rate"))

    def test_durations_keep_three_digits(self):
        spelled = map(duration, (1.5, 0.1234, 9.999e-3, 4.5e-5, 8e-7))
        self.assertEqual(list(spelled), ["1.50 s", "123 ms", "10.0 ms", "45.0 µs", "800 ns"])

    def test_json_holds_everything(self):
        made = results(
            RESNET, growths=[Growth("scaling_batch", 1, [1, 10], [1, 2], [3, 4], [5, 6])]
        )
        with tempfile.TemporaryDirectory() as folder:
            made.save(Path(folder, "run.json"))
            self.assertEqual(Results.load(Path(folder, "run.json")), made)


class Tables(unittest.TestCase):
    def assert_line(self, made, *cells):
        self.assertIn(f"| {' | '.join(cells)} |", report(made).splitlines())

    def test_each_figure_is_held_against_the_peer_that_is_best_at_it(self):
        made = results(RESNET)
        latencies = ("20.0 ms (21.0 ms)", "50.0 ms (95.0 ms)", "40.0 ms (41.0 ms)")
        self.assert_line(made, "ResNet-18", *latencies, "0.50 (≤ 1)", "0.40", "50% of FLOP rate")
        self.assert_line(made, "ResNet-18", "90.0 MB", "200 MB", "120 MB", "0.75 (≤ 1)")
        starts = ("100 ms (20.0 ms)", "500 ms (20.0 ms)", "200 ms (20.0 ms)")
        self.assert_line(made, "ResNet-18", *starts, "0.20 (≤ 0.25)")

    def test_a_missed_target_is_marked(self):
        self.assertIn(
            "| 2.00 (≤ 1, **missed**) | 2.00 (≤ 0.35, **missed**) |", report(results(MLP))
        )

    def test_memory_is_the_most_on_any_number_of_threads(self):
        one = row("mlp", 1, keyrail=figures(1, mb=10), onnxruntime=figures(1, mb=40))
        two = row("mlp", 2, keyrail=figures(1, mb=20), onnxruntime=figures(1, mb=30))
        self.assert_line(results(one, two), "MLP 48-64-64-12", "20.0 MB", "40.0 MB", "0.50 (≤ 1)")

    def test_the_mean_is_geometric_and_has_a_target_only_for_the_whole_suite(self):
        self.assert_line(results(RESNET, MLP), "geometric mean", "", "", "", "1.00", "", "")
        times = zip(MODELS, (1, 9) * 4, strict=True)
        whole = (row(name, keyrail=figures(ms), onnxruntime=figures(10)) for name, ms in times)
        self.assert_line(results(*whole), "geometric mean", "", "", "0.30 (≤ 0.8)", "")

    def test_memory_must_grow_linearly_where_the_arithmetic_does_not(self):
        growth = Growth("scaling_attention", 1, [4, 40], [5, 500], [0.01, 0.9], [10**6, 20 * 10**6])
        time = ("10.0 ms to 900 ms", "90.00 (≤ 100)")
        memory = ("1.00 MB to 20.0 MB", "20.00 (≤ 10, **missed**)")
        self.assert_line(
            results(growths=[growth]), "attention alone, length 4 to 40", *time, *memory
        )

    def test_peers_alone_have_no_ratio(self):
        made = results(row("mlp", libtorch=figures(4), onnxruntime=figures(5)))
        self.assert_line(made, "MLP 48-64-64-12", "4.00 ms (99.0 ms)", "5.00 ms (99.0 ms)")


class Chart(unittest.TestCase):
    def setUp(self):
        self.svg = ElementTree.fromstring(chart(results(RESNET, MLP)))

    def test_bars_are_in_proportion_within_each_model(self):
        def lengths(runtime):
            bars = self.svg.findall(f"{SVG}rect[@fill='{COLOURS[runtime]}']")
            _key, *of_models = (float(bar.get("width")) for bar in bars)
            return of_models

        pairs = zip(lengths("keyrail"), lengths("libtorch"), strict=True)
        self.assertEqual([ours / theirs for ours, theirs in pairs], [0.4, 2])

    def test_text_gives_the_figures_and_is_escaped(self):
        words = [text.text for text in self.svg.iter(f"{SVG}text")]
        self.assertIn("Median latency on Made <up> & Co", words)
        self.assertIn("1 thread: 1.00 of the faster peer's time", words)
        self.assertIn("20.0 ms", words)


if __name__ == "__main__":
    unittest.main()
