"""The plain-text data files that ship beside the code."""

from collections.abc import Iterable
from pathlib import Path

DATA = Path(__file__).parent / "data"


def lines(path: Path) -> list[str]:
    """The file's lines, without comments and blanks."""
    text = path.read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]


def sections(path: Path) -> dict[str, list[str]]:
    """The lines under each '[heading]'."""
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines(path):
        if line.startswith("["):
            current = found.setdefault(line.strip("[]"), [])
        else:
            current.append(line)
    return found


def items(text: str) -> list[str]:
    """'a, b c,' as ['a', 'b c']."""
    return [item.strip() for item in text.split(",") if item.strip()]


def longest_by_first_word(phrases: Iterable[str]) -> dict[str, int]:
    """For each word that starts a phrase of several, the most words that such a phrase has."""
    split = sorted((phrase.split() for phrase in phrases if " " in phrase), key=len)
    return {words[0]: len(words) for words in split}
