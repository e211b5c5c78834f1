"""The pages that a model adds."""

import re

from nextpour.models.data import VISITOR
from tests.web.conftest import text_of


def test_the_catalogue(phone_with_model):
    assert 'href="/beer?id=0"' in phone_with_model.get("/beers?q=brand aax").text
    assert "No beer in the catalogue" in phone_with_model.get("/beers?q=zzzzzz").text
    page = phone_with_model.get("/beer?id=0").text
    assert "Flavour family" in page
    assert page.partition("closest neighbours")[2].count("American Stout") >= 5


def test_a_beer_is_rated_on_its_page_and_beers_for_you_follow(phone_with_model):
    phone = phone_with_model

    def predicted():
        return float(re.search(r"<b>([\d.]+)", phone.get("/beer?id=4").text)[1])

    before = predicted()
    assert "Beers for you" not in phone.get("/beers").text
    for beer, rating in ((0, "5"), (8, "4.75"), (2, "2"), (6, "2.5")):
        page = phone.press(phone.get(f"/beer?id={beer}"), rating)
    assert "You gave it 2.5" in text_of(page)
    assert predicted() > before
    ours = phone.get("/beers").text.partition("Beers for you")[2].partition("Most rated")[0]
    assert "American Stout" in ours.partition("</li>")[0]
    assert 'href="/beer?id=0"' not in ours


def test_ratings_join_the_sites_only_by_choice_and_can_be_taken_back(api, phone_with_model):
    phone = phone_with_model

    def posted():
        rows = api.get("/api/ratings/export?format=json&only_posted=true").json()
        return {row["beer"]: row["rating"] for row in rows}

    phone.press(phone.get("/beer?id=0"), "5")
    phone.post("/rate", data={"name": "Home Brew", "rating": 1})
    assert posted() == {}
    phone.press(phone.get("/profile"), "Add my ratings to the site’s")
    page = phone.press(phone.get("/beer?id=1"), "2")
    assert posted() == {"0": 5, "1": 2}
    assert re.match(
        VISITOR, api.get("/api/ratings/export?format=json&only_posted=true").json()[0]["user"]
    )
    phone.press(page, "Undo")
    assert posted() == {"0": 5}
    phone.press(phone.get("/beer?id=1"), "3")
    assert posted() == {"0": 5, "1": 3}
    phone.press(phone.get("/profile"), "Stop, and take them back")
    assert (posted(), len(phone.ratings())) == ({}, 3)
    phone.press(phone.get("/profile"), "Add my ratings to the site’s")
    assert len(posted()) == 2
    phone.post("/profile/delete", data={"sure": True})
    assert posted() == {}
