"""Checks that each call which compiled against 1.0's <keyrail/aten.hpp> still finds its function.

A function may gain defaults, and parameters at its end that have them.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

PROMISED = Path(__file__).with_name("aten_functions.txt")


class Parameter(NamedTuple):
    type: str
    default: str


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[Parameter]

    def serves(self, old: "Function") -> bool:
        added = self.parameters[len(old.parameters) :]
        return (
            (self.result, self.name) == (old.result, old.name)
            and len(self.parameters) >= len(old.parameters)
            and all(parameter.default for parameter in added)
            and all(
                now.type == then.type and then.default in ("", now.default)
                for now, then in zip(self.parameters, old.parameters, strict=False)
            )
        )


def parse(prototype: str) -> Function:
    head, _, rest = prototype.removesuffix(");").partition("(")
    result, _, name = head.rpartition(" ")
    parameters = []
    # A comma within braces belongs to a default, such as {0, 1}.
    for each in filter(None, re.split(r", (?![^{]*\})", rest)):
        declaration, _, default = each.partition(" = ")
        parameters.append(Parameter(declaration.rpartition(" ")[0], default))
    return Function(result, name, parameters)


def prototypes_in(path: Path) -> list[str]:
    return re.findall(r"^\w.*\);$", path.read_text(encoding="utf-8"), re.MULTILINE)


def main() -> None:
    present = [parse(prototype) for prototype in prototypes_in(Path(sys.argv[1]))]
    promised = {prototype: parse(prototype) for prototype in prototypes_in(PROMISED)}
    if not promised:
        sys.exit(f"error: {PROMISED} lists no function")
    lost = [text for text, old in promised.items() if not any(new.serves(old) for new in present)]
    if lost:
        sys.exit("\n  ".join(["error: these promised functions are gone or have changed:", *lost]))


if __name__ == "__main__":
    main()
