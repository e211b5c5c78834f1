import polars as pl
import pytest

from nextpour.beer.matching import Matcher
from nextpour.errors import InputError
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import BEER_SCHEMA

THREE = [
    ("Hollow Oak", "Sun Dog", "Hazy IPA", 6.8),
    ("Copper Kettle", "Night Ferry", "Oatmeal Stout", 6.1),
    ("Hollow Oak", "Low Tide", "Gose", 4.2),
]


@pytest.fixture
def known():
    rows = [
        (None, "Sun Dog", "Hollow Oak Brewing Co.", "IPA - New England / Hazy", 6.8),
        (None, "Anvil", "Steel Brewing", "Smoked Beer", 5.0),
    ]
    return [Matcher(pl.DataFrame(rows, BEER_SCHEMA, orient="row"))]


@pytest.mark.parametrize(
    "shape",
    [
        "{tap}. {brewery} - {name} - {style} - {abv}% - $7",
        "{tap} {brewery} – {name} – {style} – {abv} % – 5,50 €",
        "Tap {tap}: {name} | {brewery} | {style} | ABV: {abv}% | 45 IBU | 16oz $8 / 10oz $5",
        "{brewery}\t{name}\t{style}\t{abv}\t7.50",
        '"{brewery}","{name}",{style},{abv}',
        "{name}, {brewery}, {style}, {abv}%",
        "{name} by {brewery} ({style}, {abv}%)",
        "{name} ({brewery}) {style} {abv}% vol. 0,5l 89 kr",
        "{brewery}: {name} ({style}) {abv}%",
        "- **{name}** – *{brewery}* – {style} – {abv}%",
        "🍺 {brewery} 🔥 {name} • {style} • {abv}% • Pint £5.20 Half £2.70",
        "{name} ..... {style} ..... {brewery} ..... {abv} abv ..... ¥900",
        "{name}\n{brewery} · {style} · {abv}%\nMango, pine and a soft finish.\n$8\n",
        "{name}\n{brewery}\n{style}\n{abv}% ABV",
        "{name}\n\n{style}\n\n{abv}%\n\n{brewery}\n\n16oz $7\n",
        "{tap}. {name}\n{style}\n{abv}% ABV • N/A IBU • {brewery} • Bend, OR\n(3.92)\nDraft $8",
        "Name: {name}\nBrewery: {brewery}\nStyle: {style}\nABV: {abv}%\n",
    ],
)
@pytest.mark.parametrize("around", ["{}", "THE RUSTY ANCHOR\nUpdated 3/14/25\n\n{}\n\nCheers!"])
def test_shapes_of_one_menu(drinks, shape, around):
    lines = (
        shape.format(tap=tap, brewery=brewery, name=name, style=style, abv=abv)
        for tap, (brewery, name, style, abv) in enumerate(THREE, 1)
    )
    assert drinks(around.format("\n".join(lines))) == THREE


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "TALL PINE BREWING CO. OLD LEDGER 11% $9",
            ("TALL PINE BREWING CO.", "OLD LEDGER", None, 11),
        ),
        (
            "Brasserie du Pont Trèfle Saison 6,5 %",
            ("Brasserie du Pont", "Trèfle Saison", "Saison", 6.5),
        ),
        ("100% Brett IPA 6.5% 7/9", (None, "100% Brett IPA", "Brett IPA", 6.5)),
        ("Sun Dog IPA 6.8", (None, "Sun Dog IPA", "IPA", 6.8)),
        ("Sun Dog IPA 6.50", (None, "Sun Dog IPA", "IPA", None)),
        ("Night Ferry (Nitro)", (None, "Night Ferry (Nitro)", None, None)),
        ("Death by Chocolate 9%", (None, "Death by Chocolate", None, 9)),
        (
            "Rock - Paper | Oak & Ash Brewing | Stout",
            ("Oak & Ash Brewing", "Rock - Paper", "Stout", None),
        ),
        ("Belgian White | Marsh Lane | Witbier", ("Marsh Lane", "Belgian White", "Witbier", None)),
        (
            "Low Tide — a tart gose with lime and sea salt. 4.2%",
            (None, "Low Tide", "tart gose", 4.2),
        ),
        ("Clear Head Lager <0.5%", (None, "Clear Head Lager", "Alcohol-Free Lager", 0.5)),
        ("Black Friday Stout", (None, "Black Friday Stout", "Stout", None)),
        ("箕面 スタウト ５．５％ 950円", (None, "箕面 スタウト", "スタウト", 5.5)),
        ("Guinness", ("Guinness", "Guinness", "Irish Dry Stout", 4.2)),
        ("pliny the elder $9", ("Russian River", "pliny the elder", "Imperial IPA", 8)),
        ("Lagunitas - IPA - 6.2%", ("Lagunitas", "Lagunitas IPA", "IPA", 6.2)),
    ],
)
def test_single_lines(drinks, line, expected):
    assert drinks(line) == [expected]


