"""An entailment model as a judge: it says how likely a statement is to follow from a text, in one short pass."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from pydantic_ai.exceptions import UserError
from pydantic_ai.models.decision import DecisionAnswer, DecisionQuestion, NoulQuestion

from ..prompting.answers import decision_answer, options_of
from ..prompting.prompts import instruction_parts
from ..prompting.prose import describe, words
from .checkpoint import Checkpoint, Encoded
from .loading import entailment_label


class Pair(NamedTuple):
    premise: str
    statement: str


class EntailmentCheckpoint(Checkpoint[Pair]):
    """A classifier of pairs, one of whose classes is `entailment`."""

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        super().__init__(name, tokenizer, network)
        if network.device.type == "cpu":
            _multiply_with_onednn(network)

    def _tokens(self, prompt: Pair) -> dict[str, list[int]]:
        texts = map(self._defused, prompt)
        return dict(self._tokenizer(*texts, truncation=False, verbose=False, return_attention_mask=False))

    def probabilities(self, batch: Sequence[Encoded[Pair]]) -> list[list[float] | UserError]:
        """For each pair, the probability that the statement follows."""
        import torch

        with torch.inference_mode():
            classes = self._network(**self._padded([each.tokens for each in batch])).logits.cpu().double().softmax(1)
        return [[p] for p in classes[:, entailment_label(self._network.config)].tolist()]


def _multiply_with_onednn(network: Any) -> None:
    """The same float32 products. On AMD's processors, torch's usual library takes twice as long over them."""
    import torch

    def linear(weight: Any, bias: Any, inputs: Any) -> Any:
        return torch.nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()

    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.bias is not None:
                layer.forward = partial(linear, layer.weight.detach().to_mkldnn(), layer.bias.detach().to_mkldnn())


async def answer_by_entailment(
    material: str,
    questions: Mapping[str, DecisionQuestion],
    ask: Callable[[Sequence[Pair]], Awaitable[list[list[float]]]],
) -> dict[str, DecisionAnswer]:
    """Answer every question by how well its statements follow from the material."""
    statements = {name: _statements(question) for name, question in questions.items()}
    results = iter(await ask([Pair(material, each) for group in statements.values() for each in group]))
    answers = {}
    for name, question in questions.items():
        found = [p for (p,) in islice(results, len(statements[name]))]
        answers[name] = decision_answer(question, found if isinstance(question, NoulQuestion) else _shares(found))
    return answers


def _shares(found: list[float]) -> list[float]:
    """Where no option follows, the best of them is no sure thing: what is left over is spread evenly."""
    spare = max(1 - sum(found), 0) / len(found)
    return [(p + spare) / max(sum(found), 1) for p in found]


def _statements(question: DecisionQuestion) -> list[str]:
    given = question.instructions
    # A field that has no description is asked by its name alone.
    parts = instruction_parts({"field": given} if isinstance(given, str) and given.isidentifier() else given)
    subject = words(parts.get("field", "answer").rpartition(".")[2])
    if not isinstance(question, NoulQuestion):
        return [_about(subject, option) for option in options_of(question)]
    if "option" in parts:
        return [_about(subject, words(parts["option"]))]
    if question.criteria is not None and question.criteria.true:
        return [describe(question.criteria.true)]
    return [parts.get("question") or f"This is {subject}."]


def _about(subject: str, option: str) -> str:
    """An option's description where that is a sentence, and else a sentence made from its name."""
    meaning = option.partition(": ")[2] or option
    return meaning if meaning.endswith(".") else f"The {subject} is {option}."
