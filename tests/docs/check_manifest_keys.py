"""Checks that the table of keys in docs/manifests.md says what the manifest's schema does."""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "plugin-manifest.schema.json").read_text())
ROW = re.compile(r"^\| `([\w.*]+)` \| (\w+) \|( yes)? \| (.*) \|$", re.MULTILINE)
LIMITS = ("minimum", "maximum", "maxLength", "default")


def resolved(rule):
    for part in rule.get("allOf", ()):
        rule = SCHEMA["definitions"][part["$ref"].rpartition("/")[2]] | rule
    return rule


def keys_in(rule, prefix=""):
    """Each key's path, its rule, and whether it is required. A * stands for any name."""
    for name, inner in rule.get("properties", {}).items():
        yield prefix + name, resolved(inner), name in rule.get("required", ())
        yield from keys_in(inner, f"{prefix}{name}.")
    if isinstance(rule.get("additionalProperties"), dict):
        yield from keys_in(rule["additionalProperties"], f"{prefix}*.")


def faults_in(page):
    rows = {key: rest for key, *rest in ROW.findall(page)}
    for key, rule, is_required in keys_in(SCHEMA):
        if key not in rows:
            yield f"{key} has no row"
            continue
        kind, required, meaning = rows.pop(key)
        if (kind, bool(required)) != (rule["type"], is_required):
            yield f"{key} is of type {rule['type']}, and is {'' if is_required else 'not '}required"
        for limit in LIMITS:
            if limit in rule and str(rule[limit]) not in re.findall(r"-?\d+", meaning):
                yield f"{key} has a {limit} of {rule[limit]}"
    yield from (f"{key} is not in the schema" for key in rows)


if __name__ == "__main__":
    faults = faults_in((ROOT / "docs/manifests.md").read_text())
    sys.exit("\n".join(f"docs/manifests.md: {fault}" for fault in faults) or None)
