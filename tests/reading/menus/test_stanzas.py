import pytest

BEERS = [
    ("Hollow Oak", "Sun Dog", "Hazy IPA", 6.8),
    ("Firestone Walker", "Pivo", "Pilsner", 5.3),
    ("Ninth Wicket", "Key Lime Pie", "Oatmeal Stout", 5.9),
    ("Dogfish Head", "SeaQuench", "Gose", 4.9),
]


@pytest.mark.parametrize("title", ["", "On tap\n"])
@pytest.mark.parametrize(
    "stanza", ["{1}\n{0} · {2} · {3}%", "{1}\n{2}\n{3}%\n{0}", "{0}\n{1}\n{2}\n{3}%"]
)
def test_each_drink_keeps_its_own_lines(drinks, title, stanza):
    assert drinks(title + "\n".join(stanza.format(*beer) for beer in BEERS)) == BEERS


def test_a_brewery_over_each_drink_is_not_its_name(drinks):
    text = "\n".join("{} Brewing\n{} · {} · {}%".format(*beer) for beer in BEERS)
    assert [drink[1] for drink in drinks(text)] == [beer[1] for beer in BEERS]


def test_sold_out_in_place_of_a_price_marks_that_drink_alone(menu):
    stanzas = ["Sun Dog\nIPA 6.5%\n$7", "Night Ferry\nStout 5%\nSOLD OUT", "Low Tide\nGose 4%\n$6"]
    assert [drink.name for drink in menu("\n\n".join(stanzas)).records] == ["Sun Dog", "Low Tide"]


def test_sold_out_alone_amid_a_list_leaves_the_reading_unsure(menu):
    above, below = "Sun Dog IPA 6.5% $7\nNight Ferry Stout 5% $6", "Low Tide Gose 4.2% $6"
    assert menu(f"{above}\nSOLD OUT\n{below}").unsure
    assert not menu(f"{above}\n\nSOLD OUT\n{below}").unsure
