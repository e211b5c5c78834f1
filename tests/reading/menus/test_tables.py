import polars as pl
import pytest

from nextpour.errors import InputError
from nextpour.reading.menus.menu import MENU_SCHEMA
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Hints, Upload


def test_a_style_and_strength_in_one_cell(drinks):
    rows = ["6% Hazy IPA", "Hazy IPA - 6%", '"Hazy IPA, 6.0"', "6.0 Hazy IPA", "6 abv Hazy IPA"]
    for heading in ("Style/ABV", "Style"):
        text = f"Brewery,Beer,{heading}\n" + "\n".join(f"Oak,Sun Dog,{row}" for row in rows)
        assert set(drinks(text)) == {("Oak", "Sun Dog", "Hazy IPA", 6)}


def test_rows_that_are_not_drinks(menu):
    read = menu("""
        Our list
        Name;Style;ABV;Available
        Sours;;;
        Low Tide;;4,2;yes
        Name;Style;ABV;Available
        Hill Estate;Pinot Noir;13;yes
        Rum Runner;Lager;0;yes
        Night Ferry;Stout;6;no
    """)
    assert [drink[1:5] for drink in read.records] == [
        ("Low Tide", None, "Sour", 4.2),
        ("Rum Runner", None, "Lager", None),
    ]
    assert [line.reason for line in read.skipped][1:] == ["a heading", "wine", "not on offer"]


def test_one_column_is_read_as_lines_and_none_is_refused(drinks):
    assert drinks("name\nSun Dog IPA 6%") == [(None, "Sun Dog IPA", "IPA", 6)]
    with pytest.raises(InputError, match="has no beer column"):
        drinks("Brewery,ABV\nHollow Oak,5")


def test_a_markdown_table(drinks):
    text = "| Beer | Brewery | ABV |\n|---|---|---|\n| Sun Dog IPA | Hollow Oak | 6.8 |"
    assert drinks(text) == [("Hollow Oak", "Sun Dog IPA", "IPA", 6.8)]


def test_frames_records_and_named_columns(menu):
    rows = [{"name": "Sun Dog", "style": "IPA", "rating": 3.9}]
    for source in (rows, pl.DataFrame(rows)):
        read = read_menu(source)
        assert read.drinks.schema == pl.Schema(MENU_SCHEMA)
        assert read.records[0].crowd_rating == 3.9
    named = menu("Tipple,Sort\nSun Dog,IPA", hints=Hints({"name": "Tipple", "style": "Sort"}))
    assert named.records[0][1:4] == ("Sun Dog", None, "IPA")


@pytest.mark.parametrize(
    "text",
    ["beer_name,rating_score,bid\nSun Dog,4,7", "name,rating,date\nSun Dog,4,2024-01-30"],
)
def test_a_history_in_place_of_the_menu(menu, text):
    with pytest.raises(InputError, match=r"mine\.csv is a history.*swapped"):
        menu(text, name="mine.csv")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("one-per-line.txt", 11),
        ("with-noise-lines.txt", 17),
        ("grouped-by-brewery.txt", 11),
        ("pasted-web-menu.txt", 27),
        ("festival-fused-cells.csv", 20),
        ("festival-cask.csv", 104),
        ("taplist-io.json", 13),
        ("taphunter.json", 39),
        ("untappd-venue.json", 425),
    ],
)
def test_real_menus(real_data, name, count):
    drinks = read_menu(real_data / "menus" / name).drinks
    assert drinks.height == count
    assert not read_menu(real_data / "menus" / name).unsure
    assert drinks["style"].null_count() <= max(5, count // 20)


def test_what_real_menus_say_beside_their_drinks(real_data):
    folder = real_data / "menus"
    assert read_menu(folder / "grouped-by-brewery.txt").drinks["brewery"].n_unique() == 7
    assert [line.reason for line in read_menu(folder / "taphunter.json").skipped] == [
        "a spirit"
    ] * 11
    pasted = read_menu(folder / "pasted-web-menu.txt").drinks
    assert (pasted["brewery"].n_unique(), pasted["abv"].null_count()) == (1, 0)
    venue = read_menu(folder / "untappd-venue.json")
    assert (venue.site, venue.drinks["beer"].n_unique()) == ("untappd", 416)


def test_real_exports_are_refused_as_menus(real_data):
    for path in (real_data / "exports").iterdir():
        with pytest.raises(InputError, match="is a history"):
            read_menu(path)


def test_a_style_that_is_only_a_ciders_sweetness_is_a_cider():
    sheet = b"Name,Maker,ABV,Style\nRed Wyrm,Orchard Hill,7.2%,Medium Dry\nTar,Oak,4%,Dry Stout\n"
    styles = [drink.style for drink in read_menu(Upload("menu.csv", sheet)).records]
    assert styles == ["Medium Dry Cider", "Dry Stout"]


def test_markdown_and_notes_in_a_name_cell(menu):
    read = menu("""
        | Beer | Brewery | ABV |
        |---|---|---|
        | **Sun Dog** (GF) | Hollow Oak | 6,8° |
        | **Old Boot** (kicked) | Hollow Oak | 5% |
        | ~~Low Tide~~ | Hollow Oak | 4% |
        | [Night Ferry (2019)](https://example.org) | Hollow Oak | 9% |
        """)
    assert [(drink.name, drink.abv, drink.diet) for drink in read.records] == [
        ("Sun Dog", 6.8, ("gluten-free",)),
        ("Night Ferry (2019)", 9, ()),
    ]


def test_a_tasting_notes_first_word_is_no_style(drinks):
    text = "Beer;ABV;Notes\nVictory;5.9;Tart and bright, with salt\nLow Tide;4.2;A tart gose"
    victory, low_tide = drinks(text)
    assert victory[2] is None
    assert "gose" in low_tide[2].lower()


@pytest.mark.parametrize(
    ("sign", "is_yes"), [("✓", True), ("✗", False), ("❌", False), ("-", False)]
)
def test_only_a_tick_says_yes(menu, sign, is_yes):
    rows = f"Sun Dog,6.8,{sign}\nLow Tide,4.2,"
    assert bool(menu(f"Beer,ABV,Gluten free\n{rows}").records[0].diet) == is_yes
    assert len(menu(f"Beer,ABV,Sold out\n{rows}").records) == 2 - is_yes
