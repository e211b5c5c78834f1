"""What a beer's name gives away beyond its style: barrels, coffee, fruit and the like."""

from typing import NamedTuple


class Touch(NamedTuple):
    plural: str
    words: frozenset[str]
    general: frozenset[str]  # those of its words that stand for them all
    flavouring: bool  # something added to the beer
    billing: bool  # how the beer is sold, which tells nothing of what is in it


def _touch(plural: str, words: str, flavouring: bool = True, billing: bool = False) -> Touch:
    """In `words`, the general ones come before a colon."""
    general, _, others = (frozenset(side.split()) for side in words.rpartition(":"))
    return Touch(plural, general | others, general, flavouring, billing)


TOUCHES = (
    _touch(
        "barrel-aged beers",
        "barrel barrels ba oak oaked oaky: bourbon bba whisky whiskey rum cognac brandy foeder",
        flavouring=False,
    ),
    _touch("coffee beers", "coffee: espresso mocha latte cappuccino java macchiato cafe kaffe"),
    _touch("chocolate beers", "chocolate chocolatey choc: cocoa cacao fudge brownie"),
    _touch(
        "dessert beers",
        "dessert: vanilla maple marshmallow cake cheesecake pie cookie caramel toffee donut "
        "doughnut pastry cobbler crumble sundae milkshake smoothie tiramisu",
    ),
    _touch("nutty beers", "nutty: coconut peanut hazelnut pecan almond pistachio macadamia"),
    _touch(
        "berry beers",
        "berry berries: raspberry strawberry blueberry blackberry cranberry blackcurrant currant "
        "cherry cherries kriek framboise cassis",
    ),
    _touch(
        "beers with tropical or stone fruit",
        "tropical: mango pineapple guava passion passionfruit papaya peach apricot plum lychee",
    ),
    _touch(
        "citrus beers",
        "citrus citrusy: lemon lime orange grapefruit tangerine yuzu mandarin clementine lemonade",
    ),
    _touch(
        "spiced beers",
        "spice spiced spicy: ginger cinnamon chai chili chilli habanero jalapeno pepper pumpkin",
    ),
    _touch("smoked beers", "smoke smoked smoky smokey: rauch rauchbier peat peated"),
    _touch("double dry-hopped beers", "ddh: tdh", flavouring=False),
    _touch(
        "beers named for their hops",
        "citra mosaic galaxy nelson simcoe amarillo sabro strata motueka riwaka nectaron cryo",
        flavouring=False,
    ),
    _touch(
        "special releases",
        "reserve reserva anniversary vintage cuvee blend grand limited edition "
        + " ".join(map(str, range(2000, 2050))),
        flavouring=False,
    ),
    _touch(
        "beers billed as light or premium",
        "light lite premium original export ice",
        flavouring=False,
        billing=True,
    ),
)
TOUCH_OF = {word: number for number, touch in enumerate(TOUCHES) for word in touch.words}
