import inspect
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError
from nextpour.evaluation import metrics
from nextpour.evaluation.runs import Cost, Run
from nextpour.evaluation.splits import SplitPlan
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Scale


@pytest.fixture(scope="module")
def table():
    rows = nextpour.synthesize(3000, users=300, beers=200)
    return rows.with_columns(part=pl.int_range(pl.len()) % 5 == 0)


@pytest.fixture(scope="module")
def ratings(table):
    read = read_ratings(table, keep=["part"])
    return replace(read, rows=read.rows.with_row_index("row"))


def run_of(user, rating, predicted, **columns):
    rows = pl.DataFrame(
        {
            "user": user,
            "beer": range(len(user)),
            "rating": rating,
            "predicted": predicted,
            **columns,
        },
        strict=False,
    )
    rows = rows.cast({"rating": pl.Float64, "predicted": pl.Float64})
    return Run("run", 0, rows, Scale(0, 5), Cost(0, 0))


class BeerMeans:
    def fit(self, ratings):
        self.means = ratings.group_by("beer").agg(predicted=pl.col("rating").mean())

    def predict(self, pairs):
        assert not {"rating", "text"} & set(pairs.columns)
        return pairs.join(self.means, on="beer", how="left", maintain_order="left").fill_null(3.5)


@pytest.mark.parametrize("split", ["random", "future", "column:part"])
def test_the_three_parts_share_no_row(split, ratings):
    plan = SplitPlan(split, validation_size=0.15)
    testing, validating = plan.for_testing(ratings, 1), plan.for_validation(ratings, 1)
    parts = [rows["row"] for rows in (testing.train.rows, validating.held_out, testing.held_out)]
    assert [len(part) for part in parts] == [1950, 450, 600]
    assert pl.concat(parts).n_unique() == 3000
    assert validating.train.rows.equals(testing.train.rows)
    assert SplitPlan(split).for_testing(ratings, 1).held_out.equals(testing.held_out)


def test_a_future_split_keeps_a_day_whole_and_trains_on_untimed_rows(ratings):
    time = pl.when(pl.col("row") % 10 > 0).then(pl.col("time").dt.truncate("1mo"))
    monthly = replace(ratings, rows=ratings.rows.with_columns(time=time))
    split = SplitPlan("future").for_testing(monthly, 0)
    assert split.train.rows["time"].max() < split.held_out["time"].min()
    assert split.train.rows["time"].null_count() == 300


def pairs_of(rows):
    return set(rows.select("user", "beer").rows())


@pytest.fixture(scope="module")
def repeated(table):
    """A third of the ratings given again a year later, and marked as the other part."""
    again = table[::3].with_columns(pl.col("time").dt.offset_by("1y"), ~pl.col("part"))
    return read_ratings(pl.concat([table, again]), keep=["part"])


@pytest.mark.parametrize(
    "split", ["random", "future", "per-user", "per-user-future", "k-fold", "column:part"]
)
def test_a_users_ratings_of_a_beer_are_never_in_two_parts(split, repeated):
    plan = SplitPlan(split, validation_size=0.15)
    for cut in (plan.for_testing, plan.for_validation):
        parts = cut(repeated, 0)
        assert not pairs_of(parts.train.rows) & pairs_of(parts.held_out)
        assert bool(parts.notes) == ("future" in split or "column" in split)
    tested = SplitPlan(split.replace("k-fold", "random")).for_testing(repeated, 0).held_out
    assert not pairs_of(tested) & (pairs_of(parts.train.rows) | pairs_of(parts.held_out))


def test_repeats_cost_a_future_split_no_past_row_and_a_column_no_test_row(repeated):
    future = SplitPlan("future").for_testing(repeated, 0).train.rows
    assert future.equals(repeated.rows.filter(pl.col("time") <= future["time"].max()))
    marked = SplitPlan("column:part").for_testing(repeated, 0).held_out
    assert marked.equals(repeated.rows.filter("part"))


def test_duplicated_rows_improve_nothing(table):
    once, twice = (nextpour.evaluate(rows, "offsets") for rows in (table, pl.concat([table] * 2)))
    figures = ["rmse", "precision", "ndcg", "lift"]
    assert twice[figures].row(0) == pytest.approx(once[figures].row(0))


