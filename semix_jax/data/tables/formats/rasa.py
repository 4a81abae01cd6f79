"""Rasa's NLU training data in YAML. Each example of an intent is a row."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semix_jax.data.tables import table
from semix_jax.data.tables.formats import files
from semix_jax.data.tables.hints import Hints
from semix_jax.data.tables.layout.header import header_key
from semix_jax.errors import UsageError

# [Rome](city), [Rome]{"entity": "city"} or [Rome][{"entity": "city"}, {"entity": "goal"}]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\])")


def read(path: Path, hints: Hints) -> table.Table:
    import yaml

    if not files.opening_line(path, hints):
        raise UsageError(table.EMPTY)
    try:
        # This loader builds only strings, lists and dicts, so the intent `yes` is not True.
        content = yaml.load("".join(files.lines(path, hints)), yaml.BaseLoader)
        rows = list(_examples(content))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" in line {mark.line + 1}" if mark else ""
        raise UsageError(f"the YAML has a fault{where}. Correct it.") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise UsageError(
            "YAML is read as Rasa's training data, with `intent` and `examples` under `nlu`. "
            "Give such a file, or save the rows as CSV."
        ) from error
    return table.Table(["text", "intent"], lambda: enumerate(rows, 1))


def _examples(content: Any) -> Iterator[list[Any]]:
    for item in map(_fields, _fields(content)["nlu"]):
        if "intent" not in item:  # A synonym, a regular expression or a lookup table.
            continue
        if isinstance(examples := item.get("examples", ""), str):
            lines = map(str.strip, examples.split("\n"))
            texts = [line.removeprefix("-") for line in lines if not line.startswith("#")]
        else:
            texts = [each if isinstance(each, str) else _fields(each)["text"] for each in examples]
        yield from ([_ENTITY.sub(r"\1", text), item["intent"]] for text in texts if text.strip())


def _fields(mapping: Any) -> dict[str, Any]:
    return {header_key(key): value for key, value in mapping.items()}
