import numpy as np
import pytest

from nextpour.beer.search import Search

BEERS = [
    ("King Julius", "Tree House Brewing Company", 900),
    ("Fat Tire Amber Ale", "New Belgium", 800),
    ("Oat", "Southern Tier", 300),
    ("Guinness Draught", "Guinness Ltd.", 2000),
    ("Guinness", "Guinness Ltd.", 3),
    ("Old Rasputin", "North Coast", 1500),
    ("Old Growler Stout", "Elsewhere", 3000),
    ("Hop Head", "Elsewhere", 1),
    ("Hop Head Red", "Green Flash", 700),
    ("Bière de Noël", "", 5),
]
NAMES, BREWERIES, COUNTS = zip(*BEERS, strict=True)


def found(words):
    return [NAMES[row] for row in Search(NAMES, BREWERIES).best(words, 5, np.array(COUNTS))]


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("King Julis", "King Julius"),
        ("kingjulius", "King Julius"),
        ("kin gjulius", "King Julius"),
        ("tree house king jul", "King Julius"),
        ("fat tier", "Fat Tire Amber Ale"),
        ("guinness draft", "Guinness Draught"),
        ("Guinness", "Guinness Draught"),
        ("old rasputin stout", "Old Rasputin"),
        ("hop head", "Hop Head"),
        ("hop haed", "Hop Head"),
        ("biere de noel", "Bière de Noël"),
    ],
)
def test_the_beer_that_was_meant_comes_first(words, first):
    assert found(words)[0] == first


def test_a_word_that_tells_beers_apart_is_never_dropped():
    assert found("king cobra") == found("rasputin julius") == []
    assert found("stout") == ["Old Growler Stout"]


def test_a_brewerys_name_means_its_own_beer_even_where_all_are_rated_alike():
    names = ["Kaliber", "Guinness Original", "Guinness Draught"]
    assert Search(names, ["Guinness Ltd."] * 3).best("guinness", 3, np.ones(3)) == [2, 1, 0]


def test_an_empty_catalogue():
    assert Search([], []).best("stout", 5, None) == []
