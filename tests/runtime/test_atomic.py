import os
import stat

import pytest

from semix_jax.errors import UsageError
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


def test_a_file_that_appears_after_the_check_is_kept(tmp_path):
    atomic.check_free(path := tmp_path / "out", overwrite=False)
    path.write_text("theirs")
    with pytest.raises(UsageError, match="Another program wrote"):
        atomic.write_text(path, ["ours"])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "theirs")
    atomic.check_free(path, overwrite=True)
    atomic.write_text(path, ["ours"])
    assert path.read_text() == "ours"


def test_a_folder_that_fills_after_the_check_is_kept(tmp_path):
    (path := tmp_path / "model").mkdir()
    atomic.check_folder(path, False, "a model", "card", ["card"])
    with pytest.raises(UsageError, match="Another program wrote"), atomic.folder(path) as new:
        (new / "card").write_text("ours")
        (path / "card").write_text("theirs")
    assert (list(tmp_path.iterdir()), (path / "card").read_text()) == ([path], "theirs")


def test_overwriting_keeps_an_output_private(tmp_path):
    def write():
        atomic.write_text(tmp_path / "out", [])
        with atomic.folder(tmp_path / "model") as folder:
            atomic.write_text(folder / "texts", [])

    write()
    modes = {"out": 0o600, "model": 0o700, "model/texts": 0o600}
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    write()
    assert {name: stat.S_IMODE((tmp_path / name).stat().st_mode) for name in modes} == modes
