"""Adding, importing and deleting ratings."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError, NotFoundError
from nextpour.reading.tables import Upload
from tests.site.conftest import rated

AT = "2025-06-30 19:00"


def file(text):
    return Upload("The file", text.encode())


def notes(result):
    return " ".join(map(str, result.notes))


def test_a_site_needs_no_web_package(tmp_path):
    code = f"""
import sys, nextpour
for name in "fastapi starlette uvicorn jinja2 anyio platformdirs nextpour.web".split():
    sys.modules[name] = None
with nextpour.Site(None, {str(tmp_path / "db")!r}) as site:
    site.add_ratings(dict(user=1, beer=2, rating=4))
    print(site.ratings(1)["rating"].item())
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "4.0\n", run.stderr


def test_ratings_posted_during_a_large_import_stand(site):
    users = [f"importer {n}" for n in range(400)]
    old = pl.DataFrame({"user": users}).join(pl.DataFrame({"beer": range(48)}), how="cross")
    old, posted = old.with_columns(rating=2, time=pl.lit("2020-01-01")), []
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(site.import_ratings, old)
        for user in reversed(users):
            site.add_ratings({"user": user, "beer": 7, "rating": 5})
            posted.append(user)
            if importing.done():
                break
    assert importing.result().stored >= old.height - len(posted)
    assert {rated(site, user)["7"] for user in posted} == {5}


def test_a_change_made_now_replaces_a_rating_dated_by_a_clock_that_is_ahead(site):
    ahead = {"user": "new", "beer": 1, "rating": 2, "time": datetime.now(UTC) + timedelta(hours=9)}
    site.add_ratings(ahead)
    site.add_ratings({"user": "new", "beer": 1, "rating": 5})
    assert site.add_ratings(ahead).stored == 0
    assert rated(site, "new") == {"1": 5}


def test_at_equal_times_a_deletion_stands_and_otherwise_the_last(site):
    pair = {"user": "new", "beer": 1, "time": "2024-01-01"}
    site.add_ratings([pair | {"rating": 2}, pair | {"rating": 3}])
    assert rated(site, "new") == {"1": 3}
    site.delete_ratings(pair)
    site.add_ratings(pair | {"rating": 3})
    assert rated(site, "new") == {}


def test_an_earlier_rating_is_left_out_and_said_to_be(site):
    before = rated(site, "u0")
    late = site.add_ratings({"user": "u0", "beer": min(before), "rating": 1, "time": "2001-01-01"})
    assert (late.stored, notes(late)) == (0, "Left out 1 rating older than the site's own.")
    assert rated(site, "u0") == before


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"rating": 0}, "start at 1"),
        ({"rating": 0, "scale": 100}, "start at 1"),
        ({"rating": 0.3}, "is 0.3, but this site's start at 1"),
        ({"rating": 6}, "out of 5.*as scale"),
        ({"time": "2099-01-01"}, "in the future"),
        ({"user": " "}, "1.user: An id cannot be blank"),
        ({"stars": 4}, "1.stars"),
    ],
)
def test_a_rating_that_cannot_be_right_refuses_the_list(site, fault, cause):
    good = {"user": "new", "beer": "1", "rating": 4}
    with pytest.raises(InputError, match=cause):
        site.add_ratings([good, good | fault])
    with pytest.raises(NotFoundError):
        site.ratings("new")


def test_a_files_rows_that_cannot_be_right_are_left_out_and_counted(site):
    answer = site.import_ratings(file("user,beer,rating\nnew,1,0\nnew,2,4\n"))
    assert "Left out 1 rating of 0" in notes(answer)
    answer = site.import_ratings(file("user,beer,rating,time\nnew,3,4,2099-01-01\n"))
    assert "1 rating dated in the future" in notes(answer)
    assert rated(site, "new") == {"2": 4}


def test_a_rating_under_the_scale_needs_its_scale_stated(site):
    low = "user,beer,rating\nnew,1,0.5\nnew,2,1\n"
    assert "Left out 1 rating under 1" in notes(site.import_ratings(file(low)))
    assert rated(site, "new") == {"2": 1}
    assert site.retrain("mean").scale.low == 1
    site.import_ratings(file(low), scale=5)
    site.add_ratings({"user": "new", "beer": "3", "rating": 0.5, "scale": 5})
    assert rated(site, "new") == {"1": 0.5, "2": 1, "3": 0.5}


def test_five_stars_are_not_taken_for_poor_marks_out_of_ten(open_site, ratings):
    site = open_site(nextpour.train(ratings.with_columns(pl.col("rating") * 2), "mean"))
    stars = pl.DataFrame({"user": "new", "beer": range(20), "rating": [3, 4] * 10})
    with pytest.raises(InputError, match=r"no rating above 5.*out of 10.*scale=5"):
        site.import_ratings(stars)
    assert site.import_ratings(stars.head(2)).stored == 2
    assert site.import_ratings(stars.rename({"rating": "Rating (out of 10)"})).stored == 20
    site.import_ratings(stars, scale=5)
    assert set(rated(site, "new").values()) == {6, 8}


