"""What the server does with old databases and exports, and with a full disk."""

import json
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace


def test_a_version_1_database_still_serves(version_1, phone, start):
    phone.cookies["nextpour"] = "a-token-of-version-1"
    assert phone.get("/").url.path == "/picks"
    assert "On tap" in phone.get("/menu/lines").text
    assert list(phone.picks()) == ["Night Shift", "Pucker Up"]
    assert [row["rating"] for row in phone.export()["checkins"]] == [4.5, None]
    api = start()
    assert [row["rating"] for row in api.get("/api/ratings?user=a b/ü").json()] == [4]
    assert "deleted" in api.get("/api/ratings?user=gone").text
    assert not api.get("/api/beers?beer=007").json()["in_stock"]


def test_a_cookie_of_version_1_yields_to_a_new_key_and_to_deletion(version_1, phone):
    phone.cookies["nextpour"] = "a-token-of-version-1"
    phone.rate("Pucker Up", 3)
    phone.post("/profile/link", data={"sure": True})
    assert len(phone.ratings()) == 3
    phone.post("/profile/delete", data={"sure": True})
    assert not phone.has_profile()


def test_a_version_1_profile_export_restores(phone):
    checkin = {
        "beer": "11", "name": "Black Harbour", "brewery": "Harbour Brewing", "style": "Stout",
        "abv": 6.0, "ibu": 30.0, "crowd_rating": 3.9, "rating": 9.0,
        "time": "2024-03-01T20:15:42", "scale": 10.0, "site": "untappd", "my_rating": "9/10",
    }  # fmt: skip
    drink = {"beer": None, "name": "Pucker Up", "style": "Gose", "line": "Pucker Up, Gose"}
    tap_list = {"site": None, "drinks": [drink], "skipped": []}
    saved = {"nextpour_profile": 1, "likes": "Stout", "dislikes": "Sour", "checkins": [checkin]}
    phone.upload(json.dumps(saved | {"tap_list": tap_list}, indent=1).encode(), "nextpour.json")
    restored = phone.export()
    assert (restored["likes"], restored["dislikes"]) == ("Stout", "Sour")
    assert restored["checkins"] == [checkin | {"tapped": False, "removed": False}]
    assert list(phone.picks()) == ["Pucker Up"]


@contextmanager
def no_file_may_grow():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_disk_that_refuses_writes_gives_507_and_is_not_ready_until_it_takes_them(api, menu):
    ratings = [{"user": "a", "beer": str(beer), "rating": 4} for beer in range(48)]
    with no_file_may_grow():
        refused = [api.post("/api/ratings", json=ratings), api.delete("/api/users?user=u0")]
        refused += [api.get("/readyz"), api.get("/readyz")]
        pick = api.post("/api/pick", json={"menu": menu, "user": "u0"})
    assert [response.status_code for response in refused] == [507] * 4
    assert pick.is_success
    assert api.get("/api/ratings?user=a").status_code == 404
    assert api.get("/readyz").is_success
    assert api.post("/api/ratings", json=ratings).json()["stored"] == 48


def test_a_large_upload_never_touches_the_disk_before_it_is_read(phone):
    with no_file_may_grow():
        answer = phone.upload(b"name,rating,comment\n" + b"A,4,%s\n" % (b"x" * 2_000) * 1_000)
    assert answer.status_code == 507
    assert "database cannot be written" in answer.text


def test_a_full_disk_is_not_ready_before_any_write_has_failed(start, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    answer = start().get("/readyz")
    assert answer.status_code == 507
    assert "disk is full" in answer.json()["detail"]


def test_one_export_sent_twice_at_once_is_stored_once(phone, history):
    phone.post("/styles")
    with phone, ThreadPoolExecutor() as pool:
        assert all(page.is_success for page in pool.map(phone.upload, [history] * 4))
    assert len(phone.export()["checkins"]) == history.height
