import json

import pytest

from nextpour.errors import InputError, LimitError

BEERS = [
    ("Hollow Oak Brewing", "Sun Dog", "Hazy IPA", 6.8, 7),
    ("Copper Kettle Brewery", "Night Ferry", "Oatmeal Stout", 6.1, 7.5),
    ("Marsh Lane Brewing", "Low Tide", "Gose", 4.2, 6),
    ("Hollow Oak Brewing", "Big Weather", "Double IPA", 8.2, 9),
]
CARD = """<li class="item"><h4><a href="#">{1}</a></h4><span class="style">{2}</span>
<div><span>{3}% ABV</span><span class="brewery">{0}</span></div>
<p class="price">${4:.2f}</p></li>"""
ROW = "<tr><td><b>{1}</b></td><td>{0}</td><td>{2}</td><td>{3}</td><td>${4}</td></tr>"
HEADER = "<tr><th>Beer<th>Brewery<th>Style<th>ABV<th>Pint</tr>"
FOOD = """<h2>Kitchen</h2><ul><li><h4>Fish and Chips</h4><p class="price">$16.00</p>
<li><h4>Beer Cheese Pretzel</h4><p class="price">$9.00</p></ul>"""


def cards(beers):
    return f"<ul>{''.join(CARD.format(*beer) for beer in beers)}</ul>"


def page(body):
    return f"""<!DOCTYPE html><html><head><title>Anchor IPA 5%</title><style>p {{top: 5%}}</style>
    <script>var beer = "Script Stout 9%";</script></head><body>
    <nav><a href="/">Home</a><a href="/b">Book Table</a><a href="/m">Beer</a></nav>{body}
    <footer><p>12 Mill Street</p><p>Call 555-0100</p><!-- Comment Porter 5% --></footer></body>"""


def read(menu, body):
    return [(d.brewery, d.name, d.style, d.abv, d.price) for d in menu(page(body)).records]


def test_cards_among_navigation_and_food(menu):
    assert read(menu, f"{FOOD}<h2>On Tap</h2>{cards(BEERS)}") == BEERS


def test_a_table(menu):
    assert read(menu, f"<table>{HEADER}{''.join(ROW.format(*b) for b in BEERS)}</table>") == BEERS


def test_a_hidden_tab_is_read_and_a_second_copy_is_not(menu):
    hidden = f'<div hidden style="display:none"><h2>Cans</h2>{cards(BEERS[2:])}</div>'
    assert read(menu, f"<h2>On Tap</h2>{cards(BEERS[:2])}{hidden}") == BEERS
    assert read(menu, 2 * f"<h2>On Tap</h2>{cards(BEERS)}") == BEERS


def test_a_drink_struck_out_is_not_on_offer(menu):
    body = cards(BEERS).replace("Low Tide", "<del>Low Tide</del>")
    assert read(menu, body) == BEERS[:2] + BEERS[3:]


def test_entities_are_text(menu):
    assert read(menu, cards(BEERS).replace("Sun Dog", "Sun &amp; Dog"))[0][1] == "Sun & Dog"


def test_a_menu_that_a_script_loads(menu):
    with pytest.raises(InputError, match=r"loads? its menu by a script.*paste the text"):
        menu(page('<div id="menu"></div><script src="/menu.js"></script>'))


def test_a_menu_in_the_data_for_a_script(menu):
    names = ("brewery", "name", "style", "abv", "price")
    data = json.dumps({"props": {"taps": [dict(zip(names, beer, strict=True)) for beer in BEERS]}})
    assert read(menu, f'<script type="application/json">{data}</script>') == BEERS


@pytest.mark.parametrize("depth", [300, 150_000])
def test_too_deep(menu, depth):
    with pytest.raises(LimitError, match="200 levels of nesting"):
        menu(page("<div>" * depth))


def test_sold_out_beside_a_price_takes_one_drink_off_and_a_shirt_is_none(menu):
    names = ["Sun Dog", "Night Ferry", "Low Tide", "Old Boot"]
    items = "".join(
        f"<li><h3>{name}</h3><p>Pale Ale, 5.{at}% ABV</p><span>$7.00</span>"
        + "<span>OUT OF STOCK</span>" * (at == 1)
        for at, name in enumerate(names)
    )
    shop = "<h2>Merch</h2><ul><li><h3>IPA T-Shirt</h3><span>$25.00</span></ul>"
    read = menu(f"<html><h2>Draft Beer</h2><ul>{items}</ul>{shop}</html>")
    assert [drink.name for drink in read.records] == ["Sun Dog", "Low Tide", "Old Boot"]


def test_prose_around_an_embedded_list_is_not_ranked(menu):
    script = '<script src="https://embed-menu-preloader.untappdapi.com/embed.js"></script>'
    with pytest.raises(InputError, match="by a script"):
        menu(f"<html><h1>On tap</h1><p>Our 20 rotating taps of IPA, stout and lager.</p>{script}")


def test_a_labelled_colour_is_no_price(menu):
    beer = "<h3>{} IPA</h3><div>ABV<br>6.8%</div><div>SRM<br>4</div><p>\u200b</p>"
    read = menu("<html>" + "".join(map(beer.format, ["Sun Dog", "Low Tide", "Old Boot"])))
    assert [drink.price for drink in read.records] == [None] * 3
    assert all(line.line for line in read.skipped)
