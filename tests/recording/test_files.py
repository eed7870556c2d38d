"""The cassette as a file: in git, in stock vcrpy, and when it is damaged."""

import asyncio
import random
import subprocess

import pytest
import vcr
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from pydantic_ai import Agent

from pytest_evalr_decision.cassettes import cassette

CASSETTE = "cassettes/test_app.yaml"
SUITE = """
@pytest.mark.parametrize("text", os.environ.get("TEXTS", "one,two polite=0.9,three").split(","))
def test_it(decision_judge, text):
    assert_verdict(decision_judge(Quality)(text), polite=True)
"""


@pytest.fixture
def recorded(project):
    project.module(SUITE)
    project.record().assert_outcomes(passed=3)
    return project


def test_stock_vcrpy_replays_it_to_a_real_client(recorded, monkeypatch):
    class Quality(BaseModel):
        """Judge a support agent's reply."""

        polite: bool = Field(description="Is the reply polite?")
        resolved: bool = Field(description="Does the reply resolve the request?")

    async def ask():
        async with Agent("typesafe:jev-latest", output_type=Quality) as agent:
            return await agent.run("two polite=0.9")

    # The client stays pointed at loopback, so the host is the one thing not matched.
    monkeypatch.setenv("TYPESAFE_API_KEY", "any-key-will-do")
    with vcr.use_cassette(recorded.path / CASSETTE, record_mode="none", match_on=["method", "path", "body"]) as tape:
        result = asyncio.run(ask())
    assert (tape.play_count, len(recorded.jev.requests)) == (1, 3)
    assert result.response.provider_details["confidence"]["polite"] == 0.8
    assert {request.uri for request in tape.requests} == {"https://api.typesafe.ai/v1/systemone"}


@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_reads_back_the_same_as_yaml(texts):
    interactions = [
        {"id": f"{n:032x}-00000000", "response": {"body": {"string": text}}} for n, text in enumerate(texts)
    ]
    written = cassette.dump({each["id"]: cassette.encode(each) for each in interactions})
    assert yaml.safe_load(written)["interactions"] == interactions


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"\ufeff{text}\n\n",
        lambda text: yaml.safe_dump(yaml.safe_load(text)),
    ],
    ids=["crlf", "bom", "reformatted"],
)
def test_it_replays_as_tools_save_it(recorded, save):
    (recorded.path / CASSETTE).write_bytes(save(recorded.read(CASSETTE)).encode())
    recorded.run().assert_outcomes(passed=3)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "cut short"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[: text.rindex("version")], "cut short"),
        (lambda text: text.replace("# 80", "<<<<<<< HEAD"), "keep both sides"),
        (lambda text: text.replace("evalr_format: 1", "evalr_format: 2"), "Upgrade"),
        (lambda text: text.replace("version: 1", "version: 2"), "Upgrade"),
        (lambda text: text.replace("# 80", "- {"), "damaged"),
        (lambda text: text.replace(":0.95}", ":1.95}"), "bad recording"),
        (lambda text: "interactions: []\nversion: 1\n", "not written by this plugin"),
    ],
)
def test_a_broken_file_is_named_and_never_overwritten(recorded, damage, cause):
    recorded.write(CASSETTE, damage(recorded.read(CASSETTE)))
    before = recorded.files()
    for result in (recorded.run(), recorded.record("--evalr-prune")):
        result.assert_outcomes(failed=3)
        result.stdout.fnmatch_lines([f"*{CASSETTE}*"])
        result.stdout.fnmatch_lines([f"*{cause}*"])
        assert (result.asked, recorded.files()) == (0, before)


@pytest.mark.parametrize("order", [1, -1])
def test_two_answers_under_one_id_fail_until_they_are_recorded_again(recorded, order):
    old = next(line for line in recorded.read(CASSETTE).split("\n") if "two polite" in line)
    recorded.edit(CASSETTE, old, "\n".join([old, old.replace(":0.9}", ":0.1}")][::order]))
    conflicted = recorded.read(CASSETTE)
    result = recorded.run()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*different answers under one id*--evalr-record*"])

    recorded.record(env={"TEXTS": "another"})
    assert recorded.read(CASSETTE).count("two polite") == conflicted.count("two polite")
    assert recorded.record().asked == 1
    recorded.run().assert_outcomes(passed=3)
    assert recorded.read(CASSETTE).count("two polite") == 1


@pytest.mark.parametrize("edit", [("two polite", "too polite"), ("Is the reply polite?", "Is the reply rude?")])
def test_a_line_whose_text_was_edited_is_refused(recorded, edit):
    recorded.edit(CASSETTE, *edit)
    result = recorded.run("-k", "two")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*bad recording*no longer matches its id*"])


@pytest.mark.parametrize("option", ["--evalr-record", "--evalr-rerecord"])
def test_nothing_is_asked_where_the_answers_cannot_be_written(project, option):
    project.module(SUITE)
    project.write("cassettes", "a file in the folder's place")
    result = project.online(option)
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(["*Cannot write in cassettes*Nothing was asked*"])
    assert result.asked == 0


def git(folder, *args, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *args], cwd=folder, check=check, capture_output=True).returncode


def test_branches_that_each_add_recordings_usually_merge(tmp_path):
    chance = random.Random(0)

    def lines(count):
        ids = [f"{chance.getrandbits(128):032x}-00000000" for _ in range(count)]
        return {each: cassette.encode({"id": each, "response": {"body": {"string": ""}}}) for each in ids}

    clean = 0
    for _ in range(50):
        base, ours, theirs = lines(5), lines(2), lines(2)
        for name, entries in {"ours": base | ours, "base": base, "theirs": base | theirs}.items():
            (tmp_path / name).write_bytes(cassette.dump(entries))
        if git(tmp_path, "merge-file", "ours", "base", "theirs", check=False) == 0:
            assert (tmp_path / "ours").read_bytes() == cassette.dump(base | ours | theirs)
            clean += 1
    assert clean >= 43


def test_the_way_out_of_a_conflict_asks_for_nothing(recorded):
    def commit(*texts):
        recorded.record(env={"TEXTS": ",".join(texts)})
        git(recorded.path, "add", "cassettes")
        git(recorded.path, "commit", "-m", "Record")

    ours, theirs = ([f"{side} {n}" for n in range(25)] for side in ("ours", "theirs"))
    git(recorded.path, "init", "-b", "main")
    commit("one")
    git(recorded.path, "switch", "-c", "other")
    commit("both", *theirs)
    git(recorded.path, "switch", "main")
    recorded.jev.version = "jev-1.13.1"
    commit("both", *ours)
    assert git(recorded.path, "merge", "other", check=False) == 1

    everything = {"TEXTS": ",".join(["one", "both", *ours, *theirs])}
    recorded.run("-x", env=everything).stdout.fnmatch_lines(["*Delete the marker lines*"])
    kept = [line for line in recorded.read(CASSETTE).split("\n") if not line.startswith(("<<<<", "====", ">>>>"))]
    recorded.write(CASSETTE, "\n".join(kept))
    recorded.run(env=everything).assert_outcomes(passed=52)
