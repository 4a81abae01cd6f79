"""Every field of an experiment, with its default. `docs/configuration.md` explains them."""

import os

from ml_collections import ConfigDict
from ml_collections.config_dict import placeholder

__all__ = ["get_config", "get_guo_config", "source"]


def get_config() -> ConfigDict:
    """Returns the protocol of Zheng et al. (2023), locked so that a misspelt field raises."""
    fields = {
        "task": "",
        "method": "tmix+se",
        "encoder": "google-bert/bert-base-uncased",
        "seeds": (0, 1, 2, 3, 4),
        "source": source(folder="", classes=(), train=(), evaluation=()),
        "data": {
            "dir": os.environ.get("SEMIX_DATA_DIR") or placeholder(str),
            "shots": 10,
            "fraction": placeholder(float),
            "dev_fraction": 0.0,
            "folds": 0,
            "eval_fraction": 0.0,
            "eval_limit": placeholder(int),
            "train_file": placeholder(str),
            "eval_file": placeholder(str),
            "text_column": placeholder(str),
            "pair_column": placeholder(str),
            "label_column": placeholder(str),
            "label_separator": placeholder(str),
            "sheet": placeholder(str),
            "encoding": "utf-8",
        },
        "stage1": _stage(epochs=3, learning_rate=5e-5),
        "stage2": _stage(epochs=10, learning_rate=1e-5),
        "batch_size": 32,
        "max_length": 128,
        "weight_decay": 1e-4,
        "precision": "auto",
        "measure_every": 0,
        "save_weights": False,
        "rematerialize": False,
        "checkpoint_seconds": 600.0,
        "mesh": {
            "rows": placeholder(int),
            "seeds_at_once": placeholder(int),
            "shard_state": False,
        },
        "order": "easy_to_hard",
        "curriculum": "per_stage",
        "split": "overall",
        "budget": "equal_updates",
        "smoother": "auto",
        "alpha": 0.1,
        "mix": {
            "concentration": placeholder(float),
            "draw": "auto",
            "weight": placeholder(float),
            "layers": placeholder(tuple),
        },
        "head": {"dropout": placeholder(float), "l2": placeholder(float)},
        "words": {"vectors": placeholder(str), "width": 300, "frozen": False, "lowercase": True},
        "treemix": {"trees": placeholder(str), "parser": "en_core_web_sm"},
        "eda": {"wordnet": os.environ.get("WNSEARCHDIR") or placeholder(str), "copies": 9},
        "backtranslation": {
            "translator": "Helsinki-NLP/opus-mt-{source}-{target}",
            "language": "en",
            "pivots": ("de", "fr"),
        },
        "cbert": {"model": placeholder(str), "epochs": 10},
    }
    return ConfigDict(fields).lock()


def get_guo_config() -> ConfigDict:
    """Returns the protocol of Guo et al. (2019): one long stage on every row, with Adam."""
    config = get_config()
    config.method = "none"
    config.encoder = "cnn"
    config.seeds = tuple(range(10))
    config.data.shots = 0
    config.stage1.epochs = 0
    config.stage2.update(updates=20_000, learning_rate=1e-3, warmup=0.0, decays=False)
    config.batch_size = 50
    config.weight_decay = 0.0
    config.measure_every = 200
    return config


def source(
    *,
    folder: str,
    classes: tuple[str, ...],
    hub: str = "",
    subset: str = "",
    train: tuple[str, ...] = ("train",),
    dev: tuple[str, ...] = (),
    evaluation: tuple[str, ...] = ("validation",),
    label_column: str = "label",
) -> ConfigDict:
    """Describes where a named task's rows are.

    Args:
        folder: its subfolder of `data.dir`, with one `SPLIT.jsonl` a split; or an absolute
            path, which needs neither `data.dir` nor the Hub.
        classes: the class names, in the order of the label ids.
        hub: its name on the Hub, used when there is no `data.dir`.
        subset: its configuration on the Hub.
        train: the splits to train on.
        dev: the splits that choose a checkpoint, if any.
        evaluation: the splits to score, or none for cross-validation.
        label_column: the column of label ids or class names.
    """
    parts = {"train": train, "dev": dev, "eval": evaluation}
    place = {"folder": folder, "hub": hub, "subset": subset}
    fields = {role: {**place, "splits": splits} for role, splits in parts.items()}
    return ConfigDict({"classes": classes, "label_column": label_column, **fields}).lock()


def _stage(epochs: int, learning_rate: float) -> dict[str, object]:
    return {
        "epochs": epochs,
        "updates": placeholder(int),
        "learning_rate": learning_rate,
        "warmup": 0.1,
        "decays": True,
    }
