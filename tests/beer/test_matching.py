import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.beer.styles import place
from nextpour.reading.tables import BEER_SCHEMA

OAK, KETTLE = "Hollow Oak Brewing Co.", "Copper Kettle Brewery"
BEERS = [
    ("1", "Night Ferry", KETTLE, "Stout - Imperial / Double", 10.0),
    ("2", "IPA", OAK, "IPA - American", 6.5),
    ("3", "Old Ledger (2019)", OAK, "Barleywine", 11.0),
    ("4", "Hazy Maple Moon", OAK, "Hazy IPA", 6.0),
    ("5", "Trèfle Doré", "Brasserie Émile", "Saison", 6.0),
    ("6", "Big Weather Double IPA", OAK, "Imperial IPA", 8.5),
    ("7", "Eclipse", OAK, "Porter", 5.5),
    ("8", "Eclipse", KETTLE, "Porter", 5.6),
    ("9", "Marsh Lane Low Tide Gose", "Coastal Holdings", "Gose", 4.2),
    ("10", "Batch XVIII", KETTLE, "Wild Ale", 7.0),
    ("11", "Winter Lantern", None, None, None),
    ("12", "Pale Ale", None, None, None),
    ("13", "Hopslide", KETTLE, "Pale Ale", 5.0),
]


def matcher(rows=BEERS, site=None):
    return Matcher(pl.DataFrame(rows, BEER_SCHEMA, orient="row"), site)


def found(*fields):
    row = matcher().find(Drink(None, *fields))
    return None if row == NO_MATCH else BEERS[row][0]


@pytest.mark.parametrize(
    ("fields", "beer"),
    [
        (("NIGHT FERRY", "copper kettle"), "1"),
        (("Night Fery", "Coper Kettle Brewing"), "1"),
        (("Night Ferry Imperial Stout", KETTLE), "1"),
        (("Night Ferry",), "1"),
        (("Copper Kettle Night Ferry",), "1"),
        (("India Pale Ale", "Hollow Oak"), "2"),
        (("Hollow Oak IPA",), "2"),
        (("Hollow Oak IPA", OAK), "2"),
        (("Old Ledger 2019", OAK), "3"),
        (("Trefle Dore", "Emile"), "5"),
        (("Big Weather", OAK), "6"),
        (("Big Weather DIPA", OAK), "6"),
        (("Eclipse", "Copper"), "8"),
        (("Low Tide", "Marsh Lane"), "9"),
        (("Winter Lantern", "Tall Pine"), "11"),
        (("Tall Pine Winter Lantern",), "11"),
        (("Hop Slide", KETTLE), "13"),
    ],
)
def test_one_beer_despite_its_spelling(fields, beer):
    assert found(*fields) == beer


@pytest.mark.parametrize(
    "fields",
    [
        ("IPA",),
        ("IPA", KETTLE),
        ("IPA", "Hollow Oak Valley Brewing"),
        ("Double IPA", OAK),
        ("Belgian IPA", OAK),
        ("Pale Ale",),
        ("Pale Ale", OAK),
        ("Night Ferry", OAK),
        ("Barrel Aged Night Ferry", KETTLE),
        ("Night Ferry Coconut", KETTLE),
        ("Night Ferry Lager", KETTLE),
        ("Light Ferry", KETTLE),
        ("Night Ferry 2", KETTLE),
        ("Night Ferry", KETTLE, None, 0.5),
        ("Night Ferry", None, "Pilsner"),
        ("Old Ledger (2020)", OAK),
        ("Old Ledger", OAK),
        ("Lazy Maple Moon", OAK),
        ("Big Weather IPA", OAK),
        ("Eclipse",),
        ("Batch XVII", KETTLE),
        ("Son of Winter Lantern",),
    ],
)
def test_other_beers_match_nothing(fields):
    assert found(*fields) is None


def test_ids_count_only_on_one_site():
    untappd = matcher(site="untappd")
    assert untappd.find(Drink("1", "A New Name"), "untappd") == 0
    assert untappd.find(Drink("1", "A New Name"), "ratebeer") == NO_MATCH
    assert untappd.find(Drink("1", "A New Name")) == NO_MATCH
    assert untappd.find(Drink("99", "Night Ferry", KETTLE), "untappd") == NO_MATCH
    assert untappd.find(Drink("99", "Night Ferry", KETTLE), "ratebeer") == 0


def test_ids_of_no_named_site_must_not_contradict_the_names():
    assert matcher().find(Drink("1")) == 0
    assert matcher().find(Drink("1", "A New Name")) == NO_MATCH
    named = matcher([("IPA", "IPA", None, None, None), ("Sun Dog", "Sun Dog", OAK, None, None)])
    assert named.match([Drink("IPA", "IPA"), Drink("Sun Dog", "Sun Dog")]).tolist() == [NO_MATCH, 1]


def test_a_frame_is_matched_row_by_row():
    frame = pl.DataFrame(BEERS[:10], BEER_SCHEMA, orient="row")
    assert matcher().match(frame, "elsewhere").tolist() == list(range(10))
    assert matcher([]).match(frame).tolist() == [NO_MATCH] * 10


def test_known_breweries():
    known = matcher().known_brewery
    assert known("hollow oak") == known("Holow Oak Brewery") == known("Hollow") == OAK
    assert known("Hollow Brewing") is known("Oak") is known(None) is None


def test_search():
    search = matcher().search
    assert search("night fer") == search("nigth ferry") == [0]
    assert search("kettle eclipse") == [7]
    assert search("eclipse", popularity=np.arange(len(BEERS))) == [7, 6]
    assert search("ipa", top=1) == [1]
    assert search("zzzz") == search("") == []


def test_the_classics_have_styles_and_are_found():
    stout = classics()[classics().find(Drink(name="guinness draught"))]
    assert (place(stout.style).key, stout.abv) == ("dry-stout", 4.2)
    assert all(map(place, classics().styles))


@given(st.lists(st.tuples(st.text(max_size=12), st.none() | st.text(max_size=12)), max_size=5))
def test_any_names_give_a_row_or_none(names):
    known = matcher([(None, name, brewery, None, None) for name, brewery in names])
    rows = known.match([Drink(None, name, brewery) for name, brewery in names])
    assert all(NO_MATCH <= row < len(names) for row in rows)
