"""From a path or an upload to bytes and text: unpacked, decoded, and cut into blocks."""

import codecs
import gzip
import os
import re
import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

import numpy as np

from nextpour.compute import spans, thread_count
from nextpour.errors import InputError, Message, Option
from nextpour.progress import task
from nextpour.reading import limits
from nextpour.reading.tables import Upload
from nextpour.text import listed, printable

BLOCK_BYTES = 8 * limits.MEGABYTE
_BLOCK_LINES = 2**18  # a line takes memory for each column, however short it is
Result = TypeVar("Result")
HEAD_BYTES = 2**16
UTF8_MARK = b"\xef\xbb\xbf"
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
PREAMBLE = rb"(?:\s*+(?://|```)[^\n]*+)*+\s*+"  # comments or a code fence before JSON
_BAD_ARCHIVE = (
    *(gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, NotImplementedError, OverflowError, ValueError),
)
_NAME_THE_ENCODING = (
    "Save it as UTF-8, or name its encoding, as in {option}.",
    Option("encoding", "cp1250"),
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


@dataclass(frozen=True)
class File:
    """A file's content, unpacked as it is read, and never past `limit` bytes."""

    label: str
    content: Path | bytes
    limit: int
    unpack: Callable[[IO[bytes]], IO[bytes] | gzip.GzipFile] | None = None
    packing: str = ""  # such as "gzipped"
    encoding: str | None = None  # as the user named it
    was_text: bool = False
    notes: list[Message] = field(default_factory=list, compare=False)  # grows as it is read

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
        return self.data().decode() if self.was_text else self.decode(self.data())

    def decode(self, data: bytes) -> str:
        """Some of the content: UTF-8, UTF-16, or else the named encoding or Windows-1252."""
        from charset_normalizer import from_bytes

        # No threshold: a sheet full of stars and fractions looks like noise, and is still text.
        allowed = ["utf_8", "utf_16", self.encoding or "cp1252"]
        readings = from_bytes(data, cp_isolation=allowed, threshold=1e9)
        if not readings:
            tried = self.encoding or "Windows-1252"
            raise InputError(f"{self.label} is neither UTF-8 nor {tried}.", *_NAME_THE_ENCODING)
        best = max(readings, key=lambda found: found.encoding == "utf_8" and b"\0" not in data)
        if best.encoding == "cp1252" and not self.encoding:
            self._note_assumed_encoding(str(best))
        return str(best)

    def _note_assumed_encoding(self, text: str) -> None:
        word = re.search(r"[A-Za-z]{0,20}[^\x00-\x7f][^\s,;\"]{0,20}", text)
        if word and not any(note.option == _NAME_THE_ENCODING[1] for note in self.notes):
            cause = (
                f"{self.label} is not UTF-8, so it was read as Windows-1252, "
                f"which may be wrong: check '{printable(word[0])}'."
            )
            self.notes.append(Message(cause, *_NAME_THE_ENCODING))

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
            opening(self.label),
            BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stored,
        ):
            yield self.unpack(stored) if self.unpack else stored, stored


@contextmanager
def opening(label: str) -> Iterator[None]:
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


def open_file(
    source: str | os.PathLike[str] | Upload, large: bool = False, encoding: str | None = None
) -> File:
    """Look inside any gzip or zip. Only a `large` file on disk may pass the small files' limit."""
    if isinstance(source, Upload):
        file = File(source.name, source.data, limits.SMALL_FILE_BYTES, was_text=source.was_text)
    else:
        file = _from_disk(os.fspath(source), large)
    if encoding:
        file = replace(file, encoding=_codec_name(encoding))
    file.check_size(file.size, file.size)
    if file.kind == "gzip":
        file = replace(file, unpack=lambda stored: gzip.GzipFile(fileobj=stored), packing="gzipped")
    elif file.kind == "zip":
        file = _from_zip(file)
    if file.kind == "zip":
        file = _from_zip(replace(file, content=file.data(), unpack=None))
    if file.kind == "wide" or (file.kind == "binary" and "utf" in (file.encoding or "")):
        file = replace(file, content=re.sub("\r\n?", "\n", file.text()).encode(), unpack=None)
    if len(file.head) < HEAD_BYTES - len(UTF8_MARK) and not file.head.strip():
        raise InputError(f"{file.label} is empty. Save or export it again.")
    return file


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"'{encoding}' is not the name of an encoding.",
            "Give one as in {option}.",
            Option("encoding", "cp1250"),
        ) from error
    return codecs.lookup(encoding).name


