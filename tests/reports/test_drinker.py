import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import nextpour
from nextpour.reports.drinker import body, write_taste_page
from nextpour.reports.pages import Range, Ranges, number


@pytest.fixture(scope="module")
def history():
    rows = nextpour.synthesize(300, users=1, beers=400).drop("user", "beer")
    return rows.with_columns(brewery="<img src=x> " + pl.col("brewery"))


def test_the_page_shows_every_finding_and_names_stay_text(history, tmp_path):
    profile = nextpour.taste(history)
    write_taste_page(profile, tmp_path / "taste.html")
    page = (tmp_path / "taste.html").read_text("utf-8")
    for part in ("summary", "styles", "drift", "seasons", "backtest"):
        assert profile.findings[part] in page
    assert f"from {profile.styles[0].low:.2f} to {profile.styles[0].high:.2f}" in page
    assert "<polyline" in page
    assert "<img" not in page and "&lt;img src=x&gt;" in page


def test_the_plain_average_stands_beside_the_estimate(history):
    profile = nextpour.taste(history)
    best = profile.styles[0]
    assert f"{best.beers} beers, average {best.average:.2f}" in body(profile)


def test_the_body_can_be_embedded_from_any_thread(history):
    with ThreadPoolExecutor(4) as pool:
        (only,) = set(pool.map(body, [nextpour.taste(history)] * 8))
    assert "<h2>" in only
    assert not re.search("<h1|<style|style=|<script", only)


def test_one_rating_on_a_scale_of_a_hundred():
    page = body(nextpour.taste([{"name": "A", "rating": 80}]))
    assert page.count('class="left-out"') >= 5


def test_it_needs_no_matplotlib():
    code = "import sys, nextpour.reports.drinker; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_intervals_are_placed_and_coloured_by_their_side():
    rows = [Range("up", 2, 1, 3), Range("either", 0, -1, 1), Range("down", -0.5, -1, -0.1)]
    ranges = Ranges("", "", rows)
    assert [ranges.side(row) for row in rows] == ["above", "unclear", "below"]
    assert [ranges.place(value) for value in (-1, 1, 3)] == ["4.0%", "50.0%", "96.0%"]
    assert [number(value, "+.1f") for value in (-0.01, -1, 1, None)] == ["0.0", "−1.0", "+1.0", "–"]
