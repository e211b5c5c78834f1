"""A server that strangers can reach: rate limits, quotas, expiry and invitations."""

import re
import time
from types import SimpleNamespace

import pytest
from limits import RateLimitItemPerDay, RateLimitItemPerHour
from starlette.testclient import TestClient

from nextpour.reading.tables import Upload
from nextpour.web import rate_limits
from nextpour.web.invitations import invitation_path
from nextpour.web.pages import menu as menu_page
from nextpour.web.profiles import examples, quota
from tests.web.conftest import Browser, text_of

PROXIED = {"allow_host": ["beer.example"]}
STOUT = {"Stout": "love"}


@pytest.fixture
def allow_two(monkeypatch):
    return lambda what: monkeypatch.setitem(rate_limits.RATES, what, RateLimitItemPerHour(2))


def statuses(ask):
    return [ask().status_code for _ in range(3)]


@pytest.mark.parametrize(
    ("options", "last"), [({}, 200), (PROXIED, 429), ({"host": "0.0.0.0"}, 429)]
)
def test_only_strangers_to_an_exposed_server_are_limited(start, allow_two, options, last):
    allow_two("requests")
    operator = start(**options)
    phone = Browser(operator.app)
    assert statuses(lambda: operator.get("/start")) == [200, 200, 200]
    assert statuses(lambda: phone.get("/start")) == [200, 200, last]
    neighbour = TestClient(operator.app, "http://localhost", client=("192.0.2.9", 1))
    assert neighbour.get("/start").status_code == 200


def test_a_refused_sign_up_says_when_to_come_back_and_spares_members(start, allow_two):
    allow_two("new profiles")
    member = Browser(start(**PROXIED).app)
    member.post("/styles", data=STOUT)
    member.another().post("/styles", data=STOUT)
    refused = (late := member.another()).post("/styles", data=STOUT)
    assert refused.status_code == 429
    assert 3_500 < int(refused.headers["retry-after"]) <= 3_600
    assert "Too many new profiles have come from your network. Try again in 60" in text_of(refused)
    assert not late.has_profile()
    assert member.post("/styles", data={"Sour": "love"}).status_code == 200


def test_the_app_and_the_api_share_one_count_of_photos(start, allow_two, menu):
    allow_two("photos")
    phone, scan = Browser(start(**PROXIED).app), b"%PDF-1.4 cut short"
    assert phone.post("/menu", files=[("file", ("a.pdf", scan))] * 3).status_code == 429
    assert statuses(lambda: phone.post("/api/pick/file", content=scan)) == [422, 422, 429]
    assert phone.post("/menu", files={"file": ("a.pdf", scan)}).status_code == 429
    assert phone.paste(menu).status_code == 200


def test_a_link_past_the_limit_is_not_fetched(start, allow_two, monkeypatch, menu):
    allow_two("links")
    fetched = []

    def download(link, _):
        fetched.append(link)
        return Upload("menu.txt", menu.encode()), None

    monkeypatch.setattr(menu_page, "download", download)
    phone = Browser(start(**PROXIED).app)
    assert statuses(lambda: phone.paste("https://bar.example/taps")) == [200, 200, 429]
    assert len(fetched) == 2


def test_one_subscribers_addresses_are_one_client():
    client = rate_limits.client_at
    assert client("2001:db8::1") == client("2001:db8::ffff:2") != client("2001:db8:0:1::1")
    assert client("::ffff:192.0.2.1") == client("192.0.2.1") != client("::ffff:192.0.2.2")


def test_a_profile_stops_at_its_quota_and_keeps_what_it_had(start, monkeypatch, history, menu):
    monkeypatch.setattr(quota, "QUOTA", 3_500)
    phone = Browser(start(**PROXIED).app)
    phone.upload(history)
    before = phone.export()
    assert "over this server's limit" in text_of(phone.paste(menu))
    assert phone.export() == before
    assert len(before["checkins"]) == history.height


def test_an_example_expires_unless_it_is_visited_or_added_to(start, monkeypatch, menu):
    app = start(**PROXIED).app
    left, visited, added_to, own = phones = [Browser(app) for _ in range(4)]
    for phone in (left, visited, added_to):
        phone.post("/example")
    added_to.paste(menu)
    own.post("/styles", data=STOUT)
    expire = app.state.service.profiles.examples.expire
    expire()
    expire()
    assert app.state.service.site.database.read("SELECT count(*) FROM drinkers") == [(4,)]
    visited.get("/start")
    monkeypatch.setattr(examples, "IDLE_SECONDS", 0)
    with TestClient(app):  # which starts the sweep
        deadline = time.monotonic() + 10
        while app.state.service.profiles.store.get(1) and time.monotonic() < deadline:
            time.sleep(0.01)
    assert [phone.has_profile() for phone in phones] == [False, True, True, True]


