"""nextpour tune"""

from typing import Annotated

from typer import Option

from nextpour.cli import evaluate, options


def command(
    ratings: evaluate.RatingsFile,
    grid: Annotated[
        list[str], Option(metavar="KEY=V1,V2", help="An option and its values. May be repeated.")
    ],
    algorithm: Annotated[str, Option(metavar="NAME", help="The algorithm to tune.")] = "bayes",
    split: evaluate.Split = "random",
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
    as_json: options.Json = False,
) -> None:
    """Search a grid of options on a validation part, leaving the test part unread."""
    import polars as pl

    from nextpour.cli.show import console, plain, print_json, print_table
    from nextpour.evaluation.search import tune
    from nextpour.models.registry import make_options

    fixed = make_options(algorithm, preset, options.assignments(settings, "--set"))
    table = tune(
        ratings,
        algorithm,
        options.assignments(grid, "--grid"),
        split=split,
        test_size=test_size,
        validation_size=validation_size,
        first=first,
        min_beer_ratings=min_beer_ratings,
        min_user_ratings=min_user_ratings,
        seed=seed,
        beers=beers,
        text=text,
        cluster=cluster,
        **options.reading_keywords(column, scale, dates),
        **dict(fixed),
    )
    if as_json:
        print_json(table.to_dicts())
        return
    keys = table.columns[: table.columns.index("rmse")]
    typed = {key: [_as_typed(value) for value in table[key].to_list()] for key in keys}
    headings = {"rmse": "RMSE", "rmse_se": "s.e.", "mae": "MAE", "r2": "R²", "fit_seconds": "fit s"}
    shown = pl.DataFrame(typed).hstack(table[list(headings)].rename(headings))
    formats = dict.fromkeys(["RMSE", "s.e.", "MAE", "R²"], ".4f")
    print_table(shown, f"{algorithm} on the validation part, best first", formats)
    console().print()
    console().print(plain("Best: " + " ".join(f"--set {key}={typed[key][0]}" for key in keys)))


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(value) or "none"
    return str(value).lower().removesuffix(".0")
