"""`train`, `predict` and `similar`: making a site's model, and asking it."""

import sys
import time
from enum import StrEnum
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nextpour.cli import options
from nextpour.cli.show import (
    console,
    page_width,
    plain,
    print_json,
    print_lines,
    print_table,
    spread,
)
from nextpour.errors import InputError
from nextpour.progress import log
from nextpour.text import counted

if TYPE_CHECKING:
    import polars as pl

_SHOWN = ("user", "beer", "predicted", "low", "high", "fallback")
_MOST_SHOWN = 50


class SimilarBy(StrEnum):
    LIKENESS = "likeness"
    TOGETHER = "together"


def train(
    ratings: Annotated[
        Path, Argument(metavar="RATINGS", help="A table or dump, or a folder of Parquet files.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    algorithm: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="bayes (the default), temporal, offsets, user-knn, item-knn, pearson or mean.",
        ),
    ] = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    site: Annotated[
        str | None, Option(metavar="NAME", help="Whose beer ids these are, such as untappd.")
    ] = None,
    text: Annotated[bool, Option(help="Learn each beer's flavours from review text.")] = True,
    choice: Annotated[bool, Option(help="Learn what people choose, which recommend needs.")] = True,
    previous: Annotated[
        Path | None,
        Option(metavar="MODEL", help="Retrain: keep this model's settings, beers and flavours."),
    ] = None,
    cluster: options.Cluster = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on many people's ratings, check-ins or orders."""
    from nextpour import api
    from nextpour.output import check_destination

    started = time.perf_counter()
    check_destination(output, sparing=[ratings, beers])
    given: dict[str, Any] = options.assignments(settings, "--set")
    if taken := sorted(given.keys() & signature(api.train).parameters):
        raise InputError(f"An algorithm has no option '{taken[0]}'.", "See --help for its flag.")
    model = api.train(
        ratings,
        algorithm,
        seed,
        preset=preset,
        beers=beers,
        site=site,
        text=text,
        choice=choice,
        previous=previous,
        cluster=cluster,
        **options.reading_keywords(column, scale, dates, encoding),
        **given,
    )
    model.save(output)
    log.info("Wrote %s in %.1f s: %s.", output, time.perf_counter() - started, model)
    if as_json:
        print_json(model.summary())


def predict(
    model: options.ModelFile,
    pairs: Annotated[
        Path, Argument(metavar="PAIRS", help="A table of user, beer and perhaps time.")
    ],
    output: options.TableFile = None,
    column: options.Column = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Predict the rating for each pair of user and beer."""
    from nextpour.api import load
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, pairs])
    loaded = load(model)
    predictions = loaded.predict(
        pairs,
        column=options.assignments(column, "--column"),
        dates=dates.value if dates else None,
        encoding=encoding,
    )
    if output:
        write_table(predictions, output, private=True)
        log.info("Wrote %s to %s.", counted(predictions.height, "prediction"), output)
    if as_json:
        sys.stdout.write(predictions.write_json() + "\n")
    elif not output:
        shown = predictions.head(_MOST_SHOWN)
        print_table(shown.select(name for name in _SHOWN if name in shown.columns))
        if predictions.height > _MOST_SHOWN:
            log.info(
                "These are the first of %s. Write them all with -o.", f"{predictions.height:,}"
            )
    if not loaded.has_ratings:
        log.info("The model was trained on no ratings, so it predicts none. Use `recommend`.")
    elif fallbacks := predictions["fallback"].count():
        pairs_said = counted(fallbacks, "pair")
        log.info("%s had a user or beer new to the model: see `fallback`.", pairs_said)


def similar(
    model: options.ModelFile,
    beer: Annotated[
        str | None, Option(metavar="NAME_OR_ID", help="Find beers like this one.")
    ] = None,
    user: Annotated[str | None, Option(metavar="ID", help="Find users like this one.")] = None,
    every: Annotated[bool, Option("--all", help="For every beer. Needs -o.")] = False,
    by: Annotated[
        SimilarBy, Option(help="Alike in taste, or had by the same people.")
    ] = SimilarBy.LIKENESS,
    output: options.TableFile = None,
    top: options.Top = 10,
    as_json: options.Json = False,
) -> None:
    """List the beers most like a beer or bought with it, or the users most like a user."""
    import polars as pl

    from nextpour import api
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model])
    elif every:
        raise InputError("--all makes a large table.", "Name a file for it with -o.")
    parts = api.similar(api.load(model), beer, user, every, by.value, top)
    if output:
        write_table(parts, output, private=user is not None)
        log.info("Wrote %s.", output)
        return
    table = pl.concat(parts)
    if as_json:
        print_json(table.to_dicts())
    elif table.height:
        (print_table if beer is None else _print_similar_beers)(table)


def _print_similar_beers(table: "pl.DataFrame") -> None:
    screen = console()
    width, margin = page_width(screen), len(str(table.height)) + 3
    lines = [plain(), spread(plain(), plain("similarity", "dim"), width)]
    for place, beer in enumerate(table.iter_rows(named=True), 1):
        name = plain(f"{place:>{margin - 2}}  ", "yellow") + plain(
            beer["name"] or beer["beer"], "bold"
        )
        lines.append(spread(name, plain(f"{beer['similarity']:.2f}"), width))
        facts = (beer["brewery"], beer["style"], beer["abv"] and f"{beer['abv']:g}%")
        notes = ", ".join(beer.get("shared_notes") or [])
        both = beer.get("together") and f"{counted(beer['together'], 'person', 'people')} had both"
        for detail in (" · ".join(filter(None, facts)), notes and f"Both: {notes}", both):
            if detail:
                lines.append(spread(plain(" " * margin + detail, "dim"), plain(), width))
    print_lines(screen, lines)
