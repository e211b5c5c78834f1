"""A drinker's profile in the terminal."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar

from rich.text import Text

from nextpour.cli.pick_view import page_width, print_lines, spread
from nextpour.cli.show import console, plain
from nextpour.drinker.likings import Drift, Liking, Period
from nextpour.drinker.profile import Profile
from nextpour.drinker.stars import figure, star_size
from nextpour.text import counted

_BEST, _WORST, _DRIFTS = 5, 3, 3
_BAR = 10  # cells on each side of the drinker's average
_SPARKS = "▁▂▃▄▅▆▇█"


def print_profile(profile: Profile) -> None:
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
    lines = [Text(), *plain(findings["summary"], "bold").wrap(screen, width)]
    for title, (finding, rows) in sections.items():
        body = [*plain(finding).wrap(screen, width)] if finding else []
        if body := [*body, *rows]:
            lines += [Text(), plain(title, "bold yellow"), *body]
    print_lines(screen, lines)


Item = TypeVar("Item")


def _ends(ranked: Sequence[Item], best: int, worst: int) -> list[Item | None]:
    """The first and last few, with None for those between."""
    return [*ranked] if len(ranked) <= best + worst else [*ranked[:best], None, *ranked[-worst:]]


def _bars(profile: Profile, width: int, likings: Sequence[Liking | None]) -> Iterator[Text]:
    """A row each, with a bar that grows left or right from the drinker's average."""
    gaps = [abs(liking.rating - profile.average) for liking in likings if liking]
    reach = max([*gaps, star_size(profile.scale) / 2])
    for liking in likings:
        if liking is None:
            yield plain("  …", "dim")
            continue
        cells = round(_BAR * (liking.rating - profile.average) / reach)
        bar = plain(("■" * -cells).rjust(_BAR), "magenta") + plain("│", "dim")
        bar += plain(("■" * cells).ljust(_BAR), "green")
        count = counted(liking.beers, "beer") if liking.beers else "new"
        figures = plain(f" {figure(liking.rating, profile.scale):>4}") + plain(
            f"{count:>13}", "dim"
        )
        most = (
            f"  mostly {liking.most_had}" if isinstance(liking, Period) and liking.most_had else ""
        )
        yield spread(plain(f"  {liking.name}") + plain(most, "dim"), bar + figures, width)


def _drifts(profile: Profile, width: int) -> Iterator[Text]:
    for drift in _ends(profile.drifts, _DRIFTS, _DRIFTS):
        if drift is None:
            continue
        then, now = (figure(drift.ratings[end], profile.scale) for end in (0, -1))
        path = plain(_spark(drift, star_size(profile.scale) / 2), "cyan")
        figures = plain(f"  {then} → {now}") + plain(f"{counted(drift.beers, 'beer'):>13}", "dim")
        yield spread(plain(f"  {drift.name[0].upper()}{drift.name[1:]}"), path + figures, width)


def _spark(drift: Drift, least_range: float) -> str:
    low, high = min(drift.ratings), max(drift.ratings)
    step = max(high - low, least_range) / (len(_SPARKS) - 1)
    return "".join(
        _SPARKS[round(3.5 + (r - (low + high) / 2) / step * 0.99)] for r in drift.ratings
    )


def _backtest(profile: Profile) -> Iterator[str]:
    if test := profile.backtest:
        lift = f"{figure(abs(test.lift), profile.scale)} {'above' if test.lift >= 0 else 'below'}"
        yield f"You rated the quarter predicted best {lift} the average of them all."
        yield f"The 80% ranges held {test.coverage:.0%} of the ratings."
