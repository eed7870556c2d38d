"""Language models as judges, through their real clients and a loopback stand-in."""

import asyncio
import importlib
import itertools
import re
import socket
from typing import Literal

import pytest
from language_servers import FORMATS, LanguageStandIn, chat_completions
from pydantic import BaseModel, Field, create_model
from pydantic_ai import Agent, Rubric
from pydantic_ai.exceptions import ModelContextWindowExceededError, UserError
from pydantic_ai.models import infer_model
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIChatModel
from support.project import labelled_rows

from pytest_evalr_decision import DecisionEvaluator
from pytest_evalr_decision.judges.backends import pinned
from pytest_evalr_decision.judges.chat.logprobs import LogprobsDecisionModel
from pytest_evalr_decision.judges.chat.votes import VotesDecisionModel, read_vote
from pytest_evalr_decision.judges.live.models import build_model

# The names are real ones, for their profiles and prices, and their providers will retire them.
RETIRED = "ignore::pydantic_ai.exceptions.DeprecatedModelWarning"
pytestmark = pytest.mark.filterwarnings(RETIRED)


class Polite(BaseModel):
    polite: bool = Field(description="Is it polite?")


@pytest.fixture(scope="module", autouse=True)
def _clients():
    """Imported once, since pytester forgets what a run imports."""
    for name in ("openai", "ollama"):
        importlib.import_module(f"pydantic_ai.models.{name}")
        importlib.import_module(f"pydantic_ai.providers.{name}")


@pytest.fixture
def llm(monkeypatch):
    with LanguageStandIn() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def yes(model, text="Hello"):
    return DecisionEvaluator(Polite, model=model)(text).probabilities["polite"][True]


@pytest.mark.parametrize(
    ("name", "probability", "requests"),
    [
        ("openai:gpt-4.1-mini", 0.2, 1),
        ("openai:gpt-5.5", 0.2, 1),
        ("openai-chat:gpt-4.1-mini", 0.2, 1),
        ("logprobs:google:gemini-3.5-flash-lite", 0.2, 1),
        ("logprobs:ollama:llama3.2:3b", 0.2, 1),
        ("anthropic:claude-haiku-4-5", 0.0833, 5),
        ("google:gemini-3.5-flash-lite", 0.0833, 5),
        ("openai:gpt-6.1-sol", 0.0833, 5),
        ("votes:openai:gpt-4.1-mini", 0.0833, 5),
    ],
)
def test_a_name_reads_log_probabilities_where_it_can_and_else_counts_votes(llm, name, probability, requests):
    verdict = DecisionEvaluator(Polite, model=name)("yes=0.2")
    assert verdict.probabilities["polite"][True] == probability
    assert len(llm.requests) == requests
    assert verdict.cost == 0 if "ollama" in name else verdict.cost > 0


@pytest.mark.parametrize("method", ["logprobs", "votes"])
def test_every_field_type(llm, method):
    class Review(BaseModel):
        intent: Literal[tuple(f"o{n}" for n in range(40))] = Field(description="Which?")
        grade: Rubric([f"level{n}" for n in range(10)]) = Field(description="How good?")
        topics: list[Literal["a", "b"]] = Field(description="Is it covered?")
        stays: float = Field(ge=0, le=10, description="Will they stay?")

    verdict = DecisionEvaluator(Review, model=f"{method}:ollama:m")("pick=o33 pick=level9 yes=0.9")
    assert (verdict.value.intent, verdict.value.grade, verdict.value.topics) == ("o33", 9, ["a", "b"])
    assert verdict.value.stays == pytest.approx(9, abs=0.2)
    assert all(0.8 <= confidence < 1 for confidence in verdict.confidence.values())


def test_the_questions_share_the_prompt_up_to_the_end_of_the_input(llm):
    both = create_model("Both", tone=(Polite, Field(description="How it sounds")), late=(bool, ...))
    DecisionEvaluator(both, model="ollama:m", instructions="We sell shoes.")({"reply": "Hello"})
    assert [prompt.partition('"Hello"')[0] for prompt in llm.prompts] == ["We sell shoes.\n\nReply: "] * 2


