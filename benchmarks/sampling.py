"""Recording and replaying 1,000 cases of five samples. The application's model and the judge are loopback stand-ins."""

import shutil
import time
from functools import partial
from itertools import count
from typing import Any

from tests.support.standin import Server, StandIn

from . import suites
from .harness import Job, project, table

LATENCY, CASES, SAMPLES, AT_ONCE = 0.2, 1000, 5, 8

_TEST = f"""
import httpx2

@pytest.mark.evalr_cassette
def test_it(decision_judge, snapshot):
    with httpx2.Client(base_url=os.environ["MODEL_URL"]) as client:
        def answer(n):
            prompt = {{"messages": [{{"role": "system", "content": text(n) * 10}}]}}
            return text(n) + client.post("/chat", json=prompt).json()["reply"]

        outputs = sample(answer, {{n: n for n in range({CASES})}}, samples={SAMPLES})
    tags = {{n: n % 10 for n in outputs}}
    assert_pass_rate(decision_judge(Quality), outputs, EXPECTED, tags=tags, baseline=snapshot)
"""


def sampling(rounds: int) -> None:
    folder = project("sampling", {"test_it.py": suites.head(suites.THREE, "assert_pass_rate, sample") + _TEST})
    numbers = count()

    def reply(path: str, headers: Any, body: Any) -> tuple[int, dict[str, str], dict[str, str]]:
        time.sleep(LATENCY)
        return 200, {"reply": f" Your reference is {next(numbers)}."}, {}

    with Server(reply) as model, StandIn(latency=LATENCY) as jev:
        forget = partial(shutil.rmtree, folder / "cassettes", ignore_errors=True)
        env = {"MODEL_URL": model.url}
        recorded = Job(folder, ["--evalr-record", "--snapshot-update"], env=env | jev.env, before=forget).run()
    runs = {"recording": recorded, "replay": Job(folder, env=env).run()}
    runs["replay with a JSON report"] = Job(folder, ["--evalr-report=report.json"], env=env).run()
    least = 2 * CASES * SAMPLES * LATENCY / AT_ONCE
    table(
        f"{CASES:,} cases of {SAMPLES} samples. The application and then the judge take {LATENCY * 1000:.0f} ms, "
        f"{AT_ONCE} at a time: at least {least:g} s",
        ["Run", "Time, ratio", "MB"],
        [[name, f"{took:.1f} s, {took / least:.2f}", f"{megabytes:.0f}"] for name, (took, megabytes) in runs.items()],
    )
