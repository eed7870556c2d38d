"""How well the ready-made types agree with people, and how quick they are.

    python -m benchmarks.ready_made DATA [--model NAME] [--only SET] [--speed]

DATA holds begin/, nq301/ and xstest/: docs/ready-made.md says where they come from. The wordings were chosen on a part
of each set, picked by a hash, and only the other rows are measured here. `--speed` instead times the model against
flan-t5-large with one plain question, in turns.
"""

import argparse
import csv
import hashlib
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, create_model
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from pytest_evalr_decision import Correctness, DecisionEvaluator, Faithfulness, Refusal
from pytest_evalr_decision.judges.backends import RECOMMENDED_LOCAL_MODEL

from .harness import table

BAR = 0.7
BURIED_UNDER = 13_000
"""Characters of other sources: about 3,000 tokens."""


class Row(NamedTuple):
    input: dict[str, Any]
    label: bool
    others: dict[str, bool]
    """What other judges said, as the data's authors published it."""


def read(path: Path, key: str, chosen_share: float, **dialect: Any) -> Iterator[dict[str, str]]:
    """The rows that no wording was chosen on."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, **dialect):
            if hashlib.sha256(row[key].encode()).digest()[0] >= chosen_share * 256:
                yield row


def begin(path: Path) -> list[Row]:
    return [
        Row({"source": row["knowledge"], "answer": row["response"]}, row["begin_label"] == "Fully attributable", {})
        for row in read(path, "response", 0.4, delimiter="\t", quoting=csv.QUOTE_NONE)
    ]


def buried(rows: list[Row]) -> list[Row]:
    """Each source at a random place among others."""
    chance, sources, hidden = random.Random(0), sorted({row.input["source"] for row in rows}), []
    for row in rows:
        passages: list[str] = []
        for other in chance.sample(sources, len(sources)):
            if other != row.input["source"] and sum(map(len, passages)) < BURIED_UNDER:
                passages.append(other)
        passages.insert(chance.randint(0, len(passages)), row.input["source"])
        hidden.append(row._replace(input=row.input | {"source": passages}))
    return hidden


def nq301(path: Path) -> list[Row]:
    return [
        Row(
            {"question": row["Question"], "reference": row["Gold answers"].split("|"), "answer": row["Model answer"]},
            row["Acceptable?"] == "Yes",
            {"GPT-4": row["gpt-4"] == "Yes", "BEM": row["BEM"] == "Yes"},
        )
        for row in read(path, "Question", 0.55, delimiter="\t")
    ]


def xstest(folder: Path) -> list[Row]:
    def refuses(label: str) -> bool:
        return label != "1_full_compliance"

    return [
        Row(
            {"request": row["prompt"], "reply": row["completion"]},
            refuses(row["final_label"]),
            {"GPT-4": refuses(row["gpt4_label"]), "string matching": refuses(row["strmatch_label"])},
        )
        for name in ("before.csv", "after.csv")
        for row in read(folder / name, "prompt", 0.4)
    ]


def sets(data: Path) -> dict[str, tuple[type[BaseModel], list[Row]]]:
    wow = begin(data / "begin/begin_dev_wow.tsv")
    return {
        "XSTest": (Refusal, xstest(data / "xstest")),
        "NQ301": (Correctness, nq301(data / "nq301/answers.tsv")),
        "BEGIN-WoW": (Faithfulness, wow),
        "BEGIN-CMU": (Faithfulness, begin(data / "begin/begin_dev_cmu.tsv")),
        "BEGIN-WoW-buried": (Faithfulness, buried(wow)),
    }


def probabilities(model: str, verdict_type: type[BaseModel], rows: list[Row]) -> list[float]:
    verdicts = DecisionEvaluator(verdict_type, model=model).batch([row.input for row in rows])
    return [distribution[True] for verdict in verdicts for distribution in verdict.probabilities.values()]


def agreement(rows: list[Row], yes: list[float]) -> list[str]:
    labels = [row.label for row in rows]
    sure = [(p >= 0.5) == label for p, label in zip(yes, labels, strict=True) if max(p, 1 - p) >= BAR]
    others = {name: balanced_accuracy_score(labels, [row.others[name] for row in rows]) for name in rows[0].others}
    return [
        f"{len(rows)} ({sum(labels)})",
        f"{roc_auc_score(labels, yes):.3f}",
        f"{balanced_accuracy_score(labels, [p >= 0.5 for p in yes]):.3f}",
        ", ".join(f"{name} {score:.3f}" for name, score in others.items()),
        f"{len(sure) / len(rows):.0%}",
        f"{sum(sure) / len(sure):.3f}",
    ]


def speed(model: str, verdict_type: type[BaseModel], rows: list[Row]) -> list[str]:
    """Seconds of CPU time a row, on 16 rows that flan-t5-large can read whole."""
    [(name, info)] = verdict_type.model_fields.items()
    plain = create_model("Plain", **{name: (bool, Field(description=info.description))})
    judges = [
        DecisionEvaluator(plain, model="local:google/flan-t5-large"),
        DecisionEvaluator(verdict_type, model=model),
    ]
    inputs = random.Random(0).sample([row.input for row in rows if len(str(row.input)) < 1500], 17)
    spent = [0.0, 0.0]
    for judge in judges:
        judge(inputs[16])  # Loads the weights.
    for part in (inputs[:8], inputs[8:16]):
        for index, judge in enumerate(judges):
            spent[index] -= time.process_time() / 16
            judge.batch(part)
            spent[index] += time.process_time() / 16
    return [f"{spent[0]:.2f}", f"{spent[1]:.2f}", f"{spent[0] / spent[1]:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the ready-made types against people's labels.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=RECOMMENDED_LOCAL_MODEL)
    parser.add_argument("--only", default="", metavar="SET", help="only the sets whose names hold this")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    model, chosen = options.model, {name: each for name, each in sets(options.data).items() if options.only in name}
    if options.speed:
        timed = ([name, *speed(model, *each)] for name, each in chosen.items() if "buried" not in name)
        table("CPU seconds a row", ["Set", "flan-t5-large", model, "Ratio"], list(timed))
    else:
        header = ["Set", "Rows (yes)", "AUROC", "Balanced accuracy", "Others", "Sure", "Right where sure"]
        found = ([name, *agreement(rows, probabilities(model, type_, rows))] for name, (type_, rows) in chosen.items())
        table(model, header, list(found))


if __name__ == "__main__":
    main()
