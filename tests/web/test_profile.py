"""A profile's key, and what it keeps from others."""

from html import unescape

import polars as pl
import pytest

from nextpour.web.app import create_app
from tests.web.conftest import Browser


def test_a_link_opens_the_profile_until_it_is_replaced(drinker):
    link, second = drinker.link(), drinker.another()
    assert link.startswith("http://localhost/open#")
    second.post("/open", data={"link": link})
    assert drinker.post("/profile/link").status_code == 422
    assert second.picks() == drinker.picks() != {}
    drinker.post("/profile/link", data={"sure": True})
    assert not second.has_profile()
    assert second.post("/open", data={"link": link}).status_code == 404
    assert drinker.picks()


@pytest.mark.parametrize("path", ["/profile/link", "/styles"])
def test_the_old_key_works_until_a_new_one_is_used(phone, path):
    phone.post("/example")
    cut_off = [phone.another(), phone.another()]
    for twin in cut_off:
        twin.cookies.update(phone.cookies)
        twin.post(path, data={"sure": True}, follow_redirects=False)
    assert phone.has_profile()
    phone.post("/profile/link", data={"sure": True})
    assert phone.has_profile()
    assert not any(twin.has_profile() for twin in cut_off)


def test_two_servers_on_one_host_keep_their_cookies_apart(drinker, tmp_path):
    with Browser(create_app(tmp_path / "other.db")) as other:
        other.cookies.update(drinker.cookies)
        other.post("/styles", data={"Sour": "love"})
        drinker.cookies.update(other.cookies)
        assert (other.export()["likes"], len(drinker.ratings())) == ("Sour", 24)


def test_the_open_page_warns_of_the_profile_here_after_a_bad_link_too(drinker):
    page = drinker.press(drinker.get("/open"), "Open my profile", link="wrong")
    assert "opens no profile" in page.text
    assert "already has a profile" in page.text


def test_one_drinker_cannot_touch_anothers_checkins_or_changes(drinker, menu):
    other = drinker.another()
    other.paste(menu)
    other.post("/ratings/remove", data={"checkin": 1})
    other.post("/undo", data={"change": 1})
    assert "Added 24" in drinker.get("/picks?done=1").text
    assert "Added 24" not in other.get("/picks?done=1").text
    assert len(drinker.ratings()) == 24


@pytest.mark.parametrize("referer", ["http://localhost//a.example", "http://a.example/picks"])
def test_a_form_never_leads_to_another_site(drinker, referer):
    answer = drinker.post("/tonight", headers={"Referer": referer}, follow_redirects=False)
    assert answer.headers["location"] == "/picks"


def test_the_database_holds_no_token_no_place_and_nothing_deleted(drinker, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("nextpour.db*"))

    assert b"Invented Brewery" in on_disk()
    assert b"Secret Cellar" not in on_disk()
    assert drinker.link().partition("#")[2].encode() not in on_disk()
    assert drinker.post("/profile/delete").status_code == 422
    assert "is deleted" in drinker.post("/profile/delete", data={"sure": True}).text
    assert b"Invented Brewery" not in on_disk()
    assert b"Night Shift" not in on_disk()


def test_names_stay_text_on_every_page(drinker, history):
    name = """<img src=x>"'); DROP TABLE checkins;--{{7*7}}"""
    drinker.upload(history.with_columns(beer_name=pl.lit(name), brewery_name=pl.lit(name)))
    drinker.correct("Night Shift", name=name, brewery=name)
    drinker.post("/places/rename", data={"place": 1, "name": name})
    drinker.post("/table", data={"place": 1, "name": name[:40]})
    for path in (
        "/picks",
        "/menu",
        "/plan",
        "/table",
        "/menu/lines",
        "/ratings",
        "/taste",
        f"/beer?id={name}",
    ):
        text = drinker.get(path).text
        assert "<img src=x" not in text
        assert path == "/taste" or name in unescape(text)


def test_the_page_speaks_of_chosen_styles_only_if_there_are_some(drinker):
    assert "the styles you chose" not in drinker.get("/profile").text
    assert '<a href="/styles">Choose styles' in drinker.get("/profile").text


def test_a_file_that_waits_in_memory_goes_with_its_profile(drinker, history):
    waiting, other = drinker.offer(history).url, drinker.another()
    other.upload(history)
    others = other.offer(history).url
    drinker.post("/profile/delete", data={"sure": True})
    assert (drinker.get(waiting).status_code, other.get(others).status_code) == (404, 200)


def test_the_taste_page_follows_a_new_rating(drinker):
    assert "You rated 24 beers" in drinker.get("/taste").text
    line = drinker.get("/picks").text.partition('name="line" value="')[2].partition('"')[0]
    drinker.post("/rate", data={"line": line, "rating": 4})
    assert "You rated 25 beers" in drinker.get("/taste").text
