"""A model's files, from a folder, from the Hugging Face cache, or by name from the Hub.

The cache comes first. The Hub's listing API is never used, since many mirrors lack it.
What we learn of a mirror is noted in our own cache, and only its client fills the Hub's.
"""

import contextlib
import dataclasses
import json
import logging
import re
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import huggingface_hub

from semix_jax.encoders.checkpoints.published import COMMITS
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import atomic, cache
from semix_jax.runtime.paths import stamp, user_path

_log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 10  # For the Hub's first answer. Its client would retry for six minutes.
SAFETENSORS = ("model.safetensors",)
_CONFIG = "config.json"
_OPTIONS = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
_VOCABULARIES = (  # A tokenizer needs any one of these groups.
    ("tokenizer.json",),
    ("vocab.txt",),
    ("vocab.json", "merges.txt"),
    ("vocab.json", "source.spm", "target.spm"),
    ("sentencepiece.bpe.model",),
    ("spiece.model",),
)

Find = Callable[[str], Path | None]
"""Gives the path of a model's file, or None if there is no such file."""


class HubError(UsageError):
    """The Hub did not give a file, and did not say that there is none."""


@dataclasses.dataclass
class Source:
    """A local folder, or one commit of a Hub repository and its folder in the cache."""

    folder: Path
    repository: str | None = None
    commit: str | None = None
    served_as: str | None = None  # What the Hub calls the commit, once it has been asked.

    def cached(self, file: str) -> Path | None:
        """Finds a file with no request."""
        return path if (path := self.folder / file).is_file() else None

    def fetch(self, file: str) -> Path | None:
        """Finds a file, and downloads it if it is not cached."""
        if self.cached(file) or not self.repository or not self.commit:
            return self.cached(file)
        if not self.served_as:
            self.served_as, _ = _resolve(self.repository, self.commit)
        with _hub_errors(self.repository):
            return _download(self.repository, file, self.served_as, self.commit)

    def fetch_optional(self, file: str) -> Path | None:
        """Like `fetch`, but asks for an absent file only once."""
        if self.cached(file) or not self.repository:
            return self.cached(file)
        # The Hub's client keeps such a record too, but not for the 404 of a mirror.
        note = f"{self.commit} lacks {file}"
        known = huggingface_hub.try_to_load_from_cache(self.repository, file, revision=self.commit)
        if known is None and not _recall(note) and not self.fetch(file):
            _remember(note, "yes")
        return self.cached(file)

    def is_complete(self, formats: Sequence[str] = SAFETENSORS) -> bool:
        """Whether transformers could load the model from the folder as it is."""
        found = self.cached
        return bool(found(_CONFIG) and _has_vocabulary(found) and weight_files(found, formats))

    def download(self, formats: Sequence[str] = SAFETENSORS) -> None:
        """Fetches the tokenizer and the weights, unless both are there."""
        if not self.is_complete(formats):
            # In this order, an interrupted download never looks complete.
            for file in _OPTIONS:
                self.fetch_optional(file)
            _has_vocabulary(self.fetch)
            weight_files(self.fetch, formats)


def locate(name: str, formats: Sequence[str] = SAFETENSORS) -> Source:
    """Finds a folder, `REPOSITORY` or `REPOSITORY@REVISION`, and downloads only its config.

    Without a revision, a model in `published.COMMITS` is taken at that commit where it can be
    had, and any other at `main`.
    """
    if (folder := user_path(name)).is_dir():
        return Source(folder)
    repository, _, revision = name.partition("@")
    if revision or repository not in COMMITS:
        revision = revision or "main"
        return _cached(repository, revision, formats) or _remote(repository, revision)
    source = _pinned(repository, COMMITS[repository], formats)
    if source.commit != COMMITS[repository]:
        _log.warning(
            "%s is not available at its pinned commit, %.7s. Using %.7s.",
            *(repository, COMMITS[repository], source.commit),
        )
    return source


def version(name: str, formats: Sequence[str] = SAFETENSORS) -> str:
    """Changes when the model does: a folder in the cache is named after its commit."""
    return f"{locate(name, formats).folder.resolve()}@{stamp(name)}"


def weight_files(find: Find, formats: Sequence[str] = SAFETENSORS) -> list[Path]:
    """Returns the file, or all the shards, of the first format that is complete."""
    for file in formats:
        if whole := find(file):
            return [whole]
        if index := find(f"{file}.index.json"):
            try:
                names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise UsageError(f"{index} is damaged. Save or download it again.") from error
            if len(shards := list(filter(None, map(find, names)))) == len(names):
                return shards
    return []


