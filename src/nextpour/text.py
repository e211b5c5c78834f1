"""Wording helpers, and the guard that keeps users' text inert in a terminal."""

import re

# For a character class. The marks that reorder text are among them.
CONTROL_CODES = r"\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_ACTIVE = re.compile(f"[{CONTROL_CODES}]")


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return _ACTIVE.sub(" ", text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """'1 beer', '1,200 beers'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(words: list[str], last: str = "and") -> str:
    """'A, B and C'."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def shortened(text: str, most: int) -> str:
    """`text` in at most `most` characters."""
    return text if len(text) <= most else text[: most - 1] + "…"
