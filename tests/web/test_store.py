import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from nextpour.errors import InputError
from nextpour.web.cache import Cache
from nextpour.web.store.database import Database
from nextpour.web.store.schema import MIGRATIONS


@pytest.fixture
def version_1(tmp_path):
    """A database as the first release wrote it. Never change its SQL."""
    with closing(sqlite3.connect(tmp_path / "nextpour.db")) as connection:
        connection.executescript(Path(__file__).with_name("version_1.sql").read_text("utf-8"))
    return tmp_path / "nextpour.db"


def layout(path):
    with closing(Database(path)) as database:
        rows = database.read("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
    return [" ".join(sql.split()) for (sql,) in rows]


def test_a_version_1_database_still_serves(version_1, phone, start):
    phone.post("/open", data={"link": "a-token-of-version-1"})
    assert list(phone.picks()) == ["Night Shift", "Pucker Up"]
    assert [row["rating"] for row in phone.export()["checkins"]] == [4.5, None]
    api = start()
    assert [row["rating"] for row in api.get("/api/ratings?user=a b/ü").json()] == [4]
    assert "deleted" in api.get("/api/ratings?user=gone").text
    assert not api.get("/api/beers?beer=007").json()["in_stock"]


def test_a_version_1_database_ends_up_like_a_new_one(version_1, tmp_path):
    assert layout(version_1) == layout(tmp_path / "new.db")


def test_a_migration_runs_once_and_wholly_or_not_at_all(version_1):
    step = "ALTER TABLE beers ADD COLUMN ibu REAL"
    with pytest.raises(InputError, match="no such table"):
        Database(version_1, [*MIGRATIONS, f"{step}; DELETE FROM nowhere"])
    for _ in range(2):
        with closing(Database(version_1, [*MIGRATIONS, step])) as database:
            assert database.read("SELECT beer, ibu FROM beers") == [("007", None)]
    with pytest.raises(InputError, match="newer nextpour"):
        Database(version_1)


def test_other_files_are_refused_untouched(tmp_path):
    (tmp_path / "ratings.csv").write_text("user,beer,rating\n" * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    for path in (tmp_path / "ratings.csv", tmp_path / "other.db"):
        before = path.read_bytes()
        with pytest.raises(InputError, match="--db"):
            Database(path)
        assert path.read_bytes() == before


def test_only_its_owner_can_read_the_database(start, tmp_path):
    start()
    assert {path.stat().st_mode & 0o077 for path in tmp_path.glob("nextpour.db*")} == {0}


def test_a_full_disk_refuses_the_write_and_keeps_serving(start, menu):
    api = start()
    database = api.app.state.service.database
    ratings = [{"user": "a", "beer": str(beer), "rating": 4} for beer in range(1_000)]
    database.read("PRAGMA max_page_count = 1")
    refused = api.post("/api/ratings", json=ratings)
    assert refused.status_code == 507
    assert "disk is full" in refused.json()["detail"]
    assert api.get("/api/ratings?user=a").status_code == 404
    assert api.post("/api/pick", json={"menu": menu}).is_success
    database.read("PRAGMA max_page_count = 100000")
    assert api.post("/api/ratings", json=ratings).json()["stored"] == 1_000


def test_one_export_sent_twice_at_once_is_stored_once(phone, history):
    phone.post("/styles")
    with phone, ThreadPoolExecutor() as pool:
        assert all(page.is_success for page in pool.map(phone.upload, [history] * 4))
    assert len(phone.export()["checkins"]) == history.height


def test_a_cache_keeps_to_its_size_and_its_versions():
    cache = Cache(5, len)
    assert cache.get("a", 1, lambda: "one") == cache.get("a", 1, lambda: "not") == "one"
    assert cache.get("a", 2, lambda: "two") == "two"
    assert cache.get("b", 1, lambda: "too large") == "too large"
    cache.get("c", 1, lambda: "big")
    assert cache.get("a", 2, lambda: "new") == "new"
