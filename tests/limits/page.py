"""Reads the tables of docs/limits.md."""

import re

from command import ROOT

ROW = re.compile(r"^\| (.+?) \| (2\^\d+(?: - 1)?|[\d,]+)( MiB)? \|", re.MULTILINE)


def number_of(digits, unit):
    if power := re.fullmatch(r"2\^(\d+)( - 1)?", digits):
        return 2 ** int(power[1]) - bool(power[2])
    return int(digits.replace(",", "")) << (20 if unit else 0)


LIMITS = {
    what: number_of(digits, unit)
    for what, digits, unit in ROW.findall((ROOT / "docs/limits.md").read_text())
}


def row_of(start):
    (row,) = (what for what in LIMITS if what.startswith(start))
    return row


def limit_of(start):
    return LIMITS[row_of(start)]
