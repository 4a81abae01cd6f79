"""CBERT (Wu et al. 2019): new words from a masked language model that knows the label."""

from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx, struct
from jax.sharding import Mesh

from semix_jax.augment.base import Augmenter
from semix_jax.data.tokenization.layout import Layout, bucket
from semix_jax.data.tokenization.lengths import Lengths
from semix_jax.data.tokenization.packing import Array, Texts
from semix_jax.data.tokenization.tokens import tokenize
from semix_jax.data.tokenization.windows import encode
from semix_jax.encoders.checkpoints import fetch, pretrained
from semix_jax.encoders.layers.dropout import NO_DROPOUT, DropoutKey
from semix_jax.encoders.transformers import masked_lm
from semix_jax.encoders.transformers.masked_lm import MaskedLanguageModel
from semix_jax.encoders.transformers.transformer import table
from semix_jax.errors import UsageError
from semix_jax.inference import sorted_batches
from semix_jax.pairing.base import shuffled_batches
from semix_jax.runtime.devices import replicate
from semix_jax.runtime.seeding import draw_seed
from semix_jax.training.loop import Schedule, train
from semix_jax.training.seed_group import SeedGroup
from semix_jax.training.shapes import ShapeBuckets
from semix_jax.training.step import CompiledStep, Metrics, State

MAX_TOKENS = 64
_BATCH = 32
_NOT_ASKED = -1


class Cloze(struct.PyTreeNode):
    texts: Texts
    labels: Array  # [texts]
    answers: Array  # [tokens] the hidden ids, and `_NOT_ASKED` elsewhere.
    key: DropoutKey


def conditional_logits(
    model: MaskedLanguageModel, texts: Texts, labels: jax.Array, key: DropoutKey
) -> jax.Array:
    """Every token's segment id is its text's class."""
    return model(texts.replace(segments=labels[texts.packing.slots]), key)


def cloze_loss(model: MaskedLanguageModel, cloze: Cloze) -> tuple[jax.Array, Metrics]:
    logits = conditional_logits(model, cloze.texts, cloze.labels, cloze.key)
    asked = (cloze.answers != _NOT_ASKED) & (cloze.texts.sentences > 0)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(cloze.answers, 0))
    loss = jnp.sum(losses, where=asked) / jnp.maximum(jnp.sum(asked), 1)
    return loss, {"loss": loss}


@jax.jit
def _sample_tokens(
    model: MaskedLanguageModel, texts: Texts, labels: jax.Array, seeds: jax.Array, words: jax.Array
) -> jax.Array:
    """Draws [texts, length] ids among `words`, from seeds that belong to each text."""
    packing = texts.packing
    logits = jnp.where(words, conditional_logits(model, texts, labels, NO_DROPOUT), -jnp.inf)
    keys = jax.vmap(jax.random.key)(seeds[packing.slots])
    keys = jax.vmap(jax.random.fold_in)(keys, packing.positions)
    totals = jnp.cumsum(jax.nn.softmax(logits), axis=-1)
    draws = jax.vmap(jax.random.uniform)(keys) * totals[:, -1]
    return packing.to_texts(jnp.argmax(totals > draws[:, None], axis=-1))


