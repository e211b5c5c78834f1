"""A safetensors file with a checksum for each block, so that a part can be read and trusted."""

import json
import math
import os
import zlib
from collections.abc import Mapping
from functools import partial
from io import BufferedReader
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from nextpour.arrays import Array
from nextpour.compute import in_parallel
from nextpour.errors import ModelFileError
from nextpour.output import StrPath
from nextpour.storage import PagedArray, block_rows

_HEADER_KEY = "nextpour"
_OPENING = b'{"__metadata__":{"nextpour"'  # follows the header's 8-byte length
_CHECKSUMS = "checksums"  # the array that holds those of every other's blocks
_LONGEST_HEADER = 10_000_000
_TYPES = {
    "BOOL": np.dtype(bool),
    **{f"{kind.upper()}{8 * n}": np.dtype(f"<{kind}{n}") for kind in "iu" for n in (1, 2, 4, 8)},
    **{f"F{8 * n}": np.dtype(f"<f{n}") for n in (2, 4, 8)},
}


class _Entry(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    offset: int  # in the file


def is_model_file(path: StrPath) -> bool:
    """Whether the file starts as a model file does, whole or not."""
    with Path(path).open("rb") as file:
        return file.read(8 + len(_OPENING))[8:] == _OPENING


def damaged(path: StrPath) -> ModelFileError:
    return ModelFileError(f"{path} is damaged or cut short. Copy it again, or train it anew.")


def write_arrays(header: Mapping[str, Any], arrays: Mapping[str, Array], path: Path) -> None:
    blocks = in_parallel(_block_checksums, [arrays[name] for name in sorted(arrays)])
    sums = np.array([one for own in blocks for one in own], np.uint32)
    text = json.dumps({**header, "checksum": _checksum(header, arrays, sums)})
    try:
        save_file({**arrays, _CHECKSUMS: sums}, path, {_HEADER_KEY: text})
    except SafetensorError as error:  # how it reports a full disk
        raise OSError(str(error).rpartition("error: ")[2]) from error


class ArrayFile:
    """An open file. It is read and never mapped, which would kill the process if it were cut."""

    def __init__(self, file: BufferedReader, path: StrPath) -> None:
        self._file, self._path, self._lock = file, path, Lock()
        try:
            self.header, self._entries = self._layout()
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise damaged(path) from error

    def whole(self) -> dict[str, Array]:
        if _CHECKSUMS in self._entries:
            paged = self.paged()
            return dict(zip(paged, in_parallel(np.asarray, paged.values()), strict=True))
        arrays = {name: self._read(entry) for name, entry in self._entries.items()}
        self._require_checksum(arrays)  # before format 3 there was only this one
        return arrays

    def paged(self) -> dict[str, Any]:
        """Every array, to be read as it is used. A file with no blocks is read at once."""
        if _CHECKSUMS not in self._entries:
            return self.whole()
        entries = dict(sorted(self._entries.items()))
        sums = self._read(entries.pop(_CHECKSUMS))
        if sums.ndim != 1 or sums.dtype != np.uint32:
            raise damaged(self._path)
        self._require_checksum(entries, sums)
        arrays = {}
        for name, entry in entries.items():
            own, sums = np.split(sums, [-(-entry.shape[0] // block_rows(entry))])
            arrays[name] = PagedArray(entry.dtype, entry.shape, partial(self._rows, entry, own))
        return arrays

    def _layout(self) -> tuple[dict[str, Any], dict[str, _Entry]]:
        length = int.from_bytes(self._file.read(8), "little")
        listed = json.loads(self._file.read(min(length, _LONGEST_HEADER)))
        header = json.loads(listed.pop("__metadata__")[_HEADER_KEY])
        entries, at = {}, 0
        for name, said in sorted(listed.items(), key=lambda item: item[1]["data_offsets"]):
            entry = _Entry(_TYPES[said["dtype"]], tuple(said["shape"]), 8 + length + at)
            if not entry.shape or not all(type(n) is int and 0 <= n < 2**40 for n in entry.shape):
                raise ValueError(name)
            end = at + entry.dtype.itemsize * math.prod(entry.shape)
            if said["data_offsets"] != [at, end]:
                raise ValueError(name)
            entries[name], at = entry, end
        whole = 8 + length + at == os.fstat(self._file.fileno()).st_size
        if not (whole and isinstance(header["version"], int)):
            raise ValueError
        return header, entries

    def _require_checksum(self, arrays: Mapping[str, Any], sums: Array | None = None) -> None:
        header = dict(self.header)
        if header.pop("checksum", None) != _checksum(header, arrays, sums):
            raise damaged(self._path)

    def _rows(self, entry: _Entry, sums: Array, first: int, last: int) -> Array:
        """The rows of the blocks from `first` up to `last`."""
        size, row = block_rows(entry), entry.shape[1:]
        skipped = first * size * entry.dtype.itemsize * math.prod(row)
        count = min(last * size, entry.shape[0]) - first * size
        values = self._read(_Entry(entry.dtype, (count, *row), entry.offset + skipped))
        if _block_checksums(values) != sums[first:last].tolist():
            raise damaged(self._path)
        return values

    def _read(self, entry: _Entry) -> Array:
        try:
            values = np.empty(entry.shape, entry.dtype)
            with self._lock:
                self._file.seek(entry.offset)
                count = self._file.readinto(_bytes_of(values))
        except (OSError, ValueError) as error:
            raise damaged(self._path) from error
        if count != values.nbytes:
            raise damaged(self._path)
        return values


def _bytes_of(values: Array) -> memoryview:
    return values.reshape(-1).view(np.uint8).data


def _block_checksums(values: Array) -> list[int]:
    size = block_rows(values)
    return [zlib.crc32(values[at : at + size].data) for at in range(0, len(values), size)]


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, Any], sums: Array | None) -> int:
    """Of the header, the arrays' layout, and their blocks' checksums or else all their bytes."""
    total = zlib.crc32(json.dumps(header).encode())
    for name, values in sorted(arrays.items()):
        layout = f"{name}{values.dtype.name}{values.shape}"
        total = zlib.crc32(layout.encode(errors="replace"), total)
        if sums is None:
            total = zlib.crc32(_bytes_of(values), total)
    return total if sums is None else zlib.crc32(_bytes_of(sums), total)
