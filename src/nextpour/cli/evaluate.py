"""nextpour evaluate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nextpour.cli import options

if TYPE_CHECKING:
    import polars as pl

RatingsFile = Annotated[
    Path, Argument(metavar="RATINGS", help="A table or dump, or a folder of Parquet files.")
]
Split = Annotated[str, Option(metavar="KIND", help="random, future or column:NAME.")]
TestSize = Annotated[float, Option(metavar="SHARE", help="The share of ratings to test on.")]
ValidationSize = Annotated[
    float, Option(metavar="SHARE", help="The share of ratings set aside for tuning.")
]
First = Annotated[int | None, Option(min=1, metavar="N", help="Use only the first N ratings.")]
MinBeerRatings = Annotated[int, Option(min=1, metavar="N", help="Leave out beers with fewer.")]
MinUserRatings = Annotated[int, Option(min=1, metavar="N", help="Leave out users with fewer.")]
Text = Annotated[bool, Option(help="Let models learn from the training rows' review text.")]


def command(
    ratings: RatingsFile,
    algorithm: Annotated[
        str | None, Option(metavar="A,B", help="The algorithms to compare. Default: all.")
    ] = None,
    split: Split = "random",
    repeats: Annotated[int, Option(min=1, metavar="N", help="Average over N seeds.")] = 1,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each test row's predictions."),
    ] = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    test_size: TestSize = 0.2,
    validation_size: ValidationSize = 0.0,
    first: First = None,
    min_beer_ratings: MinBeerRatings = 1,
    min_user_ratings: MinUserRatings = 1,
    k: Annotated[int, Option("--k", min=1, metavar="N", help="The k of precision and NDCG.")] = 5,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    text: Text = True,
    cluster: options.Cluster = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    as_json: options.Json = False,
) -> None:
    """Compare algorithms on ratings that they have not seen."""
    from nextpour.cli.show import print_json
    from nextpour.evaluation.compare import evaluate
    from nextpour.evaluation.contenders import line_up
    from nextpour.models.registry import ALGORITHMS

    names = ALGORITHMS if algorithm is None else algorithm
    table = evaluate(
        ratings,
        line_up(names, preset, options.assignments(settings, "--set")),
        split=split,
        repeats=repeats,
        output=output,
        test_size=test_size,
        validation_size=validation_size,
        first=first,
        min_beer_ratings=min_beer_ratings,
        min_user_ratings=min_user_ratings,
        k=k,
        seed=seed,
        beers=beers,
        text=text,
        cluster=cluster,
        **options.reading_keywords(column, scale, dates),
    )
    if as_json:
        print_json(table.to_dicts())
    else:
        _show(table.sort("rmse", maintain_order=True), split, k)


def _show(table: "pl.DataFrame", split: str, k: int) -> None:
    """Three tables, so that each fits in 80 columns."""
    import polars as pl

    from nextpour.cli.show import console, print_table
    from nextpour.text import counted

    counts = table.row(0, named=True)
    table = table.with_columns(pl.col("^.*_bytes$") / 1e6)
    sections = {
        f"Error on {counted(counts['test_rows'], 'test rating')} (split: {split})": {
            "rmse": ("RMSE", ".4f"),
            "rmse_se": ("s.e.", ".4f"),
            "rmse_sd": ("s.d. of repeats", ".4f"),
            "mse": ("MSE", ".4f"),
            "mae": ("MAE", ".4f"),
            "r2": ("R²", ".3f"),
            "coverage": ("in 80% range", ".1%"),
        },
        "RMSE by what training had seen": {
            "seen_rmse": (f"both ({counts['seen_rows']:,})", ".4f"),
            "unseen_user_rmse": (f"unseen user ({counts['unseen_user_rows']:,})", ".4f"),
            "unseen_beer_rmse": (f"unseen beer ({counts['unseen_beer_rows']:,})", ".4f"),
        },
        "Ranking and cost": {
            "paper_precision": (f"paper's P@{k}", ".3f"),
            "precision": (f"P@{k}", ".3f"),
            "ndcg": (f"NDCG@{k}", ".4f"),
            "lift": ("top 3 lift", "z.3f"),
            "fit_seconds": ("fit s", ".2f"),
            "predict_seconds": ("predict s", ".2f"),
            "model_bytes": ("MB", ".1f"),
        },
    }
    for title, columns in sections.items():
        headings = {name: shown[0] for name, shown in columns.items() if table[name].count()}
        print_table(table["algorithm", *headings].rename(headings), title, dict(columns.values()))
        console().print()
