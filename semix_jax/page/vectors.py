"""The sheet's texts as vectors, read in the background by the frozen encoder of `fast`."""

import itertools
import os
import sys
import threading
from collections.abc import Callable, Sequence

import numpy as np

from semix_jax.classifier import presets
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.views.reader import Reader
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text
from semix_jax.errors import UsageError
from semix_jax.page.background import explained
from semix_jax.page.source import Source
from semix_jax.targets import SingleLabel

_TEXTS_AT_ONCE, _SAMPLE = 128, 1000


class Remembering(Reader):
    """Keeps its vectors in memory. Any thread may call it."""

    def __init__(self, reader: Reader):
        super().__init__(reader.encoder, reader.parts)
        self._known: dict[Text, np.ndarray] = {}

    def __call__(self, texts: Sequence[Text], title: str | None = None) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, super().__call__(new), strict=True))
        vectors = np.array([self._known[text] for text in texts], np.float32)
        return vectors.reshape(len(texts), len(self.parts), self.encoder.width)


class Vectors:
    """Reads the texts in their random order, so those that are `ready` are a random sample.

    Attributes:
        ready: the hashes of the texts that have been read.
        model: the encoder's name, once it is chosen.
        problem: why the reading stopped.
    """

    def __init__(self, source: Source, encoder: str | None, on_progress: Callable[[], None]):
        self.ready: list[int] = []
        self.model: str | None = None
        self.problem: str | None = None
        self._source, self._encoder, self._on_progress = source, encoder, on_progress
        self._reader: Reader | None = None
        self._is_stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopped = True

    @property
    def is_complete(self) -> bool:
        return len(self.ready) == len(self._source.first)

    @property
    def reader(self) -> Reader:
        if not (self._reader and self.ready):
            raise UsageError(self.problem or "The texts are not read yet. Try again in a moment.")
        return self._reader

    def of(self, texts: Sequence[int]) -> np.ndarray:
        """Takes hashes, and returns [texts, parts, width] vectors."""
        return self.reader(list(map(self._source.text, texts)))

    def _run(self) -> None:
        if sys.platform == "linux":  # Only there has a thread a priority of its own.
            os.nice(5)  # Keys and refits go first.
        try:
            self._reader = reader = self._open()
            remaining, reported = iter(self._source.first), 0
            while chunk := list(itertools.islice(remaining, _TEXTS_AT_ONCE)):
                if self._is_stopped:
                    return
                reader(list(map(self._source.text, chunk)))
                self.ready.extend(chunk)
                if self.is_complete or len(self.ready) >= 2 * reported:
                    reported = len(self.ready)
                    self._on_progress()
        except Exception as error:
            self.problem = explained(error)

    def _open(self) -> Reader:
        from semix_jax.classifier.views import encoding  # It starts JAX.

        texts = list(map(self._source.text, itertools.islice(self._source.first, _SAMPLE)))
        sample = Examples(texts, SingleLabel(()), np.zeros((len(texts), 0)), np.ones(len(texts)))
        view, *_ = presets.choose_views(Settings("fast", encoder=self._encoder), sample)
        self.model = view.model
        (opened,) = encoding.open_views([view.frozen()], texts)
        return Remembering(opened.frozen())
