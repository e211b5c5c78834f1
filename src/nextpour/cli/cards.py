"""An answer in a terminal: a card for each of the best drinks, and a line for each of the rest."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from nextpour import errors
from nextpour.cli import options
from nextpour.cli.show import (
    console,
    page_width,
    plain,
    print_json,
    print_lines,
    print_notes,
    spread,
)
from nextpour.text import counted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from nextpour.picks.results import Pick, Picks
    from nextpour.reading.tables import Scale

CARDS = 3
Details = Callable[[int, int], Iterator["Text"]]
"""Further lines for a card, given its row and its width."""


def show(
    picks: "Picks", as_json: bool, cards: int, title: str = "", details: Details | None = None
) -> None:
    print_notes(picks.notes)
    if as_json:
        print_json(picks.as_json(options.as_flag))
    elif picks.rows:
        _print_picks(picks, cards, title or best_of(picks), details)


def best_of(picks: "Picks") -> str:
    shown, offered = len(picks.rows), counted(picks.offered, "drink")
    title = "Best pick" if shown == 1 else f"Best {shown}"
    return f"{title} of {offered}" if shown < picks.offered else f"{offered}, best first"


def _print_picks(picks: "Picks", cards: int, title: str, details: Details | None) -> None:
    from nextpour.picks.results import skipped_note

    screen = console()
    width = page_width(screen)
    margin = len(str(len(picks.rows))) + 3
    heading = plain(title, "bold")
    models = sorted({name for pick in picks.rows for name in pick.scored_by.split(" and ")})
    by = (
        ""
        if models == ["taste"]
        else f"by the {' and '.join(models)} model{'s' * (len(models) > 1)}, "
    )
    basis = "by what people choose" if models == ["choice"] else f"{by}out of {picks.scale.high:g}"
    lines = [plain(), spread(heading, plain(basis, "dim"), width)]
    if picks.unsure:
        lines.append(plain("Unsure reading: check these against the menu.", "bold red"))
    lines.append(plain())
    for place, pick in enumerate(picks.rows, 1):
        number = plain(f"{place:>{margin - 2}}  ", "bold yellow" if place <= cards else "dim")
        if place <= cards:
            first, *others = _card(screen, pick, picks.scale, width - margin)
            others += details(place - 1, width - margin) if details else ()
            lines += [number + first, *(plain(" " * margin) + line for line in others), plain()]
        else:
            lines.append(number + _line(pick, picks.scale, width - margin))
    if len(picks.rows) > cards:
        lines.append(plain())
    for pick in picks.also:
        lines.append(plain("At your usual strength", "bold"))
        card = _card(screen, pick, picks.scale, width - margin)
        lines += [*(plain(" " * margin) + line for line in card), plain()]
    if picks.skipped:
        note = skipped_note(picks.skipped, errors.Option("json"))
        lines += plain(note.worded(options.as_flag), "dim").wrap(screen, width)
    print_lines(screen, lines)


def _stars(rating: float | None, scale: "Scale") -> "Text":
    if rating is None:
        return plain()
    full = round(5 * max(rating, 0) / scale.high)
    return plain("★" * full, "yellow") + plain("☆" * (5 - full), "dim")


def _figures(pick: "Pick", scale: "Scale") -> tuple[str, str]:
    """The rating, and its range if it has one."""
    from nextpour.drinker.stars import figure

    if pick.predicted is None:
        return "", ""
    if pick.low is None or pick.high is None:
        return figure(pick.predicted, scale), ""
    low, high = (figure(end, scale, 1 if scale.high <= 5 else 2) for end in (pick.low, pick.high))
    return figure(pick.predicted, scale), f"{low}–{high}"


def _facts(pick: "Pick") -> list[str]:
    strength = None if pick.abv is None else f"{round(pick.abv, 1):g}%"
    style = None if (pick.style or "").lower() in (pick.name or "").lower() else pick.style
    guessed = pick.guessed_style and f"probably {pick.guessed_style}"
    return [fact for fact in (style or guessed, strength, pick.brewery) if fact]


def _card(screen: "Console", pick: "Pick", scale: "Scale", width: int) -> Iterator["Text"]:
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


def _line(pick: "Pick", scale: "Scale", width: int) -> "Text":
    from nextpour.picks.results import offer_of

    rating, likely = _figures(pick, scale)
    facts = plain("".join(f" · {fact}" for fact in _facts(pick)), "dim")
    marks = plain("".join(f"{mark.removesuffix(' before')}  " for mark in pick.marks), "cyan")
    price = plain(f"{offer_of(pick._replace(size_ml=None))}  ".lstrip(), "dim")
    score = marks + price + plain(rating) + plain(f"  {likely}", "dim")
    return spread(plain(pick.title) + facts, score, width)
