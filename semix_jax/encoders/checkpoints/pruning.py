"""Making a pretrained transformer smaller: fewer layers, and fewer word pieces."""

import collections
import dataclasses
import json
import math
import unicodedata
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from semix_jax.data.labels import Text
from semix_jax.data.tokenization.passages import Passages
from semix_jax.encoders.checkpoints.pretrained import Pretrained
from semix_jax.encoders.checkpoints.saved import SavedEncoder
from semix_jax.encoders.readouts import templates

_LEADING = 128  # Special tokens below this keep their ids, which a config may name.


def with_layers(pretrained: Pretrained, depth: int) -> Pretrained:
    """Keeps the lowest layers."""
    field = "n_layers" if "n_layers" in pretrained.config else "num_hidden_layers"
    config = pretrained.config | {field: depth}
    if kinds := pretrained.config.get("layer_types"):
        config["layer_types"] = kinds[:depth]
    return pretrained._replace(
        spec=dataclasses.replace(pretrained.spec, depth=depth), config=config
    )


def with_vocabulary(encoder: SavedEncoder, texts: Sequence[Text], size: int) -> SavedEncoder:
    """Keeps the texts' pieces, and up to `size` those most likely in other texts like them.

    The texts are split as before, and a word that lost its piece is spelt with shorter ones.
    A byte-pair vocabulary stays whole, since its pieces are built from one another.
    """
    described = json.loads(encoder.tokenizer.to_str())
    model = described["model"]
    if model["type"] not in ("WordPiece", "Unigram") or len(model["vocab"]) <= size:
        return encoder
    specials = [token["id"] for token in described["added_tokens"]]
    used = [tokens["id"] for tokens in Passages.of(encoder.tokenizer, texts, ["whole"]).tokens]
    needed = np.unique(np.concatenate([np.arange(_LEADING), specials, *used]).astype(int))
    vocabulary = encoder.tokenizer.get_vocab()
    pieces = sorted(vocabulary, key=vocabulary.__getitem__)
    likelihoods = _likelihoods(pieces, texts)
    likelihoods[needed[needed < len(pieces)]] = math.inf
    kept = np.sort(np.argsort(-likelihoods, kind="stable")[: max(size, len(needed))]).tolist()

    ids = {old: new for new, old in enumerate(kept)}
    if model["type"] == "WordPiece":
        model["vocab"] = {piece: ids[old] for piece, old in model["vocab"].items() if old in ids}
    else:
        model["vocab"] = [entry for old, entry in enumerate(model["vocab"]) if old in ids]
    for token in described["added_tokens"]:
        token["id"] = ids[token["id"]]
    pruned = Tokenizer.from_str(json.dumps(described))
    return dataclasses.replace(
        encoder,
        config=encoder.config | {"vocab_size": len(kept)},
        tensors=encoder.tensors | {encoder.word_table: encoder.tensors[encoder.word_table][kept]},
        tokenizer=templates.renumbered(pruned, ids),
    )


def _likelihoods(pieces: Sequence[str], texts: Sequence[Text]) -> np.ndarray:
    """Vocabularies list common pieces first. Zipf's law and the texts' scripts give the rest."""
    letters = collections.Counter(c for text in texts for c in "".join(text) if c.isalpha())
    shares: dict[str, float] = collections.defaultdict(float)
    for letter, count in letters.items():
        shares[_script(letter)] += count / letters.total()

    def likelihood(rank: int, piece: str) -> float:
        if piece.startswith("[unused"):
            return 0.0
        share = min((shares[_script(c)] for c in piece if c.isalpha()), default=1.0)
        # Single characters spell whatever else is dropped.
        return (share + 1e-9) * (10 if len(piece.removeprefix("##")) == 1 else 1) / rank

    return np.array([likelihood(rank, piece) for rank, piece in enumerate(pieces, 1)])


def _script(letter: str) -> str:
    """A letter's name starts with it, as in CYRILLIC SMALL LETTER A."""
    return unicodedata.name(letter, "").partition(" ")[0]
