"""The ways in."""

import re

import pytest

import nextpour
from nextpour.beer.styles import place
from tests.web.conftest import text_of


def test_the_example_gives_the_picks_that_the_library_gives(phone, examples):
    assert "invented drinker" in phone.post("/example").text
    expected = nextpour.pick(examples / "taplist.txt", examples / "checkins.csv")
    assert list(phone.picks())[:3] == expected["name"].to_list()


def test_ones_own_taste_replaces_the_example_and_never_the_reverse(phone, history):
    phone.post("/example")
    phone.upload(history)
    phone.post("/example")
    assert len(phone.export()["checkins"]) == history.height
    assert phone.export()["places"] == []


@pytest.mark.parametrize("uploads", [True, False])
def test_leaving_the_example_keeps_ones_own_tap_list_and_ratings(phone, history, menu, uploads):
    phone.post("/example")
    shared = phone.link()
    phone.paste(menu)
    phone.rate("Night Shift", 4.5)
    page = phone.upload(history) if uploads else phone.post("/styles", data={"Stout": "love"})
    assert "invented drinker" not in page.text
    tapped, *others = phone.export()["checkins"]
    assert (tapped["name"], tapped["rating"]) == ("Night Shift", 4.5)
    assert len(others) == (history.height if uploads else 0)
    assert len(phone.picks()) == 5
    assert phone.another().post("/open", data={"link": shared}).status_code == 404


def test_ratings_of_the_examples_invented_beers_go_with_it(phone):
    phone.post("/example")
    first, second, *_ = phone.picks()
    phone.rate(first, 1)
    phone.correct(second, name="Renamed")
    phone.rate("Renamed", 5)
    phone.post("/styles", data={"Stout": "love"})
    assert phone.ratings() == []


@pytest.mark.parametrize(
    ("love", "hate", "best"), [("Sour", "Stout", "Pucker Up"), ("Lager", "IPA", "First Light")]
)
def test_a_few_styles_are_enough(phone, menu, love, hate, best):
    phone.post("/styles", data={love: "love", hate: "hate"})
    phone.paste(menu)
    assert next(iter(phone.picks())) == best


def test_every_style_on_offer_is_understood_and_remembered(phone, menu):
    styles = set(re.findall(r'type="radio" name="([^"]+)"', phone.get("/styles").text))
    for style in styles:
        phone.post("/styles", data={style: "love"})
        assert phone.paste(menu).status_code == 200
        assert f'name="{style}" value="love" aria-label="Love" checked' in phone.get("/styles").text
    assert len(styles) > 10


def test_a_stranger_is_told_that_the_picks_are_not_personal(phone, menu):
    assert "not personal" in phone.paste(menu).text
    assert "not personal" not in phone.rate("Night Shift", 4).text


@pytest.mark.parametrize("example", [False, True])
def test_a_first_minute_of_well_known_beers_makes_the_picks_personal(phone, menu, example):
    if example:
        phone.post("/example")
    page, styles = phone.get("/welcome"), []
    for _ in range(5):
        styles.append(re.search(r'name="style" value="([^"]+)"', page.text)[1])
        page = phone.press(page, "5" if "Stout" in styles[-1] else "2.5")
    assert "enough to start" in text_of(page)
    assert len(phone.ratings()) == len(set(styles)) == 5
    assert len({place(style).family for style in styles}) >= 4
    assert "not personal" not in phone.paste(menu).text


def test_a_beer_never_had_is_not_asked_about_again(phone_with_model):
    page, asked = phone_with_model.get("/welcome"), []
    while skip := re.search(r'href="(/welcome[^"]+)">Never had it', page.text):
        asked.append(re.search(r'name="style" value="([^"]+)"', page.text)[1])
        page = phone_with_model.get(skip[1].replace("&amp;", "&"))
    assert sorted(asked) == ["American IPA", "American Stout", "German Pilsner", "Gose"]
    assert not phone_with_model.cookies


@pytest.mark.parametrize("tab", ["menu", "picks", "plan", "table", "taste", "ratings", "profile"])
def test_every_tab_has_a_page_of_its_own_for_a_newcomer(phone, tab):
    page = phone.get(f"/{tab}")
    assert (page.status_code, page.url.path) == (200, f"/{tab}")
    assert 'aria-current="page"' in page.text


def test_the_taste_page_with_one_rating_and_with_none(phone, menu):
    phone.paste(menu)
    assert "Rate a few beers" in phone.get("/taste").text
    assert phone.get("/profile/export.csv").text.count("\n") == 1
    phone.rate("Night Shift", 4)
    assert "1 beer" in phone.get("/taste").text
