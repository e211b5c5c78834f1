import pytest

from nextpour.reading.menus import read

BEERS = [
    ("Hollow Oak Brewing Co.", "Black Wheat", "Dunkelweizen", 5.7),
    ("Pivovar Quay", "Night Ferry 12%", "Czech Pilsener", 5.0),
    ("Low Tide Brewing Co., Ltd.", "Tripel Crown", "Tripel", 10.2),
    ("Marrowgate", "Sun Dog IPA", "IPA - American", 6.5),
    ("Copper Kettle Brewery", "Old Ledger - Winter Edition", "English Barleywine", 11.0),
    ("Copper Kettle Brewery", "Paper Crane", "Japanese Rice Lager", 4.5),
    ("Brasserie du Moulin", "Stout", "Oatmeal Stout", 5.5),
    ("Low Tide Brewing Co., Ltd.", "Slack Water", "Gose", 4.2),
]
DASHED = "{0} - {1} - {2} - {3}%"


def typed(form, beers=BEERS):
    return "\n".join(form.format(*beer) for beer in beers)


@pytest.mark.parametrize(
    "form",
    [
        DASHED,
        "{1} | {0} | {2} | {3}% ABV | 16oz $7",
        "{1} ({0}) {2}, {3}% $6",
        "- {1} – {2} – {0} – {3}%",
        "{0} • {1} • {2} ({3}%)",
    ],
)
def test_unknown_beers_in_one_pattern_need_no_network(drinks, monkeypatch, form):
    monkeypatch.setattr(read, "Reading", None)
    assert drinks(typed(form)) == BEERS


@pytest.mark.parametrize("form", ["{0} - {1} - {2} £5", "{1} | {0} | {2}", "{1} ({0}) {2} $6"])
def test_a_pattern_needs_no_strengths(drinks, form):
    beers = [beer for beer in BEERS if "%" not in beer[1]]
    beers += [("Quiet Field Brewing", "Powerhouse Pale Ale", "American Pale Ale", 5)]
    assert drinks(typed(form, beers)) == [(*beer[:3], None) for beer in beers]


def test_headings_and_figures_are_kept(menu):
    found = menu("On tap\n" + typed("{0} - {1} - {2} - {3}% - 330ml €4.50"))
    assert {(d.section, d.price, d.currency, d.size_ml) for d in found.records} == {
        ("On tap", 4.5, "€", 330)
    }


@pytest.mark.parametrize(
    "other",
    [
        "Hollow Oak Brewing Co. - Last Call - Porter - 6% SOLD OUT",
        "Hollow Oak Brewing Co. - Last Call (sold out) - Porter - 6%",
        "Hollow Oak Brewing Co. - Last Call - GONE - Porter - 6%",
        "Hollow Oak Brewing Co. - Last Call - coming soon - Porter - 6%",
        "Hollow Oak Brewing Co. - Last Call ❌ - Porter - 6%",
        "Coming soon\nHollow Oak Brewing Co. - Last Call - Porter - 6%",
        "Wine\nCasa del Muelle - Reserva - Malbec - 13.5%",
    ],
)
def test_the_pattern_cuts_the_rest_of_a_list_and_offers_nothing_else(drinks, other):
    assert drinks(f"{typed(DASHED)}\n{other}") == BEERS


def test_a_mark_or_a_remark_is_no_part_of_a_name(menu):
    lines = [
        "Hollow Oak Brewing Co. - Clear Day (GF) - Pale Ale - 4.8%",
        "Hollow Oak Brewing Co. - Gluten Free Pale - Pale Ale - 4.6%",
    ]
    found = menu("\n".join([typed(DASHED), *lines])).records[-2:]
    assert [d.name for d in found] == ["Clear Day", "Gluten Free Pale"]
    assert all("gluten-free" in d.diet for d in found)


def test_a_town_in_each_line_is_not_taken_into_the_names(drinks):
    beers = [beer for beer in BEERS if " - " not in "".join(beer[:3]) and "%" not in beer[1]]
    found = drinks(typed("{1} | {0} | Leeds | {2} | {3}%", beers))
    assert [name for _, name, *_ in found] == [name for _, name, *_ in beers]


@pytest.mark.parametrize(
    "line",
    [
        "Last Call - Quiet Field Brewing - Porter - 6%",
        "NEW Quiet Field Brewing - Last Call - Porter - 6%",
        "🆕 Quiet Field Brewing - Last Call - Porter - 6%",
        "Quiet Field Brewing - Last Call NEW - Porter - 6%",
    ],
)
def test_a_line_in_another_order_or_with_a_badge(drinks, line):
    expected = [*BEERS, ("Quiet Field Brewing", "Last Call", "Porter", 6)]
    assert drinks(f"{typed(DASHED)}\n{line}") == expected


@pytest.mark.parametrize("name", ["Brand NEW Day", "NEW England IPA"])
def test_new_within_a_name_is_kept(drinks, name):
    found = drinks(typed("{1} - {0} - {2} - {3}%", [*BEERS, ("Quiet Field", name, "IPA", 6)]))
    assert found[-1][1] == name


def test_wine_and_soft_drinks_in_the_same_pattern_are_skipped(drinks):
    others = [("Casa Verde", "Old Vines", "Red Wine", 13), ("Fizz Co", "Pop", "Soft Drink", 0)]
    assert drinks(typed(DASHED, BEERS + others)) == BEERS


def test_names_before_breweries_need_no_styles(menu):
    found = menu("""
        Punk IPA - BrewDog - 5.4% - 6.20
        Gamma Ray - Beavertown - 5.4% - 6.50
        London Pride - Fuller's - 4.1% - 5.20 - OFF
        Old Peculier - Theakston - 5.6% - 5.50
        Prosecco - Bottega - 11% - 7.00
    """)
    assert [(d.name, d.brewery, d.price) for d in found.records] == [
        ("Punk IPA", "BrewDog", 6.2),
        ("Gamma Ray", "Beavertown", 6.5),
        ("Old Peculier", "Theakston", 5.5),
    ]


def test_a_stated_style_outweighs_the_name(drinks):
    found = drinks("""
        Cloudwater - Fuzzy - Pale - 4.2% - £6.20
        Stumptown - Nitro Cold Brew - Coffee - £4
        Track - Sonoma - Pale - 3.8% - £5.60
    """)
    assert [drink[1] for drink in found] == ["Fuzzy", "Sonoma"]
