"""The `keyrail` command that a wheel holds."""

import os
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent / "bin" / "keyrail"
    if not command.exists():
        sys.exit(f"error: {command} does not exist; in a checkout, run build/bin/keyrail")
    os.execv(command, ["keyrail", *sys.argv[1:]])


if __name__ == "__main__":
    main()
