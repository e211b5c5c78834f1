"""nextpour tune"""

from typing import Annotated, Any

from typer import Option

from nextpour.cli import evaluate, options


def command(
    ratings: evaluate.RatingsFile,
    grid: Annotated[
        list[str], Option(metavar="KEY=V1,V2", help="An option and its values. May be repeated.")
    ],
    algorithm: Annotated[
        str, Option(metavar="NAME", help="An algorithm, or your own as module:Class.")
    ] = "bayes",
    split: evaluate.Split = "random",
    folds: evaluate.Folds = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    test_size: evaluate.TestSize = 0.2,
    validation_size: evaluate.ValidationSize = 0.15,
    first: evaluate.First = None,
    min_beer_ratings: evaluate.MinBeerRatings = 1,
    min_user_ratings: evaluate.MinUserRatings = 1,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    text: evaluate.Text = True,
    cluster: options.Cluster = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Search a grid of options on a validation part, leaving the test part unread."""
    import polars as pl

    from nextpour.cli.show import console, plain, print_json, print_table
    from nextpour.evaluation.compare import tune
    from nextpour.models.registry import make_options

    model: Any = algorithm
    axes: dict[str, Any] = options.assignments(grid, "--grid")
    fixed: dict[str, Any] = options.assignments(settings, "--set")
    if ":" in algorithm:
        model = evaluate.own_model(algorithm)
        axes = {k: [*map(evaluate.as_value, v.split(","))] for k, v in (fixed | axes).items()}
        fixed = {}
    else:
        fixed = dict(make_options(algorithm, preset, fixed))
    table = tune(
        ratings,
        model,
        axes,
        split=split,
        folds=folds,
        preset=preset,
        test_size=test_size,
        validation_size=validation_size,
        first=first,
        min_beer_ratings=min_beer_ratings,
        min_user_ratings=min_user_ratings,
        seed=seed,
        beers=beers,
        text=text,
        cluster=cluster,
        **options.reading_keywords(column, scale, dates, encoding),
        **fixed,
    )
    if as_json:
        print_json(table.to_dicts())
        return
    keys = table.columns[: table.columns.index("rmse")]
    typed = {key: [_as_typed(value) for value in table[key].to_list()] for key in keys}
    headings = {
        "rmse": "RMSE",
        "rmse_se": "Standard error",
        "mae": "MAE",
        "r2": "R²",
        "fit_seconds": "Seconds to fit",
    }
    shown = pl.DataFrame(typed).hstack(table[list(headings)].rename(headings))
    formats = dict.fromkeys(["RMSE", "Standard error", "MAE", "R²"], ".4f")
    print_table(shown, f"{algorithm} on the validation part, best first", formats)
    console().print()
    console().print(plain("Best: " + " ".join(f"--set {key}={typed[key][0]}" for key in keys)))


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(value) or "none"
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")
