import pytest

from semix_jax.data.tokenization import windows
from tests.support import tiny


@pytest.mark.parametrize("sentences", [(20, 21), (21, 20), (20, 20), (1, 20)])
def test_long_pairs_are_cut_as_the_library_would_without_its_cost(sentences, tiny_bert):
    tokenizer = tiny.backbone(tiny_bert).tokenizer
    pair = tuple(" ".join(tiny.SENTENCES[:count]) for count in sentences)
    (ours,), theirs = windows.encode(tokenizer, [pair]), tokenizer.encode(*pair)
    assert (ours.ids, ours.type_ids) == (theirs.ids, theirs.type_ids)
    assert 0 < len(ours.overflowing) < 12
