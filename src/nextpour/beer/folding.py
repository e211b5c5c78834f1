"""Text reduced to plain lower-case words, so that spellings of one name compare equal."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

END = b"\0"
CACHED = 1 << 14
"""How many texts each cache in this package remembers."""

# Letters that Unicode does not decompose, apostrophes, and the mark of a byte lost in decoding.
_SPELLED = dict(zip("øłđðıħ", "olddih", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_SPELLED |= dict.fromkeys("’‘´ʼ\ufffd\u00ad\u200b", "")
_NON_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*")  # searched three times faster than with +
_PLAIN = bytes(
    byte if byte > 127 or byte == 0 else ord(chr(byte).lower()) if chr(byte).isalnum() else 32
    for byte in range(256)
)


@lru_cache(CACHED)
def fold(text: str) -> str:
    """`text` without case, accents or punctuation. Words of other scripts are kept."""
    if text.isalnum() and text.isascii():
        return text.lower()
    return " ".join(_plain(text).replace(END, b" ").decode().split())


def fold_together(texts: Sequence[str]) -> bytes:
    """Many texts folded at once, as UTF-8 with END after each. Spare spaces are left in."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") != len(texts):
        return fold_together([text.replace("\0", " ") for text in texts])
    return _plain(joined)


def fold_each(texts: Sequence[str]) -> list[str]:
    """`fold_together`, as a list."""
    return fold_together(texts).decode().split("\0")[:-1]


def _plain(text: str) -> bytes:
    # Bytes translate many times faster than text, which counts on a whole catalogue.
    data = text.encode(errors="ignore")
    if not text.isascii():
        data = _NON_ASCII.sub(lambda run: _plain_run(run[0]), data)
    return data.replace(b"&", b" and ").translate(_PLAIN, b"'`")


@lru_cache(4096)
def _plain_run(run: bytes) -> bytes:
    kept = (
        sign if sign in _SPELLED or unicodedata.category(sign)[0] in "LMN" else " "
        for sign in run.decode()
    )
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", "".join(kept)).casefold())
    return "".join(map(_plain_sign, parts)).encode()


def _plain_sign(sign: str) -> str:
    if sign in _SPELLED:
        return _SPELLED[sign]
    if "\u0300" <= sign <= "\u036f" or "\ufe00" <= sign <= "\ufe0f":
        return ""
    return sign if unicodedata.category(sign)[0] in "LMN" else " "
