"""The promises that are read from the source, since no one build has every plugin."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
PRODUCT = ("apps/conform", "apps/keyrail", "core", "plugins", "sdk")


def code_in(*folders):
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*")):
        if file.suffix in (".c", ".cpp", ".cu", ".hpp"):
            yield file, file.read_text()


def environment(_build):
    """The environment variables that Keyrail reads."""
    code = "".join(text for _, text in code_in(*PRODUCT))
    names = re.findall(r'(?:setting\w*|getenv)\(\s*"(KEYRAIL_\w+)"', code)
    return {"variables": sorted(set(names))}


def plugins(_build):
    """Keyrail's own plugins, what each provides, and each mode's options with their values."""
    entries = {}
    for path in (ROOT / "plugins").rglob("*.keyrail.json"):
        plugin = json.loads(path.read_text())
        for kind, names in plugin["provides"].items():
            entries[f"plugin {plugin['name']} {kind}"] = sorted(names)
        for mode, options in plugin.get("options", {}).items():
            for name, option in options.items():
                values = sorted(option.get("choices", ["ANY"]))
                entries[f"option {mode} {name}"] = [*values, f"default={option.get('default', '')}"]
    return entries


def _rules_in(rule, path, definitions):
    for part in rule.get("allOf", ()):
        rule = definitions[part["$ref"].rpartition("/")[2]] | rule
    inner = dict(rule.get("properties", {}))
    demands = [f"key={name}" for name in rule.get("required", ())]
    for keyword, value in rule.items():
        if keyword in ("items", "additionalProperties") and isinstance(value, dict):
            inner["*"] = value
        elif keyword not in ("properties", "required", "allOf", "description"):
            shown = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            demands.append(f"{keyword}={shown}")
    yield f"{path} needs", sorted(demands)
    for name, each in inner.items():
        yield from _rules_in(each, f"{path}.{name}", definitions)


def manifest(_build):
    """The keys of a manifest, and what the schema asks of each. A * is any item or name.
    A limit may be loosened, by editing its line.
    """
    schema = json.loads((ROOT / "plugin-manifest.schema.json").read_text())
    definitions = schema.pop("definitions")
    del schema["$schema"], schema["title"]
    return dict(_rules_in(schema, "manifest", definitions))
