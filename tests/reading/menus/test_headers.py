import pytest

SUN_DOG = (None, "Sun Dog IPA", "IPA", None)
CANS = "Cans\nName, Brewery, ABV\nRed Barn, Hollow Oak, 5%"
RED_BARN = ("Hollow Oak", "Red Barn", None, 5)


def test_drinks_above_a_table(drinks):
    assert drinks(f"On tap\nSun Dog IPA 6.8%\nNight Ferry Stout 5.5%\n\n{CANS}") == [
        (None, "Sun Dog IPA", "IPA", 6.8),
        (None, "Night Ferry Stout", "Stout", 5.5),
        RED_BARN,
    ]
    assert drinks(f"Sun Dog IPA\n\n{CANS}") == [SUN_DOG, RED_BARN]


def test_a_title_above_a_table_is_listed_as_skipped(menu):
    read = menu("Winter Ale Festival,\nName,ABV\nRed Barn,5")
    assert [drink.name for drink in read.records] == ["Red Barn"]
    assert [line.line for line in read.skipped] == ["Winter Ale Festival,"]


def test_each_table_has_its_own_header_and_heading(drinks):
    ciders = "Ciders\nBrewery,Name,Price,ABV\nMarsh Lane,Low Tide,7.5,4"
    wine = "Wine\nName,Price\nWhispering Hill,9"
    assert drinks(f"On tap\nName,ABV\nSun Dog,6.8\n\n{CANS}\n\n{ciders}\n\n{wine}") == [
        (None, "Sun Dog", None, 6.8),
        RED_BARN,
        ("Marsh Lane", "Low Tide", "Cider", 4),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Tap,Beer,Price\n1,Sun Dog IPA,7.5",
        "Tap list\n\nTap;Beer;Cost\n1;Sun Dog IPA;7,5",
        "| Tap | Beer |\n|---|---|\n| 1 | Sun Dog IPA |",
        "Name,Price\nSun Dog IPA,7.5",
        "Beer,16oz,10oz\r\nSun Dog IPA,7.5,5.5\r\n",
        ",name\n0,Sun Dog IPA",
        "NAME\nSun Dog IPA",
        "Beer name\nSun Dog IPA",
        "Beer\nSun Dog IPA",
        '"name"\n"Sun Dog IPA"',
        "Tap list\nName\nSun Dog IPA",
    ],
)
def test_one_known_heading_is_enough(drinks, text):
    assert drinks(text) == [SUN_DOG]


def test_a_strength_beside_the_only_known_column(drinks):
    for text in ("Beer,Price,%\nSun Dog IPA,7.5,6.8%", "Name\nSun Dog IPA 6,8%"):
        assert drinks(text) == [(None, "Sun Dog IPA", "IPA", 6.8)]


def test_the_word_beer_makes_no_header(drinks):
    assert drinks("Beer, Cider, Wine\nRed Barn, Hollow Oak, 5%")[-1] == RED_BARN
    rows = drinks("Name,Kind\nCans\nSun Dog,Beer\nLow Tide,Cider")
    assert [row[1] for row in rows] == ["Sun Dog", "Low Tide"]
