import logging

import pytest

from semix_jax import Classifier
from semix_jax.classifier import features
from semix_jax.classifier.presets import MULTILINGUAL_PRESETS, PRESETS, Settings
from tests.support import tiny

RUSSIAN = ["С меня дважды списали деньги", "Пришлите счёт", "Посылка опаздывает", "Где мой заказ?"]
OTHERS = ["我的包裹还没到", "Mi pedido no ha llegado", "Wo ist mein Paket?", "Je veux ma facture"]


def views(texts, **settings):
    return features.choose_views(Settings(**settings), [(text,) for text in texts])


@pytest.mark.parametrize(
    ("texts", "presets"),
    [
        (tiny.SENTENCES, PRESETS),
        ([text.upper() for text in tiny.SENTENCES], PRESETS),
        (["good", "bad", "12", "😀"], PRESETS),
        ([*tiny.SENTENCES, *OTHERS[:2]], PRESETS),
        (RUSSIAN, MULTILINGUAL_PRESETS),
        *(([text], MULTILINGUAL_PRESETS) for text in OTHERS),
        ([*tiny.SENTENCES[:20], *OTHERS], MULTILINGUAL_PRESETS),
    ],
)
def test_the_texts_choose_the_models_and_the_choice_is_told(texts, presets, caplog):
    with caplog.at_level(logging.INFO, "semix_jax"):
        assert views(texts) == list(presets["accurate"].singles)
    assert presets["accurate"].singles[0].model in caplog.text


def test_foreign_texts_count_wherever_they_stand():
    shops = ["AMZN Mktp", "Uber Eats", "Costa", "Pret A Manger", "Zara", "Nando's", "Tesco"] * 60
    assert views(shops + RUSSIAN * 60) == views(RUSSIAN * 60 + shops) == views(RUSSIAN)
    english, russian = ([(text,) for text in texts] for texts in (tiny.SENTENCES, RUSSIAN))
    for labelled, others in ((english, russian), (russian, english)):
        assert features.choose_views(Settings(), labelled, others) == views(RUSSIAN)


def test_either_side_of_a_pair_counts():
    pairs = list(zip(tiny.SENTENCES, RUSSIAN, strict=False))
    assert features.choose_views(Settings("fast"), pairs) == [*MULTILINGUAL_PRESETS["fast"].pairs]


def test_the_users_encoder_gets_no_english_template():
    assert [view.at_mask for view in views(tiny.SENTENCES, encoder="mine")] == [False, True]
    assert [(view.model, view.at_mask) for view in views(RUSSIAN, encoder="mine")] == [
        ("mine", False)
    ]


@pytest.mark.full
def test_russian_is_learnt_with_no_flag(one_device):
    model = Classifier("fast").fit(RUSSIAN, [0, 0, 1, 1])
    new = ["Верните оплату на карту", "Курьер так и не приехал", "Je veux ma facture", OTHERS[0]]
    assert model.predict(new).tolist() == [0, 1, 0, 1]
