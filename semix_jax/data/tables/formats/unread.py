"""Files that people bring and we do not read, so that a message can say what they are."""

import re
from pathlib import Path

from semix_jax.errors import UsageError

# What each is, its suffixes, and how it starts.
_KINDS = [
    ("an SPSS file", ".sav .zsav .por", rb"\$FL[23]@"),
    ("a Stata file", ".dta", rb"<stata_dta>"),
    ("a SAS file", ".sas7bdat .xpt", rb"HEADER RECORD\*{7}"),
    ("an R data file", ".rds .rda .rdata", rb"RD[XA][23]\n"),
    ("a RIS bibliography", ".ris", rb"TY  - [A-Z]+\s"),
    ("a BibTeX bibliography", ".bib", rb"(?i:@(article|book|inproceedings|misc)\{)"),
    ("a PubMed bibliography", ".nbib", rb"PMID- \d"),
    ("an EndNote file", ".enw .enl", None),
    ("a project of a coding tool", ".nvp .nvpx .qdpx .mx20 .mx22 .mx24 .atlproj", None),
    ("a database", ".sqlite .sqlite3 .db .mdb .accdb .dbf", rb"SQLite format 3\0"),
    ("a Python pickle", ".pkl .pickle .joblib", rb"\x80[\x04\x05]\x95"),
    ("an Arrow file", ".arrow .feather", rb"ARROW1\0"),
    ("an HDF5 file", ".h5 .hdf5", rb"\x89HDF"),
    ("a Weka file", ".arff", None),
    ("a spaCy file", ".spacy", None),
    ("a Numbers spreadsheet", ".numbers", None),
    ("a link to a Google sheet", ".gsheet", None),
    ("a PDF document", ".pdf", rb"%PDF-"),
    ("a word processor's document", ".doc .docx .odt .rtf .pages", rb"\{\\rtf1"),
    ("a web page", ".html .htm", rb"(?i:<!doctype html|<html[ >])"),
    ("an XML file", ".xml .fods", rb"<\?xml "),
    ("a mail file", ".mbox .pst .msg", None),
    ("an image", ".png .jpg .jpeg", rb"\x89PNG|\xff\xd8\xff"),
    ("an archive", ".7z .rar .tar .tgz .bz2 .xz .zst", None),
]
SUFFIXES = {suffix: kind for kind, suffixes, _ in _KINDS for suffix in suffixes.split()}


def check(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
    # A list of texts may well start with a piece of a web page.
    is_lines = path.suffix.lower() in (".txt", "") and start.startswith(b"<")
    shown = (kind for kind, _, opening in _KINDS if opening and re.match(opening, start))
    if kind := SUFFIXES.get(path.suffix.lower()) or (not is_lines and next(shown, None)):
        raise UsageError(f"it is {kind}, and this format is not read. Save it as XLSX or CSV.")