def test_other_figures(menu):
    (drink,) = menu(
        "Sun Dog IPA | 6.8% | IBU 45 | ★3.92 | Bright and soft, with notes of pine."
    ).records
    assert (drink.ibu, drink.crowd_rating) == (45, 3.92)
    assert drink.description == "Bright and soft, with notes of pine."


def test_known_beers_lend_breweries_and_fill_gaps(drinks, known):
    assert drinks("Hollow Oak Big Weather 8%\nsun dog\nSteel Drum Lager\nIPA", known=known) == [
        ("Hollow Oak", "Big Weather", None, 8),
        ("Hollow Oak Brewing Co.", "sun dog", "IPA - New England / Hazy", 6.8),
        (None, "Steel Drum Lager", "Lager", None),
        (None, "IPA", "IPA", None),
    ]


def test_a_catalogues_style_after_each_name(drinks, known):
    text = """
        Hollow Oak Brewing Co. Rock - Paper IPA IPA - Session 4.5%
        Hollow Oak Brewing Co. Happy Hour, Sold Out Sour - Fruited Gose
        Hollow Oak Brewing Co. Pinot Noir Cherry Smoked Beer 10%
        Hollow Oak Brewing Co. Coming Soon Other
    """
    assert [drink[1:] for drink in drinks(text, known=known)] == [
        ("Rock - Paper IPA", "IPA - Session", 4.5),
        ("Happy Hour, Sold Out", "Sour - Fruited Gose", None),
        ("Pinot Noir Cherry", "Smoked Beer", 10),
        ("Coming Soon", "Other", None),
    ]


def test_headings_lend_a_style_or_set_lines_aside(menu):
    read = menu("""
        IPAs
        Sun Dog 6.8% £5.20
        Big Weather 8.2% (sold out)
        Ciders
        Orchard Red 4.5% £4.80
        Wine
        Whispering Hill £9
        Cocktails
        Moscow Mule - vodka, ginger beer, lime £9
        Food
        Stout Brownie £5
        Coming soon
        Winter Coat Barleywine 11%
        Bottles & Cans
        Low Tide 4.2%
        £4
    """)
    assert [(d.name, d.style) for d in read.records] == [
        ("Sun Dog", "IPA"),
        ("Orchard Red", "Cider"),
        ("Low Tide", None),
    ]
    assert [line.reason for line in read.skipped if line.reason != "a heading"] == [
        *("not on offer", "wine", "a cocktail", "food", "not on offer"),
    ]


def test_other_goods_with_no_heading(menu):
    ranked = ["Margarita Gose", "Old Ledger Barley Wine", "Coffee Stout", "House Root Beer"]
    ranked += ["Ginger Kombucha", "Whisky Barrel Cider", "Bourbon Dragon 9%", "Red Wine Saison"]
    others = ["Pinot Noir 13%", "Margarita", "Whiskey Sour", "Jameson", "Coke", "IPA Wings"]
    read = menu("\n".join(f"{line} $7" for line in others + ranked))
    assert [drink.line for drink in read.records] == [f"{line} $7" for line in ranked]
    assert len(read.skipped) == len(others)


def test_breweries_as_headings(drinks):
    text = """
        Hollow Oak Brewing
          Sun Dog IPA 6.8%
          Pilsner 5%
        Copper Kettle
          Night Ferry Stout 6.1%
        Guest taps
          Low Tide Gose 4.2%
    """
    expected = ["Hollow Oak Brewing", "Hollow Oak Brewing", "Copper Kettle", None]
    assert [drink[0] for drink in drinks(text)] == expected


def test_several_drinks_on_a_line(drinks):
    text = """
        tall pine: amber ale, field day lager and rum and raisin stout
        marsh lane: low tide
        Coming soon: Winter Coat
        Guinness, Stella, Sun Dog IPA
    """
    assert [drink[1] for drink in drinks(text)] == [
        *("amber ale", "field day lager", "rum and raisin stout", "low tide"),
        *("Guinness", "Stella", "Sun Dog IPA"),
    ]
    assert [drink[0] for drink in drinks(text)[:4]] == ["tall pine"] * 3 + ["marsh lane"]