def _allowance(stored: int) -> int:
    return max(limits.SMALL_FILE_BYTES, stored * limits.UNPACKING_RATIO)


def _from_disk(label: str, large: bool) -> File:
    path = Path(label)
    with opening(label):
        if path.is_file():
            return File(label, path, _allowance(path.stat().st_size if large else 0))
        with path.open("rb") as pipe:  # it can be read only once
            return File(label, pipe.read(limits.SMALL_FILE_BYTES + 1), limits.SMALL_FILE_BYTES)


def _zip_members(file: File) -> list[zipfile.ZipInfo]:
    """The files in a zip archive, which must fit the limit once unpacked."""
    with opening(file.label):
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


def blocks(
    file: File, cut: Callable[[bytearray, int], int] | None = None, skip: int = 0
) -> Iterator[bytes]:
    """The content after `skip` lines. Where rows span lines, `cut` finds the last row's end."""
    size, done, kept, lines = file.size, 0, 0, 0
    buffer = bytearray(BLOCK_BYTES if file.unpack else min(BLOCK_BYTES, size + 1))
    view = memoryview(buffer)
    shown = task(f"Reading {Path(file.label).name}", size) if size > BLOCK_BYTES else nullcontext()
    with file.opened() as (stream, stored), shown as advance:
        if stream.read(len(UTF8_MARK)) != UTF8_MARK:
            stream.seek(0)
        for _ in range(skip):
            stream.readline(HEAD_BYTES)
        while filled := kept + stream.readinto(view[kept:]):
            file.check_size(stream.tell(), stored.tell())
            _check_lines(buffer, filled, file.label)
            end = filled
            while (count := occurrences(b"\n", buffer, end)) > _BLOCK_LINES:
                end //= 2
            file.check_count(lines := lines + count, "lines", "Check that it is the right file.")
            if end < filled or filled == len(buffer):
                end = (cut and cut(buffer, end)) or buffer.rfind(b"\n", 0, end) + 1 or end
            yield bytes(view[:end])
            kept = filled - end
            buffer[:kept] = buffer[end:filled]
            if advance:
                advance(stored.tell() - done)
                done = stored.tell()


def occurrences(byte: bytes, buffer: bytearray, end: int) -> int:
    """As `buffer.count`, several times quicker."""
    data = np.frombuffer(buffer, np.uint8, end)
    pieces = spans(end, 2**18) if buffer.find(byte, 0, end) >= 0 else []  # each fits the cache
    return sum(int(np.count_nonzero(data[first:last] == ord(byte))) for first, last in pieces)


def _check_lines(buffer: bytearray, filled: int, label: str) -> None:
    start, most = 0, limits.LINE_BYTES
    while filled - start > most:
        end = buffer.rfind(b"\n", start, start + most + 1)
        longest = filled - start if end < 0 else 0
        limits.check(longest, most, label, "bytes in a line", "Put each row on a line of its own.")
        start = end + 1


def map_blocks(work: Callable[[bytes], Result], found: Iterator[bytes]) -> Iterator[Result]:
    """`work` on each block in order, on other threads, a few blocks ahead of the caller."""
    threads = min(thread_count(), 8)
    if len(first := list(islice(found, 2 * threads))) < 2:  # which is not worth a thread
        yield from map(work, first)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending = deque(pool.submit(work, block) for block in first)
        del first
        for block in found:
            pending.append(pool.submit(work, block))
            yield pending.popleft().result()
        yield from (job.result() for job in pending)
