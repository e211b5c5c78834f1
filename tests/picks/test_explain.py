"""Reasons are true: their figures are the history's, and the ratings cited move the score."""

import re
from dataclasses import replace

import polars as pl
import pytest

import nextpour
from nextpour.beer.styles import place, vocabulary
from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import NO_HINTS

HABIT = re.compile(r"You rate (.+) ([\d.]+) (above|below) your average \((\d+) beers?\)")
LIKE = re.compile(r"Like (.+), which you gave ([\d.]+)")
STYLES = {style.plural: style for style in vocabulary().values()}


def cited_rows(history, what):
    if what not in STYLES:
        return history.rows["brewery"] == what
    placed = (place(style) for style in history.rows["style"])
    return pl.Series([bool(style and STYLES[what] in style.lineage) for style in placed])


def claims(menu, history, at):
    """For each reason that cites ratings: its match, their rows, and their effect on the score."""
    table = nextpour.pick(menu, history, at=at, top=None)
    rows, average = history.rows, history.rows["rating"].mean()
    for pick in table.iter_rows(named=True):
        for reason in pick["reasons"]:
            if found := HABIT.fullmatch(reason):
                cited, up = cited_rows(history, found[1]), found[3] == "above"
            elif found := LIKE.fullmatch(reason):
                names = rows["name"], rows["brewery"] + " " + rows["name"]
                cited, up = (
                    (names[0] == found[1]) | (names[1] == found[1]),
                    float(found[2]) >= average,
                )
            if found and cited.any():
                rest = replace(history, rows=rows.filter(~cited.fill_null(False)))
                without = nextpour.pick(menu, rest, at=at, top=None).sort("position")
                move = pick["predicted"] - without["predicted"][pick["position"] - 1]
                yield found, rows.filter(cited), move if up else -move


def test_the_examples_reasons_quote_its_ratings_and_those_move_the_score(examples):
    history = read_history(examples / "checkins.csv", NO_HINTS)
    beers = history.rows.group_by("name").agg(pl.col("rating").mean())
    found = list(claims(read_menu(examples / "taplist.txt"), history, "2026-03-01"))
    assert {match.re for match, _, _ in found} == {HABIT, LIKE}
    for match, cited, move in found:
        assert move > 0, match[0]
        own = beers.join(cited, "name", "semi")["rating"]
        if match.re is LIKE:
            assert float(match[2]) == pytest.approx(own.item(), abs=0.005)
        else:
            gap = abs(own.mean() - beers["rating"].mean())
            assert float(match[2]) == pytest.approx(gap, abs=0.051)
            assert int(match[4]) == len(own)


def test_real_drinkers_cited_ratings_move_the_score(real_data):
    moves = []
    for path in sorted((real_data / "drinkers").glob("*.csv")):
        whole = read_history(path, NO_HINTS)
        history, later = replace(whole, rows=whole.rows[200:300]), whole.rows[300:308]
        menu = read_menu(later.select("name", "brewery", "style", "abv"))
        moves += [move for _, _, move in claims(menu, history, later["time"][0])]
    assert len(moves) > 50
    assert sum(move > 0 for move in moves) / len(moves) >= 0.95


def test_only_a_brewery_never_had_is_new(invent):
    menu = [{"name": "Next", "brewery": maker, "style": "Stout"} for maker in ("Maker 3", "Afar")]
    history = invent({"Stout": 4.2, "Gose": 3}, 30)
    table = nextpour.pick(menu, history).sort("position")
    assert ["Brewery new to you" in reasons for reasons in table["reasons"]] == [False, True]
    unnamed = pl.DataFrame(history).drop("brewery")
    assert "Brewery new to you" not in nextpour.pick(menu, unnamed)["reasons"].explode()


def test_every_drink_has_a_reason(menu):
    table = nextpour.pick([*menu, {"name": "Mystery"}], top=None)
    assert table["reasons"].list.len().min() >= 1


@pytest.mark.parametrize(("style", "new"), [("Gose", True), (None, False)])
def test_a_style_is_new_only_to_a_history_with_styles(style, new):
    history = [
        {"name": name, "style": style, "rating": 3.5} for name in ("Zorbo", "Quux", "Wibble")
    ]
    reasons = nextpour.pick([{"name": "Next", "style": "Brown Ale"}], history)["reasons"][0]
    assert ("Style new to you" in reasons) == new


@pytest.mark.parametrize("style", ["Imperial Stout", None])
def test_a_beer_rated_again_under_another_style_is_one_beer(style):
    history = [
        {"name": "Zorbo Night", "style": "Stout", "rating": 2, "time": "2020-01-01"},
        {"name": "Zorbo Night", "style": style, "rating": 5, "time": "2025-01-01"},
    ]
    reasons = nextpour.pick([{"name": "Zorbo Night"}], history)["reasons"][0]
    assert reasons[0] == "You gave it 3.5 on average (2 ratings)"
    assert nextpour.taste([row | {"name": "House"} for row in history]).beers == 2
