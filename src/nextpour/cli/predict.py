"""nextpour predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nextpour.cli import options
from nextpour.progress import log
from nextpour.text import counted

_SHOWN = ("user", "beer", "predicted", "low", "high", "fallback")
_MOST_SHOWN = 50


def command(
    model: options.ModelFile,
    pairs: Annotated[
        Path, Argument(metavar="PAIRS", help="A table of user, beer and perhaps time.")
    ],
    output: options.TableFile = None,
    column: options.Column = None,
    dates: options.Dates = None,
    as_json: options.Json = False,
) -> None:
    """Predict the rating for each pair of user and beer."""
    import sys

    from nextpour.model import load
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, pairs])
    predictions = load(model).predict(
        pairs, column=options.assignments(column, "--column"), dates=dates.value if dates else None
    )
    if output:
        write_table(predictions, output)
        log.info("Wrote %s to %s.", counted(predictions.height, "prediction"), output)
    if as_json:
        sys.stdout.write(predictions.write_json() + "\n")
    elif not output:
        from nextpour.cli.show import print_table

        shown = predictions.head(_MOST_SHOWN)
        print_table(shown.select(name for name in _SHOWN if name in shown.columns))
        if predictions.height > _MOST_SHOWN:
            log.info(
                "These are the first of %s. Write them all with -o.", f"{predictions.height:,}"
            )
    if fallbacks := predictions["fallback"].count():
        log.info(
            "%s had a user or beer new to the model: see `fallback`.", counted(fallbacks, "pair")
        )
