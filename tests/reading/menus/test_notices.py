import pytest

BEERS = "Sun Dog - Hazy IPA - 6.8%\nNight Ferry - Stout - 5.9%\nLow Tide - Gose - 4.2%"


def prices(read):
    return [drink.price for drink in read.records]


@pytest.mark.parametrize(
    "notice", ["All draft beers $6", "ALL PINTS ARE $6 unless noted", "* All beers: $6.00"]
)
def test_a_price_for_all_at_the_head_or_the_foot(menu, notice):
    assert prices(menu(f"On tap\n{notice}\n{BEERS}")) == [6, 6, 6]
    assert prices(menu(f"On tap\n{BEERS}\n{notice}")) == [6, 6, 6]


def test_it_ends_with_its_section_and_yields_to_a_drinks_own(menu):
    text = f"On tap\nAll pints $6\n{BEERS} - $9\n\nBottles\nOld Boot - Porter - 5%"
    assert prices(menu(text)) == [6, 6, 9, None]


@pytest.mark.parametrize("offer", ["All drafts $2 off", "All pints $4 on Tuesdays"])
def test_an_offer_is_no_price(menu, offer):
    assert prices(menu(f"On tap\n{offer}\n{BEERS}")) == [None] * 3


def test_a_strength_and_a_diet_for_all(menu):
    read = menu("""
        House beers
        All pints 5% ABV, £5.50 a pint.
        All our beers are vegan.
        Harbour Light - Golden Ale
        Black Rock - Milk Stout (contains lactose)
        """)
    assert [(d.name, d.abv, d.price, d.diet) for d in read.records] == [
        ("Harbour Light", 5, 5.5, ("vegan",)),
        ("Black Rock", 5, 5.5, ("contains-lactose",)),
    ]


@pytest.mark.parametrize(
    "notice",
    [
        "All our beers are vegan, except the stout",
        "All beers marked VG are vegan",
        "All cask beers are vegan",
        "All beers are vegan. Ask about gluten free",
    ],
)
def test_a_diet_that_may_not_hold_for_all_is_given_to_none(menu, notice):
    assert not any(drink.diet for drink in menu(f"{notice}\n{BEERS}").records)


def test_a_name_may_start_with_all(menu):
    assert prices(menu(f"All Day IPA - 4.7% - $6\n{BEERS}")) == [6, None, None, None]


def test_a_key_to_the_marks_is_no_drink(menu):
    read = menu("""
        DRAFT (16oz / pitcher)
        Miller Lite ........ 4 / 14
        Blue Moon ........ 6 / 20
        V = vegan, GF = gluten free
        """)
    assert [(d.price, d.size_ml, d.diet) for d in read.records] == [(4, 473, ()), (6, 473, ())]


def test_it_holds_only_for_the_kind_that_it_names(menu):
    assert prices(menu(f"On tap\n{BEERS}\nAll cans $5")) == [None] * 3
    assert prices(menu(f"Cans\nAll cans $5\n{BEERS}")) == [5] * 3
