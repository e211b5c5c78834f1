"""Whether a drink suits a diet, by what its menu states and by what such drinks are made of."""

from enum import Enum, auto

from nextpour.beer.drink import Drink
from nextpour.beer.styles import Style, guess_style, place
from nextpour.beer.words import BROAD, DRINK, affirmed_words, fold, label_words, lexicon, word_set

DIETS = ("vegan", "gluten-free", "lactose-free")

_GRAINLESS = word_set("cider mead hard-seltzer hop-water")
_WITH_GRAIN = word_set("braggot graff malt-beverage snakebite malt barley ale")
_PLANTS_ONLY = word_set("hard-seltzer hop-water")  # cider, like beer, may be fined with gelatine
_USUALLY_LACTOSE = word_set(
    "milk-stout imperial-milk-stout pastry-stout imperial-pastry-stout white-stout "
    "milkshake-ipa imperial-milkshake-ipa smoothie-sour"
)
_DAIRY = word_set("milk milkshake dairy lassi yoghurt yogurt whey laktose")
# In a name these mostly mean lactose. In a description they are only tasting notes.
_DESSERTS = word_set(
    "shake smoothie pastry latte cheesecake creamsicle sundae gelato custard tiramisu eggnog"
)
_ANIMAL = word_set("honey oyster bacon isinglass gelatin gelatine")


class Suits(Enum):
    YES = auto()
    NO = auto()
    UNKNOWN = auto()


def suits(drink: Drink, diet: str) -> Suits:
    """A mark against the diet decides, then a mark for it, and then the kind of drink."""
    style = place(drink.style) or guess_style(drink.name, drink.abv)
    judge = {"vegan": _vegan, "gluten-free": _gluten_free, "lactose-free": _lactose_free}[diet]
    return judge(drink, style, label_words(drink.name) | label_words(drink.style))


def small_print(drink: Drink) -> frozenset[str]:
    """The words of its description, and of its line apart from the brewery's name."""
    line = (drink.line or "").replace(drink.brewery or "\0", " ", 1)
    return affirmed_words(drink.description) | affirmed_words(line)


def _is_of(style: Style | None, keys: frozenset[str]) -> bool:
    return any(kin.key in keys for kin in style.lineage) if style else False


def _is_by_nature(style: Style | None, keys: frozenset[str], label: frozenset[str]) -> bool:
    """A "Cider Barrel Saison" is filed under cider, but it names a beer too."""
    names_beer = any(BROAD <= lexicon().weights.get(word, 0) < DRINK for word in label - {"wild"})
    with_grain = label & _WITH_GRAIN or _is_of(style, _WITH_GRAIN)
    return _is_of(style, keys) and not (names_beer or with_grain)


def _gluten_free(drink: Drink, style: Style | None, label: frozenset[str]) -> Suits:
    if {"contains-gluten", "gluten-reduced"} & {*drink.diet} or {"gluten", "reduced"} <= label:
        return Suits.NO
    stated = "gluten-free" in drink.diet or "gluten-free" in label_words(drink.style)
    return Suits.YES if stated or _is_by_nature(style, _GRAINLESS, label) else Suits.UNKNOWN


def _lactose_free(drink: Drink, style: Style | None, label: frozenset[str]) -> Suits:
    if "contains-lactose" in drink.diet:
        return Suits.NO
    if {"lactose-free", "vegan"} & {*drink.diet}:
        return Suits.YES
    title = fold(f"{drink.name or ''} {drink.style or ''}").replace("cream ale", "")
    named = label & _DESSERTS or "cream" in title.split()
    if named or (label | small_print(drink)) & _DAIRY or _is_of(style, _USUALLY_LACTOSE):
        return Suits.NO
    return Suits.YES if style else Suits.UNKNOWN


def _vegan(drink: Drink, style: Style | None, label: frozenset[str]) -> Suits:
    if {"not-vegan", "contains-lactose"} & {*drink.diet}:
        return Suits.NO
    if "vegan" in drink.diet:
        return Suits.YES
    animal = label & _ANIMAL or _is_of(style, word_set("mead"))
    if animal or _lactose_free(drink, style, label) is Suits.NO:
        return Suits.NO
    plain = _is_by_nature(style, _PLANTS_ONLY, label) and not small_print(drink) & _ANIMAL
    return Suits.YES if plain else Suits.UNKNOWN
