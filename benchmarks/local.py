"""How much batching speeds up the local model, and whether it changes an answer.

    python benchmarks/local.py [--model google/flan-t5-large] [--rows 32] [--concurrency 8]

The example's labelled replies are judged twice: one question at a time, and several rows at once. The two ways take
turns, so that other work on the machine slows both alike. Exits with 1 if a verdict differs.
"""

import argparse
import asyncio
import csv
import sys
import time
from collections import Counter
from pathlib import Path

from pydantic_ai.models.decision import DecisionRequest, NoulAnswer, NoulQuestion

from pytest_evalr_decision.judges.local.model import LocalDecisionModel

LABELS = Path(__file__).parent.parent / "examples" / "support_bot" / "labels.csv"
QUESTIONS = {
    "polite": "Is the tone of the reply friendly and respectful?",
    "resolved": "Does the reply resolve the request?",
}


async def ask(model: LocalDecisionModel, state: str, fields: list[str]) -> list[float]:
    goal = "Judge a support agent's reply."
    questions = {field: NoulQuestion(instructions={"goal": goal, "question": QUESTIONS[field]}) for field in fields}
    response = await model.decide(DecisionRequest(state=state, questions={**questions}), {})
    return [answer.noul for answer in response.answers.values() if isinstance(answer, NoulAnswer)]


async def one_at_a_time(model: LocalDecisionModel, states: list[str]) -> list[float]:
    return [p for state in states for field in QUESTIONS for p in await ask(model, state, [field])]


async def batched(model: LocalDecisionModel, states: list[str]) -> list[float]:
    rows = await asyncio.gather(*(ask(model, state, list(QUESTIONS)) for state in states))
    return [p for row in rows for p in row]


async def compare(name: str, states: list[str], concurrency: int) -> bool:
    model = LocalDecisionModel(name)
    await batched(model, states[:1])
    ways = {"one at a time": one_at_a_time, "batched": batched}
    wall: Counter[str] = Counter()
    cpu: Counter[str] = Counter()
    answers: dict[str, list[float]] = {way: [] for way in ways}
    for start in range(0, len(states), concurrency):
        for way, judge in ways.items():
            wall[way] -= time.perf_counter_ns()
            cpu[way] -= time.process_time_ns()
            answers[way] += await judge(model, states[start : start + concurrency])
            wall[way] += time.perf_counter_ns()
            cpu[way] += time.process_time_ns()

    pairs = list(zip(*answers.values(), strict=True))
    changed = sum((alone >= 0.5) != (together >= 0.5) for alone, together in pairs)
    print(f"{name}: {len(pairs)} questions, {concurrency} rows at once")
    for way in ways:
        print(f"{way:>14}: {wall[way] / len(pairs) / 1e6:.0f} ms a question, {cpu[way] / len(pairs) / 1e6:.0f} ms CPU")
    by_clock, by_cpu = (spent["one at a time"] / spent["batched"] for spent in (wall, cpu))
    print(f"      speed-up: {by_clock:.2f}x by the clock, {by_cpu:.2f}x in CPU time")
    print(f"      verdicts: {changed} changed; probabilities differ by at most {max(abs(a - b) for a, b in pairs):.4f}")
    return changed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare batched and unbatched runs of the local model.")
    parser.add_argument("--model", default="google/flan-t5-large")
    parser.add_argument("--rows", type=int, default=32)
    parser.add_argument("--concurrency", type=int, default=8)
    options = parser.parse_args()
    with LABELS.open(encoding="utf-8", newline="") as file:
        states = [f"## request\n{row['request']}\n\n## reply\n{row['reply']}" for row in csv.DictReader(file)]
    return 0 if asyncio.run(compare(options.model, states[: options.rows], options.concurrency)) else 1


if __name__ == "__main__":
    sys.exit(main())
