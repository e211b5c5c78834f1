"""A wish cut into words that mean something: qualities, styles, beers, strengths and grammar."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.beer.names import name_key
from nextpour.beer.styles import guess_style, place
from nextpour.beer.words import BROAD, fold, terms, weight
from nextpour.drinker.terms import NAME_TAGS, TAG_OF
from nextpour.drinker.wish_figures import STRENGTH, strengths, with_figures
from nextpour.drinker.wish_vocabulary import respelled, roles, stems, table, without_idioms
from nextpour.flavour import lexicon as tasting

CONTENT = ("quality", "style", "note", "beer", "strength", "diet", "price", "hint", "unknown")
"""The roles that are not grammar."""

_LONGEST_NAME, _LONGEST_PHRASE = 6, 5
_BENT = ("ish", "ness", "er", "est")  # endings after which a tasting note is a form of a trait
_MOST_LOOKUPS = 40  # of a beer's name, in one wish
_RELATIVES = frozenset(("that", "thats", "which", "with", "when", "if"))
_PIECE = rf"""(?xi) {STRENGTH}
    | (?P<stop> [,;+!?/]|\.(?!\w)|\n )
    | (?P<word> [$£€]?[^\W_]+(?:['’./][^\W_]{{1,2}}\b)* | & )
    """


class Word(NamedTuple):
    """One word, or several that belong together, as in "barrel aged"."""

    text: str  # folded, and spelled as the vocabulary has it
    shown: str  # as it was typed, unless that was a slip
    role: str  # of CONTENT, "stop", or a heading of the grammar in wishes.txt
    meaning: tuple[str, ...] = ()  # in the standard words of styles
    degree: str = ""  # very, slightly, less, least, more or most
    beer: Drink | None = None
    abv: tuple[float, float] = (0, 0)

    @property
    def is_noun(self) -> bool:
        """Whether it names a style, and cannot be a quality as "sour" and "bitter" can."""
        return self.role == "beer" or (self.role == "style" and weight(self.meaning) >= BROAD)

    @property
    def is_graded(self) -> bool:
        """Whether it is a trait, of which a drink can have more or less."""
        return self.role == "quality" and table("qualities")[self.text][0] not in "@="

    @property
    def is_setting(self) -> bool:
        """Whether it is a hint that tells of the evening, and not of the drink."""
        return self.role == "hint" and (
            self.text in table("occasions") or self.text in table("food")
        )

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


def words_of(
    text: str, known: Sequence[Matcher] = (), strict: bool = False, hinting: bool = True
) -> list[Word]:
    """Beers are looked up by name among those `known`, and then among the classics.

    If `strict`, an unknown word is no beer, and stays beside any ingredient that it is a slip from.
    Without `hinting`, "whisky" is only a flavour.
    """
    found: list[Word] = []
    typed: list[str] = []
    hinting, stop = hinting and not strict, Word("", "", "stop")
    for piece in re.finditer(_PIECE, f"{with_figures(text if strict else without_idioms(text))};"):
        if piece["word"]:
            typed.append(re.sub("[./]", "", piece["word"]))  # "N/A" is "NA"
            continue
        found += _cut(typed, hinting)
        found += [
            stop if piece["stop"] else Word("", piece[0].strip(), "strength", abv=strengths(piece))
        ]
        typed = []
    if not strict:
        return [_mended(word, hinting) for word in _paired(list(_with_beers(found, known)))]
    ingredients = [*table("allergens"), *table("diets when denied"), *TAG_OF]
    meant = (respelled(word.text, ingredients) for word in found if word.role == "unknown")
    return found + [word for text in meant if text for word in (*_cut(text.split(), False), stop)]


def _cut(typed: list[str], hinting: bool) -> Iterator[Word]:
    folded, start = [fold(word) for word in typed], 0
    while start < len(folded):
        ahead = folded[start : start + _LONGEST_PHRASE]
        _, length, meaning = terms(ahead, typos_from=100)[0]
        own, role = _listed(ahead, hinting)
        if own > length or (own and not meaning):
            length, meaning = own, ()
        text, shown = " ".join(ahead[:length]), " ".join(typed[start : start + length])
        start += length
        role = role if own == length else "style" if meaning else "unknown"
        if role not in CONTENT and meaning and _narrows(text, folded[start : start + 2]):
            role = "style"  # "best" is idle, but not in "best bitter"
        elif role == "unknown" and (text in TAG_OF or _is_note(text)):
            role = "note"
        idle = "alcohol-free" in meaning or role == "hint"
        yield _filled(Word(text, shown, role, () if idle else meaning))


def _listed(words: list[str], hinting: bool) -> tuple[int, str]:
    """The length and role of the longest listed phrase that `words` start with."""
    for length in range(len(words), 0, -1):
        text, following = " ".join(words[:length]), words[length : length + 1]
        role = roles(hinting).get(text)
        if role == "hint" and length == 1 and _is_part_of_style(words):
            role = roles().get(text)
        if text == "zero" and roles().get("".join(following)) == "quality":
            return 1, "not"  # "zero bitterness" is no wish for zero alcohol
        if role == "quality" and words[length - 1] == "beer" and _RELATIVES.intersection(following):
            continue  # "I hate beer that is sweet" is no wish for cider
        # "A bitter" is a style, and "a bitter IPA" is not.
        if role and not (role == "quality" and words[0] == "a" and _is_content(following)):
            return length, role
    return 0, ""


def _is_part_of_style(words: list[str]) -> bool:
    """As the first word is of "oyster stout" and "whisky barrel"."""
    after = [term[2] for term in terms(words, typos_from=100)[1:2]]
    is_flavour = words[0] in TAG_OF or bool(terms(words[:1], typos_from=100)[0][2])
    return is_flavour and bool(after and after[0]) and _is_content(words[1:2])


def _is_note(text: str) -> bool:
    """Reviewers' words for a kind of beer are left to be looked up, as "Heineken" is."""
    notes = tasting.lexicon()
    return any(notes.section[note] != "kind" for note in notes.notes_in(text))


def _is_content(words: list[str]) -> bool:
    return any(word not in table("grammar") for word in words)


def _narrows(word: str, following: list[str]) -> bool:
    style = place(" ".join(following))
    return style is not None and place(" ".join([word, *following])) is not style


def _filled(word: Word) -> Word:
    """With what the tables say of it."""
    if plain := table("comparisons").get(word.text):
        return word._replace(text=plain, degree="most" if word.text.endswith("st") else "more")
    if word.role == "strength":
        low, high = map(float, table("strengths")[word.text].split(" to "))
        return word._replace(abv=(low, high))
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
        kinds = {word.role for word in words[:length]}
        telling = "unknown" in kinds or (length > 1 and cued and kinds & {"note", "hint"})
        listed = " ".join(word.text for word in words[:length]) in table("brands")
        if (telling or listed) and not kinds & {"stop", "strength", "or", "but"}:
            yield words[:length]


def _named(name: str, known: Sequence[Matcher], cued: bool) -> Drink | None:
    def candidates() -> Iterator[Drink]:
        yield from (m[row] for m in known if (row := m.find(Drink(name=name))) != NO_MATCH)
        if style := table("brands").get(fold(name)):
            yield Drink(name=name, style=style)
        if cued:  # "like Heady"
            beers = (matcher[row] for matcher in known for row in matcher.search(name, 5))
            yield from (b for b in beers if name_key(b.name).startswith(f"{name_key(name)} "))

    return next((b for b in candidates() if place(b.style) or guess_style(b.name, b.abv)), None)


def _paired(words: list[Word]) -> Iterator[Word]:
    """With a slip in a phrase of two words put right, as in "non alchoholic"."""
    at = 0
    while at < len(words):
        pair = [word.text for word in words[at : at + 2] if word.text and not word.beer]
        slipped = len(pair) == 2 and [w.role for w in words[at : at + 2]].count("unknown") == 1
        meant = (respelled(" ".join(pair)) or "").split() if slipped else []
        found = list(_cut(meant, hinting=False)) if len(meant) == 2 else []
        kept = {w.text for w in words[at : at + 2] if w.role not in ("unknown", "filler")}
        whole = len(found) == 1 and found[0].role in CONTENT and bool(kept.intersection(meant))
        yield found[0] if whole else words[at]
        at += 1 + whole


def _mended(word: Word, hinting: bool) -> Word:
    """An unknown word as small talk, or as the one that it is a form of or a slip away from."""
    if word.role != "unknown" and not (word.role == "note" and word.text.endswith(_BENT)):
        return word
    if word.text in table("small talk"):
        return word._replace(role="filler", meaning=())
    for stem, degree in stems(word.text):
        return next(_cut([stem], hinting))._replace(shown=word.shown, degree=degree)
    meant = respelled(word.text) if word.role == "unknown" else None
    return next(_cut(meant.split(), hinting)) if meant else word
