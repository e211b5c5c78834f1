"""What the ratings are, and how they move with time and style."""

from collections.abc import Sequence
from typing import Any

from nextpour.reports import charts
from nextpour.reports.blocks import Block, Chart, Column, Size, Table, Tiles
from nextpour.reports.figures.survey import LEAST_RATINGS
from nextpour.text import counted, listed

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_NAMES = {"month": _MONTHS.split(), "weekday": _DAYS.split()}
_PAPER_FIGURES = {"hour": 7, "weekday": 6, "month": 1, "year": 2}
_CHANCE = 0.01


def counts(found: dict[str, Any]) -> tuple[str, list[Block]]:
    rated, span = found["ratings"], found["span"]
    noun = "rating" if rated else "review"
    finding = f"There are {counted(found['rows'], noun)} of {counted(found['beers'], 'beer')}"
    finding += f" by {counted(found['users'], 'person', 'people')}" if found["users"] else ""
    finding += f", from {_month_of(span[0])} to {_month_of(span[1])}." if span else "."
    labels = {"rows": f"{noun}s"} | {key: key for key in ("users", "beers", "breweries", "styles")}
    blocks: list[Block] = [Tiles({labels[k]: f"{found[k]:,}" for k in labels if found[k]})]
    if rated:
        finding += f" Their mean is {rated['mean']:.2f} out of {rated['out_of']:g}."
        image = charts.histogram(rated["histogram"], "Rating", "Ratings")
        caption = f"The standard deviation is {rated['sd']:.2f}: the error of guessing the mean."
        blocks.append(Chart("The spread of ratings", caption, image, "wide"))
    if found["left_out"]:
        rows = [{"why": why, "rows": count} for why, count in found["left_out"].items()]
        columns = [Column("why", "Reason"), Column("rows", "Rows", ",")]
        blocks.append(Table("Rows left out", "", columns, rows))
    return finding, blocks


def _month_of(date: str) -> str:
    return f"{_name('month', int(date[5:7]))} {date[:4]}"


def _name(period: str, value: int) -> str:
    if period in _NAMES:
        return _NAMES[period][value - 1]
    return f"{value:02}:00" if period == "hour" else str(value)


def _short_names(period: str, values: Sequence[int]) -> list[str]:
    return [_name(period, value)[: 3 if period in _NAMES else None] for value in values]


def by_time(found: dict[str, Any]) -> tuple[str, list[Block]]:
    real = [period for period in found if found[period]["p_value"] < _CHANCE]
    chance = [period for period in found if period not in real]
    if real:
        top = max(real, key=lambda period: found[period]["spread"])
        # The ends that are surest, and not those that a few ratings threw furthest.
        low = min(found[top]["means"], key=lambda row: row["mean"] + 2 * row["margin"])
        high = max(found[top]["means"], key=lambda row: row["mean"] - 2 * row["margin"])
        ends = [f"{row['mean']:.2f} for {_name(top, row['period'])}" for row in (low, high)]
        finding = f"The mean rating moves most with the {top}: it is {listed(ends)}."
        finding += f" By {listed(chance)} it moves no more than chance would." if chance else ""
    else:
        finding = f"By {listed(chance)} the mean rating moves no more than chance would."
    finding += "" if "hour" in found else " The times are too coarse or too few to show hours."
    alone = [*found][-1] if len(found) % 2 else None
    return finding, [
        _means(period, figures["means"], "wide" if period == alone else "half")
        for period, figures in found.items()
    ]


def _means(period: str, rows: list[dict[str, Any]], size: Size) -> Chart:
    x, means, margins = ([row[key] for row in rows] for key in ("period", "mean", "margin"))
    ticks = _short_names(period, x) if period in _NAMES else None
    label = "Hour, on the file's clock" if period == "hour" else period.capitalize()
    image = charts.curves(
        x, {"": means}, label, "Mean rating", margins=margins, ticks=ticks, size=size
    )
    caption = f"The first paper's Figure {_PAPER_FIGURES[period]}. Bars are 95% intervals."
    return Chart(f"By {period}", caption, image, size)


def by_style(found: dict[str, Any]) -> tuple[str, list[Block]]:
    sentences = [_peak(found["month"])] if "month" in found else []
    sentences += [_rise(found["year"])] if "year" in found else []
    titles = {"month": "The most seasonal styles", "year": "The most rated styles, over the years"}
    caption = f"On the right, a cell with under {LEAST_RATINGS} ratings is blank."
    return " ".join(sentences), [
        Chart(titles[period], caption, _heatmaps(period, figures), "wide")
        for period, figures in found.items()
    ]


def _peak(found: dict[str, Any]) -> str:
    style = found["styles"][0]
    cells = [cell for cell in found["cells"] if cell["style"] == style]
    peak = max(cells, key=lambda cell: cell["popularity"])
    return (
        f"{style} is the most seasonal style, with {peak['popularity']:.1f} times its usual share "
        f"of the ratings in {_name('month', peak['period'])}."
    )


def _rise(found: dict[str, Any]) -> str:
    total = {style: [0, 0] for style in found["styles"]}
    turn = found["periods"][len(found["periods"]) // 2]
    for cell in found["cells"]:
        total[cell["style"]][cell["period"] >= turn] += cell["rows"]
    order = sorted(total, key=lambda style: total[style][1] / sum(total[style]))
    if len(order) < 2:
        return f"Only {order[0]} has enough ratings to follow over the years."
    return (
        f"Of the most rated styles, {order[-1]} has gained most since {turn}, and {order[0]} least."
    )


def _heatmaps(period: str, found: dict[str, Any]) -> str:
    cells = {(cell["style"], cell["period"]): cell for cell in found["cells"]}
    empty = {"popularity": 0, "rating": None}
    grid = [[cells.get((style, at), empty) for at in found["periods"]] for style in found["styles"]]
    popularity, rating = ([[cell[key] for cell in row] for row in grid] for key in empty)
    columns = _short_names(period, found["periods"])
    return charts.heatmaps(found["styles"], columns, period.capitalize(), popularity, rating)
