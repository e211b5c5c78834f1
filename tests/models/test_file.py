import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import nextpour
from nextpour.errors import ModelFileError, OutputError
from nextpour.models import array_file
from nextpour.models.file import model_parts

RATINGS = nextpour.synthesize(300, text=True)


@pytest.fixture(scope="module")
def model():
    return nextpour.train(RATINGS, "offsets", site="Example")


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "site.model"
    model.save(path)
    return path


def test_all_that_a_model_holds_comes_back(model, saved):
    loaded = nextpour.load(saved)
    assert loaded.summary() == model.summary()
    assert loaded.summary()["site"] == "example"
    assert loaded.ratings().sort("user", "beer").equals(RATINGS.drop("text").sort("user", "beer"))
    np.testing.assert_array_equal(loaded.flavours.vectors, model.flavours.vectors)


def test_saving_twice_gives_the_same_bytes(saved, tmp_path):
    nextpour.load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


@given(st.floats(0, 1, exclude_max=True))
def test_a_file_cut_anywhere_is_refused(saved, share):
    data, cut = saved.read_bytes(), saved.with_name("cut")
    cut.write_bytes(data[: int(share * len(data))])
    with pytest.raises(ModelFileError, match=r"cut short|not a nextpour model"):
        nextpour.load(cut)


@given(st.integers(0, 2_000) | st.integers(0, 10**6), st.integers(0, 7))
def test_any_flipped_bit_is_refused(saved, place, bit):
    data, spoiled = bytearray(saved.read_bytes()), saved.with_name("spoiled")
    data[place % len(data)] ^= 1 << bit
    spoiled.write_bytes(data)
    with pytest.raises(ModelFileError):
        nextpour.load(spoiled)


@given(
    st.sets(st.text("aé7/ ,\"'=", min_size=1, max_size=6).map(lambda id_: f"<{id_}>"), min_size=1)
)
def test_any_ids_survive(saved, ids):
    ids, path = sorted(ids), saved.with_name("ids")
    nextpour.train(pl.DataFrame({"user": ids, "beer": ids, "rating": 4.0}), "mean").save(path)
    loaded = nextpour.load(path)
    assert [loaded.user_position(user) for user in ids] == list(range(len(ids)))
    assert loaded.catalogue.beers["beer"].to_list() == ids


def test_foreign_files_are_refused(tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps({"a": 1}))
    save_file({"weights": np.zeros(3)}, tmp_path / "tensors")
    RATINGS.write_csv(tmp_path / "table")
    for name in ("pickle", "tensors", "table"):
        with pytest.raises(ModelFileError, match=f"{name} is not a nextpour model"):
            nextpour.load(tmp_path / name)
    with pytest.raises(ModelFileError, match="No such file"):
        nextpour.load(tmp_path / "absent")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    save_file({"x": np.zeros(1)}, tmp_path / "m", {"nextpour": json.dumps({"version": 99})})
    with pytest.raises(ModelFileError, match=r"format 99.*Upgrade"):
        nextpour.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("part", "spoil"),
    [
        ("beer", lambda beer: beer + 10_000),
        ("beer", lambda beer: beer - 10_000),
        ("start", lambda start: start[::-1]),
        ("rating", lambda rating: rating[1:]),
        ("rating", lambda rating: rating * np.nan),
    ],
)
def test_arrays_that_would_mislead_a_kernel_are_refused(model, part, spoil, tmp_path):
    header, arrays = model_parts(model)
    arrays[f"ratings.{part}"] = np.ascontiguousarray(spoil(arrays[f"ratings.{part}"]))
    array_file.write_arrays(header, arrays, tmp_path / "m")
    with pytest.raises(ModelFileError, match=f"ratings.{part}"):
        nextpour.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "No space left on device"), OutputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file_alone(model, failure, raised, tmp_path, monkeypatch):
    def write_half(arrays, path, metadata):
        path.write_bytes(b"half")
        raise failure

    monkeypatch.setattr(array_file, "save_file", write_half)
    (tmp_path / "m").write_bytes(b"old")
    with pytest.raises(raised):
        model.save(tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", b"old")]


def test_the_stored_counts_forget_a_deleted_user(saved, tmp_path):
    user = RATINGS["user"][0]
    nextpour.load(saved).without_users(user).save(tmp_path / "m")
    loaded, left = nextpour.load(tmp_path / "m"), RATINGS.remove(user=user).height
    assert loaded.learned.counts.people.sum() == loaded.data.ratings_per_beer.sum() == left
