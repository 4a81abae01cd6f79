"""Texts that are nearly the same, such as one message sent with several ticket numbers."""

import re
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer

from semix_jax.data.labels import Text, text_key
from semix_jax.runtime.seeding import generator

_LEAST_OVERLAP = 0.7  # Jaccard's index of two texts' words and pairs of words.
_BANDS, _HASHES_A_BAND = 16, 4  # They find 99% of the pairs at that overlap.
_WORD = (
    r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+"  # Some scripts use no spaces.
)
_WITH_DIGITS = re.compile(r"[A-Za-z-]{0,20}\d[A-Za-z\d-]*")


def groups(texts: Sequence[Text], kinds: np.ndarray) -> np.ndarray:
    """Numbers the texts. Equal ones share a number, and so do near-copies of one kind.

    MinHash proposes the pairs to compare, so the time is linear in the texts.
    """
    numbers: dict[Text, int] = {}
    firsts = [numbers.setdefault(text_key(text), row) for row, text in enumerate(texts)]
    pairs, rng = [np.stack([np.arange(len(texts)), firsts])], generator(0, "near-copies")
    terms = _terms(texts)
    rows = np.flatnonzero(sizes := np.diff(terms.indptr))
    for _ in range(_BANDS if len(rows) else 0):
        orders = rng.integers(2**31, size=(_HASHES_A_BAND, terms.shape[1]), dtype=np.int32)
        least = [np.minimum.reduceat(order[terms.indices], terms.indptr[rows]) for order in orders]
        _, first, bucket = np.unique(
            [*least, kinds[rows]], axis=1, return_index=True, return_inverse=True
        )
        pair = np.stack([rows, rows[first[bucket.ravel()]]])
        left, right = pair = pair[:, pair[0] != pair[1]]
        shared = terms[left].multiply(terms[right]).getnnz(axis=1)
        pairs.append(pair[:, shared >= _LEAST_OVERLAP * (sizes[left] + sizes[right] - shared)])
    left, right = np.hstack(pairs)
    links = scipy.sparse.coo_array((np.ones(len(left)), (left, right)), (len(texts),) * 2)
    return connected_components(links, directed=False)[1]


def _terms(texts: Sequence[Text]) -> scipy.sparse.csr_matrix:
    """Leaves out numbers, and what nearly all the texts share, such as a form's own words."""
    plain = (_WITH_DIGITS.sub("0", " ".join(text)) for text in texts)
    hasher = HashingVectorizer(
        token_pattern=_WORD, ngram_range=(1, 2), n_features=2**18, alternate_sign=False
    )
    terms = hasher.transform(plain)
    return terms[:, terms.getnnz(axis=0) <= 0.8 * len(texts)]
