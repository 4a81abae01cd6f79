"""The sample files in `$SEMIX_TEST_FILES`, as they are and as they might be saved again."""

import json
import re

import pytest

from semix_jax.cli import semix

TEXT_FORMATS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".yml")


def lines_of(content):
    return content.replace("\r\n", "\n").split("\n")


def upper_case_header(content):
    first, *rest = lines_of(content)
    is_header = re.search(r"(?i)\blabels?\b|category|sentiment", first) and first[0] not in "[{"
    return "\n".join([first.upper() if is_header else first, *rest])


def empty_rows(content):
    first, *rest = lines_of(content)
    return "\n".join(["", first, "", *rest, "", ""])


CHANGES = {
    "unchanged": None,
    "crlf": lambda content: "\r\n".join(lines_of(content)),
    "cr": lambda content: "\r".join(lines_of(content)),
    "upper case": upper_case_header,
    "empty rows": empty_rows,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("folder", ["inputs", "exports", "sheets"])
def test_sample_files(test_files, tmp_path, capsys, folder, change):
    for name, case in json.loads((test_files / folder / "expected.json").read_bytes()).items():
        path = test_files / folder / name
        if CHANGES[change]:
            if path.suffix not in TEXT_FORMATS or "rows" not in case:
                continue
            content = path.read_bytes()
            encoding = (
                "cp1252" if "cp1252" in case.get("args", []) else json.detect_encoding(content)
            )
            path = tmp_path / name.upper()
            path.write_bytes(CHANGES[change](content.decode(encoding)).encode(encoding))
        arguments = ["inspect", str(path), "--json", *case.get("args", [])]
        if "rows" in case:
            semix.main(arguments)
            report = json.loads(capsys.readouterr().out)
            assert report["rows"] == case["rows"], name
            assert report["unlabelled"] == case.get("unlabelled", 0), name
        else:
            with pytest.raises(SystemExit) as refusal:
                semix.main(arguments)
            message = refusal.value.code.replace(str(path), "").lower()
            assert all(word in message for word in case["error_mentions"]), name