@pytest.mark.parametrize("split", ["k-fold", "per-user"])
def test_folds_hold_out_every_rating_once(split, ratings):
    parts = [SplitPlan(split, folds=4).for_testing(ratings, 0, fold) for fold in range(4)]
    assert [(len(part.train.rows), len(part.held_out)) for part in parts] == [(2250, 750)] * 4
    held = pl.concat(part.held_out for part in parts)
    assert held["row"].n_unique() == 3000
    if split == "per-user":
        counts = np.array([np.bincount(part.held_out["user"], minlength=300) for part in parts])
        assert np.ptp(counts, axis=0).max() == 1


def test_k_fold_averages_its_folds_and_writes_them_privately(table, tmp_path):
    numbered = table.with_columns(pl.col("user").rank("dense").cast(pl.Int32))
    found = nextpour.evaluate(numbered, "mean", split="k-fold", output=tmp_path / "o.parquet")
    rows = pl.read_parquet(tmp_path / "o.parquet")
    assert sorted(rows["user", "beer"].rows()) == sorted(numbered["user", "beer"].rows())
    rmse = rows.group_by("fold").agg(((pl.col("rating") - pl.col("predicted")) ** 2).mean().sqrt())
    assert len(rmse) == 5
    assert found["rmse", "rmse_sd"].row(0) == pytest.approx(
        (rmse["rating"].mean(), rmse["rating"].std())
    )
    assert (tmp_path / "o.parquet").stat().st_mode & 0o077 == 0


def test_a_per_user_split_takes_a_share_of_each_and_leaves_none_unseen(ratings):
    held = SplitPlan("per-user", 0.3).for_testing(ratings, 0).held_out
    every = np.bincount(ratings.rows["user"])
    wanted = np.minimum(np.floor(0.3 * every + 0.5), every - 1)
    assert np.bincount(held["user"], minlength=300).tolist() == wanted.tolist()


def test_leaving_out_each_users_last_rating(ratings):
    held = SplitPlan("per-user-future", 1).for_testing(ratings, 0).held_out
    last = pl.col("time") == pl.col("time").max()
    assert held.equals(ratings.rows.filter((last & (pl.len() > 1)).over("user")))


def test_the_papers_filters(ratings):
    split = SplitPlan(first=2000, min_beer_ratings=5).for_testing(ratings, 0)
    kept = pl.concat([split.train.rows, split.held_out])
    assert kept.sort("row").equals(ratings.rows[:2000].filter(pl.len().over("beer") >= 5))


@pytest.mark.parametrize(("test", "train"), [(1, 0), ("TEST", "train"), ("yes", None), (1.0, 0.0)])
def test_spellings_of_a_split_column(test, train, table, tmp_path):
    marked = table.with_columns(part=pl.when("part").then(pl.lit(test)).otherwise(pl.lit(train)))
    marked.write_csv(path := tmp_path / "ratings.csv")
    held_out, kept = (table.filter(part=flag)["rating"] for flag in (True, False))
    found = nextpour.evaluate(path, "mean", split="column:part")
    assert found["mse"].item() == pytest.approx(((held_out - kept.mean()) ** 2).mean())


def test_errors_worked_by_hand():
    found = metrics.errors(run_of(list("abcd"), [1, 2, 3, 4], [2, 2, 3, 2]))
    se = np.std([1, 0, 0, 4], ddof=1) / 2 / (2 * 1.25**0.5)
    assert found == pytest.approx(
        {"mse": 1.25, "rmse": 1.25**0.5, "rmse_se": se, "mae": 0.75, "r2": 0}
    )


def test_ranking_worked_by_hand():
    run = run_of(list("aaaab"), [3, 5, 4, 1, 2], [4.5, 4, 3, 2, 4.9])
    ndcg = (3 + 5 / np.log2(3)) / (5 + 4 / np.log2(3))
    expected = {"paper_precision": 0.5, "precision": 0.5, "held_out_ndcg": ndcg, "lift": 4 - 3.25}
    assert metrics.ranking(run, 2) == pytest.approx(expected)
    curve = metrics.precision_curve(run, 9)
    assert curve["paper_precision"].to_list() == pytest.approx([0, 1 / 2, 2 / 3, 3 / 4, 3 / 5])
    assert curve["precision"].to_list() == [0, 0.5, pytest.approx(2 / 3), None, None]


def test_tied_predictions_gain_nothing_from_the_order_of_rows():
    best_first = metrics.ranking(run_of(["a"] * 5, [5, 4, 3, 2, 1], [3] * 5), 2)
    assert best_first == pytest.approx(
        metrics.ranking(run_of(["a"] * 5, [1, 2, 3, 4, 5], [3] * 5), 2)
    )
    assert best_first["lift"] == 0


