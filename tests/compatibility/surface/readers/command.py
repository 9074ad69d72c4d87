"""The command's subcommands, options and exit statuses, from its help and from runs of it."""

import os
import re
import subprocess

from .sources import ROOT

MODEL = ROOT / "tests/fixtures/pt2/mlp.pt2"
OPTION = re.compile(r"^  (-[-\w,]+)(?: (\S+))?", re.MULTILINE)
OUTCOMES = {
    "success": ["run", MODEL],
    "no-subcommand": [],
    "unknown-option": ["run", MODEL, "--absent"],
    "missing-file": ["run", "absent.pt2"],
    "unknown-device": ["run", MODEL, "--device", "absent"],
    "unknown-mode": ["run", MODEL, "--mode", "absent"],
    "invalid-manifest": ["validate", ROOT / "plugin-manifest.schema.json"],
    "conform-unknown-option": ["conform", "--absent"],
    "conform-unknown-device": ["conform", "--device", "absent"],
}


def run(build, *words, **settings):
    """Without the plugins whose presence or status depends on the machine."""
    settings = {"KEYRAIL_DISABLE": "cuda,rocm,opencl", "XDG_DATA_HOME": str(build)} | settings
    return subprocess.run(
        [build / "bin/keyrail", *words],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=300,
    )


def _options_in(help_text):
    for names, value in OPTION.findall(help_text):
        choices = value.split("|") if "|" in value else [""]
        for name in names.split(","):
            yield from (f"{name}={choice}" for choice in choices) if value else [name]


def usage(build):
    """Each subcommand's options and arguments, the arguments that it needs, and exit statuses.
    An option that ends in = takes a value.
    """
    top = run(build, "--help").stdout
    entries = {"keyrail": sorted(_options_in(top))}
    for name in re.findall(r"^  (\w+)  ", top.partition("Subcommands:")[2], re.MULTILINE):
        text = run(build, name, "--help").stdout
        arguments = re.search(r"^Usage: .*\[OPTIONS\](.*)", text, re.MULTILINE)[1].split()
        placed = [f"{i}={word.strip('[]')}" for i, word in enumerate(arguments, 1)]
        entries[f"keyrail {name}"] = [*placed, *sorted(_options_in(text))]
        entries[f"keyrail {name} needs"] = re.findall(r"^  (\S+) .*REQUIRED", text, re.MULTILINE)
    statuses = (f"{case}={run(build, *words).returncode}" for case, words in OUTCOMES.items())
    return entries | {"exit status": list(statuses)}
