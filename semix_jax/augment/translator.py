"""Hub translation models. This is the one place that runs PyTorch."""

import importlib.util
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semix_jax.encoders.checkpoints import fetch
from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.runtime import progress

_BATCH = 16
_MAX_TOKENS = 256
# Many OPUS-MT models are published only in PyTorch's own format.
_FORMATS = (*fetch.SAFETENSORS, "pytorch_model.bin")
# The languages that T5 was taught to translate.
_PROMPT_LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}


class Translator:
    """One direction of translation, decoded greedily.

    A name with `{source}` and `{target}` in it stands for one model for each direction,
    as OPUS-MT has. Any other is a T5 model that is told the direction in a prompt.
    """

    def __init__(self, name: str, source: str, target: str):
        if not all(map(importlib.util.find_spec, ("torch", "sentencepiece"))):
            raise UsageError(
                "backtranslation needs PyTorch and SentencePiece. Run `pip install torch "
                "sentencepiece sacremoses`, or install the `translate` extra."
            )
        self._name = name.replace("{source}", source).replace("{target}", target)
        self._title = f"translating {source} to {target}"
        try:
            self._source = fetch.locate(self._name, _FORMATS)
        except UsageError as error:
            raise UsageError(
                f"{error} Or try --config.backtranslation.translator=google/flan-t5-base."
            ) from error
        folder = self._source.folder
        self._prompt = "" if self._name != name else _prompt(name, folder, source, target)
        self._source.download(_FORMATS)
        self.identity = f"{fetch.version(self._name, _FORMATS)} {self._prompt}"

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        tokenizer, model = self._load()
        order = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
        results = [""] * len(sentences)
        with progress.bar(self._title, len(sentences), "text") as bar:
            for start in range(0, len(order), _BATCH):
                rows = order[start : start + _BATCH]
                inputs = tokenizer(
                    [self._prompt + sentences[row] for row in rows],
                    return_tensors="pt",
                    padding=True,
                    truncation=True,
                    max_length=_MAX_TOKENS,
                )
                room = 2 * inputs["input_ids"].shape[1] + 8
                outputs = model.generate(**inputs, max_length=room, num_beams=1, do_sample=False)
                for row, output in zip(rows, outputs, strict=True):
                    results[row] = tokenizer.decode(output, skip_special_tokens=True).strip()
                bar.update(len(rows))
        return results

    def _load(self) -> tuple[Any, Any]:
        import transformers

        # Given a folder, transformers makes no request. Given a name, it would ask the Hub to
        # convert the weights to safetensors.
        folder = self._source.folder
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            # `weights_only` unpickles tensors and refuses anything that would run code.
            model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                folder, weights_only=True, trust_remote_code=False
            )
            if not all(weights.isfinite().all() for weights in model.parameters()):
                raise ValueError("its weights hold NaN or infinity")
        except Exception as error:  # Its failures share no base class.
            unsafe = isinstance(error, pickle.UnpicklingError)  # PyTorch's text says to allow it.
            cause = "its weights file holds more than tensors" if unsafe else first_line(error)
            raise UsageError(
                f"Cannot load the translator {self._name} from {folder} ({cause}). "
                "Choose a complete sequence-to-sequence model."
            ) from error
        return tokenizer, model


def _prompt(name: str, folder: Path, source: str, target: str) -> str:
    import transformers

    config, _ = transformers.PretrainedConfig.get_config_dict(str(folder))
    if config.get("model_type") != "t5":
        raise UsageError(
            f"{name} cannot be told which way to translate. Name a T5 model, or one model for "
            "each direction, as in Helsinki-NLP/opus-mt-{source}-{target}."
        )
    for language in (source, target):
        if language not in _PROMPT_LANGUAGES:
            raise UsageError(
                f"{name} does not translate {language!r}. {suggest(language, _PROMPT_LANGUAGES)}"
            )
    return f"translate {_PROMPT_LANGUAGES[source]} to {_PROMPT_LANGUAGES[target]}: "
