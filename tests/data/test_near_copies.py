import numpy as np

from semix_jax.data import near_copies
from tests.support import tiny


def groups(texts, kinds=None):
    kinds = np.zeros(len(texts), int) if kinds is None else np.array(kinds)
    return near_copies.groups([(text,) for text in texts], kinds).tolist()


def test_ticket_numbers_and_small_edits_do_not_make_a_new_text():
    texts = [f"Ticket TK-{7919 * n}: {tiny.SENTENCES[n // 5]}" for n in range(50)]
    assert groups(texts) == [n // 5 for n in range(50)]
    edited = [f"Hi, {text.upper()} Thx" for text in sorted(tiny.SENTENCES, key=len)[-5:]]
    assert groups([*sorted(tiny.SENTENCES, key=len)[-5:], *edited]) == [*range(5)] * 2
    assert groups(["我的包裹还没到，订单号 1", "请给我发票", "我的包裹还没到，订单号 23"]) == [
        0,
        1,
        0,
    ]


def test_other_texts_stay_apart_even_under_one_long_signature():
    assert groups(tiny.SENTENCES) == [*range(60)]
    signature = " This message is confidential, and meant for its addressee alone. " * 2
    assert groups([text + signature + signature[::-1] for text in tiny.SENTENCES]) == [*range(60)]


def test_only_equal_texts_are_joined_across_classes():
    texts = ["order 1 is late", "order 2 is late", "Order 1 is LATE", "", "a", "the card"]
    assert groups(texts, [0, 1, 2, 0, 0, 0]) == [0, 1, 0, 2, 3, 4]
