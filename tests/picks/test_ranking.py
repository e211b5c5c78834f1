"""Filters, the shape of the result, and the command line."""

import json
import subprocess
import sys

import pytest

import nextpour
from nextpour.beer.drink import Drink
from nextpour.picks.results import offer_of
from nextpour.reading.tables import ReadReport

TAPS = [
    {"name": "Deep", "brewery": "North", "style": "Imperial Stout", "abv": 11.0},
    {"name": "Deeper", "brewery": "South", "style": "Russian Imperial Stout", "abv": 10.5},
    {"name": "Deep", "brewery": "North Brewing Co.", "style": "Imperial Stout", "abv": 11.0},
    {"name": "Milky", "brewery": "North", "style": "Milk Stout", "abv": 5.5},
    {"name": "Orchard", "brewery": "West", "style": "Dry Cider", "abv": 6.0},
    {"name": "Sober", "brewery": "East", "style": "Non-Alcoholic Lager", "abv": 0.4},
    {"name": "Monk", "brewery": "Abbey", "style": "Quadrupel", "abv": None},
]


def names(**options):
    return nextpour.pick(TAPS, **{"likes": "stout", "top": None} | options)["name"].to_list()


def test_the_result_has_the_stated_columns_best_first(menu):
    table = nextpour.pick(menu, top=None)
    stated = "position name brewery style abv predicted low high had reasons"
    assert table.columns[:10] == stated.split()
    assert table["predicted"].is_sorted(descending=True)
    assert table.sort("position")["name"].to_list() == [drink["name"] for drink in menu]
    assert ((table["low"] < table["predicted"]) & (table["predicted"] < table["high"])).all()


def test_a_menu_of_two_gives_two_picks(menu):
    assert nextpour.pick(menu[:2], top=10).height == nextpour.pick(menu[:2]).height == 2


def test_a_beer_listed_twice_takes_one_top_place():
    assert sorted(names(top=3)) == ["Deep", "Deeper", "Milky"]
    assert names().count("Deep") == 2


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"style": "cider, quad"}, {"Orchard", "Monk"}),
        ({"style": "stouts", "max_abv": 10.5}, {"Deeper", "Milky"}),
        ({"max_abv": 6}, {"Milky", "Orchard", "Sober"}),
        ({"max_abv": 6, "beer_only": True}, {"Milky", "Sober"}),
    ],
)
def test_filters(options, left):
    assert set(names(**options)) == left


def test_new_only_leaves_out_beers_had_even_unrated():
    history = [TAPS[0] | {"rating": 4.0}, TAPS[3] | {"rating": None}]
    assert set(names(history=history, new_only=True)) == {"Deeper", "Orchard", "Sober", "Monk"}


def test_varied_keeps_twins_out_while_there_are_others():
    top = names(top=3, varied=True)
    assert len({"Deep", "Deeper"} & set(top)) == 1
    assert not {"Deep", "Milky"} <= set(top)
    assert names(varied=True)[:3] == top
    assert len(names(top=3, varied=True, style="stout")) == 3


