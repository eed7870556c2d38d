"""The tutorial, followed from top to bottom: its files are written, its commands run, and what it quotes is printed.

Two stand-ins play the models: one gives the example bot's scripted replies, the other its recorded judgements.
"""

import csv
import json
import re
import runpy
import shlex
from pathlib import Path

import openai  # noqa: F401 - Else each run of pytest would import it again.
from support.standin import Server

from pytest_evalr_decision import Dataset

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples/support_bot"
TOPICS = {"billing": "twice|duplicate|refund|money|invoice|receipt", "delivery": "parcel|package|address", "other": ""}


def recorded_answers():
    """The example judge's answer for each judged text and question."""
    answers = {}
    for cassette in (EXAMPLE / "cassettes").glob("*.yaml"):
        for line in map(json.loads, re.findall(r"^- (.+)", cassette.read_text("utf-8"), re.MULTILINE)):
            state = json.loads(line["request"]["body"])["state"]
            answers.setdefault(state, {}).update(json.loads(line["response"]["body"]["string"])["answers"])
    return answers


def application_model():
    script = runpy.run_path(str(EXAMPLE / "bot.py"))

    def respond(path, headers, body):
        prompt, request = (message["content"] for message in body["messages"])
        replies = script["REPLIES"] | (script["WORSE_REPLIES"] if prompt == "Be brief." else {})
        matching = (text for topic, text in replies.items() if re.search(topic, request, re.IGNORECASE))
        reply = next(matching, script["HAND_OVER"])
        return 200, {"choices": [{"message": {"role": "assistant", "content": reply}}]}, {}

    return Server(respond)


def write_the_teams_data(project):
    requests = re.findall(r'^    "([\w-]+)": "(.+)",$', (EXAMPLE / "test_bot_pass_rate.py").read_text(), re.MULTILINE)
    cases = [
        {"id": name, "topic": next(t for t, words in TOPICS.items() if re.search(words, text)), "request": text}
        for name, text in requests
    ]
    project.labels(cases, "cases.csv")
    with (EXAMPLE / "labels.csv").open(encoding="utf-8") as file:
        traffic = [{"request": row["request"], "reply": row["reply"]} for row in csv.DictReader(file)]
    project.labels(traffic, "traffic.csv")
    types = runpy.run_path(str(EXAMPLE / "quality.py"))
    labels = Dataset.load(EXAMPLE / "labels.csv", input_type=types["Turn"], verdict_type=types["Quality"])
    labels.save(project.path / "labels.ann.jsonl")


def test_the_tutorial_happens_as_it_says(project):
    answers = recorded_answers()
    project.jev.answer = lambda state, name, question: answers[state][name]
    project.jev.version = "google/flan-t5-large"
    write_the_teams_data(project)
    page = (ROOT / "docs/index.md").read_text("utf-8")
    with application_model() as model:
        page = page.replace("ollama:llama3.2", "typesafe:jev-latest").replace("http://localhost:11434", model.url)
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            if language in ("python", "ini"):
                project.write(block.split()[1], block)
            elif language == "diff":
                project.edit("bot.py", *(line[1:] for line in block.splitlines()))
            elif language == "csv":
                assert project.read("cases.csv").startswith(block)
            elif language == "console":
                for options, outcome in re.findall(r"^pytest(.*?) # (\w+)", block, re.MULTILINE):
                    result = project.online(*shlex.split(options))
                    assert result.ret == {"passes": 0, "fails": 1}[outcome], options
            else:
                assert " ".join(block.split()) in result.text
    assert {"queue.html", "evals.html", "thresholds/labels.ann.quality-decision.json"} <= set(project.files())
