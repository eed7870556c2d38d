"""Several workers, threads, runs and machines at once; and runs that are cut short."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.project import labelled_rows

from pytest_evalr_decision.cassettes.journal import Journal, Pending

CASSETTE = "cassettes/test_app.yaml"
EACH = """
TEXTS = [f"reply {n % 30} polite=0.{70 + n % 30}" for n in range(40)]

@pytest.mark.parametrize("n", range(40))
def test_each(decision_judge, n):
    assert decision_judge(Quality)(TEXTS[n]).confidence["polite"] == float(TEXTS[n][-4:])
"""
AT_ONCE = """
from concurrent.futures import ThreadPoolExecutor

def check(verdicts):
    assert [verdict.confidence["polite"] for verdict in verdicts] == [float(text[-4:]) for text in TEXTS]

def test_threads(decision_judge):
    with ThreadPoolExecutor(20) as pool:
        check(pool.map(decision_judge(Quality), TEXTS))

@pytest.mark.asyncio
async def test_tasks(decision_judge):
    check(await asyncio.gather(*map(decision_judge(Quality).acall, TEXTS)))

def test_batch(decision_judge):
    check(decision_judge(Quality).batch(TEXTS))
"""


@pytest.fixture
def serial(project):
    """The files that a serial run leaves. They are then removed again."""
    project.module(EACH + AT_ONCE)
    assert project.record("-k", "each").asked == 30
    files = project.files()
    shutil.rmtree(project.path / "cassettes")
    project.jev.requests.clear()
    return files


# A process that a script starts in the background inherits an ignored Ctrl-C.
PYTEST = "import signal, pytest; signal.signal(signal.SIGINT, signal.default_int_handler); exit(pytest.main())"


def start(project, *args, mode="--evalr-record"):
    command = [sys.executable, "-c", PYTEST, mode, "-p", "no:cacheprovider", *args]
    return subprocess.Popen(command, cwd=project.path, env=os.environ | project.jev.env, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("args", ["-k threads", "-k tasks", "-k batch", "-n 4"])
def test_any_parallel_recording_writes_the_serial_bytes_and_asks_once(project, serial, args):
    project.jev.latency = 0.02
    result = project.record(*args.split())
    assert (result.ret, result.asked, project.files()) == (0, 30, serial)


def test_two_runs_at_once_lose_nothing(project, serial):
    project.jev.latency = 0.03
    halves = [[f"test_app.py::test_each[{n}]" for n in range(first, 30, 2)] for first in (0, 1)]
    runs = [start(project, *half) for half in halves]
    assert ([run.wait() for run in runs], project.files()) == ([0, 0], serial)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stopped_run_loses_only_what_was_in_flight(project, serial, stop):
    reached, released = threading.Event(), threading.Event()

    def stall(body):
        if len(project.jev.requests) == 13:
            reached.set()
            released.wait()
            return 400, {}, {}
        return None

    project.jev.fault = stall
    run = start(project, "-k", "each")
    assert reached.wait(300)
    run.send_signal(stop)
    released.set()  # A signal that comes just as Python starts to wait is handled only when the wait ends.
    run.wait()
    assert (CASSETTE in project.files()) == (stop == signal.SIGINT)
    # A replay sees only what would be committed.
    assert project.run("test_app.py::test_each[0]").ret == (stop == signal.SIGKILL)
    result = project.record()
    assert (result.ret, result.asked, project.files()) == (0, 18, serial)


def test_a_killed_rerecording_leaves_the_checkout_as_it_was(project, serial, tmp_path, monkeypatch):
    project.record()
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    project.jev.version = "jev-2.0.0"
    project.jev.fault = lambda body: run.kill() if len(project.jev.requests) > 30 + 12 else None
    run = start(project, mode="--evalr-rerecord")
    assert run.wait() == -signal.SIGKILL
    assert project.files() == serial


@pytest.mark.parametrize("option", ["--evalr-calibrate", "--evalr-prune", "--evalr-record"])
def test_a_journal_that_was_left_behind_replaces_no_answer(project, serial, option):
    project.record()
    line = next(line for line in project.read(CASSETTE).split("\n") if "polite=0.70" in line)
    Journal(project.path / "cassettes").append(Pending("test_app.yaml", "killed", line.replace(":0.7}", ":0.1}")))
    project.run(option).assert_outcomes(passed=43)
    assert project.files()[CASSETTE] == serial[CASSETTE]


def test_a_full_disk_leaves_the_cassette_whole_and_keeps_the_answers(project, serial, monkeypatch):
    project.record("test_app.py::test_each[0]")
    before = project.read(CASSETTE)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        failed = project.record()
    assert failed.ret == 1
    failed.stdout.fnmatch_lines(["*No space left*"])
    assert project.read(CASSETTE) == before
    assert (project.record().asked, project.files()) == (0, serial)


def test_half_a_line_in_the_journal_is_dropped(tmp_path):
    first, second = Pending("a.yaml", "run", "- one"), Pending("a.yaml", "run", "- two")
    Journal(tmp_path).append(first)
    with (tmp_path / ".evalr-journal").open("ab") as file:
        file.write(b"a.yaml\trun\t- ha")
    assert Journal(tmp_path).append(second) == [first]
    assert Journal(tmp_path).read_new() == [first, second]


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's count of bytes written")
def test_the_bytes_written_grow_with_the_answers(project):
    project.module("def test_it(decision_judge):\n    assert decision_judge(Quality).batch(map(str, range(200)))")

    def written():
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    before = written()
    project.record().assert_outcomes(passed=1)
    assert written() - before < 5 * len(project.read(CASSETTE))


SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver

socketserver.execmodel = get_execmodel("thread")
listening = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print(listening.getsockname()[1])
socketserver.startserver(listening)
"""


@pytest.fixture
def machines(project, tmp_path_factory):
    """`--tx` options for two execnet servers on loopback, each in a checkout of its own."""
    servers = []

    def serve():
        options = []
        for _ in range(2):
            checkout = tmp_path_factory.mktemp("machine")
            shutil.copytree(project.path, checkout, dirs_exist_ok=True, ignore=shutil.ignore_patterns("runpytest-*"))
            env = os.environ | project.jev.env | {"PYTHONPATH": ""}
            server = subprocess.Popen(
                [sys.executable, "-u", "-c", SERVER], cwd=checkout, env=env, stdout=subprocess.PIPE
            )
            servers.append(server)
            port = int(server.stdout.readline())
            options += ["--tx", f"socket=127.0.0.1:{port}//chdir={checkout}"]
        return ["--dist=load", "-o", "filterwarnings=", *options]  # execnet leaves its sockets unclosed.

    yield serve
    for server in servers:
        server.kill()
        server.communicate()


def test_workers_on_other_machines(project, machines):
    gate = """
def test_gate(decision_judge):
    assert_agreement(decision_judge(Quality, inputs=Turn, labels="labels.csv"), at_least=0.8)
"""
    project.module(EACH + gate)
    project.labels(labelled_rows(120))
    project.record("--evalr-calibrate").assert_outcomes(passed=41)
    serial = project.files()
    for folder in ("cassettes", "thresholds"):
        shutil.rmtree(project.path / folder)

    project.run("--evalr-record", "--evalr-calibrate", *machines()).assert_outcomes(passed=41)
    assert project.files() == serial
    replayed = project.run("--evalr-min-agreement=0.9999", *machines())
    replayed.assert_outcomes(passed=41)
    assert replayed.ret == 1
    assert replayed.asked == 0
    replayed.stdout.fnmatch_lines(["*test_gate passed on 120 labelled rows*"])
