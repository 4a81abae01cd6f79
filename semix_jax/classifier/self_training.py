"""Learning from unlabelled texts: the views label them together, and their heads are refitted."""

from collections.abc import Sequence

import numpy as np
import scipy.special

from semix_jax.classifier import calibration, presets
from semix_jax.classifier.calibration import Scaling
from semix_jax.classifier.cross_validation import Fit, held_out
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text


def are_typical(fits: Sequence[Fit]) -> np.ndarray:
    """Tells the unlabelled texts that are on the subject of the training rows.

    The folds count the texts that are far more novel than their held-out rows. The final fit,
    which reads every text but has no such rows, drops what exceeds the usual share of them.
    """
    *folds, final = fits
    usual = np.concatenate([fit.held_out_novelty() for fit in folds])
    limit = usual.mean() + presets.NOVEL_DEVIATIONS * usual.std() * (1 + 3 / len(usual))
    share = np.mean([fit.unlabelled_novelty() <= limit for fit in folds])
    novelty = final.unlabelled_novelty()
    is_typical = novelty <= np.quantile(novelty, min(share + presets.USUAL_NOVEL_SHARE, 1))
    return is_typical & (share >= presets.LEAST_TYPICAL_SHARE)


def self_train(
    train: Examples, fits: Sequence[Fit], texts: Sequence[Text], mix: np.ndarray
) -> tuple[list[Fit], Examples]:
    """Takes the folds' fits and last the final one. Returns them, and its pseudo-labelled texts.

    Held-out rows say how far to move from the old heads to the new, so that a task on which
    self-training drifts keeps what its labelled rows taught.
    """
    scaling = None
    if train.target.is_multi_label:
        scaling = calibration.calibrate(train, fits)
    trained, pseudo = zip(*(_rounds(train, fit, texts, mix, scaling) for fit in fits), strict=True)

    def moved(share: float) -> list[Fit]:
        return [_between(old, new, share) for old, new in zip(fits, trained, strict=True)]

    def cost(share: float) -> float:
        doubt = presets.TRUST_IN_SELF_TRAINING * (1 - share) ** 2
        return doubt + calibration.loss(*held_out(train, moved(share)[:-1]), train)

    return moved(min(np.linspace(0, 1, 5), key=cost) if fits[:-1] else 1), pseudo[-1]


def _rounds(
    train: Examples, fit: Fit, texts: Sequence[Text], mix: np.ndarray, scaling: Scaling | None
) -> tuple[Fit, Examples]:
    """Each text is labelled by heads that were fitted without it, so no mistake proves itself."""
    rows, scores = train.take(fit.fold.train), fit.unlabelled_scores()
    vectors = [np.concatenate([v.labelled[fit.fold.train], v.unlabelled]) for v in fit.views]
    probes = [view.probe for view in fit.views if view.probe]
    for number in range(1 if scaling else presets.ROUNDS):
        if scaling:
            chosen = scaling.target.predict(scaling(scores)).chosen
            weights = np.full(len(chosen), presets.MULTI_LABEL_PSEUDO_ROWS / len(chosen))
        else:
            # Later rounds are free to move a boundary to where the texts are sparse.
            logits = aligned(scores, mix) if number < presets.ALIGNED_ROUNDS else scores
            chosen = train.target.predict(logits).chosen
            weights = presets.PSEUDO_ROWS / len(mix) / (chosen @ chosen.sum(axis=0))
        pseudo = Examples(texts[: len(chosen)], train.target, chosen, np.minimum(weights, 1))
        both = rows.joined(pseudo)
        heads, left_out = zip(
            *(p.fit(v, both) for p, v in zip(probes, vectors, strict=True)), strict=True
        )
        scores = np.sum(left_out, axis=0)[len(rows) :]
    return fit.with_heads(heads, scores), pseudo


def aligned(scores: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Shifts each class's scores until it wins about its share of the texts (Sinkhorn scaling)."""
    logits = scores - scores.mean(axis=0)
    logits *= presets.ALIGNMENT_SHARPNESS / max(logits.std(), 1e-6)
    for _ in range(100):
        logits += np.log(mix / (scipy.special.softmax(logits, axis=1).mean(axis=0) + 1e-9))
    return logits


def _between(old: Fit, new: Fit, share: float) -> Fit:
    pairs = zip(old.views, new.views, strict=True)
    heads = [a.head.times(1 - share).plus(b.head.times(share)) for a, b in pairs]
    return old.with_heads(
        heads, (1 - share) * old.unlabelled_scores() + share * new.unlabelled_scores()
    )
