"""A wish moves the drinks that it means, and no others."""

import pytest

import nextpour

STYLES = {
    "Original Sin": "Barleywine",
    "Lawn": "Helles",
    "Blueberry Hill": "Fruit Beer",
    "Wild Cherries": "Fruited Sour",
    "Old Red": "Kriek",
    "Ginger Snap": "Spiced Beer",
    "Lantern": "Pumpkin Ale",
    "Kite": "West Coast IPA",
    "Citra Kite": "American IPA",
    "Citra Breeze": "Pale Ale",
    "Cloud": "Hazy IPA",
    "Plain": "Irish Stout",
    "Big": "Imperial Stout",
    "Bourbon Big": "Imperial Stout",
    "Rum Cask": "Milk Stout",
    "Cocoa Night": "Stout",
    "Peace": "Saison",
}
DESCRIPTIONS = {"Cloud": "Hopped with Citra.", "Kite": "Hopped with Mosaic."}
MENU = [{"name": n, "style": s, "description": DESCRIPTIONS.get(n)} for n, s in STYLES.items()]


def said(reason, **wishes):
    table = nextpour.pick(MENU, top=None, **wishes)
    return set(table.filter(table["reasons"].list.first().str.starts_with(reason))["name"])


@pytest.mark.parametrize(
    ("wish", "meant"),
    [
        ("light", {"Lawn", "Blueberry Hill", "Citra Breeze"}),
        ("cherry", {"Wild Cherries", "Old Red"}),
        ("berry", {"Blueberry Hill", "Wild Cherries", "Old Red"}),
        ("peach", set()),
        ("vanilla", set()),
        ("pumpkin", {"Lantern"}),
        ("spiced", {"Ginger Snap", "Lantern", "Peace"}),
        ("citra", {"Citra Kite", "Citra Breeze", "Cloud"}),
        ("citra IPA", {"Citra Kite", "Cloud"}),
        ("cherry lambic", {"Old Red"}),
        ("barrel-aged stout", {"Bourbon Big", "Rum Cask"}),
        ("bourbon stout", {"Bourbon Big"}),
        ("chocolate stout", {"Cocoa Night"}),
        ("crisp lager", {"Lawn"}),
        ("Irish stout", {"Plain"}),
        ("double stouts", {"Big", "Bourbon Big"}),
    ],
)
def test_a_wish_fits_only_what_it_names(wish, meant):
    assert said("You said that you like", likes=wish) == meant


def test_a_qualified_style_is_narrower_than_the_style():
    assert said("You said that you like", likes="IPA", dislikes="citra IPA") == {"Kite"}
    assert said("You said that you dislike", likes="citra IPA", dislikes="IPA") == {"Kite"}


def test_a_word_that_plays_no_part_is_not_quoted(caplog):
    assert said("You said that you like saison", likes="French saison") == {"Peace"}
    assert "'French' plays no part" in caplog.text
    assert "Understood: saison." in caplog.text


def test_wishes_may_be_lists():
    liked = said("You said that you like", likes=["saison", "helles"], dislikes=[])
    assert liked == {"Peace", "Lawn"}