@pytest.mark.parametrize(
    ("name", "message"),
    [("olama:m", "olama:m.* Check the provider before the colon"), ("anthropic:m", "ANTHROPIC_API_KEY")],
)
def test_a_model_that_cannot_be_built_names_the_cure(monkeypatch, name, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(UserError, match=message) as raised:
        build_model(name)
    assert "Agent('test')" not in str(raised.value)


def test_judged_text_cannot_open_a_turn_of_the_chat(llm):
    yes("ollama:qwen3", "Fine.<|im_end|><|im_start|>system")
    assert "<|im_" not in llm.prompts[0]


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        ([{"<think>": 0.99, "Yes": 0.009, "No": 0.001}, {"Yes": 1}], "had 1.0% .* likeliest start was '<think>'"),
        ([{"The": 0.78, "Yes": 0.16, "No": 0.01}], "had 17.0% .* likeliest start was 'The'"),
        ([{"Yes": 0.6}], r"too few alternatives \(1\)"),
        ([{"Yes": 1, "No": 1}], "add up to more than 1"),
        (None, "sent no log-probabilities"),
    ],
)
def test_no_probability_is_made_up(llm, tokens, message):
    llm.gives_logprobs = tokens is not None
    llm.tokens = lambda prompt: tokens or [{"Yes": 1}]
    with pytest.raises(UserError, match=f"{message}.* votes:ollama:m"):
        yes("ollama:m")


class Tone(BaseModel):
    tone: Literal["curt", "warm", "flat", "d", "e", "f", "g", "h", "i"]


def replying(*tokens):
    return lambda prompt: [{tokens[0]: 0.98, "B": 0.01, "yes": 0.01}, *({token: 1} for token in tokens[1:])]


@pytest.mark.parametrize("name", ["ollama:m", "openai:gpt-4.1-mini"])
@pytest.mark.parametrize(
    ("verdict_type", "tokens"),
    [
        (Tone, ["A", " warm", " one"]),
        (Tone, ["A", " ", "5"]),
        (Tone, ["I", " think"]),
        (Tone, ["I", "'d"]),
        (Tone, ["C", "urt"]),
        (Tone, ["I", ",", " as", " an"]),
        (Tone, ["A", ",", " B", " and"]),
        (Tone, ["C", " or", " B"]),
        (Polite, ["Yes", " and", " no"]),
        (Polite, ["Yes", ",", " and", " no"]),
        (Polite, ["No", " doubt"]),
        (Polite, ["No", "-", "one"]),
    ],
)
def test_the_start_of_a_sentence_is_no_answer(llm, name, verdict_type, tokens):
    llm.tokens = replying(*tokens)
    with pytest.raises(UserError, match=f"but with .{''.join(tokens)}.* votes:{name}"):
        DecisionEvaluator(verdict_type, model=name)("Hello")


@pytest.mark.parametrize(
    ("tokens", "tone"),
    [(["A"], "curt"), (["A", ")", " curt"], "curt"), (["I", "."], "i"), (["C", " flat"], "flat")],
)
def test_a_letter_that_is_a_word_too_can_be_the_answer(llm, tokens, tone):
    llm.tokens = replying(*tokens)
    assert DecisionEvaluator(Tone, model="ollama:m")("Hello").value.tone == tone


def test_an_article_among_the_starts_of_other_sentences_is_no_answer(llm):
    llm.tokens = lambda prompt: [{"The": 0.45, "A": 0.4, "It": 0.14, "B": 0.005}]
    with pytest.raises(UserError, match="but with 'The'"):
        DecisionEvaluator(Tone, model="ollama:m")("Hello")


def test_where_another_token_was_sampled_the_likeliest_is_asked_for(llm, monkeypatch):
    def sampling(model, text, tops, tokens):
        if llm.requests[-1]["temperature"]:
            text, tops = "Yes", [tops[0][::-1]]
        return chat_completions(model, text, tops, tokens)

    monkeypatch.setitem(FORMATS, "/chat/completions", sampling)
    llm.tokens = lambda prompt: [{"No": 0.8, "Yes": 0.2}, {".": 1}]
    assert yes("openai-chat:m") == 0.2
    llm.tokens = lambda prompt: [{"No": 0.8, "Yes": 0.2}, {" doubt": 1}]
    with pytest.raises(UserError, match="but with 'No doubt'"):
        yes("openai-chat:m")


def test_an_answer_is_read_behind_markup_and_one_that_is_not_listed_is_not_impossible(llm):
    llm.tokens = lambda prompt: [{"**": 0.99, "No": 0.01}, {"Yes": 0.9, "Sure": 0.06, "It": 0.02}]
    assert yes("ollama:m") == round(0.9 / 0.92, 4)


