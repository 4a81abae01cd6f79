import numpy as np
import pytest

from semix_jax.classifier import discover, keywords


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("A fee again; a FEE is due", "a direct debit; is a direct debit", ["fee", "direct debit"]),
        ("今天天气怎么样;北京的天气好吗", "我要订火车票;火车票多少钱", ["天气", "火车票"]),
        (
            "コーヒーをください;コーヒーが好き",
            "iPhoneを買う;新しいｉＰｈｏｎｅ",
            ["コーヒー", "iphone"],
        ),
        ("मौसम कैसा है;आज मौसम है", "टिकट कहाँ है;मेरा टिकट है", ["मौसम", "टिकट"]),
        ("วันนี้อากาศดี;อากาศร้อนมาก", "Где моя карта?;Карта пропала", ["อากาศ", "карта"]),
        ("don't, 404;I don't 404", "2fa fails;no 2fa", ["don't", "2fa"]),
    ],
)
def test_keywords_in_any_script(first, second, expected):
    assert keywords.of([first.split(";"), second.split(";")]) == [[each] for each in expected]


def test_a_large_group_is_sampled_and_counts_in_full(monkeypatch):
    monkeypatch.setattr(keywords, "MOST_TEXTS", 3)
    groups = [["card"] * 100, ["card, fee"] * 3, *[["login"] * 3] * 5]
    assert keywords.of(groups)[1] == ["fee"]  # Among the samples alone, "card" would be rare.


def test_groups_count_repeats_and_leave_out_empty_texts():
    texts = ["", "parcel late", "fee one", "PARCEL late", "parcel lost", "fee two", "parcel  late"]
    vectors = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0], *[[1, 0, 0]] * 2, [0, 1, 0], [1, 0, 0]])
    parcels, fees = discover.groups(list(zip(texts)), vectors, 2)
    assert (parcels["name"], parcels["size"], parcels["keywords"]) == ("parcel", 4, ["parcel"])
    assert (sorted(parcels["rows"][:2]), parcels["rows"][2:]) == ([2, 5], [4, 7])
    assert (fees["name"], sorted(fees["rows"])) == ("fee", [3, 6])
    assert discover.groups([("",)], vectors[:1]) == []


def test_every_name_can_be_a_class_of_its_own():
    words = [["top up", "fee"], ["top", "up", "failed"], ["top up"], []]
    assert discover._names(words) == ["top up", "top up failed", "group 1", "group 2"]