@pytest.mark.parametrize("options", [{}, {"top": 3}, {"top": 3, "varied": True}])
def test_filtering_out_everything_gives_no_rows_and_says_why(options, caplog):
    assert names(max_abv=0.1, **options) == []
    assert "leave none of the 7 drinks" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "zzyzx"}, "style="),
        ({"max_abv": float("nan")}, "max_abv="),
        ({"top": 0}, "top is 0"),
        ({"top": 2.5}, "top is 2.5"),
        ({"at": "teatime"}, "teatime"),
        ({"user": "7"}, "Give model too"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(nextpour.InputError, match=message):
        names(**options)


def test_the_example_reads_well_at_80_columns(cli, examples, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    files = examples / "taplist.txt", "--history", examples / "checkins.csv"
    top, whole = cli("pick", *files).stdout, cli("pick", *files, "--all").stdout
    assert "Last Ferry Home" in top
    assert "You rate imperial stouts" in top
    assert "Haymaking" in whole
    assert "Haymaking" not in top
    assert max(map(len, whole.splitlines())) <= 80


def test_json_has_the_picks_and_the_skipped_lines(cli, examples):
    result = json.loads(cli("pick", examples / "taplist.txt", "--top", "2", "--json").stdout)
    assert len(result["picks"]) == 2
    assert [item["line"] for item in result["skipped"]] == ["On tap tonight"]


def test_names_stay_text_in_the_terminal(cli, tmp_path):
    (tmp_path / "menu.csv").write_text("name,style\n[red]Ink\x1b[2J :beer:,Stout\n")
    shown = cli("pick", tmp_path / "menu.csv").stdout
    assert "[red]Ink" in shown
    assert ":beer:" in shown
    assert "\x1b" not in shown


def test_swapped_files_get_one_message(cli, examples):
    done = cli("pick", examples / "checkins.csv", "--history", examples / "taplist.txt")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "taplist.txt" in done.stderr


def test_a_pasted_menu_needs_neither_numba_nor_scipy(examples):
    script = (
        "import sys; from nextpour.cli.main import run; run(sys.argv[1:]);"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, "pick", "-", "--history", examples / "checkins.csv"]
    pasted = (examples / "taplist.txt").read_text()
    shown = subprocess.run(command, input=pasted, capture_output=True, text=True).stdout
    assert "Last Ferry Home" in shown
    assert shown.endswith("set()\n")


def read_as(*drinks, **details):
    return nextpour.Menu(drinks, [], None, ReadReport("The menu"), **details)


def test_a_row_keeps_what_the_menu_says():
    drink = Drink(
        None, "Deep", style="Stout", price=5.5, currency="£", size_ml=568, diet=("vegan",)
    )
    row = nextpour.pick(read_as(drink)).row(0, named=True)
    assert [row[name] for name in ("price", "currency", "size_ml", "diet", "confidence")] == [
        *(5.5, "£", 568, ["vegan"], 1)
    ]
    assert offer_of(drink) == "£5.50 for 568 ml"
    assert offer_of(Drink(price=85, currency="kr")) == "85 kr"


def test_a_doubtful_line_is_marked_and_a_probable_misreading_waits():
    menu = read_as(
        Drink(name="Junk", style="Imperial Stout", confidence=0.3),
        Drink(name="Maybe", style="Imperial Stout", confidence=0.6),
        Drink(name="Sure", style="Light Lager"),
        notes=[nextpour.Message("The photo is blurred.")],
        unsure=True,
    )
    answer = nextpour.rank(nextpour.learn(), menu)
    marked = [(pick.name, "check this line" in pick.marks) for pick in answer.rows]
    assert marked == [("Maybe", True), ("Sure", False), ("Junk", True)]
    result = answer.as_json()
    assert result["unsure"]
    assert result["notes"][0] == "The photo is blurred."
    assert "unsure" in result["notes"][1]


def test_a_guess_and_a_guessed_style_are_labelled(invent):
    menu = read_as(Drink(name="Old Leghumper"), Drink(name="Night Stout"), Drink(style="Gose"))
    table = nextpour.pick(menu, invent({"Stout": 4.5, "Gose": 3})).sort("position")
    assert table["guess"].to_list() == [True, False, False]
    assert table["guessed_style"].to_list() == [None, "Stout", None]
    assert table["reasons"][0][0].startswith("A guess")
    known = read_as(Drink(name="Zorbo", brewery="Maker 3"))
    assert not nextpour.pick(known, invent({"Stout": 3.6}, 40, noise=0))["guess"].item()


@pytest.mark.parametrize(
    ("name", "brewery", "title"),
    [
        ("White", "Allagash Brewing Company", "Allagash White"),
        ("Blue", "Chimay", "Chimay Blue"),
        ("IPA", None, "IPA"),
        ("Haymaking", "North", "Haymaking"),
    ],
)
def test_a_plain_name_is_shown_with_its_maker(name, brewery, title):
    menu = read_as(Drink(name=name, brewery=brewery))
    assert nextpour.rank(nextpour.learn(), menu).rows[0].title == title


def test_a_long_menu_is_ranked_as_a_short_one_is(invent):
    drinker = nextpour.learn(invent({"Stout": 4.5, "Gose": 3}))
    drinks = [Drink(name=f"No {n}", style="Stout", abv=4 + n / 100) for n in range(700)]
    whole = drinker.pick(read_as(*drinks), at="2025-01-01", top=None)
    part = drinker.pick(read_as(*drinks[400:]), at="2025-01-01", top=None)
    figures = ["abv", "predicted", "low", "high"]
    same = whole.filter(position=401).select(figures), part.filter(position=1).select(figures)
    assert same[0].row(0) == pytest.approx(same[1].row(0))
    assert whole["predicted"].is_sorted(descending=True)


def test_python_reports_skipped_lines(examples, caplog):
    nextpour.pick(examples / "taplist.txt")
    assert "Skipped “On tap tonight”" in caplog.text


def test_a_guess_on_top_does_not_hide_that_nothing_known_suits(invent):
    drinker = nextpour.learn(invent({"Hefeweizen": 4.75, "Gueuze": 1.25}, 8))
    menu = [{"name": "Old Cellar", "style": "Gueuze"}, {"name": "Zorblat", "abv": 5}]
    answer = nextpour.rank(drinker, nextpour.read_menu(menu))
    assert [row.guess for row in answer.rows] == [True, False]
    assert "Guesses aside, nothing here suits you well" in str(answer.notes)
