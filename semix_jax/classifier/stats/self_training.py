"""Learning from unlabelled texts: the views label them together, and their heads are refitted."""

from collections.abc import Callable, Sequence

import numpy as np

from semix_jax.classifier.stats import stacking
from semix_jax.classifier.stats.by_target import statistics_for
from semix_jax.classifier.stats.cross_validation import Fit
from semix_jax.classifier.stats.rows import Rows, TrainingRows

NOVEL_DEVIATIONS = 2.0  # A text so far above the held-out rows' novelty is on another subject.
USUAL_NOVEL_SHARE = 0.05  # So many pass that mark in any case, and are kept.
LEAST_TYPICAL_SHARE = 0.5  # If most texts are on other subjects, none is used.


def are_typical(train: TrainingRows, fits: Sequence[Fit]) -> np.ndarray:
    """Tells the unlabelled texts that are on the subject of the training rows.

    The folds count the texts that are far more novel than their held-out rows. The final fit,
    which reads every text but has no such rows, drops what exceeds the usual share of them.
    """
    *folds, final = fits
    usual = np.concatenate([fit.novelty(fit.fold.among(~train.is_picked)) for fit in folds])
    limit = usual.mean() + NOVEL_DEVIATIONS * usual.std() * (1 + 3 / len(usual))
    share = np.mean([fit.unlabelled_novelty() <= limit for fit in folds])
    novelty = final.unlabelled_novelty()
    is_typical = novelty <= np.quantile(novelty, min(share + USUAL_NOVEL_SHARE, 1))
    return is_typical & (share >= LEAST_TYPICAL_SHARE)


def self_train(train: TrainingRows, fits: Sequence[Fit], mix: np.ndarray) -> list[Fit]:
    """Takes the folds' fits and last the final one.

    Held-out rows say how far to move from the old heads to the new, so that a task on which
    self-training drifts keeps what its labelled rows taught.
    """
    rounds = statistics_for(train.target).pseudo_labellers(train, fits, mix)
    return stacking.between(train, fits, [_trained(train, fit, rounds) for fit in fits], 1.0)


def _trained(train: Rows, fit: Fit, rounds: Sequence[Callable[[np.ndarray], Rows]]) -> Fit:
    """Each text is labelled by heads that were fitted without it, so no mistake proves itself."""
    rows, scores = train.take(fit.fold.train), fit.unlabelled_scores()
    vectors = [np.concatenate([v.labelled[fit.fold.train], v.unlabelled]) for v in fit.views]
    for labeller in rounds:
        both = rows.joined(labeller(scores))
        fitted = (view.probe.fit(own, both) for view, own in zip(fit.views, vectors, strict=True))
        heads, left_out = zip(*fitted, strict=True)
        scores = np.sum(left_out, axis=0)[len(rows) :]
    return fit.with_heads(heads, scores)
