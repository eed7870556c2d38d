"""A user's project in a temporary folder, run through pytester."""

import csv
import os
import random
import textwrap
from unittest import mock

from .standin import KEY

TYPES = '''
import asyncio, os
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from pytest_evalr_decision import *

class Turn(BaseModel):
    request: str
    reply: str

class Quality(BaseModel):
    """Judge a support agent's reply."""
    polite: bool = Field(description="Is the reply polite?")
    resolved: bool = Field(description="Does the reply resolve the request?")
    reason: str = ""
'''


class Project:
    """Modules made with `module` start with `TYPES`. `run` has no key; `record` has the stand-in's."""

    def __init__(self, pytester, jev):
        self.pytester = pytester
        self.path = pytester.path
        self.jev = jev
        self.ini()

    def ini(self, *lines):
        lines = ["[pytest]", "asyncio_default_fixture_loop_scope = function", "filterwarnings = error", *lines]
        self.write("pytest.ini", "\n".join(lines))

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), "utf-8")
        return file

    def module(self, source, name="test_app"):
        return self.write(f"{name}.py", TYPES + textwrap.dedent(source))

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.path / name).write_text(text.replace(old, new), "utf-8")

    def read(self, name):
        return (self.path / name).read_text("utf-8")

    def labels(self, rows, name="labels.csv"):
        with (self.path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def files(self):
        """The content of every file that a user would see in `git status`."""
        noise = {"__pycache__", ".pytest_cache", ".git", ".hypothesis", "stdout", "stderr"}
        found = {file.relative_to(self.path): file for file in self.path.rglob("*") if file.is_file()}
        return {
            name.as_posix(): file.read_bytes()
            for name, file in found.items()
            if noise.isdisjoint(name.parts) and not name.parts[0].startswith("runpytest-")
        }

    def run(self, *args, env=None, process=False):
        """Run pytest, in this process unless it needs one of its own. `asked` is how many requests it made."""
        before = len(self.jev.requests)
        with mock.patch.dict(os.environ, env or {}):
            separate = process or "-n" in args or "--tx" in args
            result = (self.pytester.runpytest_subprocess if separate else self.pytester.runpytest_inprocess)(*args)
        result.asked = len(self.jev.requests) - before
        result.text = " ".join("\n".join(result.outlines + result.errlines).split())
        return result

    def online(self, *args, env=None, process=False):
        return self.run(*args, env={"TYPESAFE_API_KEY": KEY} | (env or {}), process=process)

    def record(self, *args, **options):
        return self.online("--evalr-record", *args, **options)


def labelled_rows(count, seed=0, fields=("polite", "resolved")):
    """Rows for `Turn` and `Quality`, on which the stand-in is a well-calibrated judge."""
    chance = random.Random(seed)
    rows = []
    for index in range(count):
        yes = {name: round(chance.betavariate(0.2, 0.2), 2) for name in fields}
        reply = " ".join(f"{name}={p}" for name, p in yes.items())
        labels = {name: "yes" if chance.random() < p else "no" for name, p in yes.items()}
        rows.append({"id": f"row-{index}", "request": f"request {index}", "reply": reply, **labels})
    return rows
