"""Fitting one view: its encoder and head, for each fold and for all the rows."""

from collections.abc import Sequence

import numpy as np

from semix_jax.classifier import presets
from semix_jax.classifier.cross_validation import Fold, ViewFit
from semix_jax.classifier.features import Features
from semix_jax.classifier.finetune import FineTuner, config_for, two_stages
from semix_jax.classifier.heads import Linear, Probe
from semix_jax.classifier.model import Member
from semix_jax.classifier.presets import Settings, View
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.data.tokenization.tokens import Corpus
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.checkpoints.saved import SavedEncoder


class FittedView:
    """Keeps only the last fit's encoder.

    Attributes:
        fits: one for each fold, of which the last has all the rows.
    """

    def __init__(
        self,
        view: View,
        pretrained: Pretrained,
        train: Examples,
        unlabelled: Sequence[Text],
        folds: Sequence[Fold],
        settings: Settings,
    ):
        self._view, self._pretrained, self._train = view, pretrained, train
        self.fits: list[ViewFit] = []
        samples = [fold.train for fold in folds]
        if view.two_stage:
            config = config_for(view, settings.method)
            for encoder, fit in two_stages(
                config, pretrained, train, unlabelled, samples, settings.seed
            ):
                self._encoder = encoder
                self.fits.append(fit)
            return

        # The frozen encoder reads the texts, and a head is fitted to each sample in closed form.
        tuner = FineTuner(view, pretrained, train, settings) if view.layers else None
        frozen = Features(
            view, pretrained, train, settings, tuner.trained_part if tuner else None, unlabelled
        )
        probes = [
            Probe(frozen.vectors[r], train.take(r), frozen.names, view.weight) for r in samples
        ]
        tops = tuner(frozen, samples, probes) if tuner else [frozen.top] * len(samples)

        # Any top layers are trained from there, and the head is fitted on what they give.
        for fold, probe, top in zip(folds, probes, tops, strict=True):
            count = presets.FOLD_TEXTS if len(fold.held_out) else len(unlabelled)
            labelled, others = frozen.vectors, frozen.unlabelled[:count]
            if tuner:
                labelled, others = frozen.read(top, count)
            self.fits.append(ViewFit(probe.fit(labelled[fold.train])[0], labelled, others, probe))
        self._encoder = frozen.with_top(top)
        self._training = (tuner, frozen, top) if tuner and view.pseudo_method else None

    def tuned_again(
        self, fit: ViewFit, pseudo: Examples, texts: np.ndarray, logits: np.ndarray
    ) -> ViewFit:
        """Trains on the rows and the first pseudo-labelled texts, if the view asks for that.

        Args:
            fit: the last fit, after self-training.
            pseudo: the pseudo-labelled texts.
            texts: their places among the unlabelled ones.
            logits: theirs from all the views, by which SE tells the easy from the hard.
        """
        if not (self._training and fit.probe):
            return fit
        (tuner, frozen, top), train = self._training, self._train
        both = train.joined(pseudo)
        rows = np.arange(min(len(both), len(train) + presets.TUNED_TEXTS))
        tokens = frozen.first_windows(np.r_[: len(train), len(train) + texts][rows])
        corpus = Corpus(**vars(both.take(rows)), tokens=tokens, sources=rows)
        vectors = np.concatenate([fit.labelled, fit.unlabelled])[rows, :1]
        probe = Probe(vectors, corpus, frozen.names)
        top = tuner.again(top, corpus, probe, np.vstack([fit.probe.left_out, logits])[rows])

        self._encoder = frozen.with_top(top)
        labelled, unlabelled = frozen.read(top, texts[-1] + 1)
        head, _ = fit.probe.fit(np.concatenate([labelled, unlabelled[texts]]), both)
        return ViewFit(head, labelled, unlabelled[texts], fit.probe)

    def member(self, head: Linear) -> Member:
        encoder = SavedEncoder.of(self._encoder, self._pretrained)
        return Member(self._view.model, encoder, self._view.parts, head.rounded())
