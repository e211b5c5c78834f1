import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.errors import ModelFileError
from nextpour.flavour.profiles import Profiles
from nextpour.reading.ratings import read_ratings
from nextpour.storage import Stored

STOUTS, IPAS, SMOKED = range(30), range(30, 60), range(90, 120)


@pytest.fixture(scope="module")
def profiles(planted):
    return Profiles.build(read_ratings(planted, text=True))


def test_a_search_in_words(profiles):
    assert set(np.argsort(-profiles.search("smoky, dry"))[:10]) < set(SMOKED)
    assert profiles.search("Kaffee").argmax() in STOUTS
    assert profiles.search("cheap and cheerful") is None


def test_a_description_places_an_unknown_beer(profiles):
    placed, blank, missing = profiles.embed(["Piney, with grapefruit. No coffee.", "Tap 4", None])
    assert (profiles.vectors @ placed).argmax() in IPAS
    assert not blank.any() and not missing.any()
    assert sorted(profiles.notes_in("A black stout: coffee, smoke")) == ["coffee", "smoky"]


def test_shared_notes_are_those_of_both(profiles):
    shared = profiles.shared_notes(0, 1)
    assert shared and set(shared) <= set(profiles.notes(0, 12)) & set(profiles.notes(1, 12))
    assert set(profiles.shared_notes(0, 100)) <= {"malty"}
    assert set(np.argsort(-profiles.likeness(0))[:20]) < set(STOUTS)


def test_profiles_are_taken_by_position(profiles):
    taken = profiles.take(np.array([100, -1]))
    assert (taken.notes(0), taken.family_name(0)) == (
        profiles.notes(100),
        profiles.family_name(100),
    )
    assert (taken.notes(1), taken.family_name(1), taken.trust[1]) == ([], None, 0)
    assert not taken.vectors[1].any()


def test_unlisted_words_can_be_searched_for_but_are_never_shown(plant):
    rows = plant({"A": "кофе дым", "B": "лимон хвоя"}, chatter=lambda _: "пиво")
    built = Profiles.build(read_ratings(rows, text=True))
    assert built.search("лимон").argmax() >= 30 > built.search("кофе").argmax()
    assert built.notes(0) == built.notes_in("кофе") == built.shared_notes(0, 1) == []


def test_unlisted_words_in_a_stored_model_are_not_shown(profiles):
    words = [f"member{n}" for n in range(len(profiles.vocabulary))]
    names = ["member1, member2"] * len(profiles.family_names)
    stored = replace(profiles, vocabulary=words, family_names=names)
    assert (stored.notes(0), stored.family_name(0)) == ([], None)
    assert stored.search("member1") is not None


def test_only_the_given_rows_count(planted):
    ratings = read_ratings(planted, text=True)
    built = Profiles.build(replace(ratings, rows=ratings.rows.filter(pl.col("beer") != 5)))
    assert not built.vectors[5].any()
    assert (built.notes(5), built.family_name(5)) == ([], None)


def test_text_that_describes_nothing(planted):
    for text in ("!!!", None):
        rows = planted.with_columns(text=pl.lit(text, pl.String))
        assert Profiles.build(read_ratings(rows, text=True)) is None


def test_without_igraph_there_are_no_families(planted, profiles, monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    built = Profiles.build(read_ratings(planted, text=True))
    restored = Profiles.restore(Stored("model", built.arrays()), 120)
    assert restored.family_name(0) is None
    np.testing.assert_array_equal(restored.vectors, profiles.vectors)


def test_every_stored_array_is_checked(profiles):
    arrays = profiles.arrays()
    damaged = [{name: values[: len(values) // 3]} for name, values in arrays.items()]
    for damage in [*damaged, {"top_notes": arrays["top_notes"] + 99}]:
        with pytest.raises(ModelFileError):
            Profiles.restore(Stored("model", arrays | damage), 120)


def test_a_saved_model_serves_them_without_heavy_imports(planted, profiles, tmp_path):
    nextpour.train(planted, "mean").save(tmp_path / "m")
    code = (
        "import sys, nextpour; found = nextpour.load(sys.argv[1]).flavours\n"
        "print(found.search('bacon').argmax(), found.family_name(0))\n"
        "print({'numba', 'igraph', 'scipy.sparse'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m"], text=True)
    expected = f"{profiles.search('bacon').argmax()} {profiles.family_name(0)}"
    assert printed.splitlines() == [expected, "set()"]
