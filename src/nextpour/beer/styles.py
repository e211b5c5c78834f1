"""The family tree of styles in data/styles.txt, and the place in it of any style's name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from nextpour.beer import datafile
from nextpour.beer.drink import ALCOHOL_FREE
from nextpour.beer.words import (
    BROAD,
    CACHED,
    COLOUR,
    FILLER,
    TYPOS_IN_NAMES,
    Term,
    fold,
    lexicon,
    terms,
    weight,
    word_set,
)

_LIST_BREAK = re.compile(r"[,;+]|\s(?:or|and|&)\s(?!tan)", re.IGNORECASE)

# What a word needs in order to name a style inside a beer's name.
_CLAUSE_BREAK = re.compile(r"[(),:/|]|\s(?:[-–—]|with|w/)\s", re.IGNORECASE)
# Nouns that are everyday words too must end the name, and not as in "Highway to Hell".
_EVERYDAY = word_set("bitter mild hell alt vienna dunkel faro kristal schwarz keller wit perry na")
_PREPOSITIONS = word_set("of to from in into as like than on for by at the a my your is be me")
# Adjectives need "ale" after them, but these may also end the name: Harbour Pale.
_ENDINGS = word_set("pale brown amber blonde hazy pumpkin rye triple quadruple abbey scottish")
_WEAK_CLUE_ABV = 1.5  # how far from its style's usual strength an adjective is still believed
_MISLEADING = word_set("af isa ripa bipa sipa sake malta tart harvest stock light lite alster")
NO_ALCOHOL = re.compile(r"(?<![\d.,])0[.,]0(?!\d)|(?<![\d.,])0 ?%")


@dataclass(frozen=True, eq=False)
class Style:
    """A node of the tree. There is one instance of each, so they compare by identity."""

    key: str  # imperial-stout
    name: str  # Imperial Stout
    plural: str  # imperial stouts
    abv: float  # typical strength
    kind: str  # beer, cider, mead, seltzer, soft, other, wine or cocktail
    parent: "Style | None" = field(repr=False)
    spellings: tuple[frozenset[str], ...] = field(repr=False)  # sets of words that mean it

    @cached_property
    def lineage(self) -> tuple["Style", ...]:
        """From its family down to itself."""
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def family(self) -> "Style":
        return self.lineage[0]

    @property
    def words(self) -> frozenset[str]:
        """The words of its name, as `style_words` gives them."""
        return self.spellings[0]

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return _by_key, (self.key,)


class _Spelling(NamedTuple):
    words: frozenset[str]
    weight: float
    style: Style


@cache
def vocabulary() -> Mapping[str, Style]:
    """Every style by its key, parents before their children."""
    styles: dict[str, Style] = {}
    lineage: tuple[Style, ...] = ()
    for line in datafile.lines(datafile.DATA / "styles.txt"):
        depth = (len(line) - len(line.lstrip())) // 2
        style = _parse(line, lineage[depth - 1] if depth else None)
        styles[style.key], lineage = style, style.lineage
    return styles


def _by_key(key: str) -> Style:
    return vocabulary()[key]


def _parse(line: str, parent: Style | None) -> Style:
    name, abv, others, kind, *_ = (*(cell.strip() for cell in line.split("|")), "", "")
    plural = re.sub("ry$", "rie", name) + ("es" if name.endswith(("s", "sch")) else "s")
    return Style(
        key=fold(name).replace(" ", "-"),
        name=re.sub(r"\b(?!and|de\b)[a-z]", lambda initial: initial[0].upper(), name),
        plural=plural,
        abv=float(abv),
        kind=kind or (parent.kind if parent else "beer"),
        parent=parent,
        spellings=tuple(map(_spelling, [name, *datafile.items(others)])),
    )


def _spelling(name: str) -> frozenset[str]:
    """The words that a text must hold. 'Ale' is one only where the rest would say too little."""
    words = frozenset(_meanings(name))
    telling = frozenset(word for word in words if weight((word,)) > FILLER)
    if "ale" in words and telling in ({"white"}, {"imperial"}, {"premium"}, {"traditional"}):
        return words
    return telling or words


def _meanings(text: str) -> list[str]:
    """The style words of a text, in order, with any other word as it stands."""
    words = fold(text).split()
    return [word for start, _, meaning in terms(words) for word in meaning or (words[start],)]


@cache
def _spellings_by_word() -> dict[str, list[_Spelling]]:
    """Each spelling, under its most telling word."""
    weights = lexicon().weights
    found: dict[str, list[_Spelling]] = {}
    for style in vocabulary().values():
        for words in style.spellings:
            total = sum(weights.get(word, BROAD) for word in words)
            head = max(words, key=lambda word: (weights.get(word, BROAD), word))
            found.setdefault(head, []).append(_Spelling(words, total, style))
    return found


@lru_cache(CACHED)
def place(text: str | None) -> Style | None:
    """The style that a name, a key, shorthand or a misspelling means, if any."""
    if not text:
        return None
    return vocabulary().get(text) or _best(_meanings(text))


def _best(words: Sequence[str]) -> Style | None:
    held = frozenset(words)
    index = _spellings_by_word()
    fits = [
        # Of two equal fits the later word wins: a "stout porter" is a porter.
        (spelling.weight, position, len(spelling.style.lineage), spelling.style)
        for position, word in enumerate(words)
        for spelling in index.get(word, ())
        if spelling.words <= held
    ]
    if not fits:
        return None
    # A fit is never lost to its own ancestor: "Bock - Eisbock" is an eisbock.
    best = max(fits, key=lambda fit: fit[:3])[-1]
    below = (fit for fit in fits if best in fit[-1].lineage[:-1] and fit[0] >= COLOUR)
    return max(below, key=lambda fit: fit[:3], default=(best,))[-1]


def guess_style(name: str | None, abv: float | None = None) -> Style | None:
    """The style that a beer's name gives away, if any: 'Old Leghumper' is no old ale."""
    name = name or ""
    clauses = [fold(clause).split() for clause in _CLAUSE_BREAK.split(name)]
    phrases = [phrase for words in clauses for phrase in _style_phrases(words)]
    # Of two equally telling phrases the later wins: "Sour Grapes Lager".
    words = max(reversed(phrases), key=weight, default=())
    if weight(words) >= BROAD:  # these two count from anywhere: "Imperial Biscotti Stout"
        words += tuple(word for word in ("imperial", "session") if any(word in c for c in clauses))
    style = _best(words)
    if style and (NO_ALCOHOL.search(name) if abv is None else abv <= ALCOHOL_FREE):
        return style if style.kind == "soft" else _best(("alcohol-free", *words))
    if style and abv and weight(words) < BROAD and abs(abv - style.abv) > _WEAK_CLUE_ABV:
        return None
    return style


