"""nextpour train"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextpour.cli import options
from nextpour.progress import log


def command(
    ratings: Annotated[
        Path, Argument(metavar="RATINGS", help="A table or dump, or a folder of Parquet files.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    algorithm: Annotated[
        str,
        Option(
            metavar="NAME", help="bayes, temporal, offsets, user-knn, item-knn, pearson or mean."
        ),
    ] = "bayes",
    preset: options.Preset = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    site: Annotated[
        str | None, Option(metavar="NAME", help="Whose beer ids these are, such as untappd.")
    ] = None,
    text: Annotated[bool, Option(help="Learn each beer's flavours from review text.")] = True,
    cluster: options.Cluster = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on many people's ratings."""
    import time

    from nextpour.cli.show import print_json
    from nextpour.model import train
    from nextpour.models.registry import make_options
    from nextpour.output import check_destination

    started = time.perf_counter()
    check_destination(output, sparing=[ratings, beers])
    chosen = make_options(algorithm, preset, options.assignments(settings, "--set"))
    model = train(
        ratings,
        algorithm,
        seed=seed,
        beers=beers,
        site=site,
        text=text,
        cluster=cluster,
        **options.reading_keywords(column, scale, dates),
        **dict(chosen),
    )
    model.save(output)
    log.info("Wrote %s in %.1f s: %s.", output, time.perf_counter() - started, model)
    if as_json:
        print_json(model.summary())
