"""The algorithms by name, and their options from what a user typed."""

from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from nextpour.errors import InputError
from nextpour.models.contract import Options, Scorer
from nextpour.text import listed

DEFAULT_ALGORITHM = "bayes"
# Imported on demand, so that loading one model does not wait for every algorithm.
_HOMES = {
    "bayes": ("bayes", "Bayes"),
    "temporal": ("temporal", "Temporal"),
    "offsets": ("offsets", "Offsets"),
    "user-knn": ("neighbours", "UserKnn"),
    "item-knn": ("neighbours", "ItemKnn"),
    "pearson": ("neighbours", "Pearson"),
    "mean": ("offsets", "Mean"),
}
ALGORITHMS = tuple(_HOMES)


def scorer_type(algorithm: str) -> type[Scorer]:
    if not isinstance(algorithm, str):
        raise InputError(
            f"Cannot train {algorithm!r}. Give one of the names {listed(list(_HOMES), 'or')}.",
            "Only evaluate and tune take a model of your own.",
        )
    if algorithm not in _HOMES:
        raise InputError(f"There is no algorithm '{algorithm}'. {_choices(algorithm, _HOMES)}")
    module, name = _HOMES[algorithm]
    found: type[Scorer] = getattr(import_module(f"nextpour.models.{module}"), name)
    return found


def make_options(
    algorithm: str, preset: str | None = None, settings: Mapping[str, Any] | None = None
) -> Options:
    """The algorithm's defaults, overlaid by the preset and then by the settings."""
    scorer = scorer_type(algorithm)
    if preset is not None and preset not in scorer.presets:
        raise InputError(
            f"{algorithm} has no preset '{preset}'. {_choices(preset, scorer.presets)}"
        )
    chosen = dict(scorer.presets[preset]) if preset else {}
    fields = scorer.options_type.model_fields
    for typed, value in (settings or {}).items():
        key = typed.replace("-", "_")
        if key not in fields:
            raise InputError(f"{algorithm} has no option '{typed}'. {_choices(key, fields)}")
        chosen[key] = None if isinstance(value, str) and value.lower() == "none" else value
    try:
        return scorer.options_type(**chosen)
    except ValidationError as error:
        first = error.errors()[0]
        subject = f"{first['loc'][0]}={first['input']}" if first["loc"] else "these options"
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{algorithm} cannot take {subject}. {problem}.") from None


def _choices(typed: str, names: Mapping[str, object]) -> str:
    if not names:
        return "It has none."
    guess = get_close_matches(typed.lower(), names, n=1)
    opening = f"Did you mean '{guess[0]}'? " if guess else ""
    return f"{opening}Choose from {listed(list(names), 'or')}."
