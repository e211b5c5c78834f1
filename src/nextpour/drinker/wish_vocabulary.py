"""The words of wishes.txt and hints.txt, and the ways in which people bend and misspell them."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from nextpour.beer import datafile
from nextpour.beer.words import lexicon

_SHORTEST_STEM, _SHORTEST_TYPO, _TWO_SLIPS = 3, 5, 10
_DEGREE_OF = {"er": "more", "ier": "more", "est": "most", "iest": "most"}
_ENDINGS = (*_DEGREE_OF, "ish", "ness", "iness", "esque", "like", "y", "ey", "s")
_GAP = r"((?:[\w'’-]+ ){0,3}[\w'’-]+)"


@cache
def _sections() -> dict[str, list[str]]:
    wishes, hints = (datafile.sections(datafile.DATA / f"{x}.txt") for x in ("wishes", "hints"))
    return wishes | hints


@cache
def table(section: str) -> dict[str, str]:
    """A section of either file, by each of its spellings."""
    found: dict[str, str] = {}
    for line in _sections()[section]:
        left, _, right = (side.strip() for side in line.partition(":"))
        spellings, meaning = (right, left) if section == "grammar" else (left, right)
        found |= dict.fromkeys(datafile.items(spellings), meaning)
    return found


@cache
def hints() -> dict[str, str]:
    """What is no trait of a beer, such as "curry", with the wish that it stands for."""
    return table("occasions") | table("food") | table("other drinks") | table("images")


@cache
def roles(hinting: bool = False) -> dict[str, str]:
    if hinting:
        return roles() | dict.fromkeys(hints(), "hint")
    found = table("grammar") | dict.fromkeys(
        [*table("qualities"), *table("comparisons")], "quality"
    )
    for section, role in {"diets": "diet", "strengths": "strength", "prices": "price"}.items():
        found |= dict.fromkeys(table(section), role)
    return found


@cache
def _spellings() -> dict[str, str]:
    """Every word and phrase, by its letters with none doubled: "hopy" and "hoppyyy" are one."""
    known = (*lexicon().meanings, *roles(hinting=True))
    return dict(zip(_undoubled("\n".join(known)).split("\n"), known, strict=True))


def _undoubled(text: str) -> str:
    return re.sub(r"([a-z])(?=\1)", "", text)


def without_idioms(text: str) -> str:
    """With "keep stouts away" as "no stouts"."""
    bare = re.sub("['’]", "", text.casefold())
    for idiom, plain in table("idioms").items():
        if all(part.strip() in bare for part in idiom.split("_")):
            pattern = idiom.replace("nt ", "n['’]?t ").replace("_", _GAP)
            text = re.sub(rf"(?i)\b{pattern}\b", plain.replace("_", r"\1"), text)
    return text


def stems(text: str) -> Iterator[tuple[str, str]]:
    """The known words that "smokiest" or "stoutish" may come from, each with its degree."""
    for ending in (one for one in _ENDINGS if text.endswith(one)):
        root, degree = text.removesuffix(ending), _DEGREE_OF.get(ending, "")
        if len(root) >= _SHORTEST_STEM:
            for stem in (f"{root}y",) * (ending[0] == "i") + (root, f"{root}e"):
                role = roles(hinting=ending == "s").get(stem)
                if role in ("quality", "hint") or (not degree and stem in lexicon().meanings):
                    yield stem, degree


def respelled(text: str, choices: Collection[str] | None = None) -> str | None:
    """The word that this one is a slip away from: of any known, or else of the `choices`."""
    meant = None if choices else _spellings().get(_undoubled(text))
    if meant and len(text) > _SHORTEST_STEM and len(meant) != len(text):
        return meant
    if len(text) < _SHORTEST_TYPO:
        return None
    near = [one for one in choices or (*roles(), *lexicon().meanings) if one[0] == text[0]]
    if choices is None:
        # A wrong guess at these would turn the wish round, as "gross" for "grass" would.
        near = [one for one in near if roles().get(one) not in ("verdict", "hate", "not", "less")]
        if len(text) == _SHORTEST_TYPO:  # one letter for another makes a word: "while", "white"
            near = [one for one in near if len(one) != len(text) or sorted(one) == sorted(text)]
    slips = 1 if len(text) < _TWO_SLIPS else 2
    found = extractOne(text, near, scorer=OSA.distance, score_cutoff=slips)
    return found[0] if found else None
