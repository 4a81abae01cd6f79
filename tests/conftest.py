import logging
import os
import shutil
from pathlib import Path

import jax
import pytest

from semix_jax.runtime import compile_cache

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For tests that import ONNX Runtime themselves.
os.environ.pop("SEMIX_DATA_DIR", None)
os.environ["SEMIX_VECTOR_STORE_MB"] = "0"  # A stored vector could hide a fault in reading.
jax.config.update("jax_platforms", "cpu")
# Tiny models spend their time compiling, so skip the optimiser. Four devices test sharding.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
if jax.__version__.startswith("0.10."):  # Its older code generator takes half the time.
    os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"
jax.config.update("jax_num_cpu_devices", 4)


def pytest_configure(config):
    """Shares one compile cache among the workers, their subprocesses and later runs."""
    folder = config.rootpath / ".pytest_cache/compiled"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Whoever can write there can run code.
    compile_cache.trim(folder)
    settings = {
        "jax_compilation_cache_dir": str(folder),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture(autouse=True, scope="session")
def leave_the_process_alone():
    """Commands that tests call directly must not take over pytest's signals or logging."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("semix_jax.cli.signals.install", lambda message: None)
        for name in ("prepare", "prepare_to_predict"):
            patch.setattr(f"semix_jax.cli.process.{name}", lambda: None)
        yield


@pytest.fixture(autouse=True)
def unset_log_levels():
    """Commands quieten some loggers, which would hide what a later test reads in the log."""
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("semix_jax"):
            logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch, pytestconfig):
    """Graphs are slow to convert, so all tests share them."""
    from semix_jax.runtime import cache

    root = tmp_path_factory.mktemp("cache")
    shared = {"graphs": pytestconfig.rootpath / ".pytest_cache/graphs"}
    monkeypatch.setattr(cache, "folder", lambda name: shared.get(name, root / name))


@pytest.fixture
def compiled():
    """The names of the functions that any thread compiles, or loads from the compile cache."""
    names = []

    def note(event, seconds, fun_name=None, **_):
        if event == "/jax/core/compile/backend_compile_duration":
            names.append(fun_name)

    jax.monitoring.register_event_duration_secs_listener(note)
    yield names
    jax.monitoring.unregister_event_duration_listener(note)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    from tests.support import tiny

    return tiny.write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def bag_of_words(tmp_path_factory):
    """A tiny BERT whose vectors are near the mean of its word vectors, so that it can learn."""
    from tests.support import tiny

    def edit(tensors):
        for name in tensors:
            if "position" in name or "output.dense" in name:
                tensors[name] *= 0.01

    return tiny.write_bert(tmp_path_factory.mktemp("words"), edit)


@pytest.fixture(scope="session")
def test_files():
    """The folder with the benchmarks in `data/` and users' sample files in `inputs/`."""
    if not (folder := os.environ.get("SEMIX_TEST_FILES")):
        pytest.skip("SEMIX_TEST_FILES is not set")
    return Path(folder)


@pytest.fixture(scope="module")
def one_device():
    """Keeps the classifier to one of the four devices, where it compiles sooner."""
    from tests.support import tiny

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("semix_jax.runtime.devices.data_mesh", tiny.one_device)
        yield


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)
