"""TreeMix (Zhang et al. 2022): replacing a subtree of one sentence by one of another."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import tokenizers

from semix_jax.data.labels import Text
from semix_jax.data.syntax.trees import Parse, Subtree
from semix_jax.data.tokenization.tokens import Corpus, tokenize
from semix_jax.data.tokenization.windows import encode
from semix_jax.encoders.base import Model
from semix_jax.encoders.layers.dropout import DropoutKey
from semix_jax.mixers.base import Batch, Drafts, Mixed, Mixer, Setting
from semix_jax.pairing.base import Pairs


@dataclasses.dataclass(frozen=True)
class TreeMix(Mixer):
    """Swaps the subtrees on the host, so the training step reads a mixture as an ordinary text."""

    shares = None
    growth = 1.1
    parses: Mapping[str, Parse] = dataclasses.field(compare=False, repr=False)
    tokenizer: tokenizers.Tokenizer = dataclasses.field(compare=False, repr=False)

    def draft(self, corpus: Corpus, pairs: Pairs, rng: np.random.Generator) -> Drafts:
        grafts = [
            (corpus.texts[anchor], 1.0)
            if anchor == partner
            else self.graft(corpus.texts[anchor], corpus.texts[partner], rng)
            for anchor, partner in zip(pairs.anchors, pairs.partners, strict=True)
        ]
        texts, shares = zip(*grafts, strict=True)
        return Drafts(tokenize(self.tokenizer, texts), np.array(shares))

    def __call__(self, model: Model, batch: Batch, key: DropoutKey, mixed_key: DropoutKey) -> Mixed:
        mixtures = batch.mixtures
        return Mixed(model(batch.texts, key), model(mixtures.texts, mixed_key), mixtures.shares)

    def graft(self, anchor: Text, partner: Text, rng: np.random.Generator) -> tuple[Text, float]:
        """Returns the new text and the share of its words that are the anchor's."""
        sentences, kept, added = [], 0, 0
        parses = zip(self._as_read(anchor), self._as_read(partner), strict=True)
        for own, other, (own_parse, other_parse) in zip(anchor, partner, parses, strict=True):
            kept += own_parse.words
            targets, donors = _candidates(own_parse), _candidates(other_parse)
            if targets and donors:
                cut, scion = targets[rng.integers(len(targets))], donors[rng.integers(len(donors))]
                kept, added = kept - cut.words, added + scion.words
                pieces = (own[: cut.start], other[scion.start : scion.stop], own[cut.stop :])
                own = " ".join(piece.strip() for piece in pieces if piece.strip())
            sentences.append(own)
        return tuple(sentences), kept / (kept + added) if added else 1.0

    def _as_read(self, text: Text) -> list[Parse]:
        """Returns the parses without the truncated words, which must not count in the label."""
        (encoding,), stops = encode(self.tokenizer, [text]), [0] * len(text)
        for sentence, (_, stop) in zip(encoding.sequence_ids, encoding.offsets, strict=True):
            if sentence is not None:
                stops[sentence] = stop
        return [self.parses[part].up_to(stop) for part, stop in zip(text, stops, strict=True)]


def _candidates(parse: Parse) -> list[Subtree]:
    """The subtrees that cover more than 0.1 and less than 0.3 of their sentence."""
    return [tree for tree in parse.subtrees if parse.words < 10 * tree.words < 3 * parse.words]


def build(setting: Setting) -> TreeMix:
    weights = (1.0, 0.2 if setting.has_pairs else 0.5)
    return TreeMix(setting.parses(), setting.tokenizer, loss_weights=weights)
