"""`pick` with a model's path reads only some blocks, and looks names up in the file's index."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import nextpour
from nextpour import storage
from nextpour.beer import lookup
from nextpour.beer.matching import Matcher, drinks_of
from nextpour.errors import ModelFileError
from nextpour.models import catalogue
from nextpour.models.array_file import ArrayFile, write_arrays
from nextpour.models.file import model_parts, opened_model

RATINGS = nextpour.synthesize(3_000, users=60, beers=400, text=True)
DRINKS = RATINGS.select("name", "brewery", "style", "abv", "rating", "time")
HISTORY, AT = DRINKS.head(40), "2021-06-01"
LINES = [f"{by} - {name} - {style}" for name, by, style, *_ in DRINKS[35:60].rows()]
MENU = "\n".join([*LINES, f"{DRINKS['brewery'][0]} Co - Night Ferry - Stout", "Synthtic Beer 12"])


@pytest.fixture(autouse=True, scope="module")
def _small_blocks():
    """So that a small model is read as a large one is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "BLOCK_BYTES", 64)
        patch.setattr(storage, "_BLOCKS_KEPT", 2)
        patch.setattr(lookup, "_SPLIT_AT_ONCE", 10)
        yield


@pytest.fixture(scope="module")
def model():
    return nextpour.train(RATINGS, sweeps=4)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "site.model")
    return tmp_path / "site.model"


def picks(model, **who):
    return nextpour.pick(MENU, **(who or {"history": HISTORY}), model=model, at=AT, top=None)


def rewritten(model, path, header=(), **changes):
    """A file with right checksums, whatever it holds."""
    own, arrays = model_parts(model)
    write_arrays(own | dict(header), arrays | changes, path)
    return path


def test_a_path_gives_the_picks_that_the_model_does(algorithm, model, tmp_path):
    trained = model if algorithm == "bayes" else nextpour.train(RATINGS, algorithm, text=False)
    trained.save(tmp_path / "m")
    for who in ({}, {"user": RATINGS["user"][0]}, {"likes": f"stouts, {DRINKS['name'][0]}"}):
        assert_frame_equal(picks(tmp_path / "m", **who), picks(trained, **who), abs_tol=1e-5)


@pytest.mark.parametrize("rated", [0, 2_000])
def test_so_does_that_of_a_model_of_orders(rated, tmp_path):
    rating = pl.when(pl.int_range(pl.len()) < rated).then("rating")
    orders = nextpour.train(RATINGS.drop("text").with_columns(rating), sweeps=4)
    orders.save(tmp_path / "m")
    for who in ({}, {"user": RATINGS["user"][0]}, {"user": RATINGS["user"][0], "history": HISTORY}):
        assert_frame_equal(picks(tmp_path / "m", **who), picks(orders, **who), abs_tol=1e-5)


def test_share_and_plan_take_a_path_too(model, path):
    users = RATINGS["user"].unique().sort().to_list()[:3]
    for call in (
        lambda given: nextpour.share(MENU, model=given, user=users, at=AT),
        lambda given: nextpour.plan(MENU, HISTORY, given, at=AT),
    ):
        assert_frame_equal(call(path), call(model), abs_tol=1e-5)


def test_a_pick_reads_nobody_elses_ratings_and_indexes_no_name(path, monkeypatch):
    read, original = [], ArrayFile._read

    def counted(file, entry):
        ends = {name: e.offset for name, e in file._entries.items() if e.offset <= entry.offset}
        read.append(max(ends, key=ends.get))
        return original(file, entry)

    monkeypatch.setattr(ArrayFile, "_read", counted)
    with opened_model(path) as opened:
        monkeypatch.setattr(opened.catalogue.matcher, "_texts", None)
        assert picks(opened).height > 20
    assert "scorer.beers" in read
    assert not {"ratings.beer", "ratings.time", "scorer.users", "choice.links.dense"} & set(read)


@given(st.lists(st.integers(-100, 99), max_size=30), st.lists(st.integers(-5, 260), max_size=30))
def test_a_paged_array_answers_as_an_array_does(rows, sought):
    values, rows, sought = np.arange(100) // 10 * 25, np.array(rows, int), np.array(sought, int)
    paged = storage.PagedArray(values.dtype, values.shape, lambda a, b: values[8 * a : 8 * b])
    for key in (rows, rows[:, None], slice(7, 61), slice(None, None, 9), slice(5, 5)):
        np.testing.assert_array_equal(paged[key], values[key])
    for side in ("left", "right"):
        assert (np.searchsorted(paged, sought, side) == values.searchsorted(sought, side)).all()
    assert "_whole" not in vars(paged)
    assert (paged + 1).sum() == paged.sum() + 100


