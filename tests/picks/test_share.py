import json

import polars as pl
import pytest

import nextpour

AT = "2025-06-01"


def history(scale=1, shift=0, **ratings):
    return [
        {"name": f"{style} {letter}x", "style": style, "rating": (rating + shift) * scale}
        for style, rating in ratings.items()
        for letter in "ABCDEFGH"
    ]


DARK = history(Stout=4.75, IPA=4, Pilsner=2, Gose=2)
PALE = history(Stout=1.5, IPA=4, Pilsner=4.5, Gose=3)


def test_the_least_pleased_person_decides(bar):
    table = nextpour.share(bar, histories={"me": DARK, "you": PALE}, at=AT, top=None)
    assert "IPA" in table["style"][0]
    assert "IPA" not in nextpour.pick(bar, DARK)["style"][0]
    gaps = [min(p["predicted"] - p["usual"] for p in row) for row in table["people"].to_list()]
    assert gaps == pytest.approx(sorted(gaps, reverse=True), abs=0.01)
    assert table.filter(name="Deep Cellar")["least_pleased"].item() == "you"


def test_each_figure_is_that_persons_own_pick_on_their_own_scale(bar):
    tens = history(2, Stout=1.5, IPA=4, Pilsner=4.5, Gose=3)
    table = nextpour.share(bar, {"me": DARK, "you": tens}, at=AT, top=None)
    fives = nextpour.share(bar, {"me": DARK, "you": PALE}, at=AT, top=None)
    assert table["name"].equals(fives["name"])
    assert table["predicted"].to_list() == pytest.approx(fives["predicted"].to_list())
    own = nextpour.pick(bar, tens, at=AT, top=None).sort("position")["predicted"]
    shared = [row[1]["predicted"] for row in table.sort("position")["people"]]
    assert shared == pytest.approx(own.to_list())


def test_anyones_diet_and_allergy_hold_for_all(bar):
    people = {"me": "lactose-free", "guest": "stout, nut allergy"}
    shown = set(nextpour.share(bar, {"me": DARK}, people=people, top=None)["name"])
    assert len(shown) == 6
    assert not shown & {"Dairy Lane", "Mango Tango", "Hazelnut Harbour"}


def test_what_someone_dislikes_comes_last(bar):
    table = nextpour.share(bar, [DARK, DARK], people={"guest": "no stout"}, top=None)
    assert all("Stout" in style for style in table["style"][-3:])


def test_wishes_that_nothing_joins_meet_in_between(bar):
    table = nextpour.share(bar, people={"Al": "stout", "Bo": "pils"}, top=None)
    assert table["abv"][0] <= 6
    assert "Not what Bo asked for" in table.filter(name="Deep Cellar")["against"].item()


def test_a_person_may_want_anything_and_a_puzzling_one_is_named(bar):
    assert nextpour.share(bar, people={"Al": "cider", "Bo": "anything"})["name"][0] == "Windfall"
    with pytest.raises(nextpour.InputError, match="Bo: 'blorp'"):
        nextpour.share(bar, people={"Al": "cider", "Bo": "blorp"})


def test_the_tables_wish_leads(bar):
    assert nextpour.share(bar, [DARK, PALE], want="cider")["name"][0] == "Windfall"


def test_new_means_new_to_everyone(bar):
    had = [*PALE, {"name": "Thick Air", "style": "Hazy Double IPA", "rating": 4}]
    assert "Thick Air" not in nextpour.share(bar, [DARK, had], new_only=True, top=None)["name"]


@pytest.mark.parametrize("count", [0, 1, 9])
def test_it_takes_two_to_eight(bar, count):
    with pytest.raises(nextpour.InputError, match=f"2 to 8 people, not {count}"):
        nextpour.share(bar, people={f"guest {n}": "stout" for n in range(count)})


def test_the_command_names_people_by_their_files(cli, examples, tmp_path):
    pl.DataFrame(history(2, Stout=1.5, IPA=4.5)).write_csv(tmp_path / "sam.csv")
    words = ["share", examples / "taplist.txt", "--history", examples / "checkins.csv"]
    words += ["--history", tmp_path / "sam.csv", "--person", "kim=sour", "--person", "sam=no gose"]
    rows = json.loads(cli(*words, "--json").stdout)["picks"]
    assert [(p["name"], p["out_of"]) for p in rows[0]["people"]] == [
        ("checkins", 5),
        ("sam", 10),
        ("kim", 5),
    ]
    assert all(
        sum(row["contributions"].values()) == pytest.approx(row["predicted"]) for row in rows
    )
    shown = cli(*words).stdout
    assert f"{rows[0]['people'][1]['predicted']:.1f} of 10" in shown
