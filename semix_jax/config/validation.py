"""The values that each config field may take, and which fields can change a result."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ml_collections import ConfigDict

from semix_jax.config import get_config, own_code
from semix_jax.errors import UsageError

Rule = tuple[Callable[[Any], bool], str]


def _at_least(low: float) -> Rule:
    return (lambda value: low <= value < math.inf), f"{low} or more"


def _one_of(*choices: str) -> Rule:
    return (lambda value: value in choices), f"one of {', '.join(choices)}"


def _whole_numbers(values: Iterable[Any], limit: int) -> bool:
    return all(type(value) is int and 0 <= value <= limit for value in values)


_POSITIVE: Rule = (lambda value: 0 < value < math.inf), "more than 0"
_SHARE: Rule = (lambda value: 0 <= value <= 1), "from 0 to 1"
_PART: Rule = (lambda value: 0 <= value < 1), "at least 0 and below 1"
_STAGE = {
    "epochs": _at_least(0),
    "updates": _at_least(0),
    "learning_rate": _at_least(0),
    "warmup": _SHARE,
}
_RULES: dict[str, Rule] = {
    "seeds": (
        lambda seeds: _whole_numbers(seeds, 2**32 - 1) and 0 < len(set(seeds)) == len(seeds),
        "distinct whole numbers from 0 up, such as (0,1,2)",
    ),
    "encoder": (bool, "a Hub name, a folder, cnn or lstm"),
    "data.shots": _at_least(0),
    "data.fraction": ((lambda value: 0 < value <= 1), "above 0 and at most 1"),
    "data.dev_fraction": _PART,
    "data.folds": ((lambda value: value == 0 or value >= 2), "0, or 2 or more"),
    "data.eval_fraction": _PART,
    "data.eval_limit": _at_least(0),
    **{f"{stage}.{name}": rule for stage in ("stage1", "stage2") for name, rule in _STAGE.items()},
    "batch_size": _at_least(1),
    "max_length": ((lambda value: 8 <= value <= 4096), "from 8 to 4096"),
    "weight_decay": _at_least(0),
    "precision": _one_of("auto", "float32", "bfloat16"),
    "measure_every": _at_least(0),
    "checkpoint_seconds": _at_least(0),
    "mesh.rows": _at_least(1),
    "mesh.seeds_at_once": _at_least(1),
    "order": _one_of("easy_to_hard", "hard_to_easy", "random"),
    "curriculum": _one_of("per_stage", "per_epoch"),
    "split": _one_of("overall", "within_classes"),
    "budget": _one_of("equal_updates", "equal_passes"),
    "smoother": _one_of("auto", "none", "uniform", "instance", "entropy"),
    "alpha": _SHARE,
    "mix.concentration": _POSITIVE,
    "mix.draw": _one_of("auto", "per_batch", "per_pair"),
    "mix.weight": _SHARE,
    "mix.layers": (
        lambda layers: bool(layers) and _whole_numbers(layers, 12),
        "layers from 0 to 12, such as (7,9,12)",
    ),
    "head.dropout": _PART,
    "head.l2": _at_least(0),
    "words.width": _at_least(1),
    "eda.copies": ((lambda value: 1 <= value <= 1000), "from 1 to 1000"),
    "backtranslation.pivots": (
        lambda pivots: bool(pivots) and all(isinstance(pivot, str) for pivot in pivots),
        "language codes, such as ('de','fr')",
    ),
    "cbert.epochs": _at_least(0),
}
CODE = "code"  # Stored beside the fields: a digest of the user's own method.
# Only some methods use these fields, and only in stage 2.
OF_THE_METHOD = (
    *("alpha", "order", "curriculum", "split", "budget", "smoother", "mix."),
    *("treemix.", "eda.", "backtranslation.", "cbert.", CODE),
)
_INCIDENTAL = ("seeds.", "data.dir.", "source.", "mesh.", "rematerialize.", "checkpoint_seconds.")
# A stored run that lacks a field is taken to have used its default. Where that is wrong, because
# the default has changed or the field was removed, give the value that such a run did use here.
_EARLIER_VALUES: dict[str, Any] = {"curriculum": "per_epoch", "mix.draw": "per_batch"}


def check(config: ConfigDict) -> None:
    fields = flatten(config.to_dict())
    for field, default in flatten(get_config().to_dict()).items():
        may_be_unset = default is None or field in ("data.dir", "eda.wordnet")
        if field not in fields or (fields[field] is None and not may_be_unset):
            raise UsageError(f"The config has no {field}. Set it; see docs/configuration.md.")
    for field, (allows, wanted) in _RULES.items():
        if (value := fields[field]) is not None and not allows(value):
            raise UsageError(f"{field} is {value!r}. It must be {wanted}.")
    if config.data.dev_fraction and not config.measure_every:
        raise UsageError(
            "data.dev_fraction sets rows aside that nothing would measure. "
            "Set --config.measure_every too."
        )
    if config.mix.weight is not None and config.mix.concentration is not None:
        raise UsageError("mix.weight fixes λ, and mix.concentration draws it. Set only one.")


def allowed(field: str) -> str:
    """Says in words which values a field may take, if that is limited."""
    return _RULES[field][1] if field in _RULES else ""


def bearing_on_results(config: ConfigDict) -> dict[str, Any]:
    """Returns the fields that can change a seed's result, those that a user added included."""
    fields = flatten(config.to_dict())
    left_out = {*incidental(config), *_idle(fields)}
    code = {CODE: digest} if (digest := own_code.digest(config.method)) else {}
    return {name: value for name, value in fields.items() if name not in left_out} | code


def incidental(config: ConfigDict) -> dict[str, Any]:
    """Returns the fields that say which seeds run, and where."""
    fields = flatten(config.to_dict())
    return {name: value for name, value in fields.items() if f"{name}.".startswith(_INCIDENTAL)}


def earlier_values(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the former defaults that a stored run used without saying so, where they matter."""
    known = {*stored, *_idle(stored)}
    return {name: value for name, value in _EARLIER_VALUES.items() if name not in known}


def _idle(fields: Mapping[str, Any]) -> list[str]:
    """Names the fields added since release 0.1 that do nothing to a run, so its results stand."""
    if own_code.is_own(fields["method"]):
        return []  # It may read any field.
    base, _, suffix = fields["method"].partition("+")
    is_guos = base in ("wordmixup", "senmixup") and suffix not in ("aum", "dmix")
    matters = {
        "curriculum": suffix == "se" and fields.get("order") != "random",
        "split": suffix == "se",
        "budget": suffix == "se",
        "mix.draw": is_guos or fields.get("mix.draw") == "per_pair",
    }
    return [name for name in matters if not matters[name]]


def implied_values() -> dict[str, Any]:
    """Returns the value that each field has in a stored run that does not mention it."""
    return bearing_on_results(get_config()) | _EARLIER_VALUES


def flatten(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turns nested fields into a dict with dotted names, as the command line spells them."""
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        nested = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat
