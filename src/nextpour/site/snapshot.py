"""A model in memory that several processes map, so that they hold its arrays once.

It is a file with no name: nobody can overwrite it, and it ends with the last process that has it.
"""

import mmap
import os
import pickle
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from nextpour.models.model import Model
from nextpour.picks.similar import centred_ratings, incidence_of
from nextpour.site.ratings import keys_of

_ALIGNMENT = 64  # bytes


class Layout(NamedTuple):
    pickled: bytes  # all but the arrays
    spans: list[tuple[int, int]]


def write_snapshot(model: Model | None) -> tuple[Layout, IO[bytes]]:
    buffers: list[pickle.PickleBuffer] = []
    indexes = _large_indexes(model) if model else {}
    layout = Layout(pickle.dumps((model, indexes), 5, buffer_callback=buffers.append), [])
    file = _nameless_file()
    for buffer in buffers:
        start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
        layout.spans.append((start, start + file.write(buffer.raw())))
    file.write(b"\0")  # an empty file cannot be mapped
    file.flush()
    return layout, file


def read_snapshot(handle: int, layout: Layout) -> Model | None:
    # Not read-only, or Numba would compile each kernel again. No page is copied unless written.
    memory = memoryview(mmap.mmap(handle, 0, access=mmap.ACCESS_COPY))
    buffers = (memory[start:end] for start, end in layout.spans)
    loaded: tuple[Model | None, dict[object, object]] = pickle.loads(
        layout.pickled, buffers=buffers
    )
    model, indexes = loaded
    if model:
        vars(model).setdefault("_indexes", {}).update(indexes)  # where `Model.index` keeps them
    return model


def _large_indexes(model: Model) -> dict[object, object]:
    """Those that grow with the ratings."""
    builds = [incidence_of, keys_of, *[centred_ratings] * model.has_ratings]
    return {build: build(model) for build in builds}


def _nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):  # Linux, where this keeps the ratings off the disk
        return os.fdopen(os.memfd_create("nextpour-model"), "w+b")
    return TemporaryFile()
