"""How methods, tasks and fields are written in a figure. Anything else keeps its own name."""

from collections.abc import Mapping
from typing import Any

_METHODS = {
    "none": "Baseline",
    "se_code": "SE's code",
    "backtranslation": "Back-translation",
    **{name.lower(): name for name in ("EDA", "CBERT", "SE", "AUM", "DMix", "TMix", "SSMix")},
    **{name.lower(): name for name in ("EmbedMix", "TreeMix", "wordMixup", "senMixup")},
}
_TASKS = {
    **{name: name.upper() for name in ("rte", "mrpc", "cb", "subj", "trec", "mr")},
    "sst1": "SST-1",
    "sst2": "SST-2",
    "rotten_tomatoes": "Rotten Tomatoes",
    "amazon_counterfactual": "Amazon counterfactual",
}
_FIELDS = {
    "alpha": "smoothing weight \N{GREEK SMALL LETTER ALPHA}",
    "batch_size": "batch size",
    "data.fraction": "fraction of the training rows",
    "data.shots": "examples a class",
    "head.dropout": "dropout",
    "head.l2": "L2",
    "max_length": "maximum length",
    "mix.concentration": "Beta parameter",
    "mix.weight": "fixed λ",
    **{
        f"stage{stage}.{name}": f"stage-{stage} {name.replace('_', ' ')}"
        for stage in (1, 2)
        for name in ("epochs", "updates", "learning_rate")
    },
}
_CHOICES = {
    "order": {"easy_to_hard": "easy to hard", "hard_to_easy": "hard to easy", "random": "random"},
    "curriculum": {"per_stage": "", "per_epoch": "per epoch"},
    "split": {"overall": "", "within_classes": "split within classes"},
    "budget": {"equal_updates": "", "equal_passes": "equal passes"},
    "mix.draw": {"auto": "", "per_batch": "λ per batch", "per_pair": "λ per pair"},
    "smoother": {"auto": "", "none": "no smoothing"}
    | {kind: f"{kind} smoothing" for kind in ("uniform", "instance", "entropy")},
}


def variant(method: str, settings: Mapping[str, Any]) -> str:
    parts = (_METHODS.get(part, part.rpartition(":")[2]) for part in method.split("+"))
    said = (_setting(name, value) for name, value in settings.items() if value is not None)
    return ", ".join(filter(None, [" + ".join(parts), *said]))


def task(name: str) -> str:
    return " to ".join(_TASKS.get(part.removeprefix("guo_"), part) for part in name.split(" to "))


def axis(field: str) -> str:
    return _FIELDS[field][0].upper() + _FIELDS[field][1:] if field in _FIELDS else field


def _setting(field: str, value: Any) -> str:
    if field in _CHOICES:
        return _CHOICES[field][value]
    if field == "encoder":
        return str(value).rpartition("/")[2]
    shown = "/".join(map(str, value)) if isinstance(value, list) else value
    return f"{_FIELDS.get(field, field)} {shown}"
