import csv
import os
import stat
import subprocess
import sys

import polars as pl
import pytest

from nextpour.output import replacing, write_table

TABLE = pl.DataFrame({"user": ["sam"], "rating": [4]})
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix permissions")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
@pytest.mark.parametrize("parts", [1, 2])
def test_a_private_table_is_its_owners_alone(tmp_path, suffix, parts):
    write_table([TABLE] * parts, private := tmp_path / f"a.{suffix}", private=True)
    write_table([TABLE] * parts, plain := tmp_path / f"b.{suffix}")
    assert {path: mode(path) for path in tmp_path.iterdir()} == {private: 0o600, plain: 0o644}


@posix
@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o640, 0o640)])
def test_replacing_a_private_file_closes_it_to_all_but_a_chosen_group(tmp_path, before, after):
    (path := tmp_path / "site.model").touch(before)
    with replacing(path, private=True) as draft:
        draft.unlink()
        draft.write_text("new")
        assert mode(draft.parent) == 0o700
    assert (mode(path), path.read_text()) == (after, "new")


@posix
def test_the_next_write_clears_the_draft_of_a_killed_one(tmp_path):
    code = (
        "import os, sys; from nextpour.output import replacing\n"
        "with replacing(sys.argv[1]): os._exit(9)"
    )
    for name in ("a[1].csv", "b.csv"):
        assert subprocess.run([sys.executable, "-c", code, tmp_path / name]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 2
    write_table(TABLE, tmp_path / "a[1].csv")
    assert sorted(path.name[:7] for path in tmp_path.iterdir()) == [".b.csv.", "a[1].cs"]


@posix
def test_a_write_in_progress_keeps_its_draft(tmp_path):
    path = tmp_path / f"{'long' * 62}.csv"
    with replacing(path) as draft:
        draft.write_text("slow")
        write_table(TABLE, path)
    assert path.read_text() == "slow"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_table((TABLE[: 1 // n] for n in (1, 0)), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("@sam", "'@sam"),
        ("＝1+1", "'＝1+1"),
        ("\x00=1+1", "' =1+1"),
        ("a\x1b]0;title\x07\x9b2J\u202eb", "a ]0;title  2J b"),
        ("-1.5", "-1.5"),
        ("^.*$", "^.*$"),
    ],
)
def test_headings_and_cells_of_a_csv_are_inert(tmp_path, text, written):
    cells = pl.Series([text])
    kinds = {"category": cells.cast(pl.Categorical), "enum": cells.cast(pl.Enum([text]))}
    table = pl.DataFrame({text: cells, **kinds, "list": [[text]]})
    write_table(table, tmp_path / "out.csv")
    header, row = csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert [header[0], *row] == [written] * 5


def test_a_review_keeps_its_lines_and_like_headings_stay_apart(tmp_path):
    write_table(pl.DataFrame({"=a": ["one\r\ntwo\tthree"], "'=a": [1]}), tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").rows() == [("one\ntwo\tthree", 1)]


@pytest.mark.parametrize("parts", [1, 2])
def test_parquet_takes_metadata(tmp_path, parts):
    write_table([TABLE] * parts, tmp_path / "out.parquet", metadata={"site": "untappd"})
    assert pl.read_parquet_metadata(tmp_path / "out.parquet")["site"] == "untappd"
