"""Small menus that are kept with the real data."""

import pytest

from nextpour.reading.menus.read import read_menu


@pytest.fixture
def case(real_data):
    return lambda name: read_menu(real_data / "cases" / name)


def test_not_on_offer(case):
    first, *others = case("not-on-offer.txt").records
    assert ("Tea Interval" in first.name, first.diet) == (True, ("vegan", "gluten-free"))
    assert ["Crema Stout" in drink.name for drink in others] == [True, True]
    assert [drink.name for drink in case("sold-out-column.csv").records] == ["Tea Interval"]


def test_foreign_headings(case):
    read = [(d.style, d.abv, d.price, d.currency) for d in case("foreign-headings.csv").records]
    assert read == [("Stout", 6, 22, "R$"), ("IPA", 6.8, 24, "R$")]


def test_a_business_feed(case):
    menu = case("business-feed.json")
    assert [(drink.beer, drink.crowd_rating) for drink in menu.records] == [
        ("11", 3.91),
        ("12", 3.72),
    ]
    assert (menu.site, [line.reason for line in menu.skipped]) == ("untappd", ["not on offer"])


def test_a_priced_bar(case):
    menu = case("priced-bar.txt")
    assert [drink.price for drink in menu.records] == [8, 14, 12, 10, 6, 8, 7, 8, 7, 18, 6, 6, 5]
    assert (menu.records[6].name, menu.records[9].size_ml) == ("Allagash White", 237)
    assert not menu.unsure
