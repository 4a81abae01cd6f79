"""Synonyms from the database files of Princeton's WordNet."""

import functools
import re

from semix_jax.errors import UsageError
from semix_jax.runtime.paths import user_path

_DEBIAN_FOLDER = "/usr/share/wordnet"
# For each part of speech, rules `ending:replacement` that turn an inflected form into its base.
_ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}


class WordNet:
    def __init__(self, folder: str | None):
        self.folder = user_path(folder or _DEBIAN_FOLDER)
        for part in _ENDINGS:
            for name in (f"index.{part}", f"data.{part}", f"{part}.exc"):
                if not (self.folder / name).is_file():
                    raise UsageError(
                        f"eda needs WordNet, and {self.folder / name} is missing. Run `sudo "
                        "apt-get install wordnet-base`, or give the folder of WordNet's "
                        "database files with --config.eda.wordnet."
                    )
        self._known: dict[str, list[str]] = {}

    def synonyms(self, word: str) -> list[str]:
        """Returns the other lemmas of all of the word's synsets, sorted, in lower case."""
        if (word := word.lower()) not in self._known:
            lemmas, own = set(), {word}
            for part in _ENDINGS:
                for base in self._base_forms(word, part):
                    own.add(base)
                    lemmas.update(self._lemmas(base, part))
            self._known[word] = sorted(lemma.replace("_", " ") for lemma in lemmas - own)
        return self._known[word]

    def _base_forms(self, word: str, part: str) -> list[str]:
        if word in self._exceptions[part]:
            forms = self._exceptions[part][word].split()
        else:
            rules = (rule.split(":") for rule in _ENDINGS[part].split())
            forms = [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]
        return [form for form in (word, *forms) if form in self._index[part]]

    def _lemmas(self, base: str, part: str) -> list[str]:
        entry = self._index[part][base].split()
        lemmas = []
        with (self.folder / f"data.{part}").open("rb") as file:
            # An entry's second field counts its synsets, and its last are their byte offsets.
            for offset in entry[-int(entry[1]) :]:
                file.seek(int(offset))
                fields = file.readline().decode().split()
                lemmas += fields[4 : 4 + 2 * int(fields[3], 16) : 2]
        return [re.sub(r"\(\w+\)$", "", lemma).lower() for lemma in lemmas]  # As in galore(ip).

    @functools.cached_property
    def _index(self) -> dict[str, dict[str, str]]:
        return {part: self._by_first_word(f"index.{part}") for part in _ENDINGS}

    @functools.cached_property
    def _exceptions(self) -> dict[str, dict[str, str]]:
        return {part: self._by_first_word(f"{part}.exc") for part in _ENDINGS}

    def _by_first_word(self, name: str) -> dict[str, str]:
        lines = (self.folder / name).read_text("utf-8").splitlines()
        # Skips the licence at the top of a file, whose lines are indented.
        return dict(line.split(" ", 1) for line in lines if line and not line.startswith(" "))
