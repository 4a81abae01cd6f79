"""`semix discover`: group a sheet's texts, to find its classes."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semix_jax.classifier import discover, presets
from semix_jax.classifier.discover import Group
from semix_jax.classifier.model import storage
from semix_jax.classifier.views.view import View
from semix_jax.cli import process, reading
from semix_jax.data import languages, tables
from semix_jax.data.labels import Text, printable, text_key
from semix_jax.data.tables import unlabelled
from semix_jax.data.tables.writing import writer
from semix_jax.errors import UsageError

_log = logging.getLogger(__name__)
MOST_ROWS = 200_000
EXAMPLES, _SHOWN_CHARACTERS, _WRITTEN_CHARACTERS = 3, 100, 300


def run(arguments: argparse.Namespace) -> None:
    reading.check_texts_and_out(arguments)
    discover.check_count(arguments.count)
    if arguments.model:
        process.prepare_to_predict()
        ensemble = storage.load(arguments.model)
        texts = _texts(arguments.file, reading.hints_for(arguments, ensemble), ensemble.reads_pairs)
        groups = discover.unknown(ensemble, texts, arguments.count)
    else:
        process.prepare()
        texts = _texts(arguments.file, reading.hints(arguments), pairs=False)
        groups = discover.groups(texts, _vectors(texts, arguments.encoder), arguments.count)

    if arguments.out:
        _write(arguments.out, groups, texts)
        _log.info("Wrote %d group(s) to %s. Edit it for fit --classes.", len(groups), arguments.out)
    if arguments.json:
        print(json.dumps(groups, ensure_ascii=False))
    else:
        shown = [_render(group, texts) for group in groups]
        print("\n\n".join(shown) or "No group of these texts is new to the model.")


def _texts(name: str, hints: tables.Hints, pairs: bool) -> list[Text]:
    with unlabelled.checked(name, hints, pairs) as source:
        if source.size > MOST_ROWS:
            raise UsageError(
                f"{source.name} has {source.size:,} rows. Give a sample of up to {MOST_ROWS:,}."
            )
        texts = [text for chunk in source.chunks() for text in chunk.texts]
    if not any(any(text_key(text)) for text in texts):
        raise UsageError(f"{source.name} has no texts. Name a file that has some.")
    return texts


def _vectors(texts: Sequence[Text], encoder: str | None) -> np.ndarray:
    from semix_jax.classifier.views import encoding  # It starts JAX.

    (usual,) = presets.table_for(languages.foreign_share(texts))["fast"].names
    (view,) = encoding.open_views([View(name := encoder or usual.model)], texts)
    return view.frozen()(texts, f"reading with {name}")[:, 0]


def _write(path: Path, groups: Sequence[Group], texts: Sequence[Text]) -> None:
    def line(group: Group) -> list[object]:
        examples = _examples(group, texts, _WRITTEN_CHARACTERS)
        blanks = [None] * (EXAMPLES - len(examples))
        return [group["name"], ", ".join(group["keywords"]), group["size"], *examples, *blanks]

    header = ["name", "description", "size", *(f"example_{n + 1}" for n in range(EXAMPLES))]
    writer.write(path, header, map(line, groups))


def _render(group: Group, texts: Sequence[Text]) -> str:
    lines = [f"{group['name']} ({group['size']:,}): {', '.join(group['keywords'])}"]
    lines += [f"    {example}" for example in _examples(group, texts, _SHOWN_CHARACTERS)]
    return "\n".join(map(printable, lines))


def _examples(group: Group, texts: Sequence[Text], characters: int) -> list[str]:
    whole = (" ".join(" | ".join(texts[row - 1]).split()) for row in group["rows"][:EXAMPLES])
    return [text[:characters] + "…" * (len(text) > characters) for text in whole]
