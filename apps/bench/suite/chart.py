"""Draws a run's median latencies as an SVG, with a panel for each number of threads."""

from collections.abc import Iterator
from xml.sax.saxutils import escape

from suite.catalog import KEYRAIL, LIBTORCH, MODELS, ONNX_RUNTIME, RUNTIMES
from suite.results import Results, Row, mean_ratio
from suite.wording import duration, on_threads, with_version

# The peers differ in lightness as well as hue, for readers who do not tell hues apart.
COLOURS = {KEYRAIL: "#0b62d6", LIBTORCH: "#f0b98d", ONNX_RUNTIME: "#8b95a1"}
INK, FAINT_INK, RULE = "#1f2328", "#59636e", "#e6e9ed"

MARGIN, LABEL_WIDTH, PANEL_WIDTH, LONGEST_BAR = 20, 170, 335, 255
ROWS_TOP, BAR_PITCH, BAR_HEIGHT, ROW_PADDING = 108, 14, 11, 7


def chart(results: Results) -> str:
    runtimes = [runtime for runtime in RUNTIMES if runtime in results.versions]
    models = list(dict.fromkeys(row.model for row in results.rows))
    pitch = len(runtimes) * BAR_PITCH + 2 * ROW_PADDING
    width = 2 * MARGIN + LABEL_WIDTH + max(len(results.peaks), 2) * PANEL_WIDTH
    height = ROWS_TOP + len(models) * pitch + MARGIN // 2

    # It has its own background, so that it can be read on a dark page too.
    parts = [f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>']
    parts += heading(results, runtimes)
    for i, model in enumerate(models):
        top = ROWS_TOP + i * pitch
        parts.append(f'<path d="M{MARGIN} {top}H{width - MARGIN}" stroke="{RULE}"/>')
        parts.append(text(MARGIN, top + pitch // 2 + 4, MODELS[model].label, 13))
    for column, peak in enumerate(results.peaks):
        left = MARGIN + LABEL_WIDTH + column * PANEL_WIDTH
        rows = results.rows_with(peak.threads)
        title = on_threads(peak.threads)
        if mean := mean_ratio(rows):
            title += f": {mean:.2f} of the faster peer's time"
        parts.append(text(left, ROWS_TOP - 10, title, 13, bold=True))
        for row in rows:
            parts += bars(row, runtimes, left, ROWS_TOP + models.index(row.model) * pitch)

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif">'
    )
    return "\n".join([opening, "<title>Median latency</title>", *parts, "</svg>\n"])


def heading(results: Results, runtimes: list[str]) -> Iterator[str]:
    yield text(MARGIN, 30, f"Median latency on {results.processor}", 16, bold=True)
    note = "Shorter is better. Each group of bars has its own scale. Ratios are geometric means."
    yield text(MARGIN, 48, note, 11, FAINT_INK)
    for i, runtime in enumerate(runtimes):
        left = MARGIN + i * LABEL_WIDTH
        yield bar(left, 60, BAR_HEIGHT, runtime)
        yield text(left + BAR_HEIGHT + 6, 70, with_version(results, runtime), 12)


def bars(row: Row, runtimes: list[str], left: int, top: int) -> Iterator[str]:
    medians = {name: figures.median for name in runtimes if (figures := row.figures(name))}
    for i, (runtime, median) in enumerate(medians.items()):
        y = top + ROW_PADDING + i * BAR_PITCH + (BAR_PITCH - BAR_HEIGHT) // 2
        length = round(LONGEST_BAR * median / max(medians.values()), 1)
        yield bar(left, y, length, runtime)
        ink = INK if runtime == KEYRAIL else FAINT_INK
        yield text(left + length + 5, y + 10, duration(median), 11, ink, bold=runtime == KEYRAIL)


def bar(x: float, y: float, length: float, runtime: str) -> str:
    shape = f'x="{x}" y="{y}" width="{length}" height="{BAR_HEIGHT}" rx="2"'
    return f'<rect {shape} fill="{COLOURS[runtime]}"/>'


def text(x: float, y: float, words: str, size: int, ink: str = INK, bold: bool = False) -> str:
    style = f'font-size="{size}" fill="{ink}"' + (' font-weight="bold"' if bold else "")
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(words)}</text>'