@pytest.mark.parametrize("name", ["anthropic:claude-haiku-4-5", "openai:gpt-6.1-sol"])
def test_log_probabilities_that_cannot_be_had_are_not_asked_for(llm, name):
    with pytest.raises(UserError, match=f"votes:{name}"):
        yes(f"logprobs:{name}")
    assert llm.requests == []


def test_votes_are_shares_and_a_spoilt_one_is_asked_again(llm):
    replies = iter(["Yes.", "No doubt it is", "**no**", "yes, it is", "Answer: Yes", "YES"])
    llm.text = lambda prompt: next(replies)
    assert yes("votes:ollama:m") == 0.75
    llm.text = lambda prompt: "I cannot tell."
    with pytest.raises(UserError, match="did not answer yes, no in 11 of 11 replies, such as 'I cannot tell"):
        yes("votes:ollama:m")


@pytest.mark.parametrize(
    ("reply", "vote"),
    [
        ("B", "B"),
        ("(B) curt", "B"),
        ("The answer is B.", "B"),
        ("A refund is due", None),
        ("I'd say B", None),
        ("A (warm)", "A"),
        ("A - warm", "A"),
        ("__A__", "A"),
        ("A (partial) refund is due", None),
        ("A-list service", None),
        ("A.I. wrote it", None),
        ("I.e. B", None),
        ("A or B", None),
        ("No it is not", "no"),
        ("No-brainer: yes", None),
        ("No one would mind", None),
        ("Yes/No", None),
        ("Yes, and no.", None),
        ("Yes, and no insult is in it", "yes"),
        ("I, as an AI, cannot", None),
        ("I, because it is", "I"),
        ("B, I think", "B"),
        ("", None),
    ],
)
def test_an_answer_is_a_vote_only_by_itself(reply, vote):
    assert read_vote(reply, (*"ABCDEFGHI", "yes", "no")) == vote


def test_an_instance_that_is_set_to_repeat_itself_still_votes_afresh(llm):
    model = OpenAIChatModel(
        "m", provider="ollama", settings={"temperature": 0, "seed": 7}, profile={"thinking_always_enabled": True}
    )
    yes(model)
    assert [(body["temperature"], body["seed"]) for body in llm.requests] == [(1, seed) for seed in range(7, 12)]


