"""Hostile files, each refused in a process with a cap on its memory and its processor time."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextpour.errors import InputError, LimitError
from nextpour.reading import limits
from nextpour.reading.history import read_history
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Upload

MB = limits.MEGABYTE
HEADER = b"name,rating\n"
CAPPED = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
from nextpour.errors import InputError
from nextpour.reading.history import read_history
from nextpour.reading.tables import Upload
said = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_history(Upload(path.name, path.read_bytes()))
    except InputError as error:
        said[path.name] = str(error)
print(json.dumps(said))
"""


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def saved_by(write):
    packed = io.BytesIO()
    getattr(pl.DataFrame({"name": ["A"], "rating": [4]}), write)(packed)
    return packed.getvalue()


def sparse_workbook():
    with zipfile.ZipFile(io.BytesIO(saved_by("write_excel"))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return zipped(
        {name: part.replace(b'r="B2"', b'r="XFD1048576"') for name, part in parts.items()}
    )


def bomb(start, piece):
    """Ten gigabytes, as gzip members one after another."""
    return gzip.compress(start) + gzip.compress(piece * (MB // len(piece))) * 10_000


HOSTILE = {
    "gzipped-json": (lambda: bomb(b"[{", b" "), "64 MB unpacked"),
    "gzipped-long-rows": (lambda: bomb(HEADER, b"A,4," + b"x" * 9999 + b"\n"), "64 MB unpacked"),
    "gzipped-short-rows": (lambda: bomb(HEADER, b"A,4\n"), "100,000 rows"),
    "gzipped-blank-lines": (lambda: bomb(HEADER, b"\n"), "4,194,304 lines"),
    "gzipped-line": (lambda: bomb(HEADER, b"x"), "1,048,576 bytes in a line"),
    "zip": (lambda: zipped({"a.csv": bytes(65 * MB)}), "64 MB unpacked"),
    "zip-of-many": (lambda: zipped({f"{n}.csv": "" for n in range(1001)}), "1,000 files"),
    "zip-in-zip": (lambda: zipped({"a": zipped({"b": zipped({"c": "x"})})}), "no format"),
    "deep-json": (lambda: b"[" * 500_000, "64 levels"),
    "deep-json-line": (lambda: b'{"name":1,"rating":1}\n{"name":' + b"[" * 500_000, "64 levels"),
    "deep-literal": (lambda: b"{'name':1,'rating':1}\n{'name':" + b"[" * 500_000, "64 levels"),
    "many-json-values": (lambda: b"[" + b"{}," * 3_000_000 + b"{}]", "4,194,304 JSON values"),
    "many-columns": (lambda: HEADER.strip() + b"," * 2000, "1,000 columns"),
    "open-quotes": (lambda: HEADER + b'a","b\n' * 90_000, "quotes that never close"),
    "sparse-workbook": (sparse_workbook, "4,194,304 cells"),
    "parquet": (lambda: saved_by("write_parquet"), "cannot be uploaded"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_hostile_uploads_are_refused_within_the_caps(tmp_path, monkeypatch):
    for name, (make, _) in HOSTILE.items():
        (tmp_path / name).write_bytes(make())
    for threads in ("POLARS_MAX_THREADS", "NEXTPOUR_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(threads, "2")  # each thread's stack counts against the cap
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    said = json.loads(done.stdout)
    for name, (_, words) in HOSTILE.items():
        assert said[name].startswith(name) and words in said[name]


def test_a_bomb_on_disk_is_refused_as_ratings_too(saved):
    with pytest.raises(LimitError, match="64 MB unpacked"):
        read_ratings(saved(bomb(b"user,beer,rating,note\n", b"a,b,4," + b"x" * 99_999 + b"\n")))


def test_the_limits_leave_room_for_real_files(saved):
    assert read_history(saved(HEADER + b"A,4\n" * limits.HISTORY_ROWS)).rows.height == 100_000
    assert read_history(saved(HEADER + b"A,4\n" + b",\n" * 2**20)).rows.height == 1
    brackets = json.dumps([{"name": '\\"[{' * 5000, "rating": 4}])
    assert len(read_history(saved(brackets)).rows["name"][0]) == limits.NAME_LENGTH


WHOLE = [
    HEADER + b'"A, B",4\nC,3/5\n',
    b'[{"name": "A\\u00e9", "rating": 4, "date": "2020-01-01", "abv": 5}]',
    b'{"name": "A", "rating": 4}\n{"name": "B", "rating": [3]}\n',
    gzip.compress(HEADER + b"A,4\n", mtime=0),
    zipped({zipfile.ZipInfo("a.csv"): HEADER + b"A,4\n"}),
    saved_by("write_excel"),
]


@settings(max_examples=150)
@given(st.sampled_from(WHOLE), st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4))
def test_a_mangled_file_is_read_or_refused(whole, share, length, inserted):
    place = int(share * len(whole))
    with suppress(InputError):
        history = read_history(Upload("file", whole[:place] + inserted + whole[place + length :]))
        assert 0 <= history.rows["rating"].max() <= history.scale.high
