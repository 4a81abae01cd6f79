"""Loading models by name, from a Hub on the loopback interface."""

import json

import pytest
import safetensors.numpy
import transformers
from huggingface_hub import hf_hub_download

from semix_jax.encoders.checkpoints import fetch, pretrained, published
from semix_jax.encoders.checkpoints.sentence_transformers import EmbeddingConfig
from semix_jax.encoders.readouts.readout import Readout
from semix_jax.errors import UsageError
from tests.support import tiny
from tests.support.hub import COMMIT, Hub

NEWER = "2" * 40
FAULTS = ["silent", "forbidden", "login", "login_as_file"]
MAX = Readout(("max",), pooler=False)


def drop_head(tensors):
    for name in [name for name in tensors if name.startswith("cls.")]:
        del tensors[name]


def write_embedder(folder):
    tiny.write_bert(folder, drop_head)
    (folder / "modules.json").write_text('[{"type": "Pooling", "path": "1_Pooling"}]')
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "max"}')
    return folder


def write_sharded(folder):
    tiny.write_bert(folder)
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    files = {name: f"part-{len(name) % 2}.safetensors" for name in tensors}
    for file in set(files.values()):
        shard = {name: tensors[name] for name in files if files[name] == file}
        safetensors.numpy.save_file(shard, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch, tiny_bert):
    folders = {
        "a/bert": tiny_bert,
        "a/headless": tiny.write_bert(tmp_path / "headless", drop_head),
        "a/embedder": write_embedder(tmp_path / "embedder"),
        "a/sharded": write_sharded(tmp_path / "sharded"),
    }
    with Hub(folders) as hub:
        hub.patch(monkeypatch, tmp_path / "home")
        yield hub


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 1, raising=False)


def load(name):
    return pretrained.load(name, 64)


def load_without_requests(hub, name):
    hub.state, hub.requests = "forbidden", []
    loaded = load(name)
    assert hub.requests == []
    return loaded


def cache_as_transformers_does(name):
    for file in ("config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"):
        hf_hub_download(name, file)
    assert transformers.AutoTokenizer.from_pretrained(name, local_files_only=True).mask_token_id


@pytest.mark.parametrize("serves_commits", [True, False])
@pytest.mark.parametrize("name", ["a/bert", "a/headless", "a/embedder", "a/sharded"])
def test_files_come_by_name_and_then_from_the_cache(hub, name, serves_commits):
    hub.serves_commits = serves_commits
    first = load(name)
    assert all("/resolve/" in path for path in hub.requests)
    assert first.revision == first.backbone().revision == COMMIT
    assert first.spec.readout == (MAX if name == "a/embedder" else Readout())
    assert load_without_requests(hub, name).spec == first.spec


def test_a_folder_has_no_revision_whatever_its_name(tmp_path):
    assert load(tiny.write_bert(tmp_path / "bert@2")).revision is None


def test_a_cache_that_transformers_filled_needs_no_request(hub, tmp_path, monkeypatch):
    cache_as_transformers_does("a/bert")
    cache_as_transformers_does("a/embedder")
    assert load_without_requests(hub, "a/bert").revision == COMMIT
    local = load(str(tmp_path / "embedder"))
    monkeypatch.setitem(
        published.SETTINGS, local.checkpoint.fingerprint(local.spec), EmbeddingConfig(MAX)
    )
    assert load_without_requests(hub, "a/embedder").spec == local.spec


def test_pooling_that_transformers_left_out_is_asked_for_once(hub, impatient, caplog):
    cache_as_transformers_does("a/embedder")
    hub.state = "silent"
    assert load("a/embedder").spec.readout == Readout()
    assert "cannot be asked" in caplog.text
    hub.state, hub.serves_commits = "files", False
    assert load("a/embedder").spec.readout == MAX
    assert load_without_requests(hub, "a/embedder").spec.readout == MAX


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("has_config", [False, True])
def test_a_faulty_hub_gives_one_line_and_leaves_the_cache_sound(hub, impatient, fault, has_config):
    if has_config:
        hf_hub_download("a/embedder", "config.json")
    hub.state = fault
    with pytest.raises(UsageError, match="cannot be downloaded from the Hub") as error:
        load("a/embedder")
    assert "\n" not in str(error.value)
    hub.state = "files"
    assert load("a/embedder").spec.readout == MAX


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_gated_model_asks_for_its_terms_and_a_token(hub, monkeypatch, is_pinned):
    if is_pinned:
        monkeypatch.setitem(published.COMMITS, "a/bert", COMMIT)
    hub.state = "gated"
    with pytest.raises(UsageError, match=r"Accept its terms at \S+/a/bert.*HF_TOKEN"):
        load("a/bert")


def test_an_interrupted_download_goes_on(hub):
    load("a/sharded")
    (fetch.locate("a/sharded").folder / "part-1.safetensors").unlink()
    hub.requests.clear()
    load("a/sharded")
    assert "/a/sharded/resolve/main/part-1.safetensors" in hub.requests


def test_an_unknown_name_or_revision_is_refused(hub):
    for name in ("a/absent", "a/bert@v9", f"a/bert@{NEWER}"):
        with pytest.raises(UsageError, match="cannot be downloaded"):
            load(name)


def test_a_revision_in_the_name_is_obeyed(hub, tmp_path):
    hub.publish("a/bert", tiny.write_bert(tmp_path / "newer", depth=1), NEWER)
    for each in (load, lambda name: load_without_requests(hub, name)):
        found = [each(name) for name in ("a/bert", f"a/bert@{COMMIT}")]
        assert [(x.revision, x.spec.depth) for x in found] == [(NEWER, 1), (COMMIT, 2)]


@pytest.fixture
def moved(hub, tmp_path, monkeypatch):
    """A pinned model whose `main` has changed since."""
    monkeypatch.setitem(published.COMMITS, "a/bert", COMMIT)
    hub.publish("a/bert", tiny.write_bert(tmp_path / "newer", depth=1), NEWER)
    return "a/bert"


def test_a_pin_holds_when_main_moves(hub, moved, caplog):
    assert load(f"{moved}@main").revision == NEWER
    assert load(moved).revision == load_without_requests(hub, moved).revision == COMMIT
    assert "pinned" not in caplog.text


def test_a_mirror_with_only_main_stands_in_for_a_pin(hub, moved, caplog):
    hub.serves_commits = False
    assert load(moved).revision == load_without_requests(hub, moved).revision == NEWER
    assert "pinned commit" in caplog.text


def test_a_mirrors_gaps_leave_nothing_of_ours_in_the_hubs_cache(hub, moved, tmp_path):
    hub.serves_commits = False
    load(moved)
    (folder,) = (tmp_path / "home/hub").glob("models--*")
    assert [ref.name for ref in folder.glob("refs/*")] == ["main"]
    assert not list(folder.glob(".no_exist/*/*"))


def test_the_cached_main_stands_in_for_a_pin_that_cannot_be_had(hub, moved):
    cache_as_transformers_does(moved)
    hub.state = "login"
    assert load(moved).revision == NEWER


def test_a_mirror_with_only_main_serves_the_commit_that_main_is(hub):
    hub.serves_commits = False
    assert load(f"a/bert@{COMMIT}").revision == COMMIT