@pytest.mark.parametrize(
    "title",
    [
        "🍺 THE CROWN — WHAT’S ON 🍺",
        "The Crown - Tap List",
        "Jo’s Taproom",
        "Beer list, 12 March",
        "ABV | IBU",
    ],
)
def test_a_title_is_no_drink(drinks, title):
    read = drinks(f"{title}\nSun Dog IPA\nClear Head 0.5% alcohol free lager")
    assert [drink[1] for drink in read] == ["Sun Dog IPA", "Clear Head"]


def test_a_label_is_not_a_brewery(drinks):
    read = drinks("Name: Sun Dog | Brewery: Hollow Oak\ntall pine: amber ale, field day lager")
    assert read[0] == ("Hollow Oak", "Sun Dog", None, None)


def test_bare_names_and_bare_styles_are_drinks(drinks):
    for names in (["IPA", "Stout", "Pilsner"], ["Alpha", "Beta"], ["3 Bears", "1664", "7 Seas"]):
        assert len(drinks("\n".join(names))) == len(names)


def test_a_string_of_lines_is_the_menu_itself():
    assert read_menu("Sun Dog IPA\nNight Ferry Stout").drinks["style"].to_list() == ["IPA", "Stout"]


@pytest.mark.parametrize(
    "text",
    [
        "Opening hours\nMon-Fri 4pm-11pm\nHappy hour\n$5",
        "Burger $12\nFries $5\nThe Big One $15",
        "On Tap\n-----",
        "Merlot 13%\nChardonnay 12%",
    ],
)
def test_a_menu_with_no_drinks(menu, text):
    with pytest.raises(InputError, match=r"menu\.txt has no drinks.*on each line"):
        menu(text)


def test_on_tap_in_czech_is_not_alcohol_free(drinks):
    found = drinks("Na čepu\nKozel Černý 10° 0,5l 52 Kč\nPilsner Urquell 12° 0,5l 65 Kč")
    assert found[0] == ("Kozel", "Kozel Černý", None, None)


def test_a_collaboration_before_a_dash(drinks):
    others = "• Track – Sonoma (Pale, 3.8%) £5.20\n• Kernel – Table Beer (3%) £4.80"
    found = drinks("NEW: Cloudwater x Verdant - Chubbles (TIPA, 10%) £7.50 1/3\n" + others)
    assert found[0][:2] == ("Cloudwater x Verdant", "Chubbles")


def test_strength_in_degrees_and_short_roubles(menu):
    (drink,) = menu("Sun Dog IPA 6,8° 300 р.").records
    assert (drink.abv, drink.price) == (6.8, 300)


@pytest.mark.parametrize(
    ("remark", "diet"),
    [
        ("non-GF", ("contains-gluten",)),
        ("Gluten free: no", ("contains-gluten",)),
        ("- isn't vegan", ("not-vegan",)),
        ("- nicht vegan", ("not-vegan",)),
        ("Vegan: No", ("not-vegan",)),
        ("- not vegan friendly", ("not-vegan",)),
        ("- not dairy free", ("contains-lactose",)),
        ("- dairy free", ("lactose-free",)),
        ("- lactose-free", ("lactose-free",)),
        ("- may contain lactose", ("contains-lactose",)),
        ("(GF option available)", ()),
    ],
)
def test_a_diet_that_is_denied_is_not_marked(menu, remark, diet):
    first, _ = menu(f"Sun Dog IPA 6.8% $8 {remark}\nLow Tide Gose 4.2% $7").records
    assert (first.brewery, first.diet) == (None, diet)


@pytest.mark.parametrize("prices", ["$4 or 2 for $7", "2 for $7 or $4 each", "$4 (2 for $7)"])
def test_an_offer_on_several_is_not_the_price_of_one(menu, prices):
    first, _ = menu(f"Sun Dog IPA 6.8% {prices}\nLow Tide Gose 4.2% $7").records
    assert (first.name, first.price) == ("Sun Dog IPA", 4)


def test_an_empty_or_sold_out_tap_leaves_the_others_on_offer(menu):
    read = menu("""
        1. Sun Dog - Hazy IPA - 6.8% - was $9 now $8
        2. EMPTY
        3. Low Tide - Gose - 4.2% - $7
        SOLD OUT
        4. Old Boot - Porter - 5% - $7
        """)
    assert [(drink.name, drink.price) for drink in read.records] == [
        ("Sun Dog", 8),
        ("Old Boot", 7),
    ]
