"""`pick` and `recommend`: a card for each of the best drinks, and a line for each of the rest."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.text import Text
from typer import Argument, Option

from nextpour import errors
from nextpour.cli import options
from nextpour.cli.show import (
    console,
    page_width,
    plain,
    print_json,
    print_lines,
    print_notes,
    print_table,
    spread,
)
from nextpour.progress import log
from nextpour.text import counted

if TYPE_CHECKING:
    from nextpour.picks.results import Pick, Picks
    from nextpour.reading.tables import Scale

_CARDS = 3


def pick(
    menus: Annotated[
        list[str],
        Argument(
            metavar="MENU...",
            help="What is on offer: files of any form or http(s) addresses; - reads a paste.",
        ),
    ],
    history: options.History = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model, for what its community knows.")
    ] = None,
    user: options.User = None,
    at: options.At = None,
    top: options.Top = 3,
    everything: Annotated[bool, Option("--all", help="Rank the whole menu.")] = False,
    likes: options.Likes = None,
    dislikes: options.Dislikes = None,
    new_only: options.NewOnly = False,
    style: options.Style = None,
    max_abv: options.MaxAbv = None,
    beer_only: options.BeerOnly = False,
    varied: options.Varied = False,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Pick the best drinks on a menu, and say why."""
    from nextpour.api import Filters, pick_from
    from nextpour.reading.tables import Hints, Upload

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    sources = [
        Upload("standard input", sys.stdin.buffer.read()) if menu == "-" else menu
        for menu in dict.fromkeys(menus)
    ]
    most = None if everything else top
    _, picks = pick_from(sources, history, model, user, likes, dislikes, at, most, filters, hints)
    _show(picks, as_json, cards=_CARDS if everything else top)


def recommend(
    model: options.ModelFile,
    user: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A user whom the model was trained on. Repeat for several."),
    ] = None,
    history: options.History = None,
    likes: options.Likes = None,
    dislikes: options.Dislikes = None,
    everyone: Annotated[bool, Option("--everyone", help="For every user. Needs -o.")] = False,
    output: options.TableFile = None,
    among: Annotated[
        Path | None, Option(metavar="FILE", help="Only these beers, by id or by name.")
    ] = None,
    at: options.At = None,
    top: options.Top = 10,
    new_only: Annotated[bool, Option("--new-only", help="Always so here.")] = False,
    style: options.Style = None,
    max_abv: options.MaxAbv = None,
    beer_only: options.BeerOnly = False,
    varied: options.Varied = False,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Recommend beers that a drinker has not had, from a model's catalogue."""
    import polars as pl

    from nextpour.api import Filters, Picks, load, recommendations
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table
    from nextpour.reading.tables import Hints

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, among, *(history or ())])
    elif everyone:
        raise errors.InputError("--everyone makes a large table.", "Name a file for it with -o.")
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    trained, who = load(model), user[0] if user and len(user) == 1 else user
    answer = recommendations(
        trained, who, history, likes, dislikes, everyone, among, at, top, filters, hints
    )
    if isinstance(answer, Picks) and (as_json or not output):
        _show(answer, as_json, _CARDS)
    else:
        print_notes(answer.notes)
    if output:
        table = trained.typed(answer.frame()) if isinstance(answer, Picks) else answer.parts
        write_table(table, output, private=True)
        log.info("Wrote %s.", output)
    elif not isinstance(answer, Picks):
        lists = pl.concat(answer.parts)
        if as_json:
            print_json(lists.to_dicts())
        else:
            print_table(lists.select("user", "position", pl.coalesce("name", "beer"), "predicted"))


def _show(picks: "Picks", as_json: bool, cards: int) -> None:
    print_notes(picks.notes)
    if as_json:
        print_json(picks.as_json(options.as_flag))
    elif picks.rows:
        _print_picks(picks, cards)


