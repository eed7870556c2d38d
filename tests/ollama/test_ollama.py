"""A real Ollama on loopback, serving a model that is far too small to judge well, beside the same model as `local:`."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai.exceptions import ModelContextWindowExceededError
from tenacity import Retrying, stop_after_delay, wait_fixed

from pytest_evalr_decision import DecisionEvaluator, Faithfulness

if not shutil.which("ollama"):
    pytest.skip("ollama is not installed", allow_module_level=True)
pytest.importorskip("torch")
hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("pydantic_ai.models.ollama")

CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 200
REPLIES = ["I am so sorry. I have refunded it.", "Not my problem.", 'Press "Reset".\nThen sign in again.']


class Review(BaseModel):
    """Judge a support agent's reply."""

    polite: bool = Field(description="Is the reply polite?")
    tone: Literal["warm", "neutral", "curt"] = Field(description="What is the tone of the reply?")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """The address of a server that has the checkpoint as `smol`."""
    folder = tmp_path_factory.mktemp("ollama")
    shutil.copytree(hub.snapshot_download(CHECKPOINT, allow_patterns=["*.json", "model.safetensors"]), folder / "smol")
    (folder / "Modelfile").write_text(f"FROM ./smol\nPARAMETER num_ctx {CONTEXT}\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    own = {"OLLAMA_HOST": address, "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1", "HOME": str(folder)}
    options = {"env": os.environ | own, "cwd": folder}
    with (
        Path(folder, "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], stdout=log, stderr=log, **options) as server,
    ):
        try:
            patiently = Retrying(stop=stop_after_delay(60), wait=wait_fixed(0.2), reraise=True)
            patiently(subprocess.run, ["ollama", "list"], check=True, capture_output=True, **options)
            subprocess.run(["ollama", "create", "smol"], check=True, capture_output=True, **options)
            yield address
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def _served(host, monkeypatch):
    monkeypatch.delenv("OLLAMA_BASE_URL", raising=False)
    monkeypatch.setenv("OLLAMA_HOST", host)


def test_its_probabilities_are_those_of_the_local_model():
    served, local = (
        DecisionEvaluator(Review, model=model).batch([{"reply": reply} for reply in REPLIES])
        for model in ("ollama:smol", f"local:{CHECKPOINT}")
    )
    for first, second in zip(served, local, strict=True):
        for field, distribution in first.probabilities.items():
            assert distribution == pytest.approx(second.probabilities[field], abs=0.1)
    assert len({verdict.probabilities["polite"][True] for verdict in served}) == len(REPLIES)


def test_an_input_that_it_cuts_is_refused_and_a_source_is_read_in_passages():
    source = " ".join(f"Shop {number} opens at nine." for number in range(24))
    with pytest.raises(ModelContextWindowExceededError, match=f"read only {CONTEXT} tokens"):
        DecisionEvaluator(Review, model="ollama:smol")(source)
    verdict = DecisionEvaluator(Faithfulness, model="ollama:smol")(
        {"source": source, "answer": "Shop 3 opens at nine."}
    )
    assert list(verdict.weakest) == ["Shop 3 opens at nine."]


def test_records_calibrates_and_replays(project):
    """This model agrees with no labels, so these are arbitrary and the goal is one that any judge meets."""
    project.labels([{"input": f"{REPLIES[n % 2]} Ticket {n}.", "polite": n % 4 < 2} for n in range(20)])
    project.ini("evalr_model = ollama:smol")
    project.module("""
        class Polite(BaseModel):
            polite: bool = Field(description="Is the text polite?")

        def test_it(decision_judge):
            goal = ThresholdCalibration(target_agreement=0.2, assurance=None, max_missed=None)
            judge = decision_judge(Polite, labels="labels.csv", calibration=goal)
            assert judge.training is not None
            assert 0 < judge("Thank you!").probabilities["polite"][True] < 1
    """)
    recorded = project.run("--evalr-record", "--evalr-calibrate")
    recorded.assert_outcomes(passed=1)
    recorded.stdout.fnmatch_lines(["*polite-decision (smol via logprobs)*"])
    files = project.files()
    project.run("--evalr-calibrate", env={"OLLAMA_BASE_URL": project.jev.url}).assert_outcomes(passed=1)
    assert (project.files(), project.jev.requests) == (files, [])


def test_a_model_that_it_lacks_names_the_cure(project):
    project.module("def test_it(): assert_holds('Sorry.', 'apologises', model='ollama:absent')")
    project.run("--evalr-record").stdout.fnmatch_lines(["E *ollama:absent*not found*ollama pull*"])
