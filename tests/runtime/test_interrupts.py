"""Ctrl-C in a user's own program, at a moment when Python would discard it."""

import gc
import signal
import sys
import time

import pytest

from semix_jax import Classifier
from semix_jax.runtime import atomic, interrupts


@pytest.fixture(autouse=True)
def pythons_handler():
    """A background job would ignore SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c_during_garbage_collection():
    def callback(*_):
        gc.callbacks.remove(callback)
        signal.raise_signal(signal.SIGINT)

    gc.callbacks.append(callback)
    gc.collect(0)


def test_long_work_stops_soon_and_nothing_stays_installed():
    hook, waits = sys.unraisablehook, iter(range(1000))
    with pytest.raises(KeyboardInterrupt), interrupts.never_lost():
        press_ctrl_c_during_garbage_collection()
        for _ in waits:
            time.sleep(0.01)
    assert list(waits)
    assert sys.unraisablehook is hook


@pytest.mark.parametrize("writer", [atomic.file, atomic.folder])
def test_an_output_is_not_replaced(tmp_path, writer):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), writer(path):
        press_ctrl_c_during_garbage_collection()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_fit_stops(tiny_bert):
    class Texts(list):
        def __iter__(self):
            if not pressed:
                pressed.append(press_ctrl_c_during_garbage_collection())
            return super().__iter__()

    pressed = []
    with pytest.raises(KeyboardInterrupt):
        Classifier("fast", encoder=tiny_bert).fit(Texts(["card", "parcel"]), ["a", "b"])