def _has_vocabulary(find: Find) -> bool:
    return any(all(map(find, files)) for files in _VOCABULARIES)


def _pinned(repository: str, commit: str, formats: Sequence[str]) -> Source:
    """Falls back on `main`, and notes its commit so that the next run need not ask."""
    note = f"in place of {commit}"
    for revision in filter(None, [commit, _recall(note)]):
        if source := _cached(repository, revision, formats):
            return source
    try:
        source = _remote(repository, commit, any_commit=True)
    except HubError:
        if source := _cached(repository, "main", formats):
            return source
        raise
    if source.commit and source.commit != commit:
        _remember(note, source.commit)
    return source


def _recall(note: str) -> str | None:
    with contextlib.suppress(OSError, UsageError):
        return _note_file(note).read_text()
    return None


def _remember(note: str, value: str) -> None:
    with contextlib.suppress(OSError, UsageError):  # A service may have nowhere to write.
        atomic.write_text(_note_file(note), [value])


def _note_file(note: str) -> Path:
    return cache.folder("hub") / urllib.parse.quote(note, safe="")


def _cached(repository: str, revision: str, formats: Sequence[str]) -> Source | None:
    with _hub_errors(repository):
        config = huggingface_hub.try_to_load_from_cache(repository, _CONFIG, revision=revision)
    if not isinstance(config, str):
        return None
    source = Source(folder := Path(config).parent, repository, folder.name)
    return source if source.is_complete(formats) else None


def _remote(repository: str, revision: str, any_commit: bool = False) -> Source:
    served_as, commit = _resolve(repository, revision, any_commit)
    with _hub_errors(repository):
        if not (config := _download(repository, _CONFIG, served_as, commit)):
            raise ValueError(f"it has no {_CONFIG}")
    return Source(config.parent, repository, commit, served_as)


def _resolve(repository: str, revision: str, any_commit: bool = False) -> tuple[str, str]:
    """Returns the name under which the Hub serves a revision, and its commit.

    Some mirrors serve only `main`, which will do for a commit if it is that commit.
    """
    is_commit = re.fullmatch("[0-9a-f]{40}", revision)
    with _hub_errors(repository):
        try:
            served_as, commit = revision, _commit_of(repository, revision)
        except huggingface_hub.errors.HfHubHTTPError as error:
            if not is_commit or error.response.status_code not in (400, 403, 404):
                raise
            served_as, commit = "main", _commit_of(repository, "main")
        if is_commit and commit != revision and not any_commit:
            raise ValueError(f"it does not have the commit {revision}")
    return served_as, commit


def _commit_of(repository: str, revision: str) -> str:
    url = huggingface_hub.hf_hub_url(repository, _CONFIG, revision=revision)
    if commit := huggingface_hub.get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS).commit_hash:
        return commit
    raise ValueError("the answer names no commit, so it may be a login page")


def _download(repository: str, file: str, revision: str, commit: str) -> Path | None:
    try:
        path = Path(huggingface_hub.hf_hub_download(repository, file, revision=revision))
    except huggingface_hub.errors.EntryNotFoundError as error:
        cause = error.__cause__ if isinstance(error, FileNotFoundError) else error
        if getattr(getattr(cause, "response", None), "status_code", None) == 404:
            return None
        raise cause or error from None
    with path.open("rb") as contents:
        is_page = contents.read(256).lstrip().lower().startswith((b"<!doctype html", b"<html"))
    if is_page:  # A proxy kept the Hub's headers and replaced the body.
        for each in {path.resolve(), path}:
            each.unlink()
        raise ValueError(f"it sent a web page, perhaps a login page, as {file}")
    if commit not in path.parts:
        raise ValueError(f"{revision} changed during the download")
    return path


@contextlib.contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except huggingface_hub.errors.GatedRepoError as error:
        raise HubError(
            f"The model {repository!r} is gated. Accept its terms at https://huggingface.co/"
            f"{repository}, then give your token with `hf auth login` or in $HF_TOKEN."
        ) from error
    except Exception as error:  # HTTP, validation and cache errors share no base class.
        raise HubError(
            f"The model {repository!r} is not a folder and cannot be downloaded from the Hub "
            f"({first_line(error)}). Check its name and your connection, or give a folder."
        ) from error
