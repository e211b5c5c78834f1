"""Picks in the terminal: a card for each of the best, and a line for each of the rest."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from nextpour.cli.show import console, plain
from nextpour.drinker.stars import figure
from nextpour.picks.results import Pick, Picks
from nextpour.reading.tables import Scale
from nextpour.text import counted, shortened

WIDEST = 80
_SKIPPED_SHOWN = 3


def print_picks(picks: Picks, cards: int) -> None:
    if not picks.rows:
        return
    screen = console()
    width = page_width(screen)
    margin = len(str(len(picks.rows))) + 3
    shown = len(picks.rows)
    title = "Best pick" if shown == 1 else f"Best {shown}"
    offered = counted(picks.offered, "drink")
    heading = plain(
        f"{title} of {offered}" if shown < picks.offered else f"{offered}, best first", "bold"
    )
    lines = [Text(), spread(heading, plain(f"out of {picks.scale.high:g}", "dim"), width), Text()]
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
        lines += _skipped(picks).wrap(screen, width)
    print_lines(screen, lines)


def print_lines(screen: Console, lines: list[Text]) -> None:
    for line in lines:
        line.rstrip()
    screen.print(Text("\n").join(lines), soft_wrap=True)


def page_width(screen: Console) -> int:
    return max(min(screen.width, WIDEST), 48)


def spread(left: Text, right: Text, width: int) -> Text:
    """`left`, cut short if need be, and `right` against the right edge."""
    left.truncate(width - cell_len(right.plain) - 2, overflow="ellipsis", pad=True)
    return left + Text("  ") + right


def _stars(rating: float, scale: Scale) -> Text:
    full = round(5 * max(rating, 0) / scale.high)
    return plain("★" * full, "yellow") + plain("☆" * (5 - full), "dim")


def _range(pick: Pick, scale: Scale) -> str:
    if pick.low is None or pick.high is None:
        return ""
    decimals = 1 if scale.high <= 5 else 2
    return f"{figure(pick.low, scale, decimals)}–{figure(pick.high, scale, decimals)}"


def _facts(pick: Pick) -> list[str]:
    strength = None if pick.abv is None else f"{round(pick.abv, 1):g}%"
    style = None if (pick.style or "").lower() in (pick.name or "").lower() else pick.style
    return [fact for fact in (style, strength, pick.brewery) if fact]


def _card(screen: Console, pick: Pick, scale: Scale, width: int) -> Iterator[Text]:
    name = plain(pick.name, "bold") + plain("  had before" if pick.had else "", "cyan")
    score = _stars(pick.predicted, scale) + plain(f" {figure(pick.predicted, scale)}", "bold")
    yield spread(name, score, width)
    likely = _range(pick, scale)
    facts = plain(" · ".join(_facts(pick)))
    yield spread(facts, plain(likely and f"likely {likely}", "dim"), width)
    for reason in pick.reasons:
        for number, line in enumerate(plain(reason).wrap(screen, width - 2)):
            yield plain("  " if number else "• ", "dim") + line


def _line(pick: Pick, scale: Scale, width: int) -> Text:
    facts = plain("".join(f" · {fact}" for fact in _facts(pick)), "dim")
    score = plain("had  " if pick.had else "", "cyan") + plain(figure(pick.predicted, scale))
    return spread(plain(pick.name) + facts, score + plain(f"  {_range(pick, scale)}", "dim"), width)


def _skipped(picks: Picks) -> Text:
    """A few lines are quoted. A pasted web page has hundreds, which are only counted."""
    if len(picks.skipped) <= _SKIPPED_SHOWN:
        lines = dict.fromkeys(picks.skipped)
        told = ", ".join(f"“{shortened(item.line, 32)}” ({item.reason})" for item in lines)
        return plain(f"Skipped {told}.", "dim")
    return plain(
        f"Skipped {len(picks.skipped):,} lines with no drink on offer; --json lists them.", "dim"
    )
