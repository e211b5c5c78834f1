import pytest


@pytest.mark.parametrize(
    ("figures", "pour"),
    [
        ("$7", (7, "$", None)),
        ("16oz $8 / 10oz $5", (8, "$", 473)),
        ("$3.00 (6 oz.), $5.50 (12 oz.), $12.00 (32 oz.)", (5.5, "$", 355)),
        ("Half £2.70 Pint £5.20", (5.2, "£", None)),
        ("0,3 l 3,50 € | 0,5 l 5,80 €", (5.8, "€", 500)),
        ("$7.00 / 3.50 / 2.25", (7, "$", None)),
        ("$6 / $18", (6, "$", None)),
        ("R$ 22,00", (22, "R$", None)),
        ("33 cl 69 kr", (69, "kr", 330)),
        ("0,5l / 48,-", (48, None, 500)),
        ("1,200円", (1200, "円", None)),
        ("7.50", (7.5, None, None)),
        ("", (None, None, None)),
    ],
)
def test_the_usual_pour(menu, figures, pour):
    (drink,) = menu(f"Sun Dog IPA 6.8% {figures}").records
    assert (drink.name, drink.abv) == ("Sun Dog IPA", 6.8)
    assert (drink.price, drink.currency, drink.size_ml) == pour


def test_bare_numbers_are_told_apart_by_their_column(menu):
    strengths = menu("Sun Dog IPA\t6.8\nNight Ferry Stout\t5\nLow Tide Gose\t4.2").records
    assert [(drink.abv, drink.price) for drink in strengths] == [
        (6.8, None),
        (5, None),
        (4.2, None),
    ]
    prices = menu("Sun Dog IPA 7\nNight Ferry Stout 8\nLow Tide Gose 7").records
    assert [(drink.name[-3:], drink.abv, drink.price) for drink in prices] == [
        ("IPA", None, 7),
        ("out", None, 8),
        ("ose", None, 7),
    ]
    assert menu("Rochefort 10\nOrval\nDuvel").records[0].price is None


def test_a_heading_lends_its_price(menu):
    read = menu("Drafts - $6\nSun Dog IPA 6.8%\nLow Tide Gose 4.2%\nNight Ferry Stout 9% $8")
    assert [(drink.price, drink.section) for drink in read.records] == [
        (6, "Drafts"),
        (6, "Drafts"),
        (8, "Drafts"),
    ]


def test_a_line_for_each_size_is_one_drink(menu):
    read = menu(
        "Biere\nEichhof Helles 0,3 l 3,50 €\nEichhof Helles 0,5 l 5,80 €\nPils 0,3 l 3,40 €"
    )
    assert [(d.name, d.price) for d in read.records] == [("Eichhof Helles", 5.8), ("Pils", 3.4)]


@pytest.mark.parametrize(
    ("marks", "diet"),
    [
        ("(VG, GF)", ("vegan", "gluten-free")),
        ("- glutenfrei", ("gluten-free",)),
        ("(contains lactose)", ("contains-lactose",)),
        ("| lactose free", ("lactose-free",)),
        ("| not vegan | gluten reduced", ("not-vegan", "gluten-reduced")),
        ("(V)", ()),
    ],
)
def test_marks_of_diet(menu, marks, diet):
    (drink,) = menu(f"Tea Interval Bitter 3.9% {marks}").records
    assert (drink.name, drink.brewery, drink.diet) == ("Tea Interval Bitter", None, diet)


def test_a_vintage_is_no_price_unless_prices_run_that_high(menu):
    cellar = menu("Sun Dog IPA 6.8% $7\nNight Ferry Stout 9% (2019)\nLow Tide Gose 4.2% $6")
    assert [drink.price for drink in cellar.records] == [7, None, 6]
    forints = menu("Sun Dog IPA 6.8% 1490\nNight Ferry Stout 9% 1990\nLow Tide Gose 4.2% 2000")
    assert [drink.price for drink in forints.records] == [1490, 1990, 2000]


def test_a_growler_is_not_the_price_of_a_glass(menu):
    found = menu("Beer,ABV,Growler,Price\nJaipur,5.9,$18,$6\nNeck Oil,4.3,$20,$7")
    assert [drink.price for drink in found.records] == [6, 7]


@pytest.mark.parametrize(
    ("figures", "price"),
    [
        ("5.4% Pot 7.5 / Schooner 11 / Pint 14", 14),
        ("5.4% 6-pack $12 / single $3", 3),
        ("5.4 6", 6),
    ],
)
def test_the_price_of_one_glass_among_other_figures(menu, figures, price):
    names = ["Blue Moon", "Modelo Especial", "Jaipur"]
    found = menu("\n".join(f"{name} {figures}" for name in names)).records
    assert [(d.name, d.abv, d.price) for d in found] == [(name, 5.4, price) for name in names]
