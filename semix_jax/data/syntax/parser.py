"""Finds the subtrees of sentences for TreeMix, with spaCy's dependency parser."""

from collections.abc import Sequence
from typing import Any

from semix_jax.data.syntax.trees import Parse, Subtree
from semix_jax.errors import UsageError, first_line
from semix_jax.runtime import progress

MAX_CHARACTERS = 10_000  # Far more than an encoder reads. The rest of a text is not parsed.


def parse(pipeline: str, sentences: Sequence[str]) -> dict[str, Parse]:
    """Parses with the spaCy pipeline of that name, or in that folder."""
    try:
        import spacy

        nlp = spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise UsageError(
            f"treemix needs a parser ({first_line(error)}). Run `pip install spacy && python -m "
            f"spacy download {pipeline}`, or give bracketed trees with --config.treemix.trees."
        ) from error
    if "parser" not in nlp.pipe_names:
        raise UsageError(f"The pipeline {pipeline} has no parser. Choose another, or give trees.")
    documents = nlp.pipe(sentence[:MAX_CHARACTERS] for sentence in sentences)
    with progress.bar("parsing", len(sentences), "text", documents) as bar:
        return dict(zip(sentences, map(_subtrees, bar), strict=True))


def _subtrees(document: Any) -> Parse:
    """Makes a subtree of each word and all its dependents, if they form an unbroken span."""
    words = [token for token in document if not token.is_space]
    subtrees = []
    for head in words:
        span = document[head.left_edge.i : head.right_edge.i + 1]
        if len(list(head.subtree)) == len(span):
            size = sum(not token.is_space for token in span)
            subtrees.append(Subtree(span.start_char, span.end_char, size))
    return Parse(tuple(word.idx + len(word) for word in words), tuple(subtrees))
