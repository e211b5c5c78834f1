"""The terms whose sum is a rating, as columns of a regression."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.names import brewery_key
from nextpour.beer.styles import Style, guess_style, place, style_words, vocabulary
from nextpour.beer.words import fold
from nextpour.drinker.regression import Design


class NameTag(NamedTuple):
    """What a name gives away beyond its style: barrels, coffee, fruit and the like."""

    plural: str
    words: frozenset[str]
    general: frozenset[str]  # those of its words that stand for them all
    flavouring: bool  # something added to the beer
    billing: bool  # how the beer is sold, which tells nothing of what is in it


def _tag(plural: str, words: str, flavouring: bool = True, billing: bool = False) -> NameTag:
    """In `words`, the general ones come before a colon."""
    general, _, others = (frozenset(side.split()) for side in words.rpartition(":"))
    return NameTag(plural, general | others, general, flavouring, billing)


NAME_TAGS = (
    _tag(
        "barrel-aged beers",
        "barrel barrels ba oak oaked oaky: bourbon bba whisky whiskey rum cognac brandy foeder",
        flavouring=False,
    ),
    _tag("coffee beers", "coffee: espresso mocha latte cappuccino java macchiato cafe kaffe"),
    _tag("chocolate beers", "chocolate chocolatey choc: cocoa cacao fudge brownie"),
    _tag(
        "dessert beers",
        "dessert: vanilla maple marshmallow cake cheesecake pie cookie caramel toffee donut "
        "doughnut pastry cobbler crumble sundae milkshake smoothie tiramisu",
    ),
    _tag("nutty beers", "nutty: coconut peanut hazelnut pecan almond pistachio macadamia"),
    _tag(
        "berry beers",
        "berry berries: raspberry strawberry blueberry blackberry cranberry blackcurrant currant "
        "cherry cherries kriek framboise cassis",
    ),
    _tag(
        "beers with tropical or stone fruit",
        "tropical: mango pineapple guava passion passionfruit papaya peach apricot plum lychee",
    ),
    _tag(
        "citrus beers",
        "citrus citrusy: lemon lime orange grapefruit tangerine yuzu mandarin clementine lemonade",
    ),
    _tag(
        "spiced beers",
        "spice spiced spicy: ginger cinnamon chai chili chilli habanero jalapeno pepper pumpkin",
    ),
    _tag("smoked beers", "smoke smoked smoky smokey: rauch rauchbier peat peated"),
    _tag("double dry-hopped beers", "ddh: tdh", flavouring=False),
    _tag(
        "beers named for their hops",
        "citra mosaic galaxy nelson simcoe amarillo sabro strata motueka riwaka nectaron cryo",
        flavouring=False,
    ),
    _tag(
        "special releases",
        "reserve reserva anniversary vintage cuvee blend grand limited edition "
        + " ".join(map(str, range(2000, 2050))),
        flavouring=False,
    ),
    _tag(
        "beers billed as light, premium or export",
        "light lite premium original export ice",
        flavouring=False,
        billing=True,
    ),
)
TAG_OF = {word: number for number, tag in enumerate(NAME_TAGS) for word in tag.words}


NO_STYLE = -1
USUAL_ABV = 6.0
DEPTH = 4  # of the style tree
WORDS = 4  # that count, of a style and of a name
_BANDS = np.log(np.array([3.5, 4.7, 6.0, 7.5, 9.5, 12.5]) / USUAL_ABV)
_DAWN = 0.25  # an evening lasts until 6 in the morning
_NEXT_KNOT = 1 << 20
_YEAR = 365.2425
SEASONS = ("winter", "spring", "summer", "autumn")

# Each term appears once for each column or slot that it fills.
BEER_DENSE = (
    *("level", "strength"),
    *["strength band"] * len(_BANDS),
    *["name tag"] * len(NAME_TAGS),
)
BEER_KEYED = (
    *("family", "style", *["substyle"] * (DEPTH - 2)),
    *["style word"] * WORDS,
    *["name word"] * WORDS,
    *("brewery", "brewery by family", "brewery by style"),
    *("series", "family by strength", "family by flavouring"),
)
# Days between the knots of each drifting term, and whether it lasts beyond the history's end.
_DRIFTS = {
    "months": (60.0, False),
    "years": (700.0, True),
    "family drift": (700.0, True),
}
KEYED = (*BEER_KEYED, *_DRIFTS, *_DRIFTS, "evening", "brewery by evening")
STRENGTH_COLUMN = BEER_DENSE.index("strength")
TAG_COLUMNS = np.flatnonzero(np.array(BEER_DENSE) == "name tag")
BREWERY_SLOT = KEYED.index("brewery")
_FLAVOURINGS = sum(1 << number for number, tag in enumerate(NAME_TAGS) if tag.flavouring)


def code(text: str) -> int:
    """A key for `text` that is the same in every process; 0 for no text."""
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest()) if text else 0


_SALTS = np.array([code(term) for term in KEYED])
_WIDTHS = np.array([width for width, _ in _DRIFTS.values()])
_LEAST_AGES = np.array([0 if lasts else -np.inf for _, lasts in _DRIFTS.values()])
_word_code = lru_cache(maxsize=16384)(code)


@cache
def styles() -> list[Style]:
    """The vocabulary by number."""
    return list(vocabulary().values())


@cache
def style_numbers() -> Mapping[str, int]:
    return {key: number for number, key in enumerate(vocabulary())}


def style_number(style: Style | None) -> int:
    return style_numbers()[style.key] if style else NO_STYLE


@cache
def lineages() -> Ints:
    """For each style, and last for no style, its kin's numbers from the family down."""
    table = np.full((len(vocabulary()) + 1, DEPTH), NO_STYLE)
    for row, style in zip(table, styles(), strict=False):
        kin = [style_numbers()[member.key] for member in style.lineage[:DEPTH]]
        row[: len(kin)] = kin
    return table


