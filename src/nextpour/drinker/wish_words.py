"""A wish cut into words that mean something: qualities, styles, beers, strengths and grammar."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from nextpour.beer import datafile
from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.beer.names import name_key
from nextpour.beer.styles import guess_style, place
from nextpour.beer.words import BROAD, fold, lexicon, terms, weight
from nextpour.drinker.terms import NAME_TAGS, TAG_OF
from nextpour.flavour import lexicon as tasting

CONTENT = ("quality", "style", "note", "beer", "strength", "diet", "unknown")
"""The roles that are not grammar."""

_LONGEST_NAME, _LONGEST_PHRASE, _SHORTEST_TYPO = 6, 4, 5
_MOST_LOOKUPS = 40  # of a beer's name, in one wish
_RELATIVES = frozenset(("that", "thats", "which", "with", "when", "if"))
_AROUND = 0.5  # % ABV each way
_HAIR = 0.01
_EXCLUSIVE = re.compile(r"(?i)under|below|sub|over|above|\w+ than|[<>](?!=)")
_NUMBER = r"\d\d?(?:[.,]\d\d?)?"
_PERCENT = r"\s*(?:%|percent|per cent|abv)(?:\s*(?:abv|alcohol))?"
_SPELLED = datafile.items("one, two, three, four, five, six, seven, eight, nine, ten, eleven")
_SPELLED_STRENGTH = rf"(?ai)\b({'|'.join(_SPELLED)})( and a half)?(?={_PERCENT})"
# "Nothing over 5" is a strength, as "over 5 dollars" and "over 50" are not.
_BARE_STRENGTH = r"(?i)\b(?:under|below|over|above|than) (?:1[0-5]|\d)(?:\.\d)?(?=\s*(?:$|[,;]\D))"
# Compiled on first use, since most picks have no wish.
_PIECE = rf"""(?xi)
      (?:between\s+|from\s+)? (?P<low>{_NUMBER})\s*%?\s*
        (?:-|–|to|and)\s*(?P<high>{_NUMBER}){_PERCENT}
    | (?: (?P<under> <=?|≤|\b(?:under|below|sub|up\ to|max|maximum|at\ most|within
                     |(?:less|lower|weaker|no\ more|no\ stronger|not\ more)\ than))
        | (?P<over> >=?|≥|\b(?:over|above|at\ least|min|minimum|(?:more|higher|stronger)\ than))
        | \b(?:around|about|roughly)
      )? [\s-]* (?<![\w.,$£€])(?P<abv>{_NUMBER}){_PERCENT}
      (?: \s*(?:or|and)\s+(?:(?P<less>less|under|lower|below)|(?P<more>more|over|higher|above|up))
        | \s*(?P<most>max)\b | (?P<plus>\+) )?
    | (?P<stop> [,;+!?/]|\.(?!\w)|\n )
    | (?P<word> [$£€]?[^\W_]+(?:['’./][^\W_]{{1,2}}\b)* | & )
    """


class Word(NamedTuple):
    """One word, or several that belong together, as in "barrel aged"."""

    text: str  # folded, and spelled as the vocabulary has it
    shown: str  # as it was typed, unless that was a slip
    role: str  # of CONTENT, "stop", or a heading of the grammar in wishes.txt
    meaning: tuple[str, ...] = ()  # in the standard words of styles
    degree: str = ""  # very, slightly, less, more or most
    beer: Drink | None = None
    abv: tuple[float, float] = (0, 0)

    @property
    def is_noun(self) -> bool:
        """Whether it names a style, and cannot be a quality as "sour" and "bitter" can."""
        return self.role == "beer" or (self.role == "style" and weight(self.meaning) >= BROAD)

    @property
    def tags(self) -> tuple[int, ...]:
        """The name tags that it names as a whole: "berry" does, and "cherry" does not."""
        words = {*self.text.split(), *self.meaning[:1]}
        return tuple(number for number, tag in enumerate(NAME_TAGS) if words & tag.general)

    @property
    def is_ingredient(self) -> bool:
        words = (*self.text.split(), *self.meaning)
        tags = (NAME_TAGS[TAG_OF[word]] for word in words if word in TAG_OF)
        return "fruit" in self.meaning[1:] or any(not tag.billing for tag in tags)


@cache
def table(section: str) -> dict[str, str]:
    """A section of wishes.txt, by each of its spellings."""
    found: dict[str, str] = {}
    for line in datafile.sections(datafile.DATA / "wishes.txt")[section]:
        left, _, right = (side.strip() for side in line.partition(":"))
        spellings, meaning = (right, left) if section == "grammar" else (left, right)
        found |= dict.fromkeys(datafile.items(spellings), meaning)
    return found


@cache
def _roles() -> dict[str, str]:
    qualities = dict.fromkeys([*table("qualities"), *table("comparisons")], "quality")
    return table("grammar") | qualities | dict.fromkeys(table("diets"), "diet")


def words_of(text: str, known: Sequence[Matcher] = (), strict: bool = False) -> list[Word]:
    """Beers are looked up by name among those `known`, and then among the classics.

    If `strict`, an unknown word is no beer, and stays beside any ingredient that it is a slip from.
    """
    found: list[Word] = []
    typed: list[str] = []
    for piece in re.finditer(_PIECE, f"{_with_figures(text)};"):
        if piece["word"]:
            typed.append(re.sub("[./]", "", piece["word"]))  # "N/A" is "NA"
            continue
        found += _cut(typed)
        found.append(Word("", "", "stop") if piece["stop"] else _strength(piece))
        typed = []
    if not strict:
        return [
            _mended(word, (*_roles(), *lexicon().meanings)) for word in _with_beers(found, known)
        ]
    ingredients = [*table("allergens"), *table("diets when denied"), *TAG_OF]
    meant = ((word, _mended(word, ingredients)) for word in found)
    stop = Word("", "", "stop")
    return found + [part for word, other in meant if other is not word for part in (other, stop)]


def _with_figures(text: str) -> str:
    """With each strength as a number and a per cent sign."""

    def figure(found: re.Match[str]) -> str:
        return f"{_SPELLED.index(found[1].casefold()) + 1}{'.5' * bool(found[2])}"

    return re.sub(_BARE_STRENGTH, r"\g<0>%", re.sub(_SPELLED_STRENGTH, figure, text))


def _strength(piece: re.Match[str]) -> Word:
    low, high = (float((piece[end] or piece["abv"]).replace(",", ".")) for end in ("low", "high"))
    if piece["under"] or piece["less"] or piece["most"]:
        low, high = 0, high - _HAIR * bool(_EXCLUSIVE.match(piece[0]))
    elif piece["over"] or piece["more"] or piece["plus"]:
        low, high = low + _HAIR * bool(_EXCLUSIVE.match(piece[0])), 100
    elif piece["abv"]:
        low, high = max(low - _AROUND, 0), high + _AROUND
    return Word("", piece[0].strip(), "strength", abv=(min(low, high), max(low, high)))


def _cut(typed: list[str]) -> Iterator[Word]:
    folded, start = [fold(word) for word in typed], 0
    while start < len(folded):
        ahead = folded[start : start + _LONGEST_PHRASE]
        _, length, meaning = terms(ahead, typos_from=100)[0]
        own = _listed_length(ahead)
        if own > length or (own and not meaning):
            length, meaning = own, ()
        text, shown = " ".join(ahead[:length]), " ".join(typed[start : start + length])
        start += length
        role = _roles().get(text, "style" if meaning else "unknown")
        if role not in CONTENT and meaning and _narrows(text, folded[start : start + 2]):
            role = "style"  # "best" is idle, but not in "best bitter"
        elif role == "unknown" and (text in TAG_OF or _is_note(text)):
            role = "note"
        yield _compared(Word(text, shown, role, () if "alcohol-free" in meaning else meaning))


def _listed_length(words: list[str]) -> int:
    """Of the longest phrase of wishes.txt that `words` start with."""
    for length in range(len(words), 0, -1):
        role, following = _roles().get(" ".join(words[:length])), words[length : length + 1]
        if role == "quality" and words[length - 1] == "beer" and _RELATIVES.intersection(following):
            continue  # "I hate beer that is sweet" is no wish for cider
        # "A bitter" is a style, and "a bitter IPA" is not.
        if role and not (role == "quality" and words[0] == "a" and _is_content(following)):
            return length
    return 0


def _is_note(text: str) -> bool:
    """Reviewers' words for a kind of beer are left to be looked up, as "Heineken" is."""
    notes = tasting.lexicon()
    return any(notes.section[note] != "kind" for note in notes.notes_in(text))


def _is_content(words: list[str]) -> bool:
    return any(word not in table("grammar") for word in words)


def _narrows(word: str, following: list[str]) -> bool:
    style = place(" ".join(following))
    return style is not None and place(" ".join([word, *following])) is not style


def _compared(word: Word) -> Word:
    if plain := table("comparisons").get(word.text):
        return word._replace(text=plain, degree="most" if word.text.endswith("st") else "more")
    return word


def _with_beers(words: list[Word], known: Sequence[Matcher]) -> Iterator[Word]:
    start, lookups = 0, _MOST_LOOKUPS
    while start < len(words):
        found, length = words[start], 1
        cued = any(word.role in ("like", "than") for word in words[max(start - 2, 0) : start])
        for name in _possible_names(words[start : start + _LONGEST_NAME], cued):
            shown, lookups = " ".join(word.shown for word in name), lookups - 1
            if lookups >= 0 and (beer := _named(shown, [*known, classics()], cued)):
                found, length = Word(fold(shown), beer.name or shown, "beer", beer=beer), len(name)
                break
        yield found
        start += length


def _possible_names(words: list[Word], cued: bool) -> Iterator[list[Word]]:
    """Longest first. Words that mean something else are a name only after "like"."""
    for length in range(len(words) if words[0].role in CONTENT else 0, 0, -1):
        roles = {word.role for word in words[:length]}
        telling = "unknown" in roles or (length > 1 and cued and "note" in roles)
        if telling and not roles & {"stop", "strength", "or", "but"}:
            yield words[:length]


def _named(name: str, known: Sequence[Matcher], cued: bool) -> Drink | None:
    found = [m[row] for m in known if (row := m.find(Drink(name=name))) != NO_MATCH]
    if cued and not found:  # "like Pliny"
        beers = (matcher[row] for matcher in known for row in matcher.search(name, 5))
        found = [b for b in beers if name_key(b.name).startswith(f"{name_key(name)} ")]
    return next((b for b in found if place(b.style) or guess_style(b.name, b.abv)), None)


def _mended(word: Word, spellings: Sequence[str]) -> Word:
    """An unknown word as the one that it is a slip away from, if there is one."""
    if word.role != "unknown" or len(word.text) < _SHORTEST_TYPO:
        return word
    choices = [text for text in spellings if text[0] == word.text[0]]
    choices = [
        text for text in choices if _roles().get(text) != "verdict"
    ]  # "grass" is not "gross"
    slips = 1 if len(word.text) < 10 else 2
    near = extractOne(word.text, choices, scorer=OSA.distance, score_cutoff=slips)
    return next(_cut(near[0].split())) if near else word