def _print_picks(picks: "Picks", cards: int) -> None:
    from nextpour.picks.results import skipped_note

    screen = console()
    width = page_width(screen)
    margin = len(str(len(picks.rows))) + 3
    shown = len(picks.rows)
    title = "Best pick" if shown == 1 else f"Best {shown}"
    offered = counted(picks.offered, "drink")
    heading = plain(
        f"{title} of {offered}" if shown < picks.offered else f"{offered}, best first", "bold"
    )
    models = sorted({name for pick in picks.rows for name in pick.scored_by.split(" and ")})
    by = (
        ""
        if models == ["taste"]
        else f"by the {' and '.join(models)} model{'s' * (len(models) > 1)}, "
    )
    lines = [Text(), spread(heading, plain(f"{by}out of {picks.scale.high:g}", "dim"), width)]
    if picks.unsure:
        lines.append(plain("Unsure reading: check these against the menu.", "bold red"))
    lines.append(Text())
    for place, pick in enumerate(picks.rows, 1):
        number = plain(f"{place:>{margin - 2}}  ", "bold yellow" if place <= cards else "dim")
        if place <= cards:
            first, *others = _card(screen, pick, picks.scale, width - margin)
            lines += [number + first, *(Text(" " * margin) + line for line in others), Text()]
        else:
            lines.append(number + _line(pick, picks.scale, width - margin))
    if len(picks.rows) > cards:
        lines.append(Text())
    if picks.skipped:
        note = skipped_note(picks.skipped, errors.Option("json"))
        lines += plain(note.worded(options.as_flag), "dim").wrap(screen, width)
    print_lines(screen, lines)


def _stars(rating: float, scale: "Scale") -> Text:
    full = round(5 * max(rating, 0) / scale.high)
    return plain("★" * full, "yellow") + plain("☆" * (5 - full), "dim")


def _figures(pick: "Pick", scale: "Scale") -> tuple[str, str]:
    """The rating, and its range if it has one."""
    from nextpour.drinker.stars import figure

    if pick.low is None or pick.high is None:
        return figure(pick.predicted, scale), ""
    low, high = (figure(end, scale, 1 if scale.high <= 5 else 2) for end in (pick.low, pick.high))
    return figure(pick.predicted, scale), f"{low}–{high}"


def _facts(pick: "Pick") -> list[str]:
    strength = None if pick.abv is None else f"{round(pick.abv, 1):g}%"
    style = None if (pick.style or "").lower() in (pick.name or "").lower() else pick.style
    guessed = pick.guessed_style and f"probably {pick.guessed_style}"
    return [fact for fact in (style or guessed, strength, pick.brewery) if fact]


def _card(screen: Console, pick: "Pick", scale: "Scale", width: int) -> Iterator[Text]:
    from nextpour.picks.results import offer_of

    rating, likely = _figures(pick, scale)
    marks = plain("".join(f"{mark}  " for mark in pick.marks), "red" if pick.doubtful else "cyan")
    score = marks + _stars(pick.predicted, scale) + plain(f" {rating}", "bold")
    yield spread(plain(pick.title, "bold"), score, width)
    yield spread(
        plain(" · ".join(_facts(pick))), plain(likely and f"likely {likely}", "dim"), width
    )
    if offer := [part for part in (offer_of(pick), *pick.diet) if part]:
        yield from plain(" · ".join(offer)).wrap(screen, width)
    for reason in pick.reasons:
        against = reason in pick.against
        text = f"Against: {reason}" if against else reason
        for number, line in enumerate(plain(text).wrap(screen, width - 2)):
            yield plain("  " if number else "– " if against else "• ", "dim") + line


def _line(pick: "Pick", scale: "Scale", width: int) -> Text:
    from nextpour.picks.results import offer_of

    rating, likely = _figures(pick, scale)
    facts = plain("".join(f" · {fact}" for fact in _facts(pick)), "dim")
    marks = plain("".join(f"{mark.removesuffix(' before')}  " for mark in pick.marks), "cyan")
    price = plain(f"{offer_of(pick._replace(size_ml=None))}  ".lstrip(), "dim")
    score = marks + price + plain(rating) + plain(f"  {likely}", "dim")
    return spread(plain(pick.title) + facts, score, width)
