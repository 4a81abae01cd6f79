"""Loss curves, and keeping the weights that do best on the dev rows."""

import dataclasses
from typing import Any, TypedDict

import jax
import numpy as np
import scipy.special
from jax.sharding import Mesh

from semix_jax.data.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.training.inference import infer
from semix_jax.training.step import Metrics


class History(TypedDict):
    """Plain values, so that a checkpoint can hold it."""

    losses: list[float]
    points: list[dict[str, Any]]
    best_weights: list[np.ndarray]


@dataclasses.dataclass
class Monitor:
    """Watches stage 2. The evaluation rows are only recorded; they choose nothing."""

    every: int  # Updates between measurements; 0 measures nothing.
    dev: Corpus | None
    evaluation: Corpus
    mesh: Mesh
    lane: int | None = None  # With it, all rows take one shape.
    history: History = dataclasses.field(
        default_factory=lambda: History(losses=[], points=[], best_weights=[])
    )

    def record(self, metrics: Metrics) -> None:
        self.history["losses"].append(float(metrics["loss"]))

    def is_due(self, update: int, last: int) -> bool:
        return bool(self.every) and (update % self.every == 0 or update == last)

    def measure(self, update: int, model: Model) -> None:
        point = {"update": update, **self._scores("eval", model, self.evaluation)}
        self.history["points"].append(point)
        if self.dev is not None:
            point |= self._scores("dev", model, self.dev)
            if point is self._chosen():
                self.history["best_weights"] = list(map(np.array, jax.tree.leaves(model)))

    def choose(self, final: Model) -> Model:
        """Returns the latest of the best models on the dev rows, or else the final one."""
        best = self.history["best_weights"]
        return jax.tree.unflatten(jax.tree.structure(final), best) if best else final

    def curve(self) -> list[dict[str, Any]]:
        """Returns the measurements, each with the mean training loss since the one before."""
        points, losses = self.history["points"], self.history["losses"]
        starts = [0, *(point["update"] for point in points)]
        return [
            {
                **point,
                "train_loss": float(np.mean(losses[start : point["update"]])),
                "chosen": point is self._chosen(),
            }
            for start, point in zip(starts, points, strict=False)
        ]

    def _chosen(self) -> dict[str, Any]:
        return max(reversed(self.history["points"]), key=lambda at: at.get("dev_accuracy", 0))

    def _scores(self, name: str, model: Model, rows: Corpus) -> dict[str, float]:
        logits = infer(model, rows.tokens, self.mesh, lane=self.lane).logits
        logs = scipy.special.log_softmax(logits, axis=1)[np.arange(len(rows)), rows.labels]
        return {
            f"{name}_loss": float(-logs.mean()),
            f"{name}_accuracy": float(np.mean(logits.argmax(axis=-1) == rows.labels)),
        }
