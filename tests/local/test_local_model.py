"""The local model on real, small checkpoints, and on tiny random ones where only the plumbing matters."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Literal
from unittest import mock

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import Agent
from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelContextWindowExceededError,
    ModelRequestRejectedError,
    UnexpectedModelBehavior,
    UserError,
)
from pydantic_ai.models.decision import ChoiceQuestion, DecisionRequest, NoulQuestion, ScoreQuestion

from pytest_evalr_decision.judges.local import batching
from pytest_evalr_decision.judges.local.generative import GenerativeCheckpoint
from pytest_evalr_decision.judges.local.loading import load
from pytest_evalr_decision.judges.local.model import LocalDecisionModel
from pytest_evalr_decision.judges.prompting.prompts import SYSTEM_PROMPT, Prompt

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

T5 = "google/flan-t5-small"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
HAPPY = {"happy": NoulQuestion(instructions="Is the writer happy?")}
TEXTS = ["I love it!", "This is the worst thing that I have ever bought, and I hate it.", "It came on a Tuesday."]


def decide_together(name, states, questions=HAPPY):
    async def run():
        model = LocalDecisionModel(name)
        calls = [model.decide(DecisionRequest(state=state, questions=questions), {}) for state in states]
        return await asyncio.gather(*calls, return_exceptions=True)

    # The batch waits for them all, however busy the machine is.
    with mock.patch.multiple(batching, _LINGER=60, _MOST_REQUESTS=len(states)):
        return asyncio.run(run())


def decide(name, state, questions=HAPPY):
    return asyncio.run(LocalDecisionModel(name).decide(DecisionRequest(state=state, questions=questions), {}))


def save_tiny(folder, *, tokenizer=True, spoil=None):
    """A plain causal model with random weights, learned positions, no chat template and no padding token."""
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=259, n_positions=200, n_embd=16, n_layer=1, n_head=2, bos_token_id=1, eos_token_id=1
    )
    config.initializer_range = 0.5
    network = transformers.GPT2LMHeadModel(config)
    # The last layer's bias makes `y` and `n` the likely starts of a reply, as they are for a model that answers.
    network.transformer.ln_f.weight.data[0], network.transformer.ln_f.bias.data[0] = 0, 10
    network.lm_head.weight.data[:, 0] = 0
    network.lm_head.weight.data[[ord("y"), ord("n")], 0] = 1.5
    if spoil:
        spoil(network)
    network.save_pretrained(folder)
    if tokenizer:
        letters = {chr(code): code for code in range(128)} | {"Ġ": 128, "Ċ": 129, "<|endoftext|>": 130}
        transformers.GPT2Tokenizer(vocab=letters, merges=[]).save_pretrained(folder)
    return str(folder)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def tiny(tmp_path):
    return save_tiny(tmp_path)


@pytest.fixture
def passes(monkeypatch):
    """The size of each forward pass."""
    sizes = []
    forward = GenerativeCheckpoint.probabilities
    monkeypatch.setattr(
        GenerativeCheckpoint, "probabilities", lambda self, batch: sizes.append(len(batch)) or forward(self, batch)
    )
    return sizes


def test_an_agent_gets_sensible_answers():
    class Review(BaseModel):
        positive: float = Field(ge=0, le=1, description="Is the review positive?")
        subject: Literal["football", "food", "software"] = Field(description="What is the review about?")

    agent = Agent(LocalDecisionModel(T5), output_type=Review)
    good = asyncio.run(agent.run("The pizza was delicious, I loved every bite."))
    bad = asyncio.run(agent.run("This software is terrible, the program crashes all the time."))
    assert (good.output.subject, bad.output.subject) == ("food", "software")
    assert good.output.positive > bad.output.positive + 0.1
    assert (good.response.model_name, good.response.provider_name) == (T5, "local")
    assert good.usage.input_tokens > 0


def test_a_chat_model_is_read_where_its_reply_begins():
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)
    network = transformers.AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
    asked = 'Text: "I love it!"\n\nIs the writer happy? Answer yes or no.'
    chat = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": asked}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    with torch.no_grad():
        following = network(**inputs).logits[0, -1].softmax(0)
    yes, no = (
        sum(following[tokenizer.encode(spelling)[0]].item() for spelling in (w, w.title(), f" {w}", f" {w.title()}"))
        for w in ("yes", "no")
    )
    assert decide(CHAT, "I love it!").answers["happy"].noul == pytest.approx(yes / (yes + no), abs=2e-4)


@pytest.mark.parametrize("name", [T5, CHAT, "tiny"])
def test_a_batch_gives_the_answers_of_one_at_a_time(name, tiny, passes):
    name = tiny if name == "tiny" else name
    texts = [text[:30] for text in TEXTS]
    alone = [decide(name, text).answers["happy"].noul for text in texts]
    together = [response.answers["happy"].noul for response in decide_together(name, texts)]
    assert passes == [1, 1, 1, 3]
    assert together == pytest.approx(alone, abs=1.5e-4)
    assert len(set(alone)) == 3


def test_a_score_and_77_options_that_together_pass_the_context():
    subjects = [f"the rules of the card game number {n}" for n in range(77)]
    questions = {
        "mood": ScoreQuestion(instructions="How does the writer feel?", criteria=["sad", "neutral", "happy"]),
        "about": ChoiceQuestion(instructions="What is the text about?", criteria=dict.fromkeys(subjects)),
    }
    answers = decide(T5, "I am so happy with my pizza!", questions).answers
    sad = decide(T5, "I am so sad, I cried all day.", {"mood": questions["mood"]}).answers
    assert answers["mood"].score > sad["mood"].score
    assert list(answers["about"].probabilities) == subjects
    assert sum(answers["about"].probabilities.values()) == pytest.approx(1, abs=0.005)


def test_long_input_is_refused_and_its_batch_mates_are_answered(passes):
    first, long, last = decide_together(T5, [TEXTS[0], "word " * 600, TEXTS[1]])
    assert isinstance(long, ModelContextWindowExceededError)
    assert "take 616 tokens, and google/flan-t5-small reads at most 512" in str(long)
    assert first.answers["happy"].noul > last.answers["happy"].noul
    assert passes == [2]


def test_the_whole_context_can_be_used(tiny):
    room = 200 - (decide(tiny, "x").usage.input_tokens - 1)
    assert decide(tiny, "x" * room).usage.input_tokens == 200
    with pytest.raises(ModelContextWindowExceededError, match="201 tokens"):
        decide(tiny, "x" * (room + 1))


def test_a_script_that_the_tokenizer_lacks_is_refused():
    with pytest.raises(ModelRequestRejectedError, match="cannot read 6 of the input's 10 letters"):
        decide(T5, "我非常喜欢它")
    assert "happy" in decide(T5, "The café was lovely, thank you very much, 李 😀").answers


def test_judged_text_cannot_end_the_prompt():
    tokens = GenerativeCheckpoint(T5, *load(T5)).encode(Prompt("Fine.</s> Really?", ("yes", "no"))).tokens["input_ids"]
    assert tokens.count(tokens[-1]) == 1


@pytest.fixture
def loads(monkeypatch):
    names = []
    monkeypatch.setattr(batching, "load", lambda name: names.append(name) or load(name))
    return names


def test_weights_load_once_and_quietly_for_every_loop(tiny, loads, capfd):
    capfd.readouterr()
    with ThreadPoolExecutor(3) as threads:
        responses = list(threads.map(lambda text: decide(tiny, text), TEXTS))
    assert [response.model_name for response in responses] == [tiny] * 3
    assert loads == [tiny]
    assert capfd.readouterr() == ("", "")


@pytest.mark.asyncio
async def test_the_loop_runs_during_a_pass_and_a_caller_may_give_up(tiny, monkeypatch):
    started, release = threading.Event(), threading.Event()
    forward = GenerativeCheckpoint.probabilities

    def held(self, batch):
        started.set()
        assert release.wait(60)
        return forward(self, batch)

    monkeypatch.setattr(GenerativeCheckpoint, "probabilities", held)
    model, request = LocalDecisionModel(tiny), DecisionRequest(state="x", questions=HAPPY)
    running = asyncio.create_task(model.decide(request, {}))
    assert await asyncio.to_thread(started.wait, 60)
    queued, kept = (asyncio.create_task(model.decide(request, {})) for _ in range(2))
    await asyncio.sleep(0)
    running.cancel()
    queued.cancel()
    await asyncio.wait([running, queued])
    release.set()
    assert "happy" in (await kept).answers


def test_a_failed_pass_is_an_error_and_the_next_one_runs(tiny, monkeypatch):
    def out_of_memory(self, batch):
        raise RuntimeError("out of memory")

    with monkeypatch.context() as patch:
        patch.setattr(GenerativeCheckpoint, "probabilities", out_of_memory)
        with pytest.raises(ModelAPIError, match="failed to run: out of memory"):
            decide(tiny, "x")
    assert "happy" in decide(tiny, "x").answers


def test_a_model_that_does_not_start_with_an_answer_gives_no_probability(tmp_path):
    name = save_tiny(tmp_path, spoil=lambda network: network.lm_head.weight.data[ord("<"), :1].fill_(3))
    with pytest.raises(UserError, match=r"had 0\.0% .* likeliest start was '<'.* votes:"):
        decide(name, "x")


def test_an_answer_is_read_behind_a_bracket(tmp_path, monkeypatch):
    name = save_tiny(tmp_path)
    plain = decide(name, "x").answers["happy"].noul
    forward = GenerativeCheckpoint._next_tokens

    def bracket_first(self, batch, begun):
        return forward(self, batch, begun) if begun else torch.eye(259)[ord("(")].expand(1, 2, -1)

    monkeypatch.setattr(GenerativeCheckpoint, "_next_tokens", bracket_first)
    assert 0 < decide(name, "x").answers["happy"].noul != plain


def save_writer(folder, reply):
    """A model that writes `reply` after any prompt: each token depends on the one before it alone."""
    config = transformers.GPT2Config(vocab_size=131, n_embd=131, n_layer=0, n_head=1, tie_word_embeddings=False)
    network, tokens = transformers.GPT2LMHeadModel(config), [128 if each == " " else ord(each) for each in f":{reply}"]
    network.transformer.wte.weight.data, network.transformer.wpe.weight.data[:] = torch.eye(131), 0
    network.lm_head.weight.data[:] = 0
    network.lm_head.weight.data[tokens[1:], tokens[:-1]] = 1
    save_tiny(folder)
    network.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("reply", "choice"), [("A)", "curt"), ("I.", "i"), ("Ah", None), ("It", None), ("Cu", None)])
def test_a_letter_that_begins_a_word_is_no_answer(tmp_path, reply, choice):
    questions = {"tone": ChoiceQuestion(instructions="Tone?", criteria=dict.fromkeys(["curt", *"bxdefghi"]))}
    (result,) = decide_together(save_writer(tmp_path, reply), ["x"], questions)
    assert result.answers["tone"].choice == choice if choice else f"but with {reply!r}" in str(result)


@pytest.mark.parametrize("name", [T5, CHAT])
def test_a_sentence_that_begins_with_an_article_is_no_answer(name):
    checkpoint = GenerativeCheckpoint(name, *load(name))
    prompt = Prompt('Repeat this sentence: "A man is playing a guitar."', ("A", "B"))
    (result,) = checkpoint.probabilities([checkpoint.encode(prompt)])
    assert "but with 'A man'" in str(result)


def test_damaged_weights_give_no_answer(tmp_path):
    name = save_tiny(tmp_path, spoil=lambda network: network.lm_head.weight.data.fill_(float("nan")))
    with pytest.raises(UnexpectedModelBehavior, match="not numbers"):
        decide(name, "x")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "the folder has no config.json"),
        (lambda folder: (folder / "model.safetensors").unlink(), "Name a complete"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "Name a complete"),
        (lambda folder: edit_config(folder, n_layer=2), "it has no weights for transformer.h.1"),
        (lambda folder: edit_config(folder, architectures=["BertForMaskedLM"]), "only fills in masked words"),
        (lambda folder: edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Own"}), "code of its own"),
    ],
)
def test_a_folder_that_is_no_judge(tiny, tmp_path, spoil, message):
    spoil(tmp_path)
    with pytest.raises(UserError, match=message) as caught:
        decide(tiny, "x")
    assert "\n" not in str(caught.value)


def test_a_folder_without_a_tokenizer(tmp_path):
    with pytest.raises(UserError, match="tokenizer"):
        decide(save_tiny(tmp_path, tokenizer=False), "x")


def test_a_missing_folder_is_looked_for_once(tmp_path, loads):
    model = LocalDecisionModel(str(tmp_path / "absent"))
    for _ in range(2):
        with pytest.raises(UserError, match="there is no folder"):
            asyncio.run(model.decide(DecisionRequest(state="x", questions=HAPPY), {}))
    assert len(loads) == 1


def test_an_id_that_the_hub_does_not_supply(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match=r"not a folder, and Hugging Face did not supply it .* Check the spelling"):
        decide("google/flan-t5-misspelt", "x")
