"""Filters, the shape of the result, and the command line."""

import json
import subprocess
import sys

import pytest

import nextpour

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
