"""The report's sections. Each turns its figures into a finding, and the blocks that show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nextpour.models.temporal.terms import PAPER
from nextpour.reports import charts
from nextpour.reports.figures import LEAST_RATINGS
from nextpour.reports.pages import (
    Block,
    Chart,
    Column,
    Picture,
    Range,
    Ranges,
    Size,
    TableBlock,
    Tiles,
    number,
)
from nextpour.text import counted, listed

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_NAMES = {"month": _MONTHS.split(), "weekday": _DAYS.split()}
_PAPER_FIGURES = {"hour": 7, "weekday": 6, "month": 1, "year": 2}
_CHANCE = 0.01
_SPLITS = {"random": "a random fifth of the rows", "future": "the latest fifth"}
_PLOTTED = ("bayes", "temporal", "pearson", "mean")
_FLAT = 0.001  # a grid that moves the error by a smaller share makes no difference
_MEANINGS = {
    "trend": "everyone's trend",
    "user_drift": "users' drift",
    "user_day": "users' mood on the day",
    "user_month": "users' month",
    "user_hour": "users' hour",
    "beer_bin": "beers' drift",
    "beer_drift": "beers' drift",
    "beer_age": "beers' age",
    "contrast": "the gap between good and bad beers",
    "beer_month": "beers' month",
    "beer_season": "beers' season",
    "style_drift": "styles' drift",
    "style_season": "styles' season",
    "brewery_drift": "breweries' drift",
}
_DROPPED = (
    "The rise in held-out RMSE, from {rmse:.4f}, when a term is dropped. Bars are paired "
    "intervals, which for the single terms hold together at 95%. A hollow dot may be chance."
)


def counts(found: dict[str, Any]) -> tuple[str, list[Block]]:
    rated, span = found["ratings"], found["span"]
    noun = "rating" if rated else "row"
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
        blocks.append(TableBlock("Rows left out", "", columns, rows))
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
    caption = f"A mean of under {LEAST_RATINGS} ratings is left blank."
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


def _heatmaps(period: str, found: dict[str, Any]) -> Picture:
    cells = {(cell["style"], cell["period"]): cell for cell in found["cells"]}
    empty = {"popularity": 0, "rating": None}
    grid = [[cells.get((style, at), empty) for at in found["periods"]] for style in found["styles"]]
    popularity, rating = ([[cell[key] for cell in row] for row in grid] for key in empty)
    columns = _short_names(period, found["periods"])
    return charts.heatmaps(found["styles"], columns, period.capitalize(), popularity, rating)


class _Grid(NamedTuple):
    name: str
    label: str
    caption: str


_GRIDS = {
    "beta": _Grid("β", "β, the power of time", "The paper's Figure 3."),
    "penalty": _Grid("λ", "λ, the penalty", "The paper's Figure 4. One λ serves every term."),
    "factors": _Grid("the factor count", "Factors", "Every point has 30 iterations."),
}


def compared(found: dict[str, Any]) -> tuple[str, list[Block]]:
    random = found["random"]
    blocks: list[Block] = [_table(split, figures) for split, figures in found.items()]
    blocks += [_lists(split, own["lists"]) for split, own in found.items() if own.get("lists")]
    blocks += _precision(random["precision"])
    blocks += [_calibration(found), _memory(random["table"])]
    return " ".join(_winner(split, figures["table"]) for split, figures in found.items()), blocks


def lists_alone(found: dict[str, Any]) -> tuple[str, list[Block]]:
    split, (choice, popular) = next(iter(found.items()))
    finding = (
        f"Tested on {_SPLITS[split]}, a user's top ten holds {choice['recall']:.0%} of what they "
        f"had, where the most popular beers hold {popular['recall']:.0%}."
    )
    return finding, [_lists(split, rows) for split, rows in found.items()]


def _winner(split: str, table: list[dict[str, Any]]) -> str:
    best, plain = table[0], next(row for row in table if row["algorithm"] == "mean")
    if best["rmse"] + 2 * (best["rmse_se"] or 0) >= plain["rmse"]:
        return f"On {_SPLITS[split]}, no model clearly beats guessing the mean."
    return (
        f"On {_SPLITS[split]}, {best['algorithm']} predicts best: its RMSE is {best['rmse']:.3f}, "
        f"{1 - best['rmse'] / plain['rmse']:.0%} below that of guessing the mean."
    )


def _table(split: str, found: dict[str, Any]) -> TableBlock:
    columns = [
        Column("algorithm", "Model"),
        Column("rmse", "RMSE", ".4f"),
        Column("rmse_se", "Standard error", ".4f"),
        Column("mse", "MSE", ".4f"),
        Column("mae", "MAE", ".3f"),
        Column("r2", "R²", ".3f"),
        Column("precision", f"Precision@{found['k']}", ".3f"),
        Column("lift", "Gain of the top 3", "+.3f"),
        Column("fit_seconds", "Seconds to fit", ".2f"),
    ]
    first = found["table"][0]
    caption = (
        f"{first['test_rows']:,} held-out ratings, of which {first['unseen_user_rows']:,} are by "
        f"unseen users and {first['unseen_beer_rows']:,} of unseen beers."
    )
    if split == "random":
        caption += " The first paper's Table 2 and the second's Table 3."
        caption += " “(paper)” marks a paper's own settings."
    return TableBlock(f"Tested on {_SPLITS[split]}", caption, columns, found["table"])


def _lists(split: str, rows: list[dict[str, Any]]) -> TableBlock:
    columns = [
        Column("algorithm", "Model"),
        Column("recall", "Recall", ".3f"),
        Column("ndcg", "nDCG", ".3f"),
        Column("catalogue_coverage", "Catalogue covered", ".1%"),
        Column("novelty", "Novelty in bits", ".2f"),
    ]
    caption = (
        f"Ten beers from the whole catalogue for each of {counted(rows[0]['list_users'], 'user')}, "
        "by the model of choice and any rating model. A hit is a held-out beer that the user had, "
        "unless they rated it under their mean. Novelty is higher for beers that fewer have had."
    )
    return TableBlock(f"Top-ten lists, tested on {_SPLITS[split]}", caption, columns, rows)


def _precision(curves: dict[str, list[dict[str, Any]]]) -> list[Block]:
    kinds = {
        "paper_precision": (
            "Precision@k, as in the first paper",
            "Its Figure 5. All held-out rows are ranked together, and a row is relevant if rating "
            "and prediction are both above half the scale.",
        ),
        "precision": (
            "Precision@k for each user",
            "The share of a user's k best-predicted beers that they rated at four fifths of the "
            "scale or more, among users with more than k held out.",
        ),
    }
    blocks: list[Block] = []
    for key, (title, caption) in kinds.items():
        series = {name: [row[key] for row in curves[name]] for name in _PLOTTED}
        if any(value is not None for value in series["mean"]):
            k = [row["k"] for row in curves["mean"]]
            blocks.append(
                Chart(title, caption, charts.curves(k, series, "k", "Precision", percent=True))
            )
    return blocks


def _calibration(found: dict[str, Any]) -> Chart:
    groups = {f"{split} split": figures["calibration"]["bayes"] for split, figures in found.items()}
    count = min(map(len, groups.values()))
    series = {name: [row["coverage"] for row in rows[:count]] for name, rows in groups.items()}
    x_label, y_label = "Held-out ratings, from narrow intervals to wide", "Inside their interval"
    ticks = [f"{(place + 1) / count:.0%}" for place in range(count)]
    image = charts.curves(
        range(count), series, x_label, y_label, ticks=ticks, percent=True, level=0.8
    )
    overall = [
        f"{row['coverage']:.0%} on the {split} split"
        for split, figures in found.items()
        for row in figures["table"]
        if row["algorithm"] == "bayes"
    ]
    return Chart("Calibration", f"The 80% intervals of bayes cover {listed(overall)}.", image)


def _memory(table: list[dict[str, Any]]) -> Chart:
    sizes = {row["algorithm"]: row["model_bytes"] / 1e6 for row in table}
    image = charts.bars(dict(sorted(sizes.items(), key=lambda item: -item[1])), "Megabytes", ".2f")
    return Chart("Memory", "Each model's arrays, with the training ratings that it keeps.", image)


def grids(found: dict[str, Any]) -> tuple[str, list[Block]]:
    errors = {option: [row["rmse"] for row in rows] for option, rows in found.items()}
    reach = {option: max(values) - min(values) for option, values in errors.items()}
    flat = [option for option in found if reach[option] < _FLAT * min(errors[option])]
    clauses = [
        f"{_GRIDS[option].name} is best at {min(rows, key=lambda row: row['rmse'])['value']:g} "
        f"(the paper chose {PAPER[option]:g}) and moves the error by up to {reach[option]:.3f}"
        for option, rows in found.items()
        if option not in flat
    ]
    clauses += [f"{_GRIDS[option].name} makes no difference" for option in flat]
    finding = f"With the first paper's other settings, {'; '.join(clauses)}."
    return finding, [_grid(option, rows) for option, rows in found.items()]


def _grid(option: str, rows: list[dict[str, Any]]) -> Chart:
    x, errors = ([row[key] for row in rows] for key in ("value", "rmse"))
    name, label, caption = _GRIDS[option]
    image = charts.curves(
        x,
        {"": errors},
        label,
        "Validation RMSE",
        ticks=[f"{value:g}" for value in x] if option != "beta" else None,
        log_x=option != "beta",
        least_span=10 * _FLAT * errors[0],
        size="third",
    )
    return Chart(f"Error by {name}", caption, image, "third")


def learned(found: dict[str, Any]) -> tuple[str, list[Block]]:
    corrections = found["corrections"]
    finding = (
        "Allowing for how generous each rater is moves the typical beer's mean by "
        f"{corrections['median_size']:.2f}."
    )
    if largest := list(found["spreads"]["bayes"].items())[:3]:
        terms = listed([f"{name} ({spread:.2f})" for name, spread in largest])
        finding += f" In bayes, the terms that vary most are {terms}."
    image = charts.histogram(corrections["histogram"], "Corrected mean, less plain mean", "Beers")
    caption = "The second paper's Figure 3, from offsets, cut off at a tenth of the scale."
    blocks: list[Block] = [Chart("Corrections to beers' means", caption, image, size="wide")]
    for name, spreads in found["spreads"].items():
        if spreads:
            image = charts.bars(spreads, "Standard deviation over the ratings", ".3f")
            blocks.append(Chart(f"The terms of {name}", "", image))
    return finding, blocks


def dropped(found: list[dict[str, Any]]) -> tuple[str, list[Block]]:
    finding = " ".join(_verdict(run) for run in found if run["split"] == "random")
    return finding, [_changes(run) for run in found]


def _meaning(term: str) -> str:
    return _MEANINGS.get(term, term.replace("_", " "))


def _ranked(run: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(run["terms"], key=lambda row: (row["verdict"] == "unused", -row["change"]))


def _verdict(run: dict[str, Any]) -> str:
    def those(verdict: str) -> list[str]:
        return [_meaning(row["term"]) for row in _ranked(run) if row["verdict"] == verdict]

    helps, harms, idle = those("helps"), those("harms"), those("no clear effect")
    clauses = [f"{listed(helps)} {_verb(helps, 'lower')} the error"] if helps else []
    if not helps:
        clauses.append("no one term can be shown to help")
        if (together := run["all_terms"])["low"] > 0:
            clauses.append(f"together they lower the error by {together['change']:.4f}")
    if harms:
        clauses.append(f"{listed(harms)} {_verb(harms, 'raise')} the error")
    if idle and helps:
        few = listed(idle) if len(idle) < 4 else f"the other {len(idle)} terms"
        clauses.append(f"{few} {'does' if len(idle) == 1 else 'do'} nothing that can be measured")
    return f"In {run['algorithm']}, {'; '.join(clauses)}."


def _verb(subjects: list[str], verb: str) -> str:
    return verb if len(subjects) > 1 else f"{verb}s"


def _changes(run: dict[str, Any]) -> Ranges:
    def shown(label: str, row: dict[str, Any], note: str = "") -> Range:
        return Range(label, row["change"], row["low"], row["high"], note)

    rows = [shown("All of them", run["all_terms"])]
    for row in _ranked(run):
        note = "no data for it" if row["verdict"] == "unused" else row["term"]
        rows.append(shown(_meaning(row["term"]).capitalize(), row, note))
    title = f"Dropped from {run['algorithm']}, on the {run['split']} split"
    caption = _DROPPED.format(rmse=run["rmse"])
    caption += "".join(f" Each fit has {value} {key}." for key, value in run["settings"].items())
    return Ranges(title, caption, rows, "+.4f")


def _tiles(found: dict[str, Any]) -> Tiles:
    return Tiles(
        {
            "linked beers": f"{found['linked_beers']:,}",
            "links": f"{found['links']:,}",
            "communities" if found["threshold"] else "families": f"{len(found['families']):,}",
            "modularity": number(found["modularity"], ".2f"),
        }
    )


def threshold(found: dict[str, Any]) -> tuple[str, list[Block]]:
    linked, count = found["linked_beers"], len(found["families"])
    finding = f"The second paper's cut of {found['threshold']:g} links "
    if count:
        finding += (
            f"{linked:,} of the {found['beers']:,} beers, in "
            f"{counted(count, 'community', 'communities')} of {linked / count:.1f} on average."
        )
    else:
        finding += "no two beers here."
    columns = [
        Column("grouping", "Grouping"),
        Column("modularity", "Modularity", ".2f"),
        Column("communities", "Groups", ","),
        Column("mean_size", "Mean size", ",.1f"),
    ]
    caption = "Its Table 1. A style's size counts all its beers, linked or not."
    table = TableBlock("Communities", caption, columns, found["communities"], size="half")
    return finding, [_tiles(found), table, *_sweep(found["sweep"]), *_words(found["style_words"])]


def _sweep(rows: list[dict[str, Any]]) -> list[Block]:
    if not any(row["links"] for row in rows):
        return []
    x, linked = ([row[key] for row in rows] for key in ("threshold", "beers"))
    image = charts.curves(x, {"": linked}, "Threshold", "Linked beers")
    blocks: list[Block] = [Chart("Reach by threshold", "Only rare words weigh so much.", image)]
    if any(row["all_styles"] is not None for row in rows):
        names = {"top_styles": "top ten styles", "all_styles": "all styles"}
        series = {name: [row[key] for row in rows] for key, name in names.items()}
        caption = "Its Chart 1. The fewer the links, the less a point can be trusted."
        image = charts.curves(x, series, "Threshold", "Modularity")
        blocks.append(Chart("Style modularity by threshold", caption, image))
    return blocks


def _words(rows: list[dict[str, Any]]) -> list[Block]:
    columns = [
        Column("style", "Style"),
        Column("word", "Word"),
        Column("probability", "Share of its uses", ".3f"),
    ]
    caption = (
        "Its Table 2: the word's count in the style, over one more than its count in all. Only "
        "tasting notes and words from the names of beers, breweries and styles are shown."
    )
    return (
        [TableBlock("Each style's most telling word", caption, columns, rows, "half")]
        if rows
        else []
    )


def families(found: dict[str, Any]) -> tuple[str, list[Block]]:
    from nextpour.flavour.picture import draw_map  # needs igraph, as `found` did

    rows = found["families"]
    finding = (
        f"Linked to those that are described most alike, {sum(row['beers'] for row in rows):,} "
        f"beers fall into {counted(len(rows), 'family', 'families')}. The largest is "
        f"“{rows[0]['family_name']}”, with {counted(rows[0]['beers'], 'beer')}."
    )
    caption = (
        "A glass for each family, in the colour that its reviewers saw (grey if none), with its "
        "count of beers. Lines join the families with most links between them."
    )
    columns = [
        Column("family_name", "Family"),
        Column("beers", "Beers", ","),
        Column("main_styles", "Main styles"),
        Column("typical_beers", "Typical beers"),
    ]
    return finding, [
        _tiles(found),
        Chart("The map", caption, Picture(charts.data_url(lambda: draw_map(found))), size="wide"),
        TableBlock("The families", "They were found without the style column.", columns, rows),
    ]
