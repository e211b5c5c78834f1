import pytest

import nextpour
from nextpour.beer.drink import Drink
from nextpour.reading.tables import ReadReport
from tests.drinker.conftest import invent, menu  # noqa: F401


@pytest.fixture
def bar():
    """A priced menu, as rows."""
    rows = [
        ("Dairy Lane", "Milk Stout", 6, 8, ()),
        ("Mango Tango", "Gose", 5, 14, ("contains-lactose",)),
        ("Thick Air", "Hazy Double IPA", 8.2, 10, ("vegan",)),
        ("Long Day", "Session IPA", 4.7, 6, ("vegan", "gluten-free")),
        ("Deep Cellar", "Imperial Stout", 12, 18, ()),
        ("Hazelnut Harbour", "Imperial Stout", 11.5, 9, ()),
        ("Old Anvil", "Barleywine", 11, 12, ()),
        ("First Light", "Pilsner", 5, 5, ()),
        ("Windfall", "Dry Cider", 6, None, ()),
    ]
    drinks = [
        Drink(name=name, style=style, abv=abv, price=price, currency="$", diet=diet, section="Tent")
        for name, style, abv, price, diet in rows
    ]
    return nextpour.Menu(drinks, [], None, ReadReport("The menu"))