def test_coverage_overall_and_by_width():
    run = run_of(list("abcd"), [1, 3, 3, 3], [3] * 4, low=[2.9, 2.8, 2, 1], high=[3.1, 3.2, 4, 5])
    assert metrics.coverage(run) == 0.75
    assert metrics.calibration(run, 2)["coverage"].to_list() == [0.5, 1]


def test_paired_intervals_hold_when_a_users_errors_go_together():
    random, user = np.random.default_rng(0), np.repeat(np.arange(100), 10)

    def run():
        return run_of(
            user, np.zeros(1000), random.normal(size=100)[user] + random.normal(size=1000)
        )

    found = [metrics.paired_difference(run(), run(), 0.9) for _ in range(150)]
    assert 0.83 < np.mean([each.low < 0 < each.high for each in found]) < 0.97


def test_the_table_agrees_with_the_written_predictions(table, tmp_path):
    output = tmp_path / "rows.parquet"
    found = nextpour.evaluate(table, "mean,offsets", split="column:part", output=output)
    assert found["algorithm"].to_list() == ["mean", "offsets"]
    rows = pl.read_parquet(output).filter(algorithm="offsets")
    held_out, kept = table.filter("part"), table.filter(~pl.col("part"))
    assert rows["user", "beer", "rating"].equals(held_out["user", "beer", "rating"])
    model = nextpour.train(kept, "offsets")
    assert rows["predicted"].to_numpy() == pytest.approx(
        model.predict(held_out)["predicted"], abs=1e-3
    )
    error = (rows["rating"] - rows["predicted"]).to_numpy()
    offsets = found.row(1, named=True)
    assert offsets["rmse"] == pytest.approx(np.sqrt(np.mean(error**2)))
    for side in "user", "beer":
        unseen = ~np.isin(held_out[side], kept[side])
        assert offsets[f"unseen_{side}_rows"] == unseen.sum() > 0
        assert offsets[f"unseen_{side}_rmse"] == pytest.approx(np.sqrt(np.mean(error[unseen] ** 2)))


def test_repeats_average_over_seeds(table):
    singles = [nextpour.evaluate(table, "offsets", seed=seed)["rmse"].item() for seed in (3, 4)]
    both = nextpour.evaluate(table, "offsets", seed=3, repeats=2)
    assert singles[0] != singles[1]
    assert both["rmse", "rmse_sd"].row(0) == pytest.approx(
        (np.mean(singles), np.std(singles, ddof=1))
    )


def test_a_setting_reaches_only_the_algorithms_that_have_it(table):
    found = nextpour.evaluate(table, "mean,offsets", user_damping=1e9, beer_damping=1e9)
    assert found["rmse"][0] == pytest.approx(found["rmse"][1], abs=1e-4)


def test_a_researchers_own_model(table):
    found = nextpour.evaluate(table, ["mean", BeerMeans()])
    assert found["algorithm"].to_list() == ["mean", "BeerMeans"]
    assert found["rmse"][1] < found["rmse"][0]


@pytest.mark.parametrize("answer", [[3.0], None, np.full(600, np.nan), ["good"] * 600])
def test_an_own_model_must_answer_every_pair(answer, table):
    class Careless(BeerMeans):
        def predict(self, pairs):
            return answer

    with pytest.raises(InputError, match="a finite number for each of the 600 pairs"):
        nextpour.evaluate(table, Careless())


def test_no_test_rows_text_reaches_a_model(table):
    texts = set()

    class Reader(BeerMeans):
        def fit(self, ratings):
            texts.update(ratings["text"])
            super().fit(ratings)

    worded = table.with_columns(text=pl.when("part").then(pl.lit("held")).otherwise(pl.lit("kept")))
    nextpour.evaluate(worded, Reader(), split="column:part")
    assert texts == {"kept"}


def test_tune_never_looks_at_test_rows(table):
    def tuned(rows):
        grid = {"user_damping": [1, 1000], "beer_damping": "2,1000"}
        return nextpour.tune(rows, "offsets", grid, split="column:part").drop("fit_seconds")

    found = tuned(table)
    assert len(found) == 4
    assert found["user_damping", "beer_damping"].row(0) == (1, 2)
    assert found.equals(
        tuned(table.with_columns(rating=pl.when("part").then(1).otherwise("rating")))
    )


class Constant:
    def __init__(self, value=0, offset=0):
        self.value, self.offset = value, offset

    def fit(self, ratings):
        pass

    def predict(self, pairs):
        return np.full(len(pairs), self.value + self.offset)


