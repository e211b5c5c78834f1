"""Options that several commands share."""

import re
import shlex
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from nextpour import errors
from nextpour.errors import InputError

if TYPE_CHECKING:
    from nextpour.reading.tables import Upload


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Moods(StrEnum):
    USUAL = "usual"
    ADVENTUROUS = "adventurous"


def money(text: str) -> float:
    """A sum as people type it: 7, $7, 6,50 € or 80 kr."""
    sign = r"\s*(?:[$£€¥]|[^\W\d]{2,7}\.?)?\s*"
    found = re.fullmatch(rf"{sign}(\d+(?:\.\d*|,\d\d?)?|\.\d+){sign}", text)
    if not found:
        raise BadParameter(f"{text!r} is no sum of money. Give one as in 7 or 6.50.")
    return float(found[1].replace(",", "."))


def _text(metavar: str, purpose: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=purpose)


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file from `nextpour train`.")]
TableFile = Annotated[
    Path | None, _text("FILE", "A .csv, .parquet or .json file to write.", "--output", "-o")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Top = Annotated[int, Option(min=1, metavar="N", help="How many to show.")]
At = Annotated[str | None, _text("TIME", "When the beer will be drunk. Default: now.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="One seed gives one result.")]

Column = Annotated[list[str] | None, _text("OURS=THEIRS", "Name a column, as in rating=stars.")]
Scale = Annotated[float | None, _text("TOP", "The best possible rating.", "--scale")]
Dates = Annotated[DateOrder | None, Option(help="How to read a date such as 03/04/2020.")]
Encoding = Annotated[str | None, _text("NAME", "Of text that is not UTF-8, such as cp1250.")]
Beers = Annotated[Path | None, _text("FILE", "The beers' names and styles, in a table apart.")]

History = Annotated[
    list[Path] | None, _text("FILE", "Your ratings: an Untappd export or a table. Repeat to merge.")
]
User = Annotated[str | None, _text("ID", "A user whom the model was trained on.")]
Likes = Annotated[str | None, _text("WORDS", "Styles or flavours that you like.")]
Dislikes = Annotated[str | None, _text("WORDS", "Styles or flavours that you do not.")]
NewOnly = Annotated[bool, Option("--new-only", help="Leave out what you have had.")]
Style = Annotated[str | None, _text("WORDS", "Only these styles, as in 'stout, porter'.")]
MaxAbv = Annotated[float | None, Option(min=0, metavar="X", help="Nothing stronger than this.")]
BeerOnly = Annotated[bool, Option("--beer-only", help="No cider, mead, seltzer or soft drinks.")]
Varied = Annotated[bool, Option("--varied", help="Keep near-twins out of the top picks.")]

Want = Annotated[str | None, _text("WORDS", "For tonight only, as in 'dark, not too strong'.")]
Diet = Annotated[list[str] | None, _text("DIETS", "Of vegan, gluten-free and lactose-free.")]
Avoid = Annotated[list[str] | None, _text("WORDS", "Leave out whatever has these, as in 'nuts'.")]
MaxPrice = Annotated[
    float | None, Option(parser=money, metavar="X", help="Nothing dearer than this.")
]
Mood = Annotated[Moods | None, Option(help="Lean to what you order, or to promising unknowns.")]
Menus = Annotated[
    list[str],
    Argument(
        metavar="MENU...",
        help="What is on offer: files of any form or http(s) addresses; - reads a paste.",
    ),
]
Community = Annotated[Path | None, _text("FILE", "A trained model, for what its community knows.")]
Everything = Annotated[bool, Option("--all", help="Rank the whole menu.")]

Preset = Annotated[str | None, _text("NAME", "'paper' gives a paper's own settings.")]
Settings = Annotated[list[str] | None, _text("KEY=VALUE", "Set an algorithm's option.", "--set")]
Cluster = Annotated[str | None, _text("ADDRESS", "Run on this Ray cluster, or on 'local'.")]


def assignments(given: list[str] | None, option: str) -> dict[str, str]:
    """['a=1'] as {'a': '1'}."""
    found = {}
    for item in given or []:
        key, equals, value = item.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise InputError(f"{option} {item}: write it as {option} NAME=VALUE.")
        found[key.strip()] = value.strip()
    return found


def reading_keywords(
    column: list[str] | None,
    scale: float | None,
    dates: DateOrder | None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """--column, --scale, --dates and --encoding, as the library's keywords."""
    return {
        "column": assignments(column, "--column"),
        "scale": scale,
        "dates": dates.value if dates else None,
        "encoding": encoding,
    }


def sources(menus: list[str]) -> list["str | Upload"]:
    """The files and addresses of a menu, with standard input in place of '-'."""
    from nextpour.reading.tables import Upload

    return [
        Upload("standard input", sys.stdin.buffer.read()) if menu == "-" else menu
        for menu in dict.fromkeys(menus)
    ]


def as_flag(option: errors.Option) -> str:
    """An option that a message advises, as it is typed in a command."""
    name, value = option.name.replace("_", "-"), option.value
    if isinstance(value, Mapping):
        return " ".join(f"--{name} {shlex.quote(f'{key}={item}')}" for key, item in value.items())
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    return f"--{name} {shlex.quote(str(value))}"
