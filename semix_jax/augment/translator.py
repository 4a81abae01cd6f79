"""Hub translation models. This is the one place that runs PyTorch."""

import importlib.util
from collections.abc import Sequence
from typing import Any

from semix_jax.encoders import fetch
from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.runtime import progress

_BATCH = 16
_MAX_TOKENS = 256
# The languages that T5 was taught to translate.
_PROMPT_LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}


class Translator:
    """One direction of translation, decoded greedily.

    A name with `{source}` and `{target}` in it stands for one model a direction, as
    OPUS-MT has. Any other is a T5 model that is told the direction in a prompt.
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
            version = fetch.version(self._name)
        except UsageError as error:
            raise UsageError(
                f"{error} Or try --config.backtranslation.translator=google/flan-t5-base."
            ) from error
        self._prompt = "" if self._name != name else _prompt(name, source, target)
        self.identity = f"{version} {self._prompt}"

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

        try:
            return (
                transformers.AutoTokenizer.from_pretrained(self._name, trust_remote_code=False),
                transformers.AutoModelForSeq2SeqLM.from_pretrained(
                    self._name, use_safetensors=True, trust_remote_code=False
                ),
            )
        except Exception as error:  # Its failures share no base class.
            raise UsageError(
                f"Cannot load the translator {self._name} ({first_line(error)}). "
                "Choose a sequence-to-sequence model with safetensors weights."
            ) from error


def _prompt(name: str, source: str, target: str) -> str:
    import transformers

    config, _ = transformers.PretrainedConfig.get_config_dict(str(fetch.descriptions(name)))
    if config.get("model_type") != "t5":
        raise UsageError(
            f"{name} cannot be told which way to translate. Name a T5 model, or one model a "
            "direction, as in Helsinki-NLP/opus-mt-{source}-{target}."
        )
    for language in (source, target):
        if language not in _PROMPT_LANGUAGES:
            raise UsageError(
                f"{name} does not translate {language!r}. {suggest(language, _PROMPT_LANGUAGES)}"
            )
    return f"translate {_PROMPT_LANGUAGES[source]} to {_PROMPT_LANGUAGES[target]}: "
