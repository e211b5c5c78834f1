"""Every figure that a set of ratings can give, and why it cannot give the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nextpour.errors import InputError, MissingExtraError
from nextpour.flavour.space import has_text
from nextpour.progress import task
from nextpour.reading.tables import Ratings
from nextpour.reports.figures import models, survey
from nextpour.text import listed


@dataclass(frozen=True)
class _Part:
    needs: tuple[str, ...]
    measure: Callable[[], Any]


def gather(ratings: Ratings, thorough: bool, seed: int) -> dict[str, Any]:
    """Plain data, by part. A part that is absent has its reason under `left_out`."""
    has = _columns(ratings)
    splits = ["random", "future"] if "times" in has else ["random"]
    rated, timed = ("users", "ratings"), ("ratings", "times")
    parts = {
        "data": _Part((), lambda: survey.counts(ratings)),
        "time": _Part(timed, lambda: survey.by_time(ratings)),
        "styles": _Part((*timed, "styles"), lambda: survey.by_style(ratings)),
        "models": _Part(rated, lambda: models.compared(ratings, splits, seed)),
        "grids": _Part(rated, lambda: models.grids(ratings, thorough, seed)),
        "learned": _Part(rated, lambda: models.learned(ratings, seed)),
        "time_terms": _Part((*rated, "times"), lambda: models.time_terms(ratings, thorough, seed)),
        "network": _Part(("review text",), lambda: _families(ratings, "threshold", seed)),
        "families": _Part(("review text",), lambda: _families(ratings, "neighbours", seed)),
    }
    figures: dict[str, Any] = {"source": ratings.report.label, "thorough": thorough, "seed": seed}
    left_out = {}
    with task("Making the report", len(parts)) as advance:
        for name, part in parts.items():
            try:
                figures[name] = _measured(part, has)
            except (InputError, MissingExtraError) as reason:
                left_out[name] = str(reason)
            advance(1)
    return figures | {"left_out": left_out}


def _measured(part: _Part, has: set[str]) -> Any:
    if missing := [need for need in part.needs if need not in has]:
        raise InputError(f"The data has no {listed(missing, 'or')}.")
    if not (found := part.measure()):
        raise InputError("The data has too few ratings for this.")
    return found


def _columns(ratings: Ratings) -> set[str]:
    rows = ratings.rows
    present = {
        "users": "user" in rows,
        "ratings": "rating" in rows,
        "times": "time" in rows and rows["time"].drop_nulls().n_unique() > 1,
        "styles": ratings.beers["style"].count(),
        "review text": has_text(ratings),
    }
    return {name for name, holds in present.items() if holds}


def _families(ratings: Ratings, graph: str, seed: int) -> dict[str, Any]:
    from nextpour.flavour.families import find_families  # needs igraph, which may be absent

    return find_families(ratings, graph, seed=seed).as_json()
