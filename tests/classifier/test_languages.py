import logging

import pytest

from semix_jax import Classifier
from semix_jax.classifier.model.settings import Settings
from semix_jax.classifier.presets import MULTILINGUAL_PRESETS, PRESETS, choose_views
from tests.support import tiny

RUSSIAN = ["С меня дважды списали деньги", "Пришлите счёт", "Посылка опаздывает", "Где мой заказ?"]
OTHERS = ["我的包裹还没到", "Mi pedido no ha llegado", "Wo ist mein Paket?", "Je veux ma facture"]


def views(texts, unlabelled=(), **settings):
    texts, unlabelled = (
        [t if isinstance(t, tuple) else (t,) for t in x] for x in (texts, unlabelled)
    )
    train = tiny.examples([0] * len(texts), texts)
    return choose_views(Settings(**settings), train, unlabelled)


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
    assert views(shops + RUSSIAN * 60) == views(RUSSIAN * 60 + shops) == views(RUSSIAN * 60)
    assert views(tiny.SENTENCES, RUSSIAN) == views(RUSSIAN, tiny.SENTENCES) == views(RUSSIAN)


def test_either_side_of_a_pair_counts():
    pairs = list(zip(tiny.SENTENCES, RUSSIAN, strict=False))
    assert views(pairs, preset="fast") == [*MULTILINGUAL_PRESETS["fast"].pairs]


def test_the_users_encoder_gets_no_english_template():
    assert [view.at_mask for view in views(tiny.SENTENCES, encoder="mine")] == [False, True]
    assert [(view.model, view.at_mask) for view in views(RUSSIAN, encoder="mine")] == [
        ("mine", False)
    ]


@pytest.mark.full
def test_an_english_model_is_at_chance_on_other_languages_and_abstains(one_device):
    train, new = tiny.DEMO.train, tiny.DEMO.evaluation
    model = Classifier("fast").fit(train.texts, train.target.decode(train.targets))
    foreign = [*RUSSIAN, *OTHERS, "Me han cobrado dos veces la misma compra"]
    assert model.predict_proba(foreign).max(axis=1).mean() < 1 / 5 + 0.1
    assert model.predict(foreign, abstain=True).tolist() == [None] * 9
    assert model.predict_proba(new.texts).max(axis=1).mean() > 0.75
