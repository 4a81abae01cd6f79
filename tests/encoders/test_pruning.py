import dataclasses
import itertools

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from semix_jax.encoders.checkpoints import pretrained, pruning
from semix_jax.encoders.checkpoints.saved import WORD_TABLES, SavedEncoder
from semix_jax.encoders.readouts import templates
from semix_jax.encoders.readouts.readout import Readout

FILLER = [f"[unused{index}]" for index in range(130)]
PIECES = [
    "[UNK]",
    "[CLS]",
    "[SEP]",
    *FILLER,
    "кот",
    "cat",
    "dog",
    "query",
    "rare",
    "cats",
    "s",
    "a",
]


def encoder_of(model):
    """Each piece's vector is its id before pruning."""
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["[UNK]", "[CLS]", "[SEP]", "[MASK]"])
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer = templates.with_prompt(tokenizer, "query ")
    tokenizer.enable_truncation(16)
    table = np.arange(tokenizer.get_vocab_size())[:, None]
    return SavedEncoder({}, Readout(), {WORD_TABLES[0]: table}, tokenizer, {}, None)


def spelt(encoder, *text):
    old_ids = encoder.tensors[encoder.word_table][encoder.tokenizer.encode(*text).ids, 0]
    return " ".join(PIECES[each] for each in old_ids)


@pytest.mark.parametrize(
    "model",
    [
        models.WordPiece(
            dict(zip([*PIECES[:-2], "##s", "a"], itertools.count())), unk_token="[UNK]"
        ),
        models.Unigram([(piece, -1.0) for piece in PIECES], 0, False),
    ],
)
def test_the_texts_pieces_stay_and_others_are_spelt_with_what_is_left(model):
    whole = encoder_of(model)
    # The first 128, then [MASK], query and rare; the letters s and a; cat and dog.
    pruned = pruning.with_vocabulary(whole, [("rare",)], 135)
    assert pruned.config["vocab_size"] == pruned.tokenizer.get_vocab_size() == 135
    assert spelt(pruned, "rare", "dog") == "[CLS] query rare [SEP] dog [SEP]"
    assert spelt(whole, "cats кот") == "[CLS] query cats кот [SEP]"
    assert spelt(pruned, "cats кот") == "[CLS] query cat s [UNK] [SEP]"
    assert pruned.tensors[pruned.word_table][pruned.tokenizer.token_to_id("[MASK]")] == len(PIECES)
    assert "кот" in pruning.with_vocabulary(whole, [("да",)], 135).tokenizer.get_vocab()


def test_fewer_layers_are_the_lowest(tiny_bert):
    loaded = pretrained.load(tiny_bert, 64)
    whole, cut = (SavedEncoder.of(each) for each in (loaded, pruning.with_layers(loaded, 1)))
    lowest = {name: own for name, own in whole.tensors.items() if ".1." not in name}
    np.testing.assert_equal(cut.tensors, lowest)
    assert cut.module().spec == dataclasses.replace(whole.module().spec, depth=1)
