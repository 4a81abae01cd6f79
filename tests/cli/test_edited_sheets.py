"""Whatever a person does to a predicted sheet, `fit` reads their labels or says why it cannot."""

import random
from pathlib import Path

import pytest

from semix_jax.classifier import fit
from semix_jax.classifier.model import storage
from semix_jax.cli import semix
from tests.support import sheets

CLASSES = ["billing", "delivery", "+1", "007", "Arts, Crafts"]
ANSWERS, THEIRS = ("predicted_label", "final_label"), ("text", "amount")
CAUSES = r"may hold|was typed over|have both changed|renamed|no row has a label|are predictions"


class Read(Exception):
    pass


class Person:
    """Edits a sheet at random, and remembers what they typed."""

    def __init__(self, seed, suffix, monkeypatch):
        self.rng, self.path, self.patch = random.Random(seed), Path(f"sheet.{suffix}"), monkeypatch
        self.amounts = {f"text {n}": self.rng.choice(["-1e-05", "-5%", "+1"]) for n in range(12)}
        self.column = self.rng.choice(["label", "Category", None])
        self.labels = {"text 0": "billing"} if self.column else {}
        self.answers, self.is_unclear = {}, False
        lines = [
            f"{t},{a}" + f",{self.labels.get(t, '')}" * bool(self.column)
            for t, a in self.amounts.items()
        ]
        Path("a.csv").write_text(
            "\n".join([",".join([*THEIRS, *filter(None, [self.column])]), *lines])
        )
        self.column = self.column or "label"
        self.refresh(Path("a.csv"))

    def refresh(self, source):
        classes = self.rng.sample(CLASSES, 3)
        model = sheets.stand_in(lambda *_: self.rng.choice([*classes, None]), classes)
        self.patch.setattr(storage, "load", lambda _: model)
        with sheets.edited(source) as sheet:
            before = set(sheet.header)
        semix.main(["predict", "model", str(source), f"--out=new{self.path.suffix}"])
        Path(f"new{self.path.suffix}").replace(self.path)
        with sheets.edited(self.path) as sheet:
            # A column that they renamed is theirs from now on.
            assert {name for name in before if name.startswith("my ")} <= set(sheet.header)
            self.answers = [
                max(
                    (name for name in sheet.header if name.endswith(answer) and name[:3] != "my "),
                    key=len,
                )
                for answer in ANSWERS
            ]
            assert dict(zip(sheet.column("text"), sheet.column(self.column), strict=True)) == {
                text: self.labels.get(text, "") for text in self.amounts
            }

    def type(self, sheet):
        row = self.rng.randrange(len(sheet.rows))
        text, label = sheet.column("text")[row], self.rng.choice(CLASSES)
        self.is_unclear |= text in self.labels and not sheet.column(self.column)[row]
        sheet.type(row, self.column, label)
        self.labels[text] = label

    def type_over(self, sheet):
        row, names = self.rng.randrange(len(sheet.rows)), [*{*self.answers} & {*sheet.header}]
        if names and (text := sheet.column("text")[row]) not in self.labels:
            name = self.rng.choice(sorted(names))
            self.labels[text] = self.rng.choice(
                [c for c in CLASSES if c != sheet.column(name)[row]]
            )
            sheet.type(row, name, self.labels[text])

    def sort(self, sheet):
        index = self.rng.randrange(len(sheet.header))
        sheet.rows.sort(key=lambda row: str(row[index]))

    def filter(self, sheet):
        if len(sheet.rows) > 6:
            text = sheet.rows.pop(self.rng.randrange(len(sheet.rows)))[0]
            self.amounts.pop(text)
            self.labels.pop(text, None)

    def append(self, sheet):
        text = f"text {self.rng.randrange(10**9)}"
        self.amounts[text] = "-1,234.50"
        sheet.rows.append([text, "-1,234.50", *[""] * (len(sheet.header) - 2)])

    def delete(self, sheet):
        for name in self._ours(sheet):
            if name in self.answers or "semix_record" in name:
                typed = zip(sheet.column("text"), sheet.column(self.column), strict=True)
                if any(text in self.labels and not label for text, label in typed):
                    continue  # They would not delete a column that holds what they typed.
            sheet.delete(name)

    def rename(self, sheet):
        for name in self._ours(sheet)[:2]:
            sheet.rename(name, new := f"my {self.rng.randrange(10**9)}")
            self.answers = [new if each == name else each for each in self.answers]

    def _ours(self, sheet):
        names = [name for name in sheet.header if name not in (*THEIRS, self.column)]
        return self.rng.sample(names, min(len(names), self.rng.randint(1, 3)))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("seed", [*range(8), 49])
def test_fit_reads_exactly_what_was_typed(tmp_path, monkeypatch, capsys, seed, suffix):
    def spy(rows, *_):
        raise Read({row.text[0]: row.label for row in rows})

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fit, "fit", spy)
    person = Person(seed, suffix, monkeypatch)
    edits = [person.type, person.type_over] * 2
    edits += [person.sort, person.filter, person.append, person.delete, person.rename, None, None]
    for _ in range(14):
        if edit := person.rng.choice(edits):
            with sheets.edited(person.path) as sheet:
                edit(sheet)
        else:
            person.refresh(person.path)
        with sheets.edited(person.path) as sheet:
            assert (
                dict(zip(sheet.column("text"), sheet.column("amount"), strict=True))
                == person.amounts
            )
        with pytest.raises((Read, SystemExit)) as outcome:
            semix.main(["fit", str(person.path), "--out=model"])
        if outcome.type is Read and outcome.value.args[0] != person.labels:
            # They typed over a column of answers, and deleted all that could have shown it.
            assert not any(str(cell).startswith("semix:") for row in sheet.rows for cell in row)
            assert outcome.value.args[0].items() < person.labels.items()
            assert "so it is not read" in capsys.readouterr().err
            return
        if outcome.type is Read:
            capsys.readouterr()
            continue
        outcome.match(CAUSES)
        if person.labels:
            # Only what was done to our own columns can leave any doubt.
            is_whole = {*ANSWERS, "semix_record"} <= set(sheet.header) and {*ANSWERS} == {
                *person.answers
            }
            assert person.is_unclear or not is_whole, outcome.value
            return