@pytest.mark.parametrize("model", [Constant, Constant(), lambda **given: Constant(**given)])
@pytest.mark.parametrize("folds", [None, 3])
def test_tuning_ones_own_model(model, folds, table):
    found = nextpour.tune(table, model, {"value": [1, 4, 2.5]}, folds=folds, offset=1)
    assert found["value"].to_list() == [2.5, 1, 4]
    assert found["rmse"][0] == pytest.approx(table["rating"].std(), abs=0.05)


@pytest.mark.parametrize("model", [Constant, Constant()])
def test_an_option_that_ones_own_model_lacks(model, table):
    with pytest.raises(InputError, match=r"Constant.*'valeu'"):
        nextpour.tune(table, model, {"valeu": [1]})


def test_ones_own_model_in_the_commands(table, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    table.write_csv("r.csv")
    Path("my_models.py").write_text("import numpy as np\n" + inspect.getsource(Constant))
    own = ["--algorithm", "my_models:Constant"]
    tuned = cli("tune", "r.csv", *own, "--grid", "value=1,2.5", "--set", "offset=1", "--folds", 2)
    assert tuned.stdout.endswith("Best: --set offset=1 --set value=2.5\n")
    done = cli("evaluate", "r.csv", "--algorithm", "mean,my_models.py:Constant", "--json")
    assert [row["rmse"] > 3 for row in json.loads(done.stdout)] == [False, True]
    best = cli("evaluate", "r.csv", *own, *tuned.stdout.split()[-4:], "--json")
    assert json.loads(best.stdout)[0]["rmse"] < 1
    assert "Cannot load my_models:No" in cli("evaluate", "r.csv", own[0], "my_models:No").stderr


@pytest.mark.parametrize(
    "rows",
    [
        {"user": ["a"] * 6, "beer": list("uvwxyz"), "rating": [1, 2, 3, 4, 5, 3]},
        {"user": list("abcdef"), "beer": ["x"] * 6, "rating": [4] * 6},
        {"user": ["a", "b"], "beer": ["x", "y"], "rating": [0, 4]},
    ],
)
def test_tiny_tables_give_figures_or_nulls(rows):
    found = nextpour.evaluate(pl.DataFrame(rows), "mean,offsets,item-knn,temporal")
    assert found["rmse"].is_finite().all()
    json.dumps(found.to_dicts(), allow_nan=False)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"split": "latest"}, "Choose random, future, per-user.* or column:NAME"),
        ({"split": "column:style"}, "marks no part"),
        ({"split": "column:fold"}, "fold"),
        ({"test_size": 20}, "shares such as 0.2"),
        ({"min_beer_ratings": 9999}, "leaves no ratings"),
        ({"test_size": 1}, "shares such as 0.2"),
        ({"split": "future", "folds": 3}, "cannot have 3 folds"),
        ({"folds": 1}, "cannot have 1 fold"),
        ({"repeats": 0}, "1 or more"),
        ({"algorithm": "ofsets"}, "Did you mean 'offsets'"),
        ({"algorithm": object()}, "an object with the methods"),
        ({"factors": 3}, "has no option 'factors'"),
    ],
)
def test_refusals_name_the_cause(keywords, message, table):
    with pytest.raises(InputError, match=message):
        nextpour.evaluate(table, **{"algorithm": "offsets"} | keywords)


def test_a_future_split_needs_times(table):
    with pytest.raises(InputError, match="future split needs"):
        nextpour.evaluate(table.drop("time"), "mean", split="future")


def test_the_commands(table, cli, tmp_path):
    table.write_csv(path := tmp_path / "ratings.csv")
    shown = cli("evaluate", path, "--algorithm", "mean,offsets").stdout
    rmse = json.loads(cli("evaluate", path, "--algorithm", "offsets", "--json").stdout)[0]["rmse"]
    assert f"{rmse:.4f}" in shown
    assert max(map(len, shown.splitlines())) <= 80
    tuned = cli(
        "tune",
        path,
        "--algorithm",
        "item-knn",
        "--grid",
        "damping=0,0.5",
        "--grid",
        "shortlist=none",
    )
    assert tuned.stdout.endswith("Best: --set damping=0.5 --set shortlist=none\n")
    assert "also an input" in cli("evaluate", path, "-o", path).stderr


def test_evaluate_takes_a_class_as_tune_does(table):
    made, given = (nextpour.evaluate(table, model) for model in (BeerMeans, BeerMeans()))
    assert made["algorithm", "rmse"].rows() == given["algorithm", "rmse"].rows()
    with pytest.raises(InputError, match="missing a required argument: 'damping'"):
        nextpour.evaluate(table, lambda damping: BeerMeans())