class CBERT(Augmenter):
    """Fine-tunes on the sentences, then redraws a seventh of each one's tokens, once."""

    def __init__(self, name: str, epochs: int, matmul_dtype: str, mesh: Mesh):
        self._pretrained = pretrained.load(name, MAX_TOKENS, matmul_dtype)
        if not masked_lm.has_head(self._pretrained):
            raise UsageError(
                f"{name} has no masked-language-model head. Name a model with one, as in "
                "--config.cbert.model=google-bert/bert-base-uncased."
            )
        self._tokenizer, self._epochs, self._mesh = self._pretrained.tokenizer, epochs, mesh
        self._is_word = (
            np.arange(self._pretrained.spec.vocabulary) < self._tokenizer.get_vocab_size()
        )
        for index, token in self._tokenizer.get_added_tokens_decoder().items():
            self._is_word[index] = not token.special
        self.identity = f"cbert {fetch.version(name)} {epochs} {matmul_dtype}"

    def variants(
        self, sentences: Sequence[str], labels: np.ndarray, rng: np.random.Generator
    ) -> list[list[str]]:
        tokens = tokenize(self._tokenizer, [(sentence,) for sentence in sentences])
        model = self.fine_tune(tokens, labels, rng)
        model = replicate(model, self._mesh)
        gaps = [_choose(text, 1 / 7, rng) for text in tokens]
        for text, positions in zip(tokens, gaps, strict=True):
            text["id"][positions] = self._pretrained.mask_id
        seeds = rng.integers(2**32, size=len(tokens), dtype=np.uint32)

        variants: list[list[str]] = [[] for _ in sentences]
        for rows, texts, slots in sorted_batches(tokens, self._mesh):
            extras = (texts.in_slots(values[rows], slots) for values in (labels, seeds))
            drawn = np.asarray(_sample_tokens(model, texts, *extras, self._is_word))
            for row, slot in zip(rows, slots, strict=True):
                variants[row].append(self._rewrite(sentences[row], gaps[row], drawn[slot]))
        return variants

    def fine_tune(
        self, tokens: Sequence[np.ndarray], labels: np.ndarray, rng: np.random.Generator
    ) -> MaskedLanguageModel:
        rngs, spec = nnx.Rngs(int(draw_seed(rng))), self._pretrained.spec
        model = MaskedLanguageModel(self._pretrained, rngs)
        if (classes := int(labels.max()) + 1) > spec.segments:
            model.encoder.segment_table = table(classes, spec.width, rngs)
        updates = self._epochs * -(-len(tokens) // _BATCH)
        schedule = Schedule(updates, learning_rate=5e-5, weight_decay=0.01, warmup=0.1, decays=True)
        group, clozes = SeedGroup(self._mesh), self._clozes(tokens, labels, rng)
        state = State.create(model, group)
        for report in train(state, CompiledStep(cloze_loss, group), clozes, schedule, "cbert"):
            state = report.state
        return state.module

    def corrupt(self, text: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Asks about 15% of tokens: 80% masked, 10% random and 10% kept. Returns answers too."""
        asked = _choose(text, 0.15, rng)
        shown, answers = text.copy(), text.copy()
        answers["id"] = _NOT_ASKED
        answers["id"][asked] = text["id"][asked]
        fates = rng.random(len(asked))
        shown["id"][asked[fates < 0.8]] = self._pretrained.mask_id
        random = asked[fates >= 0.9]
        shown["id"][random] = rng.choice(np.flatnonzero(self._is_word), len(random))
        return shown, answers

    def _clozes(
        self, tokens: Sequence[np.ndarray], labels: np.ndarray, rng: np.random.Generator
    ) -> Iterator[Cloze]:
        shards, sizes = self._mesh.size, np.array([len(text) for text in tokens])
        lengths = Lengths(sizes.mean(), sizes.std(), MAX_TOKENS, slack=1.25)
        usual = lengths.total(min(_BATCH, len(tokens)), 1, len(tokens))
        buckets = ShapeBuckets(lengths, bucket(-(-_BATCH // shards)), usual / shards)
        while True:
            for rows in shuffled_batches(np.arange(len(tokens)), _BATCH, rng):
                shown, answers = zip(*(self.corrupt(tokens[row], rng) for row in rows), strict=True)
                layout = Layout(shown, self._mesh.size)
                capacity = buckets.fit((1, [layout]))
                texts, slots = layout.pack(capacity)
                answer_ids = Layout(answers, self._mesh.size).pack(capacity)[0].ids
                key = DropoutKey(draw_seed(rng))
                yield Cloze(texts, texts.in_slots(labels[rows], slots), answer_ids, key)

    def _rewrite(self, sentence: str, gaps: np.ndarray, drawn: np.ndarray) -> str:
        """Edits the sentence in place of decoding it, so that the rest keeps its spelling."""
        offsets, limit = next(encode(self._tokenizer, [(sentence,)])).offsets, len(sentence)
        for position in sorted(gaps, reverse=True):
            start, stop = offsets[position]
            start += sentence[start:stop].startswith(" ")
            piece = self._tokenizer.decode([drawn[position]]).strip().removeprefix("##")
            # The byte tokens of one character share its offsets.
            if start < stop <= limit:
                sentence, limit = sentence[:start] + piece + sentence[stop:], start
        return sentence


def _choose(text: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Draws that share of the positions that are not special, and at least one."""
    positions = np.flatnonzero(text["sentence"])
    return rng.permutation(positions)[: max(int(share * len(positions) + 1e-6), 1)]
