"""`python -m benchmarks [PART...]`: prints each part's tables in Markdown."""

import argparse
import os
import platform
import subprocess
import sys

from .interfaces import interfaces, recording
from .misses import misses
from .page import page
from .sampling import sampling
from .speed import peers, scale
from .tenfold import tenfold

TIMED = {
    "peers": peers,
    "scale": scale,
    "interfaces": interfaces,
    "misses": misses,
    "page": page,
    "recording": recording,
    "sampling": sampling,
    "tenfold": tenfold,
}
BY_THEMSELVES = ["calibration", "regression", "local"]
"""These run in the current environment. `local` needs the `local` extra, so it runs only when it is named."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join([*TIMED, *BY_THEMSELVES]))
    parser.add_argument("--rounds", type=int, default=7, help="how many times each command is timed")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*TIMED, *BY_THEMSELVES}:
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for part in args.parts or [*TIMED, "calibration", "regression"]:
        if part in TIMED:
            TIMED[part](args.rounds)
        else:
            subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)


main()
