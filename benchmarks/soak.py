"""`python -m benchmarks.soak`: record under `-n 4` through faults and kills, and compare with a clean run."""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tests.support.standin import StandIn

from . import suites
from .harness import project

WORKERS, AT_ONCE, TIMEOUT = 4, 8, 2.0
FAULTS = [(429, {}, {"retry-after-ms": 50}), (500, {}, {}), "timeout"]


class Flaky:
    """Fails a tenth of the requests, and counts the answers that it does send."""

    def __init__(self, seed: int) -> None:
        self.answered: Counter[str] = Counter()
        self._seed = seed
        self._tries: Counter[str] = Counter()
        self._lock = threading.Lock()

    def __call__(self, body: dict[str, Any]) -> Any:
        with self._lock:
            self._tries[body["state"]] += 1
            chance = random.Random(f"{self._seed} {body['state']} {self._tries[body['state']]}")
            fault = chance.choice(FAULTS) if chance.random() < 0.1 else None
            self.answered[body["state"]] += fault is None
        if fault == "timeout":
            time.sleep(TIMEOUT + 0.5)
            return FAULTS[1]
        return fault


def start(folder: Path, jev: StandIn, *args: str) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "pytest", "--evalr-record", "-p", "no:cacheprovider", *args]
    env = os.environ | jev.env | {"PYTHONDONTWRITEBYTECODE": "1", "TMPDIR": str(folder.parent)}
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=folder, env=env, stdout=quiet, stderr=quiet, start_new_session=True)


def files(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--judgements", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    test = (
        f"@pytest.mark.parametrize('first', range(0, {args.judgements}, 20))\ndef test_it(decision_judge, first):\n"
        "    assert decision_judge(Quality).batch(map(text, range(first, first + 20)))"
    )
    sources = {
        "test_it.py": suites.head(suites.THREE, "Verdict") + test,
        "pytest.ini": f"[pytest]\nevalr_timeout = {TIMEOUT}",
    }
    shutil.rmtree(project("soak", {}))
    clean, rough = project("soak/clean", sources), project("soak/rough", sources)
    with StandIn() as jev:
        assert start(clean, jev).wait() == 0

    chance, kills = random.Random(args.seed), 0
    with StandIn(latency=0.05) as jev:
        flaky = jev.fault = Flaky(args.seed)
        for _ in range(args.kills):
            # A moment counted in requests, so that every kill lands while answers are being recorded.
            moment = len(jev.requests) + chance.randint(1, 3 * args.judgements // (2 * args.kills))
            run, deadline = start(rough, jev, "-n", str(WORKERS)), time.monotonic() + 300
            while len(jev.requests) < moment and run.poll() is None and time.monotonic() < deadline:
                time.sleep(0.001)
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
                kills += 1
            run.wait()
        finishing = next(n for n in range(1, 6) if start(rough, jev, "-n", str(WORKERS)).wait() == 0)

    again, in_flight = flaky.answered.total() - args.judgements, kills * WORKERS * AT_ONCE
    same = files(rough) == files(clean)
    print(f"{args.judgements:,} judgements, {len(jev.requests):,} requests, {kills} kills, {finishing} runs to finish")
    print(f"answered again: {again} (at most {in_flight} were in flight); same files as a clean run: {same}")
    raise SystemExit(0 if same and again <= in_flight and kills == args.kills else 1)


if __name__ == "__main__":
    main()
