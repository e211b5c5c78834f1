"""`taste`: a drinker's profile in the terminal."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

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
from nextpour.progress import log
from nextpour.text import counted

if TYPE_CHECKING:
    from rich.text import Text

    from nextpour.drinker.summary import Drift, Liking, Profile

Item = TypeVar("Item")
_BEST, _WORST, _DRIFTS = 5, 3, 3
_BAR = 8  # cells on each side of the drinker's average
_SPARKS = "▁▂▃▄▅▆▇█"


def command(
    history: Annotated[
        list[Path], Argument(metavar="HISTORY...", help="Your ratings: Untappd exports or tables.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.html", help="Write a page with charts.")
    ] = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show what you like, how it has drifted, and how well you are predicted."""
    from nextpour.drinker.summary import taste
    from nextpour.output import check_destination

    if output:
        check_destination(output, [".html"], sparing=history)
    profile = taste(history, **options.reading_keywords(column, scale, dates, encoding))
    print_notes(profile.notes)
    if output:
        from nextpour.reports.drinker import write_taste_page

        write_taste_page(profile, output)
        log.info("Wrote %s.", output)
    if as_json:
        print_json(profile.as_json(options.as_flag))
    elif not output:
        _print_profile(profile)


def _print_profile(profile: "Profile") -> None:
    screen, findings = console(), profile.findings
    width = page_width(screen)
    bars = partial(_bars, profile, width)
    sections = {
        "Styles": (findings["styles"], bars(_ends(profile.styles, _BEST, _WORST))),
        "Breweries": (findings["breweries"], bars(_ends(profile.breweries, _BEST, _WORST))),
        "Drift": (findings["drift"], _drifts(profile, width)),
        "Year by year": ("", bars(profile.years if len(profile.years) > 1 else [])),
        "Worth trying": ("", bars(profile.worth_trying)),
        "Backtest": (" ".join([findings["backtest"], *_backtest(profile)]), iter(())),
    }
    lines = [plain(), *plain(findings["summary"], "bold").wrap(screen, width)]
    for title, (finding, rows) in sections.items():
        body = [*plain(finding).wrap(screen, width)] if finding else []
        if body := [*body, *rows]:
            lines += [plain(), plain(title, "bold yellow"), *body]
    print_lines(screen, lines)


def _ends(ranked: Sequence[Item], best: int, worst: int) -> list[Item | None]:
    """The first and last few, with None for those between."""
    return [*ranked] if len(ranked) <= best + worst else [*ranked[:best], None, *ranked[-worst:]]


def _bars(profile: "Profile", width: int, likings: Sequence["Liking | None"]) -> Iterator["Text"]:
    """A row each, with a bar that grows left or right from the drinker's average."""
    gaps = [abs(liking.rating - profile.average) for liking in likings if liking]
    reach = max([*gaps, profile.scale.high / 10])
    estimated = not any(hasattr(liking, "most_had") for liking in likings)  # a year's is plain
    if likings:
        yield spread(
            plain(), plain(f"{'estimate' * estimated:>9}{'average':>9}{'':12}", "dim"), width
        )
    for liking in likings:
        if liking is None:
            yield plain("  …", "dim")
            continue
        cells = round(_BAR * (liking.rating - profile.average) / reach)
        bar = plain(("■" * -cells).rjust(_BAR), "magenta") + plain("│", "dim")
        bar += plain(("■" * cells).ljust(_BAR), "green")
        count = counted(liking.beers, "beer") if liking.beers else "new"
        plain_average = "" if liking.average is None else profile.figure(liking.average)
        figures = plain(f"{profile.figure(liking.rating) if estimated else '':>9}")
        figures += plain(f"{plain_average:>9}{count:>12}", "dim")
        most = getattr(liking, "most_had", None)
        name = plain(f"  {liking.name}") + plain(most and f"  mostly {most}", "dim")
        yield spread(name, bar + figures, width)


def _drifts(profile: "Profile", width: int) -> Iterator["Text"]:
    for drift in _ends(profile.drifts, _DRIFTS, _DRIFTS):
        if drift is None:
            continue
        then, now = (profile.figure(drift.ratings[end]) for end in (0, -1))
        path = plain(_spark(drift, profile.scale.high / 10), "cyan")
        figures = plain(f"  {then} → {now}") + plain(f"{counted(drift.beers, 'beer'):>13}", "dim")
        yield spread(plain(f"  {drift.name[0].upper()}{drift.name[1:]}"), path + figures, width)


def _spark(drift: "Drift", least_range: float) -> str:
    low, high = min(drift.ratings), max(drift.ratings)
    step = max(high - low, least_range) / (len(_SPARKS) - 1)
    return "".join(
        _SPARKS[round(3.5 + (r - (low + high) / 2) / step * 0.99)] for r in drift.ratings
    )


def _backtest(profile: "Profile") -> Iterator[str]:
    if test := profile.backtest:
        lift = f"{profile.figure(abs(test.lift))} {'above' if test.lift >= 0 else 'below'}"
        yield f"You rated the quarter predicted best {lift} the average of them all."
        yield f"The 80% ranges held {test.coverage:.0%} of the ratings."
