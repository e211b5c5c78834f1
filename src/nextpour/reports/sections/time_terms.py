"""The first paper's open question."""

from typing import Any

from nextpour.reports.blocks import Block, Range, Ranges
from nextpour.text import listed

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
_CAPTION = (
    "The rise in held-out RMSE, from {rmse:.4f}, when a term is dropped. Bars are paired "
    "intervals, which for the single terms hold together at 95%. A hollow dot may be chance."
)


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
    caption = _CAPTION.format(rmse=run["rmse"])
    caption += "".join(f" Each fit has {value} {key}." for key, value in run["settings"].items())
    return Ranges(title, caption, rows, "+.4f")
