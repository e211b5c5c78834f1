"""nextpour synthesize"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextpour.cli import options
from nextpour.progress import log
from nextpour.text import counted


def command(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .json file.")
    ],
    ratings: Annotated[int, Argument(min=1, metavar="[COUNT]", help="How many ratings.")] = 20_000,
    users: Annotated[int | None, Option(min=1, metavar="N", help="How many users.")] = None,
    beers: Annotated[int | None, Option(min=1, metavar="N", help="How many beers.")] = None,
    text: Annotated[bool, Option("--text", help="Add review text.")] = False,
    effects: Annotated[
        str | None, Option(metavar="A,B", help="The time effects to plant. Default: all.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Write synthetic ratings, to try the other commands on."""
    from nextpour.output import write_table
    from nextpour.synthetic import EFFECTS, synthesize_parts

    planted = EFFECTS if effects is None else effects.replace(",", " ").split()
    parts = synthesize_parts(
        ratings, users=users, beers=beers, seed=seed, text=text, effects=planted
    )
    write_table(parts, output)
    log.info("Wrote %s to %s.", counted(ratings, "synthetic rating"), output)