def _style_phrases(words: list[str]) -> Iterator[tuple[str, ...]]:
    """The meanings of each unbroken run of style words that is used as a style."""

    def is_style_word(term: Term) -> bool:
        return bool(term[2]) and (term[1] > term[0] + 1 or words[term[0]] not in _MISLEADING)

    for is_style, group in groupby(terms(words, TYPOS_IN_NAMES), key=is_style_word):
        if not is_style:
            continue
        run = list(group)
        first, last = run[0][0], run[-1][1]
        meanings = tuple(word for *_, meaning in run for word in meaning)
        nouns = {" ".join(words[a:b]) for a, b, meaning in run if weight(meaning) >= BROAD}
        nouns -= {"wild"}
        follows_preposition = first > 0 and words[first - 1] in _PREPOSITIONS
        ends_name = all(map(str.isdigit, words[last:])) and not follows_preposition
        if any(noun in lexicon().meanings for noun in nouns - _EVERYDAY):  # no plural or slip
            yield tuple(word for word in meanings if word != "perry" or len(nouns) == 1)
        elif "ale" in meanings[1:] or (ends_name and (nouns or words[last - 1] in _ENDINGS)):
            yield meanings


def style_words(text: str | None) -> frozenset[str]:
    """What a style's name says, in standard words: 'DDH NEIPA' is dry-hopped, hazy and ipa.

    Words outside the vocabulary are kept, so that an unknown style still resembles itself.
    """
    weights = lexicon().weights
    return frozenset(word for word in _meanings(text or "") if weights.get(word) != FILLER)


def styles_in(words: str) -> list[Style]:
    """The styles in a list such as 'stouts, hazy IPA and anything funky'."""
    found = (style for part in _LIST_BREAK.split(words) for style in _styles_of(part.strip()))
    return list(dict.fromkeys(found))


def _styles_of(phrase: str) -> list[Style]:
    if phrase in vocabulary() and phrase not in _moods():
        return [vocabulary()[phrase]]
    words = _meanings(phrase)
    style = _best(words)
    weights = lexicon().weights
    if not any(weights.get(word, 0) >= BROAD for word in words):
        moods = [s for word in fold(phrase).split() for s in _moods().get(word, ())]
        if moods and len(style.words if style else ()) < 2 and "ale" not in words:
            return moods
    if style is None:
        wanted = {word for word in words if weights.get(word, 0) > FILLER}
        return [s for s in vocabulary().values() if wanted and wanted <= s.words]
    # "stout porter" names two styles, with no comma between them.
    used = frozenset().union(*(s for node in style.lineage for s in node.spellings))
    rest = [word for word in words if word not in used and weights.get(word, 0) >= BROAD]
    return [style, *(other for word in rest if (other := _best([word])))]


@cache
def _moods() -> dict[str, list[Style]]:
    found: dict[str, list[Style]] = {}
    for line in datafile.lines(datafile.DATA / "moods.txt"):
        words, _, names = line.partition(":")
        styles = [_by_key(fold(name).replace(" ", "-")) for name in datafile.items(names)]
        found |= dict.fromkeys(datafile.items(words), styles)
    return found
