"""What a mixer, pairer or augmenter of your own is written with. See `docs/own-methods.md`."""

from semix_jax.augment.base import Augmenter
from semix_jax.mixers.base import Drafts, Mixed, Mixer
from semix_jax.pairing.base import Beta, Pairs, shuffled_batches

__all__ = ["Augmenter", "Beta", "Drafts", "Mixed", "Mixer", "Pairs", "shuffled_batches"]
