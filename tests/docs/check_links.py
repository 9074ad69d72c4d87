"""Checks that each link in the manual leads somewhere, and that the README lists every page."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("apps/examples/*/README.md")]
BLOCK = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`[^`]*`")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_in(page):
    for path, anchor in LINK.findall(SPAN.sub("", prose_of(page))):
        yield (page.parent / path).resolve() if path else page, anchor


def faults():
    for page in sorted(PAGES):
        for target, anchor in links_in(page):
            if not target.exists():
                yield f"{page.relative_to(ROOT)}: there is no {target}"
            elif anchor and anchor not in anchors_in(target):
                yield f"{page.relative_to(ROOT)}: {target.name} has no heading #{anchor}"
    index = (ROOT / "README.md").read_text().partition("## Documentation")[2]
    for page in sorted(ROOT.glob("docs/*.md")):
        if f"](docs/{page.name})" not in index:
            yield f"README.md: the index lacks docs/{page.name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
