"""How the models compare, how they respond to tuning, and what they learn."""

from typing import Any, NamedTuple

from nextpour.models.temporal.options import PAPER
from nextpour.reports import charts
from nextpour.reports.blocks import Block, Chart, Column, Table
from nextpour.text import listed

_SPLITS = {"random": "a random fifth of the ratings", "future": "the latest fifth"}
_PLOTTED = ("bayes", "temporal", "pearson", "mean")
_FLAT = 0.001  # a grid that moves the error by a smaller share makes no difference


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
    blocks += _precision(random["precision"])
    blocks += [_calibration(found), _memory(random["table"])]
    return " ".join(_winner(split, figures["table"]) for split, figures in found.items()), blocks


def _winner(split: str, table: list[dict[str, Any]]) -> str:
    best, plain = table[0], next(row for row in table if row["algorithm"] == "mean")
    if best["rmse"] + 2 * (best["rmse_se"] or 0) >= plain["rmse"]:
        return f"On {_SPLITS[split]}, no model clearly beats guessing the mean."
    return (
        f"On {_SPLITS[split]}, {best['algorithm']} predicts best: its RMSE is {best['rmse']:.3f}, "
        f"{1 - best['rmse'] / plain['rmse']:.0%} below that of guessing the mean."
    )


def _table(split: str, found: dict[str, Any]) -> Table:
    columns = [
        Column("algorithm", "Model"),
        Column("rmse", "RMSE", ".4f"),
        Column("rmse_se", "± s.e.", ".4f"),
        Column("mse", "MSE", ".4f"),
        Column("mae", "MAE", ".3f"),
        Column("r2", "R²", ".3f"),
        Column("precision", f"Precision@{found['k']}", ".3f"),
        Column("ndcg", f"NDCG@{found['k']}", ".3f"),
        Column("lift", "Lift of top 3", "+.3f"),
        Column("fit_seconds", "Fit, s", ".2f"),
    ]
    first = found["table"][0]
    caption = (
        f"{first['test_rows']:,} held-out ratings, of which {first['unseen_user_rows']:,} are by "
        f"unseen users and {first['unseen_beer_rows']:,} of unseen beers."
    )
    if split == "random":
        caption += " The first paper's Table 2 and the second's Table 3."
        caption += " “(paper)” marks a paper's own settings."
    return Table(f"Tested on {_SPLITS[split]}", caption, columns, found["table"])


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