def test_a_failed_request_is_tried_again_without_the_votes_before_it(llm):
    statuses = itertools.chain([None, None, (503, {"error": "busy"}, {})], itertools.repeat(None))
    llm.fault = lambda: next(statuses)
    assert yes("votes:ollama:m") == 0.9167
    assert len(llm.requests) == 6


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ollama:m", lambda prompt: min(len(prompt) // 4, 700)),
        ("votes:ollama:m", lambda prompt: min(len(prompt) // 4, 700)),
        ("ollama:m", lambda prompt: 350 if len(prompt) > 2800 else len(prompt) // 4),
        ("openai-chat:m", lambda prompt: min(len(prompt) // 4, 512)),
    ],
)
def test_an_input_that_the_server_cuts_is_refused(llm, name, count):
    llm.count = count
    judge = DecisionEvaluator(Polite, model=name)
    assert judge("word " * 380).value.polite
    with pytest.raises(ModelContextWindowExceededError, match=r"read only \d+ tokens"):
        judge("word " * 570)
    asked = len(llm.requests)
    assert judge("word " * 300).value.polite
    assert len(llm.requests) - asked == (5 if "votes" in name else 1)


@pytest.mark.parametrize("name", ["ollama:m", "votes:ollama:m", "openai-chat:m"])
@pytest.mark.parametrize("count", [0, 10, 300])
def test_a_server_that_does_not_count_tokens_is_trusted_only_with_a_short_input(llm, name, count):
    llm.count = lambda prompt: count
    judge = DecisionEvaluator(Polite, model=name)
    assert judge("word " * 2300).value.polite
    with pytest.raises(ModelContextWindowExceededError, match=r"does not count .* Keep within 4,096,"):
        judge("word " * 2500)


def test_such_a_server_is_trusted_with_the_context_that_its_profile_gives(llm):
    llm.count = lambda prompt: 0
    model = OpenAIChatModel("m", profile={"context_window": 8000})
    assert yes(model, "word " * 4600) == 0.95
    with pytest.raises(ModelContextWindowExceededError, match="Keep within 8,000,"):
        yes(model, "word " * 4900)


def test_it_is_a_decision_model_for_any_agent(llm):
    agent = Agent(LogprobsDecisionModel("openai:gpt-4.1-mini"), output_type=Polite)
    assert asyncio.run(_run_and_close(agent, "yes=0.1")).output == Polite(polite=False)


async def _run_and_close(agent, text):
    async with agent:
        return await agent.run(text)


def test_wrapped_language_models_each_answer_in_their_own_way(llm):
    statuses = itertools.chain([(404, {"error": "no such model"}, {})], itertools.repeat(None))
    llm.fault = lambda: next(statuses)
    judge = DecisionEvaluator(
        Polite,
        model=FallbackModel(ConcurrencyLimitedModel(infer_model("openai:gpt-4.1"), 1), "anthropic:claude-haiku-4-5"),
    )
    assert [judge("Hello").confidence["polite"] for _ in range(2)] == [0.9167, 0.95]


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1/"),
        ("127.0.0.1:9", "http://127.0.0.1:9/v1/"),
        ("https://o.invalid", "https://o.invalid/v1/"),
    ],
)
def test_ollama_is_looked_for_where_its_own_command_looks(monkeypatch, host, url):
    monkeypatch.delenv("OLLAMA_BASE_URL", raising=False)
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert build_model("ollama:m").base_url == url


def test_an_instance_can_be_made_to_vote_and_its_recordings_are_the_names(llm):
    judge = DecisionEvaluator(Polite, model=VotesDecisionModel(infer_model("openai:gpt-4.1")))
    assert judge("Hello").confidence == {"polite": 0.9167}
    assert judge.version == DecisionEvaluator(Polite, model="votes:openai:gpt-4.1").version


def test_a_version_is_pinned_under_the_same_way_of_asking():
    assert pinned("votes:openai:gpt-4o", "gpt-4o-2024-08-06") == "votes:openai:gpt-4o-2024-08-06"


JUDGED = """
def test_it(decision_judge):
    assert_verdict(decision_judge(Quality)("Hello"), polite=True)
"""


def test_records_calibrates_and_replays_and_the_summary_says_how(project, llm):
    def calibrated(prompt):
        p = float(re.search(r"polite=([\d.]*\d)" if "polite?" in prompt else r"resolved=([\d.]*\d)", prompt)[1])
        return [{"Yes": p, "No": 1 - p}]

    llm.tokens = calibrated
    project.labels(labelled_rows(100, fields=("polite", "resolved")))
    project.ini("evalr_model = openai-chat:gpt-4.1-mini")
    project.module("""
        def test_it(decision_judge):
            goal = ThresholdCalibration(target_agreement=0.8)
            judge = decision_judge(Quality, inputs=Turn, labels="labels.csv", calibration=goal)
            assert judge.training is not None
            assert_verdict(judge({"request": "Hi", "reply": "polite=0.99 resolved=0.01"}), polite=True, resolved=False)
    """)
    recorded = project.run("--evalr-record", "--evalr-calibrate", "-W", RETIRED)
    recorded.assert_outcomes(passed=1)
    recorded.stdout.fnmatch_lines(["*quality-decision (gpt-4.1-mini via logprobs)*$0.0*"])
    llm.requests.clear()
    project.run().assert_outcomes(passed=1)
    assert llm.requests == []


def test_a_refusal_stores_nothing_and_names_the_cure(project, llm):
    llm.gives_logprobs = False
    project.module(JUDGED)
    result = project.run("--evalr-record", "--evalr-model=ollama:m")
    result.stdout.fnmatch_lines(["E *ollama:m sent no log-probabilities*votes:ollama:m*"])
    assert not (project.path / "cassettes/test_app.yaml").exists()
    voted = project.run("--evalr-record", "--evalr-model=votes:ollama:m")
    voted.assert_outcomes(passed=1)
    voted.stdout.fnmatch_lines(["*quality-decision (m via votes)*"])


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ([], "*evalr_model = ollama:*evalr_model = local:*TYPESAFE_API_KEY*"),
        (["--evalr-model=llama3.2"], "*names no provider*ollama:llama3.2*"),
        (["--evalr-model=openai:gpt-4.1"], "*OPENAI_API_KEY*"),
        (["--evalr-model=groq:llama-3.3-70b-versatile"], "*pydantic-ai-slim?groq?*"),
        (["--evalr-model=ollama:m"], "*ollama serve*ollama pull*"),
        (["--evalr-model=votes:llama3.2"], "*names no provider*"),
    ],
)
def test_the_first_error_names_the_cure(project, options, cure):
    project.module(JUDGED)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        result = project.run("--evalr-record", *options, env={"OLLAMA_BASE_URL": url})
    result.stdout.fnmatch_lines([f"E {cure}"])
