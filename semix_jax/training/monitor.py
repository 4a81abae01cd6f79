"""Loss curves, and keeping the weights that do best on the dev rows."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.training.inference import infer
from semix_jax.training.step import Metrics, State


@dataclasses.dataclass
class Monitor:
    """Watches stage 2. The evaluation rows are only recorded; they choose nothing."""

    every: int  # Updates between measurements; 0 measures nothing.
    dev: Corpus | None
    evaluation: Corpus
    mesh: Mesh
    _chosen_update: int | None = None
    _best_accuracy: float = -1.0
    _best_model: Model | None = None
    _losses: list[float] = dataclasses.field(default_factory=list)
    _points: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def record(self, metrics: Metrics) -> None:
        self._losses.append(float(metrics["loss"]))

    def measure(self, update: int, state: State, *, last: int) -> None:
        if not self.every or (update % self.every and update != last):
            return
        model = state.module.model
        point = {"update": update, **self._scores("eval", model, self.evaluation)}
        if self.dev is not None:
            point |= self._scores("dev", model, self.dev)
            if point["dev_accuracy"] >= self._best_accuracy:
                self._best_accuracy, self._chosen_update = point["dev_accuracy"], update
                self._best_model = jax.tree.map(jnp.copy, model)  # The next step overwrites it.
        self._points.append(point)

    def choose(self, final: Model) -> Model:
        """Returns the latest of the best models on the dev rows, or else the final one."""
        return final if self._best_model is None else self._best_model

    def curve(self) -> list[dict[str, Any]]:
        """Returns the measurements, each with the mean training loss since the one before."""
        starts = [0, *(point["update"] for point in self._points)]
        return [
            {
                **point,
                "train_loss": float(np.mean(self._losses[start : point["update"]])),
                "chosen": point["update"] == (self._chosen_update or starts[-1]),
            }
            for start, point in zip(starts, self._points, strict=False)
        ]

    def _scores(self, name: str, model: Model, corpus: Corpus) -> dict[str, float]:
        logits = infer(model, corpus.tokens, self.mesh).logits
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, corpus.labels)
        return {
            f"{name}_loss": float(losses.mean()),
            f"{name}_accuracy": float(np.mean(logits.argmax(axis=-1) == corpus.labels)),
        }
