"""Text files of any size, a block of whole rows at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from nextpour.compute import spans, thread_count
from nextpour.progress import task
from nextpour.reading import limits
from nextpour.reading.files import HEAD_BYTES, UTF8_MARK, File

BLOCK_BYTES = 8 * limits.MEGABYTE
_BLOCK_LINES = 2**18  # a line takes memory for each column, however short it is
Result = TypeVar("Result")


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
    with ThreadPoolExecutor(threads) as pool:
        pending = deque(pool.submit(work, block) for block in islice(found, 2 * threads))
        for block in found:
            pending.append(pool.submit(work, block))
            yield pending.popleft().result()
        yield from (job.result() for job in pending)
