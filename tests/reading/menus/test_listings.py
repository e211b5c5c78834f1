import gc
import weakref

import polars as pl
import pytest

from nextpour.beer.matching import COLUMNS, Matcher
from nextpour.reading.menus import read

BEERS = [
    ("1", "Sun Dog - Winter Edition (2019)", "Hollow Oak Brewing Co.", "Saison / Farmhouse", 6.1),
    ("2", "Hollow Oak", "Hollow Oak Brewing Co.", "American Lager", 4.6),
    ("3", "Night Ferry 12°", "Pivovar Quay, A.S.", "Czech Pilsener", 5.0),
    ("4", "#9 Dream", "Low Tide Ales", "Fruit Beer", 5.1),
    ("5", "Low Tide Porter", "Low Tide Ales", "English Porter", 5.4),
]


def matcher():
    return Matcher(pl.DataFrame(BEERS, list(COLUMNS), orient="row"))


@pytest.fixture
def known():
    return [matcher()]


@pytest.fixture
def no_networks(monkeypatch):
    monkeypatch.setattr(read, "Reading", None)


@pytest.mark.parametrize(
    "form",
    [
        "{2} - {1} - {3} - {4}%",
        "{1} ({2}) {3}, {4}% $6",
        "{0}. {2} {1} {4}% ABV",
        "{1} by {2}",
        "{3} | {2}: {1}",
        "{1}\t{2}\t{4}%\t16oz £5.50",
    ],
)
def test_known_beers_are_read_in_any_order_without_the_networks(drinks, known, no_networks, form):
    text = "\n".join(form.format(*beer) for beer in BEERS)
    assert drinks(text, known=known) == [(b[2], b[1], b[3], b[4]) for b in BEERS]


def test_the_menus_own_wording_figures_and_headings_are_kept(menu, known, no_networks):
    text = """
        Tonight's tap list
        LOW TIDE - #9 DREAM 5.5% $7
        Porters
        Low Tide Porter 16oz 6,-
        Sun Dog - Winter Edition (2019)  $5
    """
    found = menu(text, known=known)
    assert [(d.brewery, d.name, d.abv, d.price, d.currency, d.section) for d in found.records] == [
        ("LOW TIDE", "#9 DREAM", 5.5, 7, "$", "Tonight's tap list"),
        ("Low Tide", "Low Tide Porter", 5.4, 6, "$", "Porters"),
        ("Hollow Oak Brewing Co.", "Sun Dog - Winter Edition (2019)", 6.1, 5, "$", "Porters"),
    ]
    assert [line.line for line in found.skipped] == ["Tonight's tap list", "Porters"]
    assert not found.unsure


@pytest.mark.parametrize(
    "gone",
    [
        "~~Low Tide Ales - #9 Dream - 5.1%~~",
        "Low Tide Ales - #9 Dream - 5.1% - sold out",
        "Coming soon\nLow Tide Ales - #9 Dream - 5.1%",
    ],
)
def test_a_known_beer_can_still_be_off(drinks, known, gone):
    text = f"Pivovar Quay, A.S. - Night Ferry 12°\nLow Tide Ales - Low Tide Porter - 5.4%\n\n{gone}"
    assert [name for _, name, *_ in drinks(text, known=known)] == [
        "Night Ferry 12°",
        "Low Tide Porter",
    ]


def test_known_beers_are_cut_rightly_beside_a_new_one(drinks, known):
    beers = [*BEERS, ("6", "Harbour Light", "Grey Gull Brewery", "American IPA", 6.5)]
    text = "\n".join("{2} - {1} - {3} - {4}%".format(*beer) for beer in beers)
    assert drinks(text, known=known) == [(b[2], b[1], b[3], b[4]) for b in beers]


def test_a_variant_is_not_taken_for_the_known_beer(drinks, known):
    text = "Low Tide Ales - Low Tide Porter Imperial Vanilla - 9%\nLow Tide Ales - #9 Dream - 5.1%"
    assert drinks(text, known=known)[0][1] == "Low Tide Porter Imperial Vanilla"


def test_a_notice_and_two_sizes_of_one_beer_still_count(menu, known):
    priced = menu("All pints $6\nLow Tide Ales - #9 Dream\nLow Tide Porter", known=known)
    assert [drink.price for drink in priced.records] == [6, 6]
    sizes = "Low Tide Ales - #9 Dream 5.1% 8oz $4\nLow Tide Ales - #9 Dream 5.1% 16oz $7"
    assert [drink.price for drink in menu(sizes, known=known).records] == [7]


def test_remembered_lines_do_not_keep_a_drinkers_beers_alive(drinks):
    own = matcher()
    assert drinks("Low Tide Ales - #9 Dream\nLow Tide Porter", known=[own])
    alive = weakref.ref(own)
    del own
    gc.collect()
    assert alive() is None


def test_a_brewery_with_a_comma_is_no_header(drinks):
    text = "Oak Brewery, Inc.: Third Coast Old Ale\nGrey Gull Brewery: Harbour Light IPA"
    assert len(drinks(text)) == 2


@pytest.mark.parametrize("line", ["Growler $6", "Schooner $6", "GONE:"])
def test_a_menus_own_word_is_not_taken_for_the_beer_of_that_name(drinks, line):
    namesake = ("6", line.split()[0].strip(":"), "Grey Gull Brewery", "Old Ale", 7.0)
    known = [Matcher(pl.DataFrame([*BEERS, namesake], list(COLUMNS), orient="row"))]
    above = "Low Tide Ales #9 Dream 5.1% $7\nLow Tide Porter 5.4% $8"
    text = f"{above}\n\n{line}\nPivovar Quay, A.S. Night Ferry 12° 5% $9"
    names = [name for _, name, *_ in drinks(text, known=known)]
    assert names[:2] == ["#9 Dream", "Low Tide Porter"]
    assert namesake[1] not in names


@pytest.mark.parametrize("form", ["{} *", "{} @ $7", '"{}" $7', "{} 🍺"])
def test_marks_beside_a_bare_name_are_no_part_of_it(drinks, known, no_networks, form):
    text = f"{form.format(BEERS[0][1])}\nLow Tide Ales - Low Tide Porter"
    assert drinks(text, known=known)[0][1] == BEERS[0][1]


@pytest.mark.parametrize("lines", ["Orval NEW!", "Orval\nBelgian Pale Ale"])
def test_known_beers_do_not_change_what_the_lines_near_them_are(drinks, lines):
    beers = [("1", "Punk IPA", "BrewDog", "IPA", 5.4), ("2", "Jaipur", "Thornbridge", "IPA", 5.9)]
    known = [Matcher(pl.DataFrame(beers, list(COLUMNS), orient="row"))]
    text = f"BrewDog Punk IPA 5.4% £5\nThornbridge Jaipur 5.9% £5.50\n{lines}"
    assert len(drinks(text, known=known)) == 3
