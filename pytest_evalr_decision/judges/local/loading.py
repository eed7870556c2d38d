"""Load a tokenizer and weights, quietly, and say what is wrong when that fails."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_ai.exceptions import UserError

from ..backends import RECOMMENDED_LOCAL_MODEL


class LoadError(UserError):
    """The local model could not be loaded."""


def load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network of a Hugging Face id or a folder, on the best device there is."""
    # Under `-W error`, a deprecation deep inside torch or transformers would otherwise fail the user's test.
    with warnings.catch_warnings(action="ignore"):
        try:
            import torch
            import transformers
        except ImportError as error:
            raise LoadError(
                f"local:{name} needs torch and transformers ({error}). "
                "Install pytest-evalr-decision with its `local` extra: pip install '.[local]' in its checkout."
            ) from None
        with _quiet(transformers):
            try:
                return _read(name, torch, transformers)
            except LoadError:
                raise
            except Exception as error:
                raise LoadError(f"Cannot load local:{name}: {_diagnosis(name, error)}") from None


def entailment_label(config: Any) -> int | None:
    """Which of a classifier's outputs says that the premise entails the statement, if one does."""
    return next((int(index) for index, label in (config.id2label or {}).items() if label.lower() == "entailment"), None)


def _read(name: str, torch: Any, transformers: Any) -> tuple[Any, Any]:
    source = _source(name)
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    if any(architecture.endswith("ForMaskedLM") for architecture in config.architectures or ()):
        raise _not_a_judge(name, "it only fills in masked words")
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    if entailment_label(config) is not None:
        auto = transformers.AutoModelForSequenceClassification
    elif any(architecture.endswith("ForSequenceClassification") for architecture in config.architectures or ()):
        raise _not_a_judge(name, "it sorts texts into classes of its own, and none of them is `entailment`")
    network, report = auto.from_pretrained(
        source,
        # Most processors only emulate bfloat16, and its coarse rounding lets a prompt's batch-mates move its answer.
        # A GPU's memory is scarce, so there the weights stay as they were published.
        dtype=torch.float32 if device == "cpu" else "auto",
        trust_remote_code=False,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        # transformers fills the gaps with random numbers, which would answer every question.
        raise _not_a_judge(name, f"it has no weights for {min(report['missing_keys'])}")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    return tokenizer, network.to(device).eval()


def _source(name: str) -> str:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise LoadError(
                f"Cannot load local:{name}: the folder has no config.json. "
                "Name the folder that the model's and the tokenizer's save_pretrained() wrote."
            )
        return str(folder)
    if folder.is_absolute() or name.startswith(".") or len(folder.parts) > 2:
        raise LoadError(
            f"Cannot load local:{name}: there is no folder {folder.absolute()}. "
            "Name a model's folder, or a Hugging Face id such as google/flan-t5-large."
        )
    return name


def _not_a_judge(name: str, reason: str) -> LoadError:
    return LoadError(
        f"local:{name} cannot answer questions: {reason}. "
        f"Name an entailment, sequence-to-sequence or chat model, such as {RECOMMENDED_LOCAL_MODEL}."
    )


def _diagnosis(name: str, error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "it needs code of its own, which is never run here. Name a model that transformers has built in."
    cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    if isinstance(error, OSError) and not Path(name).expanduser().is_dir():
        return (
            f"it is not a folder, and Hugging Face did not supply it ({cause}). "
            "Check the spelling and the network; a gated model also needs HF_TOKEN."
        )
    return f"{cause}. Name a complete model, such as {RECOMMENDED_LOCAL_MODEL}."


@contextmanager
def _quiet(transformers: Any) -> Iterator[None]:
    """No progress bars or advice from transformers and the hub, whose settings the application may share."""
    settings = transformers.utils.logging
    had_bars = settings.is_progress_bar_enabled()
    levels = {logger: logger.level for logger in (settings.get_logger(), logging.getLogger("huggingface_hub"))}
    settings.disable_progress_bar()
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
        if had_bars:
            settings.enable_progress_bar()
