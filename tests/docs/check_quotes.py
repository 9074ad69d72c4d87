"""Checks that the code in the guides is quoted from files that the tests build and run.

A block names its file after its language, as in "```cpp from=tests/docs/x_test.cpp". Its lines must
stand in that file, whatever their indentation; a line "// ..." or "# ..." skips ahead. A page that
quotes one block must quote all its code.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)(?: from=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
GAP = re.compile(r"^\s*(?://|#) \.\.\.$", re.MULTILINE)
CODE = {"c", "cpp", "cmake", "python"}


def flush_left(text):
    return "\n" + "".join(line.strip() + "\n" for line in text.strip().splitlines())


def fault_of(language, source, code):
    if source is None:
        return "this block does not say where it is from" if language in CODE else None
    if not (ROOT / source).is_file():
        return f"there is no file {source}"
    rest = flush_left((ROOT / source).read_text())
    for part in filter(str.strip, GAP.split(code)):
        _, found, rest = rest.partition(flush_left(part))
        if not found:
            return f"{source} lacks the lines that start with: {part.strip().splitlines()[0]}"
        rest = "\n" + rest
    return None


def faults_in(page):
    text = page.read_text()
    blocks = list(BLOCK.finditer(text))
    if any(block[2] for block in blocks):
        for block in blocks:
            if fault := fault_of(*block.groups()):
                line = text.count("\n", 0, block.start()) + 1
                yield f"{page.relative_to(ROOT)}:{line}: {fault}"


if __name__ == "__main__":
    faults = [fault for page in sorted(ROOT.glob("docs/**/*.md")) for fault in faults_in(page)]
    sys.exit("\n".join(faults) or None)
