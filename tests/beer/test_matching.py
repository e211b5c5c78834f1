import gc
import pickle
import weakref

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, classics
from nextpour.beer.styles import place
from nextpour.reading.history import read_history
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
    ("14", "Talheimer Premium Pils", "Talheimer Brauerei", "Pilsner - German", 4.8),
    ("15", "Jelen Černý / Dark", "Pivovar Horní Lhota", "Lager - Dark", 3.8),
    ("16", "George Tilney Bitter", "Wrenfield Ales", "Golden Ale - English", 3.8),
    ("17", "Kölsch", "Privat-Brauerei Otto Weidendorf", "Kölsch", 4.8),
    ("18", "Sea Fret (Cherry)", "Wrenfield Ales", "Sour - Fruited", 5.0),
    ("19", "Cellar Series: Paper Lantern Pale Ale", "Wrenfield Ales", "Pale Ale", 4.4),
    ("20", "Black IPA", "Black Ram Brewery", "Black IPA", 6.0),
    ("21", "Jelen Premium", "Pivovar Horní Lhota", "Pilsner - Czech", 4.6),
    ("22", "Double Tidewater", KETTLE, "Imperial IPA", 8.0),
    ("23", "Talheimer Weissbier Dunkel", "Talheimer Brauerei", "Dunkelweizen", 5.2),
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
        (("Old Ledger", OAK), "3"),
        (("Night Ferry Nitro", KETTLE), "1"),
        (("Night Ferry (Cask)",), "1"),
        (("Night Ferry by Copper Kettle",), "1"),
        (("Night Ferry", "Tall Pine x Copper Kettle"), "1"),
        (("Night Ferry (collab with Tall Pine)", KETTLE), "1"),
        (("Night Ferry (w/ Copper Kettle)", "Tall Pine"), "1"),
        (("Copper Kettle / Tall Pine Night Ferry",), "1"),
        (("Tall Pine & Copper Kettle Night Ferry",), "1"),
        (("Hollow Oak Big Weather IPA", None, None, 8.5), "6"),
        (("Eclipse", None, None, 5.6), "8"),
        (("Talheimer Pils",), "14"),
        (("Talheimer", None, None, 4.8), "14"),
        (("Jelen Dark",), "15"),
        (("Dark", "Jelen"), "15"),
        (("Wrenfield GTB",), "16"),
        (("George Tilney Bitter", "Wrenfield"), "16"),
        (("Weidendorf Kölsch",), "17"),
        (("Kolsch", "Weidendorf"), "17"),
        (("Paper Lantern", "Wrenfield"), "19"),
        (("Black Ram Black IPA",), "20"),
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
        ("Night Ferry Coconut", KETTLE, None, 10.0),
        ("Night Ferry 0.0", KETTLE),
        ("Night Ferry Chillies", KETTLE),
        ("Copper Kettle / Tall Pine Double Night Ferry",),
        ("Hollow Oak Stout",),
        ("Hollow Oak", None, None, 9.9),
        ("Harbour Stout", "Jelen", None, 4.6),
        ("Jelen Radler", None, None, 2.0),
        ("Dark",),
        ("Tidewater", KETTLE),
        ("Talheimer Weissbier", None, None, 5.2),
        ("Talheimer Classic",),
        ("Sea Fret", "Wrenfield"),
        ("Sea Fret", "Wrenfield", None, 5.0),
        ("Wrenfield Citra", None, None, 3.8),
        ("Black Ram IPA",),
        ("Black IPA",),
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


@pytest.mark.parametrize(
    ("fields", "brewery"),
    [
        (("New Beer", "hollow oak"), OAK),
        (("Hollow Oak New Beer",), OAK),
        (("New Beer", "Tall Pine / Hollow Oak"), OAK),
        (("Tall Pine x Hollow Oak New Beer",), OAK),
        (("Night Ferry",), KETTLE),
        (("Weidendorf Alt",), "Privat-Brauerei Otto Weidendorf"),
        (("Radler", "Jelen"), "Pivovar Horní Lhota"),
        (("New Beer", "Tall Pine"), None),
        (("New Beer", "Hollow Brewing"), None),
        (("Hollow Point",), None),
        (("Night Owl",), None),
        ((), None),
    ],
)
def test_the_brewery_of_a_beer_new_or_not(fields, brewery):
    assert matcher().brewery_of(Drink(None, *fields)) == brewery


def test_of_one_beer_served_two_ways_the_named_way_is_found():
    rows = [(None, name, OAK, "Stout", 6.0) for name in ("Milk Stout", "Milk Stout Nitro")]
    asked = [Drink(name=f"Hollow Oak {name}") for name in ("Milk Stout", "Nitro Milk Stout")]
    assert matcher(rows).match(asked).tolist() == [0, 1]


def test_a_collaboration_that_was_split_at_its_joint():
    split = Drink(None, "Tall Pine Night Ferry", "Copper Kettle")
    assert matcher().find(split._replace(line="Copper Kettle / Tall Pine Night Ferry 10%")) == 0
    assert matcher().find(split._replace(line="Copper Kettle Tall Pine Night Ferry")) == NO_MATCH


def test_two_beers_that_fit_equally_match_neither():
    rows = [(None, f"Harbour {style}", OAK, style, None) for style in ("Stout", "Lager")]
    assert matcher(rows).find(Drink(None, "Harbour", OAK)) == NO_MATCH
    assert matcher(rows).find(Drink(None, "Harbour", OAK, "Lager")) == 1


def test_a_used_matcher_pickles():
    used = matcher(site="untappd")
    assert used.find(Drink(name="Night Ferry")) == 0
    assert pickle.loads(pickle.dumps(used)).find(Drink("2"), "untappd") == 1


def test_a_pubs_short_names(real_data):
    history = Matcher(read_history(real_data / "cases" / "pub-history.csv").rows)
    lines = (real_data / "cases" / "pub-short-names.txt").read_text("utf-8").splitlines()
    parts = (line.rpartition(" ") for line in lines)
    drinks = [Drink(name=name, abv=float(abv[:-1])) for name, _, abv in parts]
    assert history.match(drinks).tolist() == [*range(6), NO_MATCH, NO_MATCH]
    assert all(map(history.brewery_of, drinks))


def test_a_used_matcher_is_freed_without_the_collector():
    matcher = Matcher(pl.DataFrame(BEERS, BEER_SCHEMA, orient="row"))
    assert matcher.brewery_of(Drink("9", "Night Fery", "Copper Kettle")) == KETTLE
    assert matcher.find(Drink("9", "Night Fery", "Copper Kettle")) == 0
    held = weakref.ref(matcher), weakref.ref(matcher.breweries)
    gc.disable()
    try:
        del matcher
        assert [one() for one in held] == [None, None]
    finally:
        gc.enable()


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


WORDS = st.sampled_from(["Oak", "the", "IPA", "Ale", "Co", "0.0", *"&/():-7"])
NAMES = st.text(max_size=12) | st.lists(WORDS, max_size=6).map(" ".join)


@given(st.lists(st.tuples(NAMES, st.none() | NAMES), max_size=5))
def test_any_names_give_a_row_or_none(names):
    known = matcher([(None, name, brewery, None, None) for name, brewery in names])
    rows = known.match([Drink(None, name, brewery) for name, brewery in names])
    assert all(NO_MATCH <= row < len(names) for row in rows)
    makers = {known.brewery_of(Drink(None, *pair)) for pair in names}
    assert makers <= {None, *(brewery for _, brewery in names)}
