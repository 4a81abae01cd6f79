"""What holds for every augmenter, with its real outside parts."""

import numpy as np
import pytest

from semix_jax.recipe import AUGMENTERS
from semix_jax.runtime.seeding import generator
from tests.support import tiny

pytestmark = pytest.mark.full
TEXTS = [
    ("The parcel arrived two days late and the box was broken.", "I would like my money back."),
    ("She really enjoyed the film, although the ending was weak.", "The music was wonderful."),
    ("", "?"),
]


@pytest.fixture(scope="module", params=[name for name in AUGMENTERS if name != "none"])
def augmenter(request):
    config = tiny.config(
        "distilbert/distilbert-base-uncased",
        backtranslation__translator="google/flan-t5-base",
        backtranslation__pivots=("fr",),
        cbert__epochs=1,
    )
    return AUGMENTERS[request.param](config, tiny.one_device())


def test_copies_are_new_but_close_to_their_source_and_cached(augmenter, monkeypatch):
    examples = tiny.examples([0, 1, 0], TEXTS)
    copies = augmenter.copies(examples, seed=0)
    assert {0, 1} <= {copy.source for copy in copies}
    assert len(set(copies)) == len(copies)
    for source, text in copies:
        assert text not in TEXTS
        assert len(text) == 2
        assert all(text)
        words = set(" ".join(text).split())
        assert np.argmax([len(words & set(" ".join(other).split())) for other in TEXTS]) == source

    assert augmenter._make_copies(examples, generator(0, "augment")) == copies
    monkeypatch.setattr(augmenter, "variants", lambda *_: pytest.fail("computed again"))
    assert augmenter.copies(examples, seed=0) == copies
    with pytest.raises(pytest.fail.Exception):
        augmenter.copies(examples.take(np.arange(2)), seed=0)
