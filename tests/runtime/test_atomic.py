import os
import stat

import pytest

from semix_jax.runtime import atomic


def test_a_failed_write_keeps_the_old_file(tmp_path):
    atomic.write_text(path := tmp_path / "out", ["old"])
    with pytest.raises(ZeroDivisionError):
        atomic.write_text(path, (str(1 / number) for number in (1, 0)))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_second_writer_leaves_the_first_ones_work_alone(tmp_path):
    with atomic.file(path := tmp_path / "out") as first:
        first.write_text("first")
        atomic.write_text(path, ["second"])
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "first"


def test_outputs_get_the_users_usual_permissions(tmp_path):
    before = os.umask(0o027)
    try:
        with atomic.folder(tmp_path / "model") as folder:
            atomic.write_text(folder / "card", [])
    finally:
        os.umask(before)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"model": 0o750, "card": 0o640}