@cache
def usual_strengths() -> Floats:
    strengths = [style.abv for style in styles()]
    return np.array([*strengths, USUAL_ABV])


def _strength(abv: Floats) -> Floats:
    strength: Floats = np.log(abv.clip(2.5, 15) / USUAL_ABV)
    return strength


def _word_codes(words: Sequence[str]) -> list[int]:
    return [*map(_word_code, words[:WORDS]), *[0] * (WORDS - len(words))]


def _tag_bits(words: Sequence[str]) -> int:
    return sum({1 << TAG_OF[word] for word in words if word in TAG_OF})


@lru_cache(maxsize=4096)
def _style_codes(number: int, text: str) -> tuple[int, list[int]]:
    """The style's own words come first, so that every spelling of it shares them."""
    own = frozenset() if number == NO_STYLE else styles()[number].words
    words = [*sorted(own), *sorted(style_words(text) - own)]
    return _tag_bits(fold(text).split()), _word_codes(words)


@lru_cache(maxsize=16384)
def _codes(name: str, brewery: str, style: str, abv: float | None) -> tuple[int, ...]:
    """Style number, name tags as bits, and the keys of style words, name words and brewery."""
    number = style_number(place(style) or guess_style(name, abv))
    tags, wording = _style_codes(number, style)
    words = fold(name).split()
    telling = [word for word in dict.fromkeys(words) if len(word) > 2]
    maker = _word_code(brewery_key(brewery))
    return number, tags | _tag_bits(words), *wording, *_word_codes(telling), maker


def drink_codes(drinks: Sequence[Drink]) -> Ints:
    """What the drinks' words say, a row each. The first column is the style's number."""
    found = [_codes(d.name or "", d.brewery or "", d.style or "", d.abv) for d in drinks]
    return np.array(found, np.int64).reshape(len(drinks), 2 * WORDS + 3)


def beer_design(codes: Ints, abv: Floats) -> Design:
    """The terms that do not change with time."""
    style, tags, brewery = codes[:, 0], codes[:, 1:2], codes[:, -1:]
    kin, usual = lineages()[style] + 1, usual_strengths()[style, None]
    strength = _strength(np.where(abv[:, None] > 0, abv[:, None], usual))  # 0 is mostly unknown
    dense = [
        np.ones_like(strength),
        strength,
        np.exp(-(((strength - _BANDS) / 0.25) ** 2)),
        (tags >> np.arange(len(NAME_TAGS))) & 1,
    ]
    family, named, first_word = kin[:, :1], brewery != 0, codes[:, 2 + WORDS, None]
    slots = [  # keys and values, in the order of BEER_KEYED
        (kin, kin != 0),
        (codes[:, 2:], codes[:, 2:] != 0),
        (brewery + kin[:, :2], named & (kin[:, :2] != 0)),
        (brewery + first_word, named & (first_word != 0)),
        (family, (family != 0) * (strength - _strength(usual))),
        (family, (family != 0) & (tags & _FLAVOURINGS != 0)),
    ]
    keys, values = (np.concatenate(side, axis=1) for side in zip(*slots, strict=True))
    return Design(np.concatenate(dense, axis=1), keys + _SALTS[: len(BEER_KEYED)], values)


def with_time(beers: Design, extra: Sequence[Floats], days: Floats, latest: float) -> Design:
    """`beers` with `extra` dense columns, and the terms that drift up to the `latest` day.

    A drifting term passes smoothly from one knot to the next. An unknown day has none.
    """
    dated = np.isfinite(days - latest)[:, None]
    age = np.where(dated, latest - days[:, None], 0)
    knot, onward = np.divmod(np.maximum(age, _LEAST_AGES) / _WIDTHS, 1)
    knots, present = knot.astype(np.int64) * _NEXT_KNOT, dated.repeat(len(_DRIFTS), axis=1)
    knots[:, -1] += beers.keys[:, 0]
    present[:, -1] &= beers.values[:, 0] != 0
    evening = np.where(dated, np.floor(days[:, None] - _DAWN), 0).astype(np.int64)
    brewery = slice(BREWERY_SLOT, BREWERY_SLOT + 1)
    slots = [
        (beers.keys - _SALTS[: len(BEER_KEYED)], beers.values),
        (knots, present * np.cos(onward * (np.pi / 2))),
        (knots + _NEXT_KNOT, present * np.sin(onward * (np.pi / 2))),
        (evening, dated),
        (evening + beers.keys[:, brewery], dated * beers.values[:, brewery]),
    ]
    keys, values = (np.concatenate(side, axis=1) for side in zip(*slots, strict=True))
    return Design(np.column_stack([beers.dense, *extra]), keys + _SALTS, values)


def time_of_year(days: Floats) -> Floats:
    """The cosine and sine of the date, which are 1 and 0 at New Year; zeros if it is unknown."""
    angle = days * (2 * np.pi / _YEAR)
    return np.where(np.isnan(days), 0, [np.cos(angle), np.sin(angle)]).T


def season_of(days: Floats | float) -> Ints:
    """Positions in SEASONS, which are the northern ones. Winter starts with December."""
    return np.asarray((days + 31) % _YEAR // (_YEAR / 4)).astype(np.intp)
