"""One drinker's page. It needs no Matplotlib, so it is quick, and threads may share it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nextpour.drinker.stars import figure
from nextpour.drinker.summary import Liking, Period, Profile
from nextpour.output import StrPath
from nextpour.reports.pages import (
    Block,
    Range,
    Ranges,
    Section,
    Tiles,
    Trend,
    Trends,
    fragment,
    number,
    write_page,
)
from nextpour.text import counted

if TYPE_CHECKING:
    from markupsafe import Markup

_AT_EACH_END, _FAMILIES = 7, 8
_ESTIMATES = "Estimates lie between your plain average for those beers and your overall average."
_INTERVALS = "Bars are 80% intervals, and the line is your average. A hollow dot may be chance."


def write_taste_page(profile: Profile, path: StrPath) -> None:
    write_page(path, "taste", "Your taste", profile.findings["summary"], _sections(profile))


def body(profile: Profile) -> "Markup":
    """The page without its title, to embed along with `pages.stylesheet()`."""
    return fragment(_sections(profile))


def _sections(profile: Profile) -> list[Section]:
    said = profile.findings
    blocks = {
        "styles": ("Styles", _ends(profile, profile.styles)),
        "breweries": ("Breweries", _ends(profile, profile.breweries)),
        "drift": ("Over the years", [*_drifts(profile), *_periods(profile, "year", profile.years)]),
        "seasons": ("Seasons", _periods(profile, "season", profile.seasons)),
        "worth_trying": ("Worth trying", _worth_trying(profile)),
        "backtest": ("How well we know you", _backtest(profile)),
    }
    return [Section(title, said[key], shown) for key, (title, shown) in blocks.items()]


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]


def _spec(profile: Profile) -> str:
    return f".{len(figure(0, profile.scale).partition('.')[2])}f"


def _ranges(profile: Profile, title: str, caption: str, likings: Sequence[Liking]) -> Ranges:
    rows = [
        Range(_capital(one.name), one.rating, one.low, one.high, _note(profile, one))
        for one in likings
    ]
    return Ranges(title, caption, rows, _spec(profile), zero=profile.average)


def _note(profile: Profile, liking: Liking) -> str:
    beers = counted(liking.beers, "beer") if liking.beers else ""
    if isinstance(liking, Period):  # whose rating is the plain average already
        return f"{beers}, {liking.most_had} most" if liking.most_had else beers
    if liking.average is None:
        return beers
    return f"{beers}, average {figure(liking.average, profile.scale)}"


def _ends(profile: Profile, ranked: list[Liking]) -> list[Block]:
    if len(ranked) < 2:
        return []
    if len(ranked) <= 2 * _AT_EACH_END:
        return [_ranges(profile, "Best first", f"{_ESTIMATES} {_INTERVALS}", ranked)]
    liked = [one for one in ranked[:_AT_EACH_END] if one.rating > profile.average]
    disliked = [one for one in ranked[-_AT_EACH_END:] if one.rating < profile.average]
    ends = (("Favourites", _INTERVALS, liked), ("Least liked", _ESTIMATES, disliked))
    return [_ranges(profile, *end) for end in ends if end[-1]]


def _drifts(profile: Profile) -> list[Block]:
    if not profile.drifts:
        return []
    # The two that the finding may name at each end, and then those most often had.
    ends = [*profile.drifts[:2], *profile.drifts[-2:]]
    kept = sorted(profile.drifts, key=lambda one: (one not in ends, -one.beers))[:_FAMILIES]
    rows = [
        Trend(_capital(one.name), one.ratings, counted(one.beers, "beer"))
        for one in profile.drifts
        if one in kept
    ]
    dates = profile.drifts[0].dates
    caption = "What you would have given a typical beer of each family, first to last."
    return [Trends("By family", caption, rows, (dates[0][:4], dates[-1][:4]), _spec(profile))]


def _periods(profile: Profile, unit: str, periods: list[Period]) -> list[Block]:
    return [_ranges(profile, f"Mean rating by {unit}", "", periods)] if len(periods) > 1 else []


def _worth_trying(profile: Profile) -> list[Block]:
    caption = "What you would probably give a typical one."
    untried = profile.worth_trying
    return [_ranges(profile, "Styles you have not had", caption, untried)] if untried else []


def _backtest(profile: Profile) -> list[Block]:
    if not (test := profile.backtest):
        return []
    tiles = {
        "typical miss": figure(test.rmse, profile.scale),
        "by your average alone": figure(test.baseline_rmse, profile.scale),
        "inside their 80% range": f"{test.coverage:.0%}",
        "gained by our top quarter": number(test.lift, f"+{_spec(profile)}"),
    }
    return [Tiles(tiles)]
