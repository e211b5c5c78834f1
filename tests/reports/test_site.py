import base64
import json
import re
import shutil
import sys
from datetime import datetime
from xml.etree import ElementTree

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import nextpour
from nextpour.reading.ratings import read_ratings
from nextpour.reports import figures as survey
from nextpour.reports import sections
from nextpour.reports.site import write_report

AWKWARD = "<script>alert(1)</script> $x_$ & 苦"


@pytest.fixture(scope="module")
def rows():
    made = nextpour.synthesize(2500, beers=150, text=True)
    return made.with_columns((AWKWARD + pl.col("name", "style")).name.keep())


@pytest.fixture(scope="module")
def made(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return nextpour.report(rows, path), path.read_text("utf-8")


def test_every_section_opens_with_its_finding(made):
    figures, page = made
    assert figures["left_out"] == {}
    findings = re.findall(r'</h2>\s*<p class="finding">(.+?)</p>', page)
    assert len(findings) == page.count("<section") == 9
    assert "2,500 ratings" in findings[0]
    assert f"{figures['models']['future']['table'][0]['rmse']:.3f}" in findings[3]


def test_the_page_stands_alone_and_names_stay_text(made):
    page = made[1]
    assert "<script" not in page and "&lt;script&gt;" in page
    assert not re.search(r"""https?:|url\(|(src|href)="(?!data:|#)""", page)
    charts = [base64.b64decode(code) for code in re.findall(r"base64,([^\"]+)", page)]
    assert len(charts) > 15
    drawn = [element for chart in charts for element in ElementTree.fromstring(chart).iter()]
    assert not any(element.tag.endswith("script") for element in drawn)
    assert any((element.text or "").startswith(AWKWARD) for element in drawn)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_on_a_phone_labels_can_be_read_and_no_column_hides(made):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.set_content(made[1])
        shown = page.evaluate(
            "[...document.images].map(i => [i.alt, i.currentSrc, i.width / i.naturalWidth])"
        )
        hiding = page.evaluate(
            "[...document.querySelectorAll('.scrolls')]"
            ".filter(box => box.scrollWidth > box.clientWidth)"
            ".map(box => box.previousElementSibling.innerText)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert hiding == ["Scroll sideways to see it all →"]
    for title, source, scale in shown:
        chart = base64.b64decode(source.partition(",")[2]).decode()
        points = min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", chart)))
        assert points * 4 / 3 * scale >= 8, title


def test_the_figures_are_those_of_the_other_commands(rows, made):
    figures = made[0]
    table = {row["algorithm"]: row["rmse"] for row in figures["models"]["future"]["table"]}
    judged = nextpour.evaluate(rows, "bayes,offsets", split="future")
    assert [table["bayes"], table["offsets"]] == pytest.approx(judged["rmse"].to_list())
    tuned = nextpour.tune(rows, "temporal", {"penalty": [0.1]}, preset="paper", iterations=30)
    assert figures["grids"]["penalty"][0]["rmse"] == pytest.approx(tuned["rmse"][0])
    names = {family["family_name"] for family in figures["families"]["families"]}
    assert names == set(nextpour.flavours(rows)["family_name"].drop_nulls())


def test_the_json_redraws_the_same_page(made, tmp_path):
    write_report(json.loads(json.dumps(made[0], allow_nan=False)), tmp_path / "again.html")
    assert (tmp_path / "again.html").read_text("utf-8") == made[1]


def test_a_section_without_its_columns_is_one_line(rows, cli, tmp_path):
    rows.drop("user", "text", "style").write_csv(tmp_path / "in.csv")
    done = cli("report", tmp_path / "in.csv", "-o", tmp_path / "r.html", "--json")
    figures = json.loads(done.stdout)
    assert list(figures["time"]) == ["hour", "weekday", "month", "year"]
    assert figures["left_out"]["styles"] == "The data has no styles."
    assert "Left out. The data has no users." in (tmp_path / "r.html").read_text("utf-8")


def test_without_igraph_the_network_says_how_to_get_it(rows, monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    for name in ("families", "network", "paper"):
        monkeypatch.delitem(sys.modules, f"nextpour.flavour.{name}", raising=False)
    figures = nextpour.report(rows.select("beer", "text"))
    assert 'pip install ".[flavours]"' in figures["left_out"]["families"]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.head(1),
        lambda rows: rows.head(4),
        lambda rows: rows.head(4).drop("rating"),
        lambda rows: rows.head(300).with_columns(rating=4.0, beer=pl.lit("one")),
    ],
)
def test_next_to_no_data_still_gives_a_page(rows, tmp_path, change):
    figures = nextpour.report(change(rows), tmp_path / "r.html")
    assert json.dumps(figures, allow_nan=False)
    assert not re.search(r"\b(nan|None)\b[ ,.<]", (tmp_path / "r.html").read_text("utf-8"))


def test_repeated_rows_do_not_flatter_the_models(rows, made):
    repeated = pl.concat([rows, rows.sample(fraction=0.6, seed=0)]).drop("text")
    found = survey.compared(read_ratings(repeated), ["random"], seed=0)

    def best_share_of_the_means_error(found):
        errors = {row["algorithm"]: row["rmse"] for row in found["random"]["table"]}
        return min(errors.values()) / errors["mean"]

    honest = best_share_of_the_means_error(made[0]["models"])
    assert best_share_of_the_means_error(found) > honest - 0.06


def test_notes_on_the_reading_reach_the_figures_and_the_page(tmp_path):
    table = pl.DataFrame({"beer": ["a", "b", "c", None], "rating": [3, 4, 5, 2]})
    figures = nextpour.report(table, tmp_path / "r.html")
    (note,) = figures["notes"]
    assert "1 row" in note and "1 row" in (tmp_path / "r.html").read_text("utf-8")


def test_bad_destinations_are_refused_first(cli):
    assert "-o report.html" in cli("report", "absent.csv").stderr
    assert ".html" in cli("report", "absent.csv", "-o", "report.pdf").stderr


def test_means_by_time_worked_by_hand():
    times = [datetime(2020, 1, 6)] * 40 + [datetime(2020, 7, 6)] * 40  # both Mondays
    table = {"beer": ["a"] * 80, "rating": [2, 3] * 20 + [4, 5] * 20, "time": times}
    found = survey.by_time(read_ratings(pl.DataFrame(table), need=("beer",)))
    assert list(found) == ["month"]
    margin = pytest.approx(1.96 * 0.5 / 39**0.5)
    assert found["month"]["means"][0] == {"period": 1, "mean": 2.5, "margin": margin, "rows": 40}
    assert "2.50 for January and 4.50 for July" in sections.by_time(found)[0]


def test_ratings_in_tenths_get_a_bar_each():
    table = pl.DataFrame({"beer": "a", "rating": [tenth / 10 for tenth in range(10, 51)]})
    bars = survey.counts(read_ratings(table, need=("beer",)))["ratings"]["histogram"]
    assert [bar["count"] for bar in bars] == [1] * 41


def test_a_planted_season_is_named(rows):
    autumn = (pl.col("time").dt.month() == 10) & (pl.int_range(pl.len()) % 3 > 0)
    planted = rows.with_columns(style=pl.when(autumn).then(pl.lit("Märzen")).otherwise("style"))
    finding = sections.by_style(survey.by_style(read_ratings(planted)))[0]
    assert re.match("Märzen is the most seasonal.* in October", finding)


@pytest.mark.parametrize(
    ("effect", "in_temporal", "in_bayes"),
    [("hour", "user_hour", "user_hour"), ("beer_month", "beer_month", "beer_season")],
)
def test_the_ablation_finds_one_planted_effect_and_no_other(effect, in_temporal, in_bayes):
    ratings = read_ratings(nextpour.synthesize(15_000, users=150, beers=200, effects=[effect]))
    found = survey.time_terms(ratings, thorough=False, seed=0)
    helping = [[row["term"] for row in run["terms"] if row["verdict"] == "helps"] for run in found]
    assert helping == [[in_temporal], [in_bayes]]
    assert "nothing that can be measured" in sections.dropped(found)[0]


def test_orders_with_no_ratings_get_their_lists_judged(rows, tmp_path):
    orders = rows.drop("rating", "text")
    choice, popular = nextpour.report(orders, tmp_path / "r.html")["lists"]["random"]
    judged = nextpour.evaluate(orders).row(0, named=True)
    assert (choice["ndcg"], popular["ndcg"]) == (judged["ndcg"], judged["popular_ndcg"])
    assert f"holds {choice['recall']:.0%} of what" in (tmp_path / "r.html").read_text("utf-8")
