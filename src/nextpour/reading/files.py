"""From a path or an upload to bytes and text: opening, unpacking, decoding, telling the format."""

import gzip
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from nextpour.errors import InputError
from nextpour.reading import limits
from nextpour.reading.tables import Upload
from nextpour.text import listed

HEAD_BYTES = 2**16
UTF8_MARK = b"\xef\xbb\xbf"
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
PREAMBLE = rb"(?:\s*+(?://|```)[^\n]*+)*+\s*+"  # comments or a code fence before JSON
_BAD_ARCHIVE = (
    *(gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, NotImplementedError, OverflowError, ValueError),
)
# The first pattern that matches the start of a file gives its kind.
_KINDS = {
    "gzip": rb"\x1f\x8b",
    "zip": rb"PK\x03\x04",
    "parquet": rb"PAR1[\x00-\x1f]",
    "image": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0|\0...ftyp",
    "pdf": rb"\s*%PDF",
    "model": rb"....\0\0\0\0\{",
    "wide": rb"\xff\xfe|\xfe\xff|[^\r\n\0]*\r[^\n\0]",  # UTF-16, or lines that end in \r alone
    "binary": rb"(?:[^\0]{0,8}+\0){8}|.{0,256}\0{8}",
    "snap": rb"(?:[^\n]*\n){0,5}?(?:(?:beer|review|user)/\w+:[^\n]*\n){2}",
    "literals": rb"\s*\{\s*u?'",
    "lines": PREAMBLE + rb"\{[^\n]*\}\s*\n\s*\{",
    "json": PREAMBLE + rb'(?:\{\s*["}]|\[\s*(?:[\[{]|\]\s*\Z))',
}


def decode(data: bytes, label: str) -> str:
    """Text saved as UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # No threshold: a sheet full of stars and fractions looks like noise, and is still text.
    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9)
    if not readings:
        raise InputError(f"{label} is not text in a known encoding. Save it as UTF-8.")
    return str(max(readings, key=lambda reading: reading.encoding == "utf_8"))


@dataclass(frozen=True)
class File:
    """A file's content, unpacked as it is read, and never past `limit` bytes."""

    label: str
    content: Path | bytes
    limit: int
    unpack: Callable[[IO[bytes]], IO[bytes] | gzip.GzipFile] | None = None
    packing: str = ""  # such as "gzipped"

    @cached_property
    def head(self) -> bytes:
        """The first bytes, after any UTF-8 mark."""
        with self.opened() as (stream, _):
            return bytes(stream.read(HEAD_BYTES)).removeprefix(UTF8_MARK)

    @cached_property
    def kind(self) -> str:
        """parquet, workbook, image, pdf, model, binary, snap, literals, lines, json or text."""
        kind = next((k for k, mark in _KINDS.items() if re.match(mark, self.head, re.S)), "text")
        return "workbook" if kind == "zip" and self.packing.endswith("workbook") else kind

    @property
    def size(self) -> int:
        """The bytes stored, before any unpacking."""
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def data(self) -> bytes:
        """The whole content."""
        parts: list[bytes] = []
        with self.opened() as (stream, stored):
            while part := stream.read(8 * limits.MEGABYTE):
                parts.append(part)
                self.check_size(stream.tell(), stored.tell())
        return b"".join(parts).removeprefix(UTF8_MARK)

    def text(self) -> str:
        """The whole content, decoded."""
        return decode(self.data(), self.label)

    def check_size(self, unpacked: int, stored: int) -> None:
        """Refuse the file as soon as its first `stored` bytes have grown to too many."""
        limits.check(
            -(-unpacked // limits.MEGABYTE),
            min(self.limit, _allowance(stored)) // limits.MEGABYTE,
            self.label,
            "MB unpacked" if self.packing else "MB",
            "Check that it is the right file, then unpack it or cut it down.",
        )

    def check_count(self, count: int, what: str, remedy: str) -> None:
        """Refuse more small things, such as lines, than a real file within the limit would hold."""
        limits.check(count, self.limit // limits.BYTES_PER_ITEM, self.label, what, remedy)

    @contextmanager
    def opened(self) -> Iterator[tuple[Any, IO[bytes]]]:
        """The content as a stream, and the stored bytes that it is unpacked from."""
        content = self.content
        with (
            explained(self.label),
            BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stored,
        ):
            yield self.unpack(stored) if self.unpack else stored, stored


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Turn a failure to open or unpack a file into a message."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{label} does not exist. Check its name and folder.") from error
    except IsADirectoryError as error:
        raise InputError(f"{label} is a folder. Name a file in it.") from error
    except InputError:
        raise
    except _BAD_ARCHIVE as error:
        raise InputError(f"{label} is damaged or cut short. Copy or download it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror or error}.") from error


def open_file(source: str | os.PathLike[str] | Upload, large: bool = False) -> File:
    """Look inside any gzip or zip. Only a `large` file on disk may pass the small files' limit."""
    if isinstance(source, Upload):
        file = File(source.name, source.data, limits.SMALL_FILE_BYTES)
    else:
        file = _from_disk(os.fspath(source), large)
    file.check_size(file.size, file.size)
    if file.kind == "gzip":
        file = replace(file, unpack=lambda stored: gzip.GzipFile(fileobj=stored), packing="gzipped")
    elif file.kind == "zip":
        file = _from_zip(file)
    if file.kind == "zip":
        file = _from_zip(replace(file, content=file.data(), unpack=None))
    if file.kind == "wide":
        file = replace(file, content=re.sub("\r\n?", "\n", file.text()).encode(), unpack=None)
    if len(file.head) < HEAD_BYTES - len(UTF8_MARK) and not file.head.strip():
        raise InputError(f"{file.label} is empty. Save or export it again.")
    return file


def _allowance(stored: int) -> int:
    return max(limits.SMALL_FILE_BYTES, stored * limits.UNPACKING_RATIO)


def _from_disk(label: str, large: bool) -> File:
    path = Path(label)
    with explained(label):
        if path.is_file():
            return File(label, path, _allowance(path.stat().st_size if large else 0))
        with path.open("rb") as pipe:  # it can be read only once
            return File(label, pipe.read(limits.SMALL_FILE_BYTES + 1), limits.SMALL_FILE_BYTES)


def _zip_members(file: File) -> list[zipfile.ZipInfo]:
    """The files in a zip archive, which must fit the limit once unpacked."""
    with explained(file.label):
        content = file.content
        if isinstance(content, bytes):  # listing a great many is slow
            entries = content.count(b"PK\x01\x02")
            limits.check(entries, limits.ARCHIVE_FILES, file.label, "files", "Zip the one table.")
        with zipfile.ZipFile(
            BytesIO(content) if isinstance(content, bytes) else content
        ) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
    replace(file, packing="zipped").check_size(
        sum(member.file_size for member in members), file.size
    )
    for member in members:
        if member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED:
            raise InputError(f"{file.label} is locked or packed in a rare way. Unpack it first.")
    return members


def _from_zip(file: File) -> File:
    names = [member.filename for member in _zip_members(file)]
    if "xl/workbook.xml" in names:
        return replace(file, packing=f"{file.packing} workbook".strip())
    shown = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in shown if name.lower().endswith(_TABLE_SUFFIXES)] or shown
    if len(tables) != 1:
        raise InputError(
            f"{file.label} is an archive of {listed(tables[:5]) or 'nothing'}, not of one table. "
            "Unpack it and name one file, or save the table as CSV or .xlsx."
        )
    return replace(
        file, unpack=lambda stored: zipfile.ZipFile(stored).open(tables[0]), packing="zipped"
    )
