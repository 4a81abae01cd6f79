"""What ends each command's help: examples, and what the choices cost."""

_PRESETS = """\
presets:
  accurate  The best scores. It downloads 1.1 GB, or up to 2.9 GB for other
            languages and pairs, and takes several times as long as fast.
  fast      A little less accurate. It downloads 0.13 GB, or up to 0.48 GB.
  paper     The papers' recipe, for comparison. It is slow and less accurate.
"""

EPILOGS = {
    "label": """\
The sheet is never changed. Each answer is saved beside it, in FILE.labels.sqlite,
and the same command goes on from there. The page is served to this machine alone.
It downloads 0.13 GB, or up to 0.48 GB for other languages and pairs.

example:
  semix label tickets.xlsx
""",
    "inspect": """\
It loads no model and downloads nothing.

example:
  semix inspect tickets.xlsx --text_column Message
""",
    "audit": f"""\
A difficulty of 0 means that the other rows support the label, 1 is a tie, and
2 means that they point to another class.

{_PRESETS}
example:
  semix audit tickets.xlsx --preset fast
""",
    "fit": f"""\
Rows without a label are learnt from too, which takes longer. The estimate comes
from your random checks. With fewer than 20 of those, it is provisional.
The column and sheet flags describe the first file; later files use the same
names where they have them. The model folder is as large as the download.

{_PRESETS}
examples:
  semix fit tickets.xlsx --out model --preset fast
  semix fit checked.xlsx next.xlsx --out model --overwrite
  semix fit --classes billing,delivery --unlabelled inbox.txt --out model
""",
    "predict": """\
Confidence is the chance that a label is right. Novelty is how unlike the
training rows a text is: 0 is the same text, and 1 is as far as two of them
usually are. --abstain makes fewer mistakes, and leaves you rows to label.
Nothing is downloaded, and the time grows with the number and length of texts.

In a sheet from --out, type your labels in the label column or over a prediction.
Label rows by check_order, from 1, for a random sample. --out cannot write .xls
or .ods: name an .xlsx file, which then holds the table alone.

examples:
  semix predict model tickets.xlsx --out filled.xlsx
  echo "I was charged twice" | semix predict model --abstain
""",
    "evaluate": """\
Give rows that the model did not learn from, or the scores will be too good. A
row of a class that the model never saw counts as a mistake. It takes as long as
predict, and downloads nothing.

example:
  semix evaluate model test.csv --report report.html
""",
    "suggest": """\
It skips the rows that have a label. It chooses typical rows at first, and unsure
ones as your labels grow, among a sample of 2,000 or more. --like and --label
search up to 20,000. Suggested rows teach the model, but are no fair test of it.

examples:
  semix suggest model tickets.xlsx --count 20 --out next.xlsx
  semix suggest model tickets.xlsx --like "someone else used my card"
  semix suggest model tickets.xlsx --label fraud --count 10
""",
    "discover": """\
It needs no labels, and takes up to 200,000 rows. It downloads what the preset
fast does, and with --model nothing. In the file from --out, rename the groups
that you want as classes and delete the others.

examples:
  semix discover tickets.xlsx --out classes.xlsx
  semix fit --classes classes.xlsx --unlabelled tickets.xlsx --out model
  semix discover july.xlsx --model model
""",
    "count": """\
Checks are the rows that you labelled from the top of check_order, skipping none.
Without any, there are only plain counts. Your label always outranks the model's.

example:
  semix count model filled.xlsx --by Date --period month --out counts.html
""",
    "store": """\
Each text is encoded once, and its vector is kept for later commands. The store
holds no text. $SEMIX_VECTOR_STORE_MB sets its size, and 0 turns it off.

example:
  semix store --clear
""",
    "distill": """\
Give 2,000 texts or more, like those that the model will meet. The model reads
them all once, and the student then trains for some minutes.

example:
  semix distill model inbox.csv --out small
""",
    "export": """\
The export needs only onnxruntime and tokenizers, and comes with a script that
runs it. For a small and quick one, distil the model first.

example:
  semix export small --out shipped --int8 --texts inbox.csv
""",
    "sweep": """\
Each cell trains a model for each seed, so a whole grid can take hours on a GPU.
Run it again to go on where it stopped.

example:
  semix sweep zheng_table3 --workdir runs/sweeps
""",
    "report": """\
It trains nothing and downloads nothing.

example:
  semix report runs/sweeps --out runs/report
""",
}
