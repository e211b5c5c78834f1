"""What the record that a menu repeats settles, where one line would leave it open."""

import pytest

from nextpour.reading.menus.kinds import KINDS, kind_chances
from nextpour.reading.menus.network import shipped_weights

BEERS = [
    ("Hollow Oak", "Sun Dog", "Hazy IPA", 6.8, 7.5),
    ("Copper Kettle", "Night Ferry", "Oatmeal Stout", 6.1, 6.5),
    ("Marsh Lane Brewing", "Low Tide", "Gose", 4.2, 5.5),
    ("Tall Pine Brewery", "Haybale", "Saison", 5.4, 8.5),
]


@pytest.mark.parametrize(
    "shape",
    [
        "{name}\n{style}\n{abv}%\n{brewery}\n${price}0",
        "{name} {abv}%\n{style} - {brewery}\n{price}0",
        "${price}0\n{name}\n{brewery} · {style} · {abv}%",
        "{brewery}\n{name}\n{style} {abv}%\n${price}0",
    ],
)
def test_a_line_between_two_names_goes_to_the_right_one(menu, shape):
    fields = ("brewery", "name", "style", "abv", "price")
    text = "\n".join(shape.format(**dict(zip(fields, beer, strict=True))) for beer in BEERS)
    assert [tuple(getattr(d, field) for field in fields) for d in menu(text).records] == BEERS


def test_an_element_that_holds_the_names_holds_all_of_each(menu):
    names = ["Sun Dog", "Night Ferry", "Low Tide", "Haybale", "Big Weather", "Long Vigil"]
    names.append("Field Notes: Plum, Vol. 3")
    row = '<li><a class="t">{}</a> <span class="s">Saison</span><p>5% ABV</p></li>'
    page = f"<html><ul>{''.join(map(row.format, names))}</ul></html>"
    assert [drink.name for drink in menu(page).records] == names


def test_events_are_no_drinks(menu):
    taps = "".join(f"<h3>{name}</h3><p>{style} {abv}%</p>" for _, name, style, abv, _ in BEERS)
    bands = "".join(f"<h3>{band}</h3><p>Friday 7pm</p>" for band in ("Round Two", "Overtones"))
    page = f"<html><h2>On tap</h2>{taps}<h2>Events</h2>{bands}</html>"
    assert [drink.name for drink in menu(page).records] == [beer[1] for beer in BEERS]


def test_words_that_start_several_names_are_their_brewery(drinks):
    text = "Hollow Oak Sun Dog IPA 6%\nHollow Oak Night Ferry Stout 5%\nLow Tide Sea Salt Gose 4%"
    assert [drink[0] for drink in drinks(text)] == ["Hollow Oak", "Hollow Oak", None]


def test_a_style_inside_a_name_is_left_to_be_guessed(drinks):
    assert [drink[2] for drink in drinks("Saison du Moulin 6%\nMoulin Saison 6%")] == [
        None,
        "Saison",
    ]


def test_a_tables_description_may_give_the_strength(drinks):
    text = 'Name,Price,Description\nSun Dog,7,"A canned beer, 4.9% ABV."\nLow Tide,6,"Gose, 4%"'
    assert [drink[3] for drink in drinks(text)] == [4.9, 4]


def test_a_table_keeps_its_ids_and_its_cells_of_two_lines(menu):
    (drink,) = menu('beer,name,brewery\nb7,"Sun\nDog",Hollow Oak').records
    assert (drink.beer, drink.name, drink.brewery) == ("b7", "Sun Dog", "Hollow Oak")
    assert [drink.beer for drink in menu('[{"beer": 15}, {"beer": 16}]').records] == ["15", "16"]


def test_no_records_have_no_chances():
    assert kind_chances([], shipped_weights()).shape == (0, len(KINDS))
