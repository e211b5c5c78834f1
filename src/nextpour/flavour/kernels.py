"""The two hot loops: cutting text into pieces, and keeping each beer's nearest."""

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.jit import kernel

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SPACE, _HYPHEN, _NEWLINE = 32, 45, 10
_STRIDE = 64


@kernel
def _slot(keys: Array, key: np.uint64) -> int:
    """Where `key` is, or would go, in an open-addressed table whose length is a power of two."""
    mask = len(keys) - 1
    slot = np.int64(key >> np.uint64(33)) & mask
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@kernel
def _grown(keys: Array, numbers: Array) -> tuple[Array, Array]:
    wider, moved = np.zeros(4 * len(keys), np.uint64), np.empty(4 * len(keys), np.int32)
    for old in range(len(keys)):
        if keys[old] != 0:
            slot = _slot(wider, keys[old])
            wider[slot], moved[slot] = keys[old], numbers[old]
    return wider, moved


@kernel
def _word_at(text: Array, at: int, letter: Array, key: np.uint64) -> tuple[int, np.uint64]:
    """Where the word that starts at `at` ends, and `key` with its letters hashed in."""
    while letter[text[at]] != 0:
        key = (key ^ np.uint64(letter[text[at]])) * _FNV_PRIME
        at += 1
    return at, key * _FNV_PRIME


@kernel
def word_table(text: Array, letter: Array) -> Array:
    """The hashes of a few words, each followed by one line end, as a table for `cut`."""
    keys, at = np.zeros(4096, np.uint64), 0
    while at < len(text):
        end, key = _word_at(text, at, letter, _FNV_START)
        keys[_slot(keys, key)] = key
        at = end + 1
    return keys


@kernel
def cut(text: Array, ends: Ints, letter: Array, leads: Array) -> tuple[Ints, Ints, Array]:
    """Cut texts into pieces: single words, but a word in `leads` takes the next one along.

    Each text ends in a line end, before its place in `ends`. `letter` maps a byte to its lower
    case, or to 0 between words. Gives each text's start, its pieces' numbers, and a line for each
    distinct piece.
    """
    keys, numbers = np.zeros(1 << 16, np.uint64), np.empty(1 << 16, np.int32)
    start, pieces = np.zeros(len(ends) + 1, np.int64), np.empty(len(text) // 2, np.int32)
    lines = np.empty(len(text), np.uint8)
    at = count = distinct = written = 0
    for row in range(len(ends)):
        while at < ends[row]:
            if letter[text[at]] == 0:
                at += 1
                continue
            first = at
            at, key = _word_at(text, at, letter, _FNV_START)
            last = key
            while leads[_slot(leads, last)] != 0 and text[at] in (_SPACE, _HYPHEN):
                at, last = _word_at(text, at + 1, letter, _FNV_START)
                key = (key * _FNV_PRIME) ^ last
            slot = _slot(keys, key)
            if keys[slot] == 0:
                keys[slot], numbers[slot] = key, distinct
                distinct += 1
                for place in range(first, at):
                    lines[written + place - first] = text[place]
                written += at - first + 1
                lines[written - 1] = _NEWLINE
            pieces[count] = numbers[slot]
            count += 1
            if 2 * distinct > len(keys):
                keys, numbers = _grown(keys, numbers)
        start[row + 1] = count
    return start, pieces[:count], lines[:written]


@kernel
def _offer(best: Floats, nearest: Ints, score: float, column: int) -> None:
    place = len(best) - 1
    while place > 0 and best[place - 1] < score:
        best[place], nearest[place] = best[place - 1], nearest[place - 1]
        place -= 1
    best[place], nearest[place] = score, column


@kernel
def keep_best(scores: Floats, top: int, left: int, best: Floats, nearest: Ints) -> None:
    """Offer each pair of a tile, whose corner is at `top` and `left`, to both its beers' best."""
    floors = best[left : left + scores.shape[1], -1].copy()
    for row in range(len(scores)):
        one = top + row
        for first in range(row + 1 if top == left else 0, scores.shape[1], _STRIDE):
            part, theirs = scores[row, first : first + _STRIDE], floors[first : first + _STRIDE]
            floor, better = best[one, -1], np.int32(0)
            for place in range(len(part)):  # this test vectorises, and nearly always fails
                better |= (part[place] > floor) | (part[place] > theirs[place])
            for place in range(len(part) if better else 0):
                score, other = part[place], left + first + place
                if score > floor and score > best[one, -1]:
                    _offer(best[one], nearest[one], score, other)
                if score > theirs[place]:
                    _offer(best[other], nearest[other], score, one)
                    theirs[place] = best[other, -1]
