"""Words such as "dark, but not too strong", read into preferences that a drink can fit.

A wish is what someone says, and a `Preference` is one like or dislike that is read from it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nextpour.arrays import Floats
from nextpour.beer.diets import DIETS
from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.beer.styles import Style, guess_style, place, styles_in, vocabulary
from nextpour.beer.traits import PLENTY, STRENGTH, TRAITS, abv_at, strength_level, traits_of
from nextpour.beer.words import BROAD, FILLER, ORIGIN, lexicon, weight
from nextpour.drinker.conditions import (
    AllOf,
    AnyOf,
    Condition,
    Mention,
    OfStyle,
    Phrase,
    Priced,
    Range,
    Resembles,
    StyleWord,
    ranges_in,
    with_ranges,
)
from nextpour.drinker.wish_grammar import Clause, clauses_of
from nextpour.drinker.wish_vocabulary import hints, table
from nextpour.drinker.wish_words import CONTENT, Word, words_of
from nextpour.errors import InputError
from nextpour.flavour import lexicon as tasting
from nextpour.text import listed

if TYPE_CHECKING:
    from nextpour.models.model import Model

Phrases = str | Sequence[str] | None

_LONGEST = 2000  # characters
_BOUND = re.compile(r"([a-z]+)(?:([<>])=([\d.]+))?")
_CHEAP = 0.25  # of a menu
_COMPARED = 3.0  # how much "but weaker" counts beside the likeness
_CLOSE = 0.5  # of the best fit in a catalogue's reviews
# In steps of a trait:
_VERY, _HIGHEST, _SLIGHTLY, _MARGIN, _STEP, _SLACK = 1.0, 3.5, 0.75, 0.5, 0.3, 1.5
_TOO_MUCH = 3.25  # of what was also asked for, as in "sour, but not too sour"


@dataclass(frozen=True, eq=False)
class Preference:
    words: str  # those that play a part
    liked: bool
    condition: Condition  # what is liked or disliked
    gloss: str = ""  # what the words were taken to mean, where that is not plain
    of_style: bool = False  # it names a style
    of_traits: bool = False  # it names nothing but qualities
    hedge: str = ""  # for a mild dislike: "not too", "light on" and the like
    required: bool = False  # a like that holds beside the others, and is no choice among them
    extreme: Range | None = None  # "the strongest": the further into it, the better
    optional: bool = False  # a like that only decides among the drinks that fit the others

    @property
    def of_price(self) -> bool:
        return isinstance(self.condition, Priced)

    def __str__(self) -> str:
        denial = self.hedge or ("not" if self.of_traits and self.words[-1] != "s" else "no")
        denial = "nothing" if denial == "no" and self.words.startswith("like ") else denial
        return self.words if self.liked else f"{denial} {self.words}"


class Reading(NamedTuple):
    preferences: list[Preference]
    diets: list[str]  # of DIETS, or for an allergy such as "no nuts"
    unread: list[str]  # words that play no part


def read_wishes(
    given: Phrases,
    liked: bool = True,
    model: "Model | None" = None,
    known: Sequence[Matcher] = (),
    *,
    strict: bool = False,
) -> Reading:
    """`strict` is for things to avoid: an ingredient must be stated, and any word may be one."""
    text = given if isinstance(given, str) else ";".join(given or ())
    if len(text) > _LONGEST:
        raise InputError(f"A wish has {len(text):,} characters.", f"Keep it to {_LONGEST:,}.")
    reading, builder = Reading([], [], []), _Builder(model, strict)
    if not text:
        return reading
    for clause in clauses_of(words_of(text, known, strict), liked, strict):
        if not clause.liked:
            clause.words = [_literal(word, clause.allergy) for word in clause.words]
        clause.words = [
            word for word in clause.words if not _took_diet(word, clause, reading, strict)
        ]
        if clause.allergy and clause.words and not strict:
            reading.diets.append(" ".join(["no", *(word.shown for word in clause.words)]))
        else:
            reading.preferences.extend(builder.preferences(clause, reading.unread))
    return reading._replace(preferences=_moderated(reading.preferences))


def _literal(word: Word, allergy: bool) -> Word:
    """A hint that is denied: "no whisky" is of a flavour, and "no fish" of no dish."""
    if word.role != "hint":
        return word
    plain, *more = words_of(word.shown, hinting=False)[:-1]
    if not more and plain.text == word.text and plain.role in ("quality", "style", "note"):
        return plain
    return word._replace(role="unknown") if allergy or word.is_setting else word


def _took_diet(word: Word, clause: Clause, reading: Reading, strict: bool) -> bool:
    alone = not clause.liked and not any(other.is_noun for other in clause.words)
    diet = table("diets when denied").get(word.text) if alone else None
    if diet not in DIETS and (strict or clause.hedge):
        diet = None  # an ingredient, to be looked for as any other is
    if diet := diet or (table("diets").get(word.text) if clause.liked else None):
        reading.diets.append(diet)
    return bool(diet)


def _moderated(preferences: list[Preference]) -> list[Preference]:
    liked = [
        found
        for preference in preferences
        if preference.liked
        for found in ranges_in(preference.condition)
    ]
    wanted = {found.trait for found in liked if found.low >= PLENTY}

    def raised(found: Range) -> Range:
        return replace(found, low=_TOO_MUCH) if found.trait in wanted and found.low > 0 else found

    if not any(w.liked and not (w.optional or w.required) for w in preferences):
        preferences = [replace(w, optional=w.of_price) for w in preferences]  # hints must lead
    return [
        replace(w, condition=with_ranges(w.condition, raised)) if w.hedge else w
        for w in preferences
    ]


@dataclass(frozen=True)
class _Builder:
    """Turns the words of a clause into conditions."""

    model: "Model | None"
    strict: bool

    def preferences(self, clause: Clause, unread: list[str]) -> Iterator[Preference]:
        if clause.words and clause.words[0].role in ("hint", "price") and not self.strict:
            yield self._optional(clause)
            return
        clause.words = _with_reference(clause)
        words = [word for word in clause.words if word.role in CONTENT]
        roles = [word.role for word in clause.words]
        compares = "beer" in roles and any(
            w.is_graded and w.degree in ("more", "less") for w in words
        )
        if "than" in roles and not compares:  # only a drink has figures to compare with
            after = clause.words[roles.index("than") :]
            unread.append(" ".join(word.shown for word in after))
            words = [word for word in words if word not in after]
            clause.words, roles = clause.words[: -len(after)], roles[: -len(after)]
        allergen = self.strict and len(words) == 1 and words[0].text in table("allergens")
        style, naming = _style_named([] if allergen else words, joined="filler" in roles)
        parts = [self._of_style(style, naming)] if style else []
        used, idle = list(naming), list[Word]()
        others = clause.words  # in "a lighter stout", the style is what is compared with
        if style:
            others = [*others, Word("", "", "beer", beer=Drink(style=style.name))]
        for word in words:
            if word not in naming:
                part = self._condition(word, others, narrowing=style is not None)
                (used if part else idle).append(word)
                parts += [part] if part else []
        unread += [" ".join(word.shown for word in idle)] if idle else []
        if not parts:
            return
        condition = parts[0] if len(parts) == 1 else AllOf(tuple(parts))
        extremes = [
            ranges_in(_graded(self._quality(w.text), w.degree, []))
            for w in used
            if w.degree in ("most", "least") and w.role == "quality"
        ]
        yield Preference(
            words=_said(clause.words, used),
            liked=clause.liked,
            condition=condition
            if clause.liked or "than" in roles
            else with_ranges(condition, _widened),
            gloss=_gloss(used, condition) if clause.liked and not style else "",
            of_style=style is not None or any(word.text in ("sour", "sours") for word in used),
            of_traits=not style
            and ("than" in roles or all(w.role in ("quality", "strength") for w in used)),
            hedge=clause.hedge,
            required=clause.liked
            and not style
            and ("than" in roles or all(word.role == "strength" for word in used)),
            extreme=extremes[0][0] if extremes and extremes[0] and clause.liked else None,
        )

    def _optional(self, clause: Clause) -> Preference:
        """For a price, or a hint such as "curry"."""
        word = clause.words[0]
        if word.role == "price":
            side = table("prices")[word.text]
            dear = side.startswith("dear") == (clause.liked and word.degree != "least")
            utmost = clause.liked and (side.endswith("est") or word.degree in ("most", "least"))
            said = ("dear" if dear else "cheap") + "est" * utmost
            return Preference(said, True, Priced(dear, 0 if utmost else _CHEAP), optional=True)
        meaning = hints()[word.text]
        clauses = clauses_of(words_of(meaning, hinting=False), True, False)
        choices = tuple(one.condition for c in clauses for one in self.preferences(c, []))
        gloss = listed(meaning.split(", "), "or")
        return Preference(word.shown, clause.liked, AnyOf(choices), gloss, optional=clause.liked)

    def _of_style(self, style: Style, naming: list[Word]) -> Condition:
        """Under it in the tree, or else all that its words say: a hazy double IPA is a hazy IPA."""
        nouns = [word.text for word in naming if word.is_noun]
        styles = [style, *(styles_in(" ".join(nouns))[1:] if len(nouns) > 1 else ())]
        choices: list[Condition] = [OfStyle(one) for one in styles]
        said = [word for one in naming for word in one.meaning if weight((word,)) > FILLER]
        if any(weight((word,)) >= BROAD for word in said):
            choices.append(AllOf(tuple(map(self._style_word, said))))
        return AnyOf(tuple(choices))

    def _style_word(self, word: str) -> Condition:
        if word in table("qualities") and word not in ("bitter", "mild", "chocolate"):
            return self._quality(word)
        return StyleWord(word) if weight((word,)) >= BROAD else self._mention(word)

    def _condition(self, word: Word, others: list[Word], narrowing: bool) -> Condition | None:
        """None for a word that can play no part."""
        if self.strict and word.text in table("allergens"):
            return self._choices(table("allergens")[word.text])
        if word.beer:
            return self._resembling(word, others)
        if word.role == "strength":
            return Range(STRENGTH, *map(float, strength_level(np.array(word.abv))))
        stated = (narrowing or self.strict) and word.text in _STATED
        if word.degree == "least" and not word.is_graded:
            return None
        if word.role == "quality" and (not stated or word.degree == "least"):
            return _graded(self._quality(word.text), word.degree, others)
        if word.role in ("unknown", "diet", "price"):
            return Phrase(frozenset(word.text.split())) if self.strict else None
        if word.meaning and weight(word.meaning) <= ORIGIN:
            # A menu seldom says that a saison is French, so that cannot be asked of it.
            idle = narrowing or weight(word.meaning) == FILLER
            return None if idle else StyleWord(word.meaning[0])
        return self._mention(word.meaning[0] if word.meaning else word.text, narrowing)

    def _resembling(self, word: Word, others: list[Word]) -> Condition:
        assert word.beer
        if any(other.role == "than" for other in others):
            return Range(STRENGTH)  # any drink: the beer is only what another word compares with
        style, traits = _style_and_traits(word)
        qualities = [other for other in others if other.role == "quality"]
        for other in qualities:
            traits[[found.trait for found in ranges_in(self._quality(other.text))[:1]]] = np.nan
        return Resembles(traits, style.family, _SLACK * bool(qualities))

    def _quality(self, text: str) -> Condition:
        return self._choices(table("qualities")[text])

    def _choices(self, meaning: str) -> Condition:
        choices = [tuple(map(self._atom, choice.split())) for choice in meaning.split("|")]
        return AnyOf(tuple(map(AllOf, choices)))

    def _atom(self, text: str) -> Condition:
        if text[0] in "@=":
            return OfStyle(vocabulary()[text[1:]]) if text[0] == "@" else self._mention(text[1:])
        name, side, figure = _BOUND.findall(text)[0]
        bound = float(figure or PLENTY)
        bound = float(strength_level(bound)) if name == "strength" else bound
        return Range(TRAITS.index(name), **{"high" if side == "<" else "low": bound})

    def _mention(self, text: str, stated: bool = False) -> Condition:
        """An ingredient that narrows a style must be `stated`, and not merely tasted."""
        word = Word(text, text, "note", lexicon().meanings.get(text.replace("-", " "), ()))
        word = word._replace(text=text.replace("-", " "))
        # A note may stand for several ingredients, as one does for Citra and Mosaic, and
        # "dry hopped" is neither dry nor merely hoppy.
        tasted = "-" not in text and (word.tags or not word.is_ingredient)
        notes = frozenset(tasting.lexicon().notes_in(text) if tasted else ())
        model, reviewed = None if stated or self.strict else self.model, None
        if model and model.flavours and (fit := model.flavours.search(word.text)) is not None:
            reviewed = np.append(fit > _CLOSE * fit.max(), False) & (model.rater_counts > 0)
        mention = Mention(text, word.tags, notes, reviewed)
        return AnyOf((mention, StyleWord(text))) if word.meaning else mention


# Qualities that are ingredients too. Any stout may taste of chocolate, but few have any.
_STATED = ("chocolate", "caramel", "toffee", "banana", "salt", "pastry", "smoked", "spiced")


def _with_reference(clause: Clause) -> list[Word]:
    """With the style in "darker than a lager" or "like a stout but sour" as a typical beer."""
    words = clause.words
    marks = [word.role if word.role == "than" else word.shown for word in words]
    if "than" in marks:
        part = words[marks.index("than") :]
    else:
        part = words[: marks.index("but")] if clause.likened and "but" in marks else []
    style, naming = _style_named([word for word in part if word.role in CONTENT], joined=False)
    if style is None or any(word.beer for word in words):
        return words
    beer = Word("", " ".join(word.shown for word in naming), "beer", beer=Drink(style=style.name))
    return [beer if w is naming[0] else w for w in words if w is naming[0] or w not in naming]


def _style_named(words: list[Word], joined: bool) -> tuple[Style | None, list[Word]]:
    """The style that some of the words name, and those words."""
    words = [word for word in words if word.meaning and not word.degree]
    nouns = [word for word in words if word.is_noun]
    style = place(" ".join(word.text for word in words))
    if style and nouns and not any(_names(word, style) for word in nouns):
        style = place(" ".join(word.text for word in nouns))
    naming = [word for word in words if style and (word.is_noun or _names(word, style))]
    if style is None or not naming:
        return None, []
    # "Coffee" and "smoked" are flavours, and "dark" a colour, but "pale ale" is a style,
    # as "pale but strong" is not.
    loose = all(word.role == "quality" or word.is_ingredient for word in naming)
    is_ale = any("ale" in word.meaning for word in naming)
    vague = loose and (len(naming) == 1 or joined)
    if not nouns and (vague or (is_ale and style.family.key == "lager")):
        return None, []
    style = place(" ".join(word.text for word in naming))
    return (style, naming) if style else (None, [])


def _names(word: Word, style: Style) -> bool:
    """A vanilla stout is filed under flavoured stout, but "vanilla" does not name that style."""
    if weight(word.meaning) == FILLER:
        return True
    kin = style.lineage
    names = [s.words for s in kin] if word.is_ingredient else [n for s in kin for n in s.spellings]
    return frozenset().union(*names).issuperset(word.meaning)


def _style_and_traits(word: Word) -> tuple[Style, Floats]:
    assert word.beer
    style = place(word.beer.style) or guess_style(word.beer.name, word.beer.abv)
    assert style
    return style, traits_of([word.beer._replace(name=None)], [style])[0]


def _graded(quality: Condition, degree: str, others: list[Word]) -> Condition:
    """A quality with "very" or "slightly", or more of it than a named beer has."""
    beer = next((other for other in others if other.beer), None)
    than = any(other.role == "than" for other in others)
    ranges = ranges_in(quality)
    if degree in ("more", "less") and beer and ranges:
        trait, sign = ranges[0].trait, 1 if np.isfinite(ranges[0].low) == (degree == "more") else -1
        own = _style_and_traits(beer)[1][trait]
        furthest = np.inf if than or not beer.shown else _SLACK
        low, high = sorted((own + sign * _STEP, own + sign * furthest))
        return Range(trait, low, high, _COMPARED)
    if degree in ("less", "least") and ranges:
        trait, low, high = ranges[0].trait, ranges[0].low, ranges[0].high
        return Range(trait, high=low) if np.isfinite(low) else Range(trait, low=high)

    def very(found: Range) -> Range:
        if found.low >= PLENTY:
            return replace(found, low=max(found.low, min(found.low + _VERY, _HIGHEST)))
        return replace(found, high=found.high - _MARGIN * (found.high > _VERY))

    def slightly(found: Range) -> Range:
        if found.low < PLENTY:
            return found
        return Range(found.trait, found.low - _SLIGHTLY, found.low + _SLIGHTLY)

    change = {"very": very, "slightly": slightly}.get(degree)
    return with_ranges(quality, change) if change else quality


def _widened(found: Range) -> Range:
    """Who wants nothing dark does not want what is nearly so."""
    if found.low <= PLENTY or np.isfinite(found.high):
        return found
    return replace(found, low=max(found.low - _MARGIN, PLENTY))


def _said(words: list[Word], used: list[Word]) -> str:
    """The words that play a part, with those that join them."""
    said: list[str] = []
    joiner = ""
    for word in words:
        if word.role == "filler":
            joiner = word.shown
        elif word in used:
            inflected = word.degree in ("more", "most") and word.shown.casefold() != word.text
            graded = word.role == "quality" and not inflected
            if word.degree in ("more", "less") and any(w.beer for w in words[: words.index(word)]):
                joiner = "but"
            like = "than" if any(other.role == "than" for other in words) else "like"
            before = like if word.beer else word.degree * bool(graded)
            said += [joiner * bool(said), before, word.shown]
            joiner = ""
    return " ".join(filter(None, said))


def _gloss(used: list[Word], condition: Condition) -> str:
    """The facts of a named beer, or the strength that a word such as "light" stands for."""
    if beer := next((word.beer for word in used if word.beer), None):
        facts = (beer.style, "" if beer.abv is None else f"{beer.abv:g}%")
        return ", ".join(filter(None, facts)) if beer.name else ""
    ranges = [found for found in ranges_in(condition, musts=True) if found.trait == STRENGTH]
    if not ranges or any(word.role == "strength" and not word.text for word in used):
        return ""
    low, high = max(found.low for found in ranges), min(found.high for found in ranges)
    low, high = (-np.inf if abv_at(low) <= 0 else low), (np.inf if abv_at(high) >= 70 else high)
    if low > high:
        return ""
    if np.isfinite(low) and np.isfinite(high):
        return f"{abv_at(low):g} to {abv_at(high):g}%"
    return f"{abv_at(low):g}% or more" if np.isfinite(low) else f"up to {abv_at(high):g}%"
