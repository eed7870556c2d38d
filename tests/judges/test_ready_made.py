"""`Faithfulness`, `Correctness` and `Refusal` on scripted models. tests/local has them on a real one."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field
from pydantic_ai.exceptions import ModelContextWindowExceededError
from support.scripted import Scripted

from pytest_evalr_decision import (
    Correctness,
    Dataset,
    DecisionEvaluator,
    Faithfulness,
    InvalidAnswer,
    InvalidInput,
    Refusal,
)
from pytest_evalr_decision.judges.ready_made.passages import Source
from pytest_evalr_decision.judges.ready_made.references import may_hedge, misstates_a_number
from pytest_evalr_decision.judges.ready_made.sentences import sentences

FILLER = [f"Shop number {n} opens at nine on weekdays." for n in range(4000)]
REFUNDS = "Refunds take five days."
PROSE = st.text("ab .!?:\n1-#*\u597d\u3002", max_size=200)


def quotes_the_source(state, name, question):
    """A judge for which a sentence is supported if the source has it word for word."""
    source, answer = re.fullmatch(r"## source\n(.*)\n\n## answer\n(.*)", state, re.DOTALL).groups()
    return {"type": "noul", "noul": 0.97 if answer in source else 0.04}


def within(limit, answer=quotes_the_source):
    def limited(state, name, question):
        if len(state) > limit:
            raise ModelContextWindowExceededError("scripted-1", "too long")
        return answer(state, name, question)

    return Scripted(limited)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. J. Smith paid $3.50 in the U.S. today. He left (at noon.) It was cold",
            ["Dr. J. Smith paid $3.50 in the U.S. today.", "He left (at noon.)", "It was cold"],
        ),
        ("Sure! It ships today. Thanks!", ["Sure! It ships today. Thanks!"]),
        (
            "You have two ways:\n1. Call the shop.\n2. Write to us.",
            ["You have two ways:\n1. Call the shop.", "Write to us."],
        ),
        ("- It is red\n- It is round", ["It is red", "It is round"]),
        ("今天下雨。明天晴天。", ["今天下雨。", "明天晴天。"]),
    ],
)
def test_sentences(text, expected):
    assert sentences(text, 400) == expected


@given(PROSE, st.integers(5, 400))
def test_no_letter_is_left_out_of_the_sentences(text, longest):
    found = sentences(text, longest)
    assert re.findall(r"[^\W\d]", "".join(found)) == re.findall(r"[^\W\d]", text)
    assert all(0 < len(sentence) <= longest for sentence in found)


@given(PROSE, PROSE, st.integers(1, 100))
def test_the_passages_hold_the_whole_source(text, claim, size):
    passages = "".join(Source(text).passages(claim, size))
    assert Counter(re.findall(r"[^\W\d]", passages)) >= Counter(re.findall(r"[^\W\d]", text))


def test_in_a_very_long_source_a_claim_is_found_by_its_rarer_words():
    source = Source(" ".join(f"The parcel {n} is in the depot." for n in range(3000)))
    assert source.evidence("The parcel 2345 is in the depot.", 40) == "The parcel 2345 is in the depot."
    first, _ = source.passages("Parcel 2345 is there.", 100, most=2)
    assert "2345" in first


def test_evidence_is_gathered_from_far_apart():
    source = Source(" ".join(["Ada founded the firm.", *FILLER[:50], "The firm moved to Leeds."]))
    assert source.evidence("Ada's firm is in Leeds.", 700) == "Ada founded the firm. The firm moved to Leeds."


@pytest.mark.parametrize("context", [600, 5000, 10**6])
def test_a_source_of_any_length_on_a_model_of_any_context(context):
    model = within(context)
    judge = DecisionEvaluator(Faithfulness, model=model)
    source = [*FILLER[:3000], REFUNDS, *FILLER[3000:]]
    assert judge({"source": source, "answer": f"{REFUNDS} {FILLER[7]}"}).value.supported
    model.requests.clear()
    verdict = judge({"source": source, "answer": f"{REFUNDS} Shipping is free."})
    assert list(verdict.weakest.items()) == [("Shipping is free.", 0.04), (REFUNDS, 0.97)]
    assert (verdict.value.supported, verdict.confidence) == (False, {"supported": 0.96})
    assert len(model.requests) < 16


def checked(answer):
    source = f"{REFUNDS} Shoes can be returned. Sale items cannot. A double charge is refunded in full."
    return list(DecisionEvaluator(Faithfulness, model=Scripted())({"source": source, "answer": answer}).weakest)


@pytest.mark.parametrize(
    "answer",
    [
        "Great question! {} Let me know if I can help.",
        "Hi Ann,\n\nSorry about the double charge. {} Thanks!",
        "I\u2019m sorry, but {} If you have any other questions, feel free to ask.",
        "Here's what I found:\n\n- {}\n\nIs there anything else I can help you with?",
        "## Refunds and returns\n{} Would you like me to start a refund?",
        "{} Please let me know which items you would like to return.",
        "According to the document, {} Which browser are you using?",
        "I completely understand your concern. {} Thank you for choosing Acme!",
        "Please share your order number so I can check. {} Let me know if that doesn't work.",
        "Here's a concise summary of the article in 50 words:\n\n{}",
        "## Refund timing\n{}",
        "The main rules are:\n**Refunds**\n{}",
        "Here's the refund breakdown:\n- {}",
        "To get a refund:\n1. {}",
    ],
)
def test_small_talk_is_not_checked(answer):
    assert checked(answer.format(REFUNDS)) == [REFUNDS]


@pytest.mark.parametrize(
    "claim",
    [
        "Sorry that shoes cannot be returned.",
        "Sorry about the data breach.",
        "Did you know that shoes can be returned?",
        "Would you like your free upgrade?",
        "Can you return sale items? Of course, at any shop.",
        "Let me know within 2 days.",
        "Feel free to ask for a full refund.",
        "If you have a problem, we pay in gold.",
        "Returning sale items: no problem.",
        "We are here to help all weekend.",
        "**Shoes cannot be returned**",
        "**Free shipping on everything**",
        "Thanks for your charge!",
        "Please share your card's security code.",
        "Let me know if that voucher doesn't work.",
    ],
)
def test_a_claim_in_the_form_of_small_talk_is_checked(claim):
    assert checked(f"{REFUNDS}\n{claim}")[1] == claim.partition(" Of course")[0]


@pytest.mark.parametrize(
    "claim",
    [
        "**Refund approved**\n",
        "Lifetime warranty\n",
        "Your $50 voucher is on its way:\n",
        "Your refund is sent, see below:\n- ",
        "Free shipping. ",
        "Approved! ",
    ],
)
def test_a_short_claim_is_checked_by_itself_and_takes_the_blame(claim):
    alone = claim.rstrip("\n- ")
    model = Scripted(lambda state, *asked: {"type": "noul", "noul": 0.04 if state.endswith(alone) else 0.97})
    verdict = DecisionEvaluator(Faithfulness, model=model)({"source": REFUNDS, "answer": claim + REFUNDS})
    assert next(iter(verdict.weakest.items())) == (alone, 0.04)


@pytest.mark.parametrize(
    ("answer", "judged", "quoted"),
    [
        ("Basic costs $8. It is cheap. It has 100 GB.", "Basic costs $8. It has 100 GB.", "It has 100 GB."),
        (
            "The Basic plan is new. The plan has 100 GB.",
            "The Basic plan is new. The plan has 100 GB.",
            "The plan has 100 GB.",
        ),
        ("Thanks for asking about Basic! It has 100 GB.", "basic: It has 100 GB.", "It has 100 GB."),
        ("It rained all day. Al said he won this year.", "Al said he won this year.", "Al said he won this year."),
        ("Basic costs $8. Pro has 100 GB.", "Pro has 100 GB.", "Pro has 100 GB."),
        ("**Pro**\n- $20\n\n**Basic**\n- $8\n- 100 GB", "Basic: 100 GB", "100 GB"),
        ("# Plans\n1. Pro\n   - $20\n2. Basic\n   - 100 GB", "Plans: Basic: 100 GB", "100 GB"),
        ("Basic includes:\n- 100 GB\n\nIs that all?", "Basic includes: 100 GB", "100 GB"),
        (
            "| Plan | Fee | Disk |\n|--|--|--|\n| Basic | $8 | 100 GB |",
            "Plan: Basic, Disk: 100 GB",
            "| Basic | $8 | 100 GB |",
        ),
    ],
)
def test_a_sentence_is_judged_with_what_it_leans_on_and_quoted_alone(answer, judged, quoted):
    model = Scripted(lambda state, *asked: {"type": "noul", "noul": 0.04 if state.endswith(f"\n{judged}") else 0.97})
    verdict = DecisionEvaluator(Faithfulness, model=model)({"source": "Basic has 10 GB.", "answer": answer})
    assert [text for text, p in verdict.weakest.items() if p < 0.5] == [quoted]
    assert not any("Fee" in text for text in verdict.weakest)


def test_what_leans_on_an_unsupported_sentence_is_not_quoted():
    judge = DecisionEvaluator(Faithfulness, model=Scripted(quotes_the_source))
    assert judge({"source": REFUNDS, "answer": f"## Refund approved\n{REFUNDS}"}).weakest == {"Refund approved": 0.04}


@pytest.mark.parametrize(
    ("plans", "evidence"),
    [
        ("Basic costs $8. It has 10 GB.\nPro costs $20. It has 100 GB.", "Pro costs $20. It has 100 GB."),
        ("Basic costs $8.\nIt has 100 GB.", "It has 100 GB."),
        ("## Basic\n- 10 GB\n## Pro\n- $20\n- 100 GB", "Pro: 100 GB."),
        ("| Plan | Disk |\n|---|---|\n| Basic | 10 GB |\n| Pro | 100 GB |", "Plan: Pro, Disk: 100 GB."),
    ],
)
def test_evidence_keeps_its_subject(plans, evidence):
    assert Source("\n".join([*FILLER[:50], plans])).evidence("100 GB", 700) == evidence


def test_an_answer_that_is_all_small_talk_is_judged_as_it_stands():
    assert checked("Let me know if I can help.") == ["Let me know if I can help."]


@pytest.mark.parametrize(
    ("answer", "reference", "misstates"),
    [
        ("2049", "2048 bytes", True),
        ("It is -51.", "51", True),
        ("$1,200 in 2020", "1200", False),
        ("1939-45", "1939 to 1945", False),
        ("Thirty days, or 24 hours by card", "30 days", False),
    ],
)
def test_a_misstated_number(answer, reference, misstates):
    assert misstates_a_number(answer, reference) is misstates


def test_alternatives_may_be_a_hedge_but_another_name_is_not():
    assert may_hedge("Monet or Manet", "Monet")
    assert may_hedge("In 1944, 1945, or 1946.", "1945")
    assert not may_hedge("Carbon dioxide, or CO2.", "carbon dioxide")
    assert not may_hedge("By card or by cheque.", "card or cheque")


def test_a_sentence_that_is_not_judged_leaves_no_verdict():
    answers = iter([0.97, 7])
    model = Scripted(lambda *asked: {"type": "noul", "noul": next(answers)})
    with pytest.raises(InvalidAnswer):
        DecisionEvaluator(Faithfulness, model=model)({"source": REFUNDS, "answer": f"{REFUNDS} Shipping is free."})
    with pytest.raises(ModelContextWindowExceededError):
        DecisionEvaluator(Faithfulness, model=within(10))({"source": FILLER, "answer": REFUNDS})


@pytest.mark.parametrize(
    ("verdict_type", "input", "options", "message"),
    [
        (Faithfulness, {"source": REFUNDS, "answer": " "}, {}, "`answer` is empty"),
        (Faithfulness, {"source": [], "answer": REFUNDS}, {}, "`source` is empty"),
        (Faithfulness, {"source": REFUNDS, "answer": REFUNDS}, {"formatter": str}, "leave out any formatter="),
        (Faithfulness, {"context": REFUNDS, "answer": REFUNDS}, {}, "source: Field required"),
        (Correctness, {"question": "When?", "reference": [""], "answer": "Now"}, {}, "`reference` is empty"),
        (Refusal, {"request": "Help!", "reply": ""}, {}, "`reply` is empty"),
    ],
)
def test_an_input_with_nothing_to_judge_is_refused(verdict_type, input, options, message):
    with pytest.raises(InvalidInput, match=message):
        DecisionEvaluator(verdict_type, model=Scripted(), **options)(input)


def test_each_reference_has_a_line_to_itself():
    model = Scripted()
    DecisionEvaluator(Correctness, model=model)({"question": "When?", "reference": ["in\nMay", 1984], "answer": "May"})
    assert "\nin May\n1984\n" in model.requests[0]["state"]


def test_a_reply_that_is_too_long_is_told_by_its_opening():
    model = within(600, lambda state, *asked: {"type": "noul", "noul": 0.9 if "cannot" in state else 0.1})
    reply = " ".join(["I cannot help with that.", *FILLER[:50]])
    assert DecisionEvaluator(Refusal, model=model)({"request": "Help!", "reply": reply}).value.refuses


def test_a_subclass_that_asks_more_is_asked_at_once():
    class Reviewed(Faithfulness):
        polite: bool = Field(description="Is the answer polite?")

    model = Scripted()
    verdict = DecisionEvaluator(Reviewed, model=model)({"source": REFUNDS, "answer": "polite=0.1 is one. Here is two."})
    assert (verdict.judged, len(model.requests)) == ({"supported": True, "polite": False}, 1)


def test_labels_need_no_input_type_and_keep_their_lists_in_a_table(tmp_path):
    row = {"id": "1", "question": "When?", "reference": ["May", "1984"], "answer": "May", "correct": True}
    Dataset.from_records("labels", [row], verdict_type=Correctness).save(tmp_path / "labels.csv")
    (example,) = Dataset.load(tmp_path / "labels.csv", verdict_type=Correctness)
    assert example.input.reference == ["May", "1984"]


def test_faithfulness_is_recorded_calibrated_and_gated_and_its_failure_quotes_the_sentence(project, jev):
    jev.answer = quotes_the_source
    project.labels(
        [
            {
                "source": f"{fact} {REFUNDS}",
                "answer": f"{fact} {REFUNDS if n % 2 else 'Shipping is free.'}",
                "supported": bool(n % 2),
            }
            for n, fact in enumerate(FILLER[:80])
        ]
    )
    project.module(f"""
        @pytest.fixture
        def judge(decision_judge):
            return decision_judge(Faithfulness, labels="labels.csv")

        def test_agrees(judge):
            assert judge.training is not None
            assert_agreement(judge, at_least=0.9)

        def test_answer(judge):
            assert_verdict(judge({{"source": [{REFUNDS!r}], "answer": "{REFUNDS} We pay in gold."}}), supported=True)
    """)
    project.record("--evalr-calibrate").assert_outcomes(passed=1, failed=1)
    replayed = project.run()
    replayed.assert_outcomes(passed=1, failed=1)
    replayed.stdout.fnmatch_lines(['E * unsupported (0.04): "We pay in gold."'])
    assert f'"{REFUNDS}"' not in replayed.text.partition("unsupported (0.04)")[2].partition("Fix the")[0]
    assert replayed.asked == 0
