"""The models to compare: ours by name, and a researcher's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import polars as pl

from nextpour.errors import InputError
from nextpour.models.contract import Options
from nextpour.models.registry import make_options, scorer_type


@runtime_checkable
class OwnModel(Protocol):
    """Any model from outside nextpour. Each run fits a deep copy of it."""

    def fit(self, ratings: pl.DataFrame, /) -> object:
        """Learn from `user`, `beer`, `rating`, the beer's attributes, and any `time` and `text`."""

    def predict(self, pairs: pl.DataFrame, /) -> Any:
        """A number for each row, or a table with `predicted` and perhaps `low` and `high`."""


@dataclass(frozen=True)
class Algorithm:
    """One of our algorithms, with its options settled."""

    name: str
    options: Options

    @classmethod
    def of(cls, name: str, preset: str | None = None, **settings: Any) -> "Algorithm":
        return cls(name, make_options(name, preset, settings))


Contender = Algorithm | OwnModel
Entry = str | Contender
Entries = Entry | Sequence[Entry] | Mapping[str, Entry]


def reads_text(contender: Contender) -> bool:
    return not isinstance(contender, Algorithm) or contender.options.uses_flavour


def line_up(
    entries: Entries, preset: str | None, settings: Mapping[str, Any]
) -> dict[str, Contender]:
    """Contenders by label. Each setting goes to the named algorithms that have such an option."""
    labelled = _labelled(entries)
    if not labelled:
        raise InputError("There is no algorithm to evaluate. Name one or more, as in mean,bayes.")
    names = [entry for entry in labelled.values() if isinstance(entry, str)]
    if not names and (settings or preset):
        raise InputError("A preset or an option applies only to an algorithm given by its name.")
    # A setting that suits none goes to all, so that the first refuses it and lists its options.
    strays = {key for key in settings if not any(_has_option(name, key) for name in names)}

    def settled(name: str) -> Algorithm:
        mine = {k: v for k, v in settings.items() if k in strays or _has_option(name, k)}
        return Algorithm(name, make_options(name, preset, mine))

    return {
        label: settled(entry) if isinstance(entry, str) else _checked(entry)
        for label, entry in labelled.items()
    }


def _has_option(algorithm: str, key: str) -> bool:
    return key.replace("-", "_") in scorer_type(algorithm).options_type.model_fields


def _labelled(entries: Entries) -> Mapping[str, Entry]:
    if isinstance(entries, Mapping):
        return entries
    if isinstance(entries, str):
        return {name: name for name in entries.replace(",", " ").split()}
    labelled: dict[str, Entry] = {}
    for entry in entries if isinstance(entries, Sequence) else [entries]:
        label = entry if isinstance(entry, str) else getattr(entry, "name", type(entry).__name__)
        labelled[f"{label} {len(labelled) + 1}" if label in labelled else str(label)] = entry
    return labelled


def _checked(entry: Contender) -> Contender:
    if isinstance(entry, type) or not isinstance(entry, Algorithm | OwnModel):
        raise InputError(
            f"Cannot evaluate {entry!r}. Give an algorithm's name, or an object "
            "with the methods fit(ratings) and predict(pairs)."
        )
    return entry
