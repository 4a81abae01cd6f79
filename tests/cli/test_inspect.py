import json

import pytest

from semix_jax.cli import semix

CONTENT = (
    'id,subject,body,label\n1,late,again,"b, a"\n2,hi,,A\n3,thanks,all,b\n4,who,me,\n5,a,b,A\n'
)


def test_several_labels_unlabelled_rows_and_what_was_left_out(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(CONTENT)
    command = ["inspect", str(tmp_path / "a.csv"), "--text_column=subject", "--text-column=body"]
    semix.main([*command, "--json"])
    printed = capsys.readouterr()
    report = json.loads(printed.out)
    assert report["rows"][:2] == [
        {"text": "late\nagain", "labels": ["A", "b"]},
        {"text": "hi", "labels": ["A"]},
    ]
    assert (report["unlabelled"], report["counts"]) == (1, {"A": 3, "b": 2})
    assert printed.err.splitlines() == [
        "Left out: column 'id'.",
        "1 row(s) are unlabelled.",
        "Reading several labels a text from 'label'.",
    ]
    semix.main(command)
    assert "column 'subject, body'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "label"),
    [("id,text\n1,late\n2,lost", None), ("text,Intent\nlate,\nlost,", "Intent")],
)
def test_a_sheet_without_labels_is_described(tmp_path, capsys, content, label):
    (path := tmp_path / "a.csv").write_text(content)
    semix.main(["inspect", str(path), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["columns"] == {"text": "text", "label": label}
    assert (report["rows"], report["unlabelled"]) == ([], 2)
    semix.main(["inspect", str(path)])
    assert capsys.readouterr().out.startswith(
        "2 texts, none with a label\n\ntext      column 'text'"
    )
