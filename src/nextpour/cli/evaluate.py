"""nextpour evaluate"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nextpour.cli import options
from nextpour.errors import InputError

if TYPE_CHECKING:
    import polars as pl

RatingsFile = Annotated[
    Path, Argument(metavar="RATINGS", help="A table or dump, or a folder of Parquet files.")
]
Split = Annotated[
    str,
    Option(
        metavar="KIND", help="random, future, per-user, per-user-future, k-fold or column:NAME."
    ),
]
Folds = Annotated[int | None, Option(min=2, metavar="N", help="Cross-validate over N folds.")]
TestSize = Annotated[
    float, Option(metavar="SHARE", help="The share of ratings to test on, or a count per user.")
]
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
        str | None,
        Option(metavar="A,B", help="Algorithms, or your own as module:Class. Default: all."),
    ] = None,
    split: Split = "random",
    folds: Folds = None,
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
    k: Annotated[
        int | None,
        Option("--k", min=1, metavar="N", help="The k of precision (5), and a list's length (10)."),
    ] = None,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    text: Text = True,
    cluster: options.Cluster = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Compare algorithms on ratings that they have not seen."""
    from nextpour.cli.show import print_json
    from nextpour.evaluation.compare import evaluate
    from nextpour.evaluation.runs import resolve_models, with_options
    from nextpour.models.registry import ALGORITHMS

    names = ALGORITHMS if algorithm is None else algorithm.replace(",", " ").split()
    given, own = options.assignments(settings, "--set"), {}
    if all(":" in name for name in names):
        given, own = {}, {key.replace("-", "_"): as_value(text) for key, text in given.items()}
    models = {n: with_options(own_model(n), None, own) if ":" in n else n for n in names}
    table = evaluate(
        ratings,
        resolve_models(models, preset, given),
        split=split,
        folds=folds,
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
        **options.reading_keywords(column, scale, dates, encoding),
    )
    if as_json:
        print_json(table.to_dicts())
    else:
        each = ", mean of the folds" if folds or split == "k-fold" else ""
        _show(table.sort("rmse", maintain_order=True), split + each, k)


def own_model(name: str) -> Any:
    """What `module:Name` names, from this folder or an installed package."""
    from pkgutil import resolve_name

    sys.path.append(str(Path.cwd()))
    try:
        return resolve_name(name.replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot load {name}: {error}.",
            "Name a module in this folder and a class in it, as in mine:StyleMeans.",
        ) from error


def as_value(text: str) -> Any:
    """An option of one's own model: a number, true, false or null as such, and else text."""
    import json

    try:
        return json.loads(text)
    except ValueError:
        return text.strip()


def _show(table: "pl.DataFrame", split: str, given_k: int | None) -> None:
    """Several tables, so that each fits in 80 columns."""
    import polars as pl

    from nextpour.cli.show import console, print_table
    from nextpour.evaluation.compare import DEFAULT_K, DEFAULT_TOP, with_most_popular
    from nextpour.text import counted

    counts, k, top = table.row(0, named=True), given_k or DEFAULT_K, given_k or DEFAULT_TOP
    table = with_most_popular(table)
    table = table.with_columns(pl.col("^.*_bytes$") / 1e6)
    sections = {
        f"Error on {counted(counts['test_rows'], 'test rating')} (split: {split})": {
            "rmse": ("RMSE", ".4f"),
            "rmse_se": ("Standard error", ".4f"),
            "rmse_sd": ("Spread over runs", ".4f"),
            "mse": ("MSE", ".4f"),
            "mae": ("MAE", ".4f"),
            "r2": ("R²", "z.3f"),
            "coverage": ("Inside 80% range", ".1%"),
        },
        "RMSE by what training had seen": {
            "seen_rmse": (f"Seen user and beer ({counts['seen_rows']:,})", ".4f"),
            "unseen_user_rmse": (f"Unseen user ({counts['unseen_user_rows']:,})", ".4f"),
            "unseen_beer_rmse": (f"Unseen beer ({counts['unseen_beer_rows']:,})", ".4f"),
        },
        f"Top {top} of the whole catalogue, for {counted(counts['list_users'], 'user')}": {
            "recall": ("Recall", ".4f"),
            "ndcg": ("nDCG", ".4f"),
            "catalogue_coverage": ("Catalogue covered", ".1%"),
            "novelty": ("Novelty in bits", ".2f"),
        },
        "Order of each user's test beers": {
            "paper_precision": (f"Paper's precision at {k}", ".3f"),
            "precision": (f"Precision at {k}", ".3f"),
            "held_out_ndcg": (f"nDCG at {k}", ".4f"),
            "lift": ("Lift of top 3", "z.3f"),
        },
        "Cost": {
            "fit_seconds": ("Seconds to fit", ".2f"),
            "predict_seconds": ("Seconds to predict", ".2f"),
            "model_bytes": ("Model size in MB", ".1f"),
        },
    }
    for title, columns in sections.items():
        headings = {name: shown[0] for name, shown in columns.items() if table[name].count()}
        if headings and (counts["test_rows"] or title != "Cost"):
            rows = table.filter(pl.any_horizontal(pl.col(*headings).is_not_null()))
            print_table(
                rows["algorithm", *headings].rename(headings), title, dict(columns.values())
            )
            console().print()
