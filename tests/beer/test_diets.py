import pytest

from nextpour.beer.diets import Suits, suits
from nextpour.beer.drink import Drink

YES, NO, UNKNOWN = Suits


@pytest.mark.parametrize(
    ("diet", "fields", "verdict"),
    [
        ("gluten-free", {"style": "Pilsner"}, UNKNOWN),
        ("gluten-free", {"style": "Pilsner", "diet": ("gluten-free",)}, YES),
        ("gluten-free", {"style": "Pilsner", "diet": ("gluten-reduced",)}, NO),
        ("gluten-free", {"style": "Gluten-Reduced Pale"}, NO),
        ("gluten-free", {"style": "Gluten-Free"}, YES),
        ("gluten-free", {"style": "Dry Cider"}, YES),
        ("gluten-free", {"style": "Cider", "diet": ("contains-gluten",)}, NO),
        ("gluten-free", {"style": "Graff"}, UNKNOWN),
        ("gluten-free", {"style": "Braggot"}, UNKNOWN),
        ("gluten-free", {"name": "Cider Barrel Saison"}, UNKNOWN),
        ("vegan", {"style": "Bitter"}, UNKNOWN),
        ("vegan", {"style": "Cider"}, UNKNOWN),
        ("vegan", {"style": "Hard Seltzer"}, YES),
        ("vegan", {"style": "Mead"}, NO),
        ("vegan", {"style": "Milk Stout", "diet": ("vegan",)}, YES),
        ("vegan", {"style": "Stout", "diet": ("vegan", "contains-lactose")}, NO),
        ("lactose-free", {"style": "Stout"}, YES),
        ("lactose-free", {"style": "Cream Ale"}, YES),
        ("lactose-free", {"style": "Stout", "description": "Brewed without lactose"}, YES),
        ("lactose-free", {"style": "Stout", "description": "Brewed with lactose"}, NO),
        ("lactose-free", {"style": "Sweet Stout"}, NO),
        ("lactose-free", {"style": "Smoothie Sour"}, NO),
        ("lactose-free", {"style": "Sour", "name": "Peach Ice Cream"}, NO),
        ("lactose-free", {"style": "Pastry Stout", "diet": ("vegan",)}, YES),
        ("lactose-free", {"name": "Mystery Tap"}, UNKNOWN),
    ],
)
def test_a_diet_goes_by_marks_and_then_by_nature(diet, fields, verdict):
    assert suits(Drink(**fields), diet) is verdict
