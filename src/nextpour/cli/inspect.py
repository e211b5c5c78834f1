"""nextpour inspect"""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nextpour.cli import options

if TYPE_CHECKING:
    from nextpour.inspection import Inspection


class FileKind(StrEnum):
    HISTORY = "history"
    MENU = "menu"
    RATINGS = "ratings"
    PAIRS = "pairs"
    BEERS = "beers"
    MODEL = "model"


def command(
    file: Annotated[
        str, Argument(metavar="FILE", help="Any file that nextpour takes, or a menu's address.")
    ],
    kind: Annotated[
        FileKind | None, Option(help="Read it as this, whatever it looks like.")
    ] = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show how a file is read: kind, columns, counts, and what is left out."""
    from nextpour.cli.show import print_json
    from nextpour.inspection import inspect

    keywords = options.reading_keywords(column, scale, dates, encoding)
    found = inspect(file, kind=kind.value if kind else None, **keywords)
    if as_json:
        print_json(found.as_json(options.as_flag))
    else:
        _show(found)


def _show(found: "Inspection") -> None:
    from rich.table import Table

    from nextpour.cli.show import console, plain, print_table

    report = found.report
    lines = {
        "read as": [", ".join(filter(None, [found.kind, report.form]))],
        "columns": [f"{ours} = {theirs}" for ours, theirs in report.columns.items()],
        "not used": [", ".join(report.unused)],
        **{name.replace("_", " "): _worded(value) for name, value in found.facts.items()},
        "notes": [note.worded(options.as_flag) for note in found.notes],
        "skipped": [f"{line['line']} ({line['reason']})" for line in found.skipped],
    }
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for heading, values in lines.items():
        for number, value in enumerate(filter(None, values)):
            grid.add_row("" if number else heading.capitalize(), plain(value))
    screen = console()
    screen.print(plain(report.label, "bold"), end="\n\n")
    screen.print(grid)
    if found.sample.height:
        screen.print()
        filled = [cells for cells in found.sample if cells.count()]
        print_table(found.sample.select(filled), formats={"abv": ".1f", "price": ".2f"})


def _worded(value: Any) -> list[str]:
    """A fact as lines of text, or none if there is nothing to say."""
    match value:
        case _ if not value:
            return []
        case True:
            return ["yes"]
        case int() | float():
            return [f"{value:,}".removesuffix(".0")]
        case dict():
            return [f"{name} = {item}" for name, item in value.items()]
        case list():
            return [", ".join(value[:8]) + (f" and {len(value) - 8} more" if value[8:] else "")]
    return [str(value)]