def test_an_undated_row_that_gives_way_is_told_why(site):
    answer = site.import_ratings([{"user": "u0", "beer": min(rated(site, "u0")), "rating": 1}])
    assert "no time counts as the oldest" in notes(answer)


def test_zero_is_a_rating_where_the_scale_has_it(open_site, ratings):
    site = open_site(nextpour.train(ratings.with_columns(pl.col("rating") - 2.5), "mean"))
    assert site.add_ratings(pl.DataFrame({"user": [9], "beer": [1], "rating": [0]})).stored == 1
    assert rated(site, 9) == {"1": 0}


def test_a_slip_in_a_deletion_neither_makes_nor_bars_a_user(site):
    site.delete_ratings({"user": "nobody", "beer": "1"})
    for call in (site.ratings, site.recommend, site.delete_user):
        with pytest.raises(NotFoundError, match="no user"):
            call("nobody")
    assert site.add_ratings({"user": "nobody", "beer": "1", "rating": 4}).stored == 1


def test_a_small_import_does_no_more_work_on_a_large_database(site):
    def steps(user):
        taken = []
        with site.database._connection() as connection:
            connection.set_progress_handler(lambda: taken.append(1), 10)
        site.import_ratings(file(f"user,beer,rating\n{user},1,4\n"))
        connection.set_progress_handler(None, 0)
        return len(taken)

    few = steps("a")
    site.import_ratings(pl.DataFrame({"user": range(5_000), "beer": 1, "rating": 3}))
    assert 0 < steps("b") < few + 10


def test_a_file_of_names_finds_the_catalogues_beers(site):
    site.add_beers([{"beer": n, "name": "Harvest Moon", "brewery": n} for n in ("Oak", "Elm")])
    rows = "Brand Aax,Synthetic Brewery 0,1\nbrand aex,,2\nHarvest Moon,Elm,3\nNovelty,Ash,4\n"
    rows += "Brand Aix,Another Maker,5\n"
    lines = "".join(f"new,{row}\n" for row in rows.splitlines())
    site.import_ratings(file(f"user,name,brewery,rating\n{lines}"))
    assert rated(site, "new") == {"0": 1, "1": 2, "Elm": 3, "Novelty": 4, "Brand Aix": 5}
    assert site.search("Brand Aax", top=50).filter(name="Brand Aax").height == 1
    unclear = site.import_ratings(file("user,name,rating\nnew,Harvest Moon,1\n"))
    assert (unclear.stored, "fits several" in notes(unclear)) == (0, True)


@pytest.mark.parametrize(
    "name", ["Pale Ale", "Hop House 13", "Smoked Porter (20%)", "12", "\x8eŽatec"]
)
def test_a_bare_name_finds_its_beer_however_little_it_says(open_site, ratings, name):
    renamed = pl.when(beer="4").then(pl.lit(name)).otherwise("name")
    site = open_site(nextpour.train(ratings.with_columns(name=renamed), "mean"))
    site.import_ratings(file(f"user,name,rating\nnew,{name.upper()},4\nnew,Brand Aax,3\n"))
    assert rated(site, "new") == {"4": 4, "0": 3}
    assert site.search(top=99).height == 48


@pytest.mark.parametrize("hours_ahead", [0, 9])
def test_a_history_with_no_times_replaces_a_rating_that_was_just_posted(site, hours_ahead):
    pair, menu = {"user": "u0", "beer": "4"}, [{"beer": "4"}]
    time = datetime.now(UTC) + timedelta(hours=hours_ahead)
    site.add_ratings(pair | {"rating": 5, "time": time})
    [as_history] = site.pick(menu, [{"beer": "4", "rating": 1}], "u0").rows
    site.add_ratings(pair | {"rating": 1})
    [posted] = site.pick(menu, user="u0").rows
    assert as_history.predicted == pytest.approx(posted.predicted, abs=0.01)


@pytest.fixture(scope="module")
def out_of_ten(ratings):
    return nextpour.train(ratings.with_columns(pl.col("rating") * 2), preset="quick")


def test_new_ratings_merge_alike_as_a_history_and_when_posted(open_site, out_of_ten):
    site, menu = open_site(out_of_ten), [{"beer": str(beer)} for beer in range(12)]
    new = [{"beer": beer, "rating": 4} for beer in (min(rated(site, "u0"), key=int), "5", "47")]
    in_python = nextpour.pick(menu, new, out_of_ten, "u0", AT, None)
    as_history = site.pick(menu, new, "u0", AT, None).frame()
    site.add_ratings([row | {"user": "u0"} for row in new])
    posted = site.pick(menu, user="u0", at=AT, top=None).frame()
    expected = dict(in_python.select("beer", "predicted").iter_rows())
    assert expected["5"] < 6
    for picks in (as_history, posted):
        found = dict(picks.select("beer", "predicted").iter_rows())
        assert found == pytest.approx(expected, abs=0.01)
