import json

import pytest

import nextpour


def test_the_example_drinker_is_described_as_they_were_invented(examples):
    profile = nextpour.taste(examples / "checkins.csv")
    assert (profile.styles[0].name, profile.styles[-1].name) == ("Imperial Stout", "Hefeweizen")
    assert profile.breweries[0].name == "Lantern Moth Brewing"
    assert all(style.low < style.rating < style.high for style in profile.styles)
    assert profile.findings["drift"] == "You have warmed to sours, and cooled on lagers."
    assert [year.name for year in profile.years] == ["2022", "2023", "2024", "2025"]
    assert profile.beers <= sum(season.beers for season in profile.seasons) <= profile.checkins
    assert profile.backtest.rmse < profile.backtest.baseline_rmse
    assert profile.worth_trying
    assert not {s.name for s in profile.worth_trying} & {s.name for s in profile.styles}


def test_rising_ratings_are_told_apart_from_a_change_of_styles(invent):
    history = invent({"Stout": 3.2, "Gose": 2.6, "Pilsner": 2.9}, 10, 2020, noise=0)
    history += invent({"Stout": 4.2, "Gose": 3.6, "Pilsner": 3.9}, 10, 2024, noise=0)
    assert nextpour.taste(history).findings["drift"] == (
        "Your order of styles has held. Your average rose from 2.90 in 2020 to 3.90 in 2024."
    )


def test_the_backtest_never_sees_the_ratings_that_it_predicts(invent):
    history = invent({"Stout": 4.2, "Gose": 3.0}, 20)
    changed = history[:30] + [row | {"rating": 1.0} for row in history[30:]]
    before, after = nextpour.taste(history).backtest, nextpour.taste(changed).backtest
    assert after.predicted == pytest.approx(before.predicted)
    assert after.actual == [1.0] * 10


def test_one_bare_rating_still_has_a_profile(cli, tmp_path):
    (tmp_path / "one.csv").write_text("name,rating\nMystery,8\n")
    assert "1 beer, at 8.0 out of 10" in cli("taste", tmp_path / "one.csv").stdout
    result = json.loads(cli("taste", tmp_path / "one.csv", "--json").stdout)
    assert (result["styles"], result["backtest"]) == ([], None)


def test_the_command_fits_80_columns_and_writes_a_page(cli, examples, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = cli("taste", examples / "checkins.csv").stdout
    assert all(title in shown for title in ("Styles", "Breweries", "Drift", "Backtest"))
    assert max(map(len, shown.splitlines())) <= 80
    assert cli("taste", examples / "checkins.csv", "-o", tmp_path / "me.html").returncode == 0
    assert "Imperial Stout" in (tmp_path / "me.html").read_text(encoding="utf-8")


def test_a_repeated_beer_counts_in_the_periods_that_it_was_rated_in():
    ratings = {"2018-12-20": 2, "2021-12-20": 4, "2021-12-21": 5}
    history = [{"name": "Yule Log", "rating": r, "time": day} for day, r in ratings.items()]
    profile = nextpour.taste([*history, {"name": "Sleet", "rating": 3.5, "time": "2021-01-15"}])
    assert [(y.name, y.beers, y.rating) for y in profile.years] == [("2018", 1, 2), ("2021", 2, 4)]
    assert [(season.name, season.beers) for season in profile.seasons] == [("winter", 2)]


def test_an_estimate_never_contradicts_the_plain_average(invent):
    history = invent({"Pilsner": 3.2, "Imperial Stout": 4.6}, 20)
    history += invent({"Barleywine": 3.6}, 3, year=2023, noise=0)
    profile = nextpour.taste(
        [row | {"abv": 4 if row["style"] == "Pilsner" else 12} for row in history]
    )
    barleywine = next(style for style in profile.styles if style.name == "Barleywine")
    assert barleywine.average <= barleywine.rating <= profile.average


def test_a_bare_family_is_not_shown_as_all_of_it(invent):
    profile = nextpour.taste(invent({"IPA - Other": 2.5, "IPA - American": 4.2}))
    assert [style.name for style in profile.styles] == ["American IPA", "IPA (other)"]


def test_a_style_had_under_a_broader_or_narrower_name_is_not_new(invent):
    history = invent({"Stout - Imperial / Double": 4.8, "Imperial Coffee Porter": 4.8, "Gose": 2})
    offered = [style.name for style in nextpour.taste(history).worth_trying]
    assert offered
    assert not [name for name in offered if "Imperial Stout" in name or name == "Coffee Porter"]


def test_a_large_groups_estimate_sits_on_its_average(real_data):
    styles = nextpour.taste(real_data / "drinkers" / "c.csv").styles
    large = [style for style in styles if style.beers >= 40]
    assert large
    assert all(style.low <= style.average <= style.high for style in large)