def test_damage_gives_an_error_or_the_right_picks(model, path):
    expected, data, refused = picks(model), path.read_bytes(), 0
    for place in np.linspace(0, len(data) - 1, 40).astype(int):
        path.write_bytes(data[:place] + bytes([data[place] ^ 16]) + data[place + 1 :])
        try:
            assert_frame_equal(picks(path), expected, abs_tol=1e-5)
        except ModelFileError:
            refused += 1
    assert refused


def test_a_file_that_is_replaced_meanwhile_is_read_to_the_end(model, path):
    with opened_model(path) as opened:
        model.without_users(RATINGS["user"][0]).save(path)
        assert_frame_equal(picks(opened), picks(model), abs_tol=1e-5)


@pytest.mark.parametrize("size", [0, None])
def test_a_file_that_is_overwritten_meanwhile_gives_an_error(model, path, size):
    model.without_users(RATINGS["user"][0]).save(other := path.with_name("other"))
    loaded = nextpour.load(path)
    with opened_model(path) as opened:
        path.write_bytes(other.read_bytes()[:size])
        with pytest.raises(ModelFileError, match="damaged"):
            picks(opened)
    assert_frame_equal(picks(loaded), picks(model), abs_tol=1e-5)


def test_values_are_checked_as_they_are_read(model, path):
    beers = model.scorer.posterior.beers * np.nan
    with pytest.raises(ModelFileError, match=r"scorer\.beers"):
        picks(rewritten(model, path, **{"scorer.beers": beers}))


@pytest.mark.parametrize("value", [[10**6], [-1], ["x"], [[]], [], "x", "", 7, {"a": 1}, None])
def test_an_index_that_lies_cannot_crash_a_pick(model, path, value, caplog):
    caplog.set_level(logging.ERROR)
    arrays, refused = model_parts(model)[1], 0
    for name in (name.removesuffix("firsts") for name in arrays if name.endswith(".firsts")):
        buckets = map(json.loads, arrays[f"{name}data"].tobytes().split(b"\0")[:-1])
        lies = lookup.Texts.pack([json.dumps(dict.fromkeys(one, value)) for one in buckets])
        try:
            picks(rewritten(model, path, **{name + part: lie for part, lie in lies.items()}))
        except ModelFileError:
            refused += 1
    assert refused


def test_the_stored_index_finds_what_a_new_one_does(tmp_path):
    known = nextpour.beer.matching.classics()._known.drop_nulls("name").with_row_index("id")
    beers = known.with_columns(beer=pl.format("b{}", "id"), user=pl.lit("u"), rating=4.0)
    nextpour.train(beers.drop("id"), "mean").save(tmp_path / "m")
    loaded = nextpour.load(tmp_path / "m").catalogue
    stored, new = loaded.matcher, Matcher(loaded.beers)
    assert stored.stored is not None
    for drink in drinks_of(loaded.beers):
        name, maker = drink.name, drink.brewery
        for said in ((name, maker), (name, maker[:-1]), (f"{maker} {name}", None), (name, None)):
            asked = drink._replace(beer=None, name=said[0], brewery=said[1])
            assert stored.find(asked) == new.find(asked)
            assert stored.brewery_of(asked) == new.brewery_of(asked)


def test_an_index_made_by_other_rules_is_not_used(model, path):
    spoiled = {"names.matcher.letters.data": np.zeros(3, np.uint8)}
    rewritten(model, path, {"name_rules": "older"}, **spoiled)
    assert_frame_equal(picks(path), picks(model), abs_tol=1e-5)
    nextpour.load(path).save(path)
    assert nextpour.load(path).catalogue.stored is not None
    assert_frame_equal(picks(path), picks(model), abs_tol=1e-5)


@pytest.mark.parametrize("changed", ["names.py", "words.py", "data/words.txt"])
def test_the_rules_follow_their_files(changed, tmp_path, monkeypatch):
    folder = Path(shutil.copytree(catalogue.datafile.DATA.parent, tmp_path / "beer"))
    before = catalogue.name_rules()
    monkeypatch.setattr(catalogue.datafile, "DATA", folder / "data")
    assert catalogue.name_rules.__wrapped__() == before
    (folder / changed).write_bytes((folder / changed).read_bytes() + b"x")
    assert catalogue.name_rules.__wrapped__() != before


def test_corrected_names_count_though_the_file_has_an_index(path):
    loaded = nextpour.load(path)
    details = loaded.catalogue.beers.head(1).with_columns(name=pl.lit("Night Ferry"))
    assert (
        loaded.corrected(details).catalogue.matcher.find(drinks_of(details)[0]._replace(beer=None))
        == 0
    )
