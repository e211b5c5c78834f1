import json

import pytest

SUN_DOG = {"name": "Sun Dog", "style": "IPA", "abv": 6.8}
LOW_TIDE = {"name": "Low Tide", "style": "Gose", "abv": "4.2%"}
BOTH = [SUN_DOG, LOW_TIDE]


@pytest.fixture(scope="module")
def feed(menu):
    return lambda document: menu(json.dumps(document))


@pytest.mark.parametrize(
    "document",
    [
        BOTH,
        {"items": BOTH},
        {"data": {"venue": {"name": "The Anchor", "screens": [{"name": "Bar"}], "taps": BOTH}}},
        {"menu": {"sections": [{"name": "Draft", "description": "Fresh", "items": BOTH}]}},
        {"1": SUN_DOG, "2": LOW_TIDE},
        [{"tap": 1, "beer": beer} for beer in BOTH],
        [{"tap": {"number": 1, "keg": {"beverage": beer}}} for beer in BOTH],
        [
            {"BeerName": b["name"], "BeerStyle": {"StyleName": b["style"]}, "Abv": b["abv"]}
            for b in BOTH
        ],
        [{"nome": b["name"], "estilo": b["style"], "teor": b["abv"]} for b in BOTH],
        [["name", "style", "abv"], *(list(beer.values()) for beer in BOTH)],
        {"sections": [{"items": BOTH}], "screen_sections": [{"items": BOTH}]},
        [beer | {"hops": [{"name": "Citra"}], "brewery_url": "x"} for beer in BOTH],
    ],
)
def test_any_nesting(feed, document):
    assert [(d.name, d.style, d.abv) for d in feed(document).records] == [
        ("Sun Dog", "IPA", 6.8),
        ("Low Tide", "Gose", 4.2),
    ]


def test_a_brewery_with_its_beers(feed):
    read = feed({"breweries": [{"name": "Hollow Oak", "location": "Bend", "beers": BOTH}]})
    assert [drink.brewery for drink in read.records] == ["Hollow Oak"] * 2


def test_pours_scores_ids_and_marks(feed):
    pours = [{"size": {"name": "5 oz"}, "price": "3.00"}, {"size": {"name": "16 oz"}, "price": "8"}]
    more = {
        "containers": pours,
        "untappd_id": 7,
        "rating": "3.9",
        "vegan": True,
        "gluten_free": False,
    }
    read = feed({"items": [SUN_DOG | more | {"created_at": "2026-03-01"}]})
    (drink,) = read.records
    assert (read.site, drink.beer, drink.crowd_rating) == ("untappd", "7", 3.9)
    assert (drink.price, drink.size_ml, drink.diet) == (8, 473, ("vegan",))


def test_what_is_not_on_offer(feed):
    sections = [
        {"title": "Taps", "items": [SUN_DOG, {"keg": None}, LOW_TIDE | {"is_on_deck": True}]},
        {"title": "Cellar", "type": "OnDeckSection", "items": [LOW_TIDE | {"name": "Next"}]},
    ]
    read = feed({"menu": {"sections": sections}, "wines": [{"name": "Hill Estate", "abv": 13}]})
    assert [drink.name for drink in read.records] == ["Sun Dog"]
    assert [line.reason for line in read.skipped] == ["not on offer", "not on offer", "wine"]


def _taps(**more):
    beers = [("Sun Dog", "Hazy IPA", 6.8), ("Night Ferry", "Stout", 5.9), ("Low Tide", "Gose", 4.2)]
    return [{"name": name, "style": style, "abv": abv} | more for name, style, abv in beers]


def test_lists_within_lists_under_unknown_keys(menu):
    edges = [{"node": tap | {"style": {"label": tap["style"]}}} for tap in _taps()]
    feed = {"data": {"menus": [{"title": "Draft", "groups": [{"title": "A", "edges": edges}]}]}}
    found = menu(json.dumps(feed), "feed.json").records
    assert [drink.style for drink in found] == ["Hazy IPA", "Stout", "Gose"]


def test_strengths_as_fractions_and_a_price_with_its_currency(menu):
    taps = [t | {"abv": t["abv"] / 100} for t in _taps(price={"amount": 7, "currency": "USD"})]
    found = menu(json.dumps({"taps": taps}), "feed.json").records
    assert [drink.abv for drink in found] == [6.8, 5.9, 4.2]
    assert (found[0].price, found[0].currency) == (7, "USD")


def test_a_menu_for_search_engines(menu):
    offer = {"@type": "Offer", "price": "7", "priceCurrency": "EUR"}
    items = [
        {"@type": "MenuItem", "name": t["name"], "description": f"{t['abv']}% ABV", "offers": offer}
        for t in _taps()
    ]
    section = {"@type": "MenuSection", "name": "Beer", "hasMenuItem": items}
    data = json.dumps({"@type": "Menu", "hasMenuSection": [section]})
    found = menu(f'<html><script type="application/ld+json">{data}</script></html>').records
    assert [(d.abv, d.price, d.currency) for d in found] == [(t["abv"], 7, "EUR") for t in _taps()]
