import logging

import pytest

from semix_jax import Classifier
from semix_jax.classifier import duration
from tests.support import tiny

pytestmark = pytest.mark.usefixtures("one_device")


def test_only_long_work_is_announced(caplog):
    caplog.set_level(logging.INFO, "semix_jax")
    for operations in (3e12, 3.5e13, 6.5e14):  # At 8e10 a second: 38, 438 and 8,125 seconds.
        duration.announce("Work", operations, lambda: 8e10, "Hurry.")
    assert [line.split(",")[0] for line in caplog.messages] == [
        "Work will take about 8 minutes",
        "Work will take about 2 hours",
    ]
    assert caplog.messages[0].endswith("Hurry.")


def test_a_fit_and_a_reading_count_their_operations(tiny_bert, monkeypatch):
    said = []
    monkeypatch.setattr(duration, "announce", lambda *notice: said.append(notice))
    ensemble = Classifier(encoder=tiny_bert).fit(tiny.SENTENCES[:12], [0, 1] * 6)._ensemble
    duration.announce_reading(ensemble, [("my card",)], 1000)
    (_, of_fit, fits_rate, remedy), (work, of_reading, rate, _) = said
    assert fits_rate() > 0 and rate() > 0
    assert of_fit > 0 and "--preset fast" in remedy and work == "Reading 1,000 texts"
    # The first view reads four tokens, and the second adds " It was [MASK]." to them.
    tensors = ensemble.members[0].reader.encoder.tensors
    weights = sum(own.size for name, own in tensors.items() if name.startswith("encoder.layer"))
    tokens = 4 + 8 * ensemble.exits[0].share_left
    assert of_reading == pytest.approx(1000 * 2 * weights * tokens)
