import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

import nextpour
from nextpour.errors import InputError, NotFoundError, OutputError
from nextpour.site.cache import Cache
from nextpour.site.database import Database
from nextpour.site.schema import MIGRATIONS
from tests.site.conftest import rated


def layout(path):
    with closing(Database(path)) as database:
        rows = database.read("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
    return [" ".join(sql.split()) for (sql,) in rows]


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
        with pytest.raises(InputError, match="another file with db"):
            Database(path)
        assert path.read_bytes() == before


def test_version_1_ratings_stand_as_they_did_and_have_times(version_1, open_site):
    with closing(sqlite3.connect(version_1)) as connection, connection:
        connection.execute("INSERT INTO ratings VALUES ('a b/ü', 'undated', 1, 5, NULL)")
        connection.execute("INSERT INTO users VALUES ('only a deletion', 1)")
        connection.execute("INSERT INTO ratings VALUES ('only a deletion', '8', NULL, NULL, NULL)")
    beers, day = ["007", "8", "undated", "untouched"], "2020-01-01"
    trained = [{"user": "a b/ü", "beer": beer, "rating": 3, "time": day} for beer in beers]
    site = open_site(nextpour.train(trained, "mean"))
    assert rated(site, "a b/ü") == {"007": 4, "undated": 1, "untouched": 3}
    assert site.ratings("a b/ü")["time"].max() == datetime(2024, 3, 1, 20, 15, 42)
    assert site.import_ratings(trained[:2]).stored == 0
    with pytest.raises(NotFoundError):
        site.ratings("only a deletion")


def test_only_its_owner_can_read_the_database_its_backup_or_an_export(
    version_1, open_site, tmp_path
):
    version_1.chmod(0o644)
    site = open_site()
    site.backup(tmp_path / "copy.db")
    for suffix in ("csv", "json", "parquet"):
        site.export(tmp_path / f"ratings.{suffix}")
    modes = [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()]
    assert modes == [0] * 7


def test_a_backup_of_a_database_in_use_is_whole(site, model_file, cli, tmp_path):
    site.add_ratings({"user": "new", "beer": "1", "rating": 4})
    assert cli("backup", tmp_path / "copy.db", "--db", site.database.path).returncode == 0
    assert (tmp_path / "copy.db").stat().st_mode & 0o077 == 0
    with nextpour.Site(model_file, tmp_path / "copy.db") as restored:
        assert rated(restored, "new") == {"1": 4}
    assert "also an input" in cli("backup", site.database.path, "--db", site.database.path).stderr
    assert "no database" in cli("backup", tmp_path / "x.db", "--db", tmp_path / "none.db").stderr
    assert not (tmp_path / "none.db").exists()


def test_a_backup_replaces_only_an_earlier_backup(site, model_file, tmp_path):
    site.backup(copy := tmp_path / "copy.db")
    site.add_ratings({"user": "new", "beer": "1", "rating": 4})
    site.backup(copy)
    with pytest.raises(OutputError, match="other than a backup"):
        site.backup(model_file)
    with nextpour.Site(model_file, copy) as restored:
        with pytest.raises(OutputError, match="in use"):
            site.backup(copy)
        assert rated(restored, "new") == {"1": 4}


def test_a_version_1_rating_from_the_future_can_be_corrected(version_1, open_site):
    with closing(sqlite3.connect(version_1)) as connection, connection:
        connection.execute("INSERT INTO ratings VALUES ('a b/ü', '9', 1, 5, '2099-01-01T00:00:00')")
    site = open_site()
    assert rated(site, "a b/ü")["9"] == 1
    site.add_ratings({"user": "a b/ü", "beer": "9", "rating": 3, "time": datetime.now(UTC)})
    assert rated(site, "a b/ü")["9"] == 3


def test_a_sync_reaches_the_disk_on_macos_too(site):
    assert site.database.read("SELECT * FROM pragma_synchronous, pragma_fullfsync") == [(2, 1)]


def test_a_cache_keeps_to_its_size_and_its_versions():
    cache = Cache(5, len)
    assert cache.get("a", 1, lambda: "one") == cache.get("a", 1, lambda: "not") == "one"
    assert cache.get("a", 2, lambda: "two") == "two"
    assert cache.get("b", 1, lambda: "too large") == "too large"
    cache.get("c", 1, lambda: "big")
    assert cache.get("a", 2, lambda: "new") == "new"


def test_a_closed_site_takes_no_change(tmp_path):
    with nextpour.Site(None, tmp_path / "site.db") as site:
        site.add_beers({"beer": "1", "name": "Coal", "style": "Stout"})
    rating = {"user": "ann", "beer": "1", "rating": 4}
    for change in (lambda: site.add_ratings(rating), lambda: site.remove_beer("1"), site.retrain):
        with pytest.raises(OutputError, match="is closed"):
            change()
    site.close()
    with nextpour.Site(None, tmp_path / "site.db") as again:
        assert again.beer("1")["name"] == "Coal"
