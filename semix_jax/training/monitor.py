"""What is recorded while a seed trains: margins, loss curves and its best weights."""

import dataclasses
from typing import Any, NamedTuple, Self, TypedDict

import jax
import numpy as np
from jax.sharding import Mesh

from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.base import Model
from semix_jax.inference import infer
from semix_jax.targets import is_right
from semix_jax.training.step import Metrics


class MarginLog(NamedTuple):
    """Each example's mean logit margin over the times that it was trained on."""

    totals: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, examples: int) -> Self:
        return cls(*np.zeros((2, examples)))

    def record(self, metrics: Metrics) -> None:
        seen = metrics["rows"] >= 0
        self.totals[metrics["rows"][seen]] += metrics["margins"][seen]
        self.counts[metrics["rows"][seen]] += 1

    def means(self) -> np.ndarray:
        return self.totals / np.where(self.counts > 0, self.counts, np.nan)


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
        chosen = rows.target.predict(logits).chosen
        return {
            f"{name}_loss": float(-rows.target.log_likelihood(logits, rows.targets).mean()),
            f"{name}_accuracy": float(is_right(rows.targets, chosen).mean()),
        }