def test_sign_up_needs_the_current_invitation(start, history, menu):
    first = invitation_path(start(invite=True).app.state.service.site)
    operator = start(invite=True)  # the link outlasts a restart
    guest, waiting, stranger = (Browser(operator.app) for _ in range(3))
    assert "By invitation" in text_of(stranger.get("/invite/guess"))
    for refused in (stranger.post("/example"), stranger.paste(menu), stranger.offer(history)):
        assert refused.status_code == 403
    assert "By invitation" not in text_of(guest.get(first))
    for form in ("/menu", "/welcome", "/styles", "/ratings/add"):
        assert "by invitation" in text_of(stranger.get(form))
        assert guest.get(form).status_code == 200
    for tab in ("/taste", "/profile"):
        assert "By invitation" in text_of(stranger.get(tab))
        assert "By invitation" not in text_of(guest.get(tab))
    guest.post("/styles", data=STOUT)
    waiting.get(first)

    second = operator.post("/api/invite").json()["path"]
    assert stranger.post("/api/invite").status_code == 401
    assert waiting.post("/styles", data=STOUT).status_code == 403
    assert guest.paste(menu).status_code == 200
    stranger.post("/open", data={"link": guest.link()})
    assert stranger.has_profile()
    waiting.get(second)
    assert waiting.post("/styles", data=STOUT).status_code == 200


def test_an_uninvited_friend_is_told_before_the_tables_form(start, menu):
    app = start(invite=True).app
    host, friend, invitation = Browser(app), Browser(app), invitation_path(app.state.service.site)
    host.get(invitation)
    host.paste(menu)
    table = host.post("/table", data={"place": 1, "name": "Host"})
    link = re.search(r"/table/join/[\w-]+", table.text).group()
    assert "By invitation" in text_of(friend.get(link))
    friend.get(invitation)
    assert "Join the table" in text_of(friend.get(link))


def test_forty_guests_at_one_address_may_each_photograph_three_pages(start):
    phone, pages = Browser(start(**PROXIED).app), [("file", ("a.pdf", b"%PDF-1.4 cut short"))] * 3
    assert {phone.post("/menu", files=pages).status_code for _ in range(40)} == {422}
    assert phone.post("/menu", files=pages).status_code == 429


def test_one_client_stores_only_so_much_in_all_its_profiles(start, monkeypatch, history):
    monkeypatch.setitem(rate_limits.RATES, "data", RateLimitItemPerDay(150_000))
    large = b"beer,rating\n" + b"".join(b"Invented Ale %d,4\n" % n for n in range(1_000))
    first = Browser(start(**PROXIED).app)
    assert first.upload(large).status_code == 200
    (second := first.another()).post("/styles", data=STOUT)
    refused = second.upload(large)
    assert (refused.status_code, second.ratings()) == (429, [])
    assert "Too much data has come from your network. Try again in 24 hours" in text_of(refused)
    assert second.upload(history).status_code == 200
    assert "is deleted" in first.post("/profile/delete", data={"sure": True}).text
    neighbour = TestClient(first.app, "http://localhost", client=("192.0.2.9", 1))
    assert neighbour.post("/history", files={"file": ("a.csv", large)}).status_code == 200


def test_deletions_are_limited_and_a_place_costs_no_rewrite(start, allow_two, menu, tmp_path):
    allow_two("deletions")
    phone = Browser(start(**PROXIED).app)
    phone.paste(menu, name="The Secret Cellar")
    assert statuses(lambda: phone.post("/places/delete", data={"place": 1})) == [200, 200, 429]
    assert not phone.app.state.service.site.erasing
    assert not any(b"Secret Cellar" in file.read_bytes() for file in tmp_path.glob("*.db*"))


def test_only_the_refusal_of_a_large_body_is_delayed(start, allow_two, monkeypatch):
    allow_two("photos")
    delays = []

    async def sleep(seconds):
        delays.append(seconds)

    monkeypatch.setattr(rate_limits, "asyncio", SimpleNamespace(sleep=sleep))
    phone, large = Browser(start(**PROXIED).app), b"%PDF-1.4 " + b"x" * 200_000
    assert statuses(lambda: phone.post("/api/pick/file", content=large)) == [422, 422, 429]
    assert phone.post("/api/pick/file", content=large[:100]).status_code == 429
    assert delays == [1]
