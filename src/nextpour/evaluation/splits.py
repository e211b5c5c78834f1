"""Which ratings a model learns from, and which it is judged on."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import InputError
from nextpour.reading.tables import Ratings

_COLUMN = "column:"
_TRAIN, _VALIDATION, _TEST = range(3)
_MARKS = {
    **dict.fromkeys(["", "train", "training", "false", "f", "no", "n", "0", "0.0"], _TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], _VALIDATION),
    **dict.fromkeys(["test", "true", "t", "yes", "y", "1", "1.0"], _TEST),
}


@dataclass(frozen=True)
class Split:
    train: Ratings  # with every beer's attributes, but only its own rows' ratings and text
    held_out: pl.DataFrame  # in the form of `Ratings.rows`, without text


@dataclass(frozen=True)
class SplitPlan:
    """How to cut ratings into a training, a validation and a test part.

    Sizes are shares of the rows that pass the filters. The test part does not depend on the size
    of the validation part, so that `tune` and `evaluate` hold out the same rows.
    """

    split: str = "random"  # or "future", or "column:NAME"
    test_size: float = 0.2
    validation_size: float = 0.0
    first: int | None = None  # keep so many rows from the top of the file
    min_beer_ratings: int = 1
    min_user_ratings: int = 1

    def __post_init__(self) -> None:
        if self.split not in ("random", "future") and not self.marked_by:
            raise InputError(
                f"There is no split '{self.split}'. Choose random, future or column:NAME."
            )
        if not (self.test_size > 0 and 0 <= self.validation_size < 1 - self.test_size):
            raise InputError(
                f"The test size is {self.test_size} and the validation size "
                f"{self.validation_size}. Give shares such as 0.2, which leave some for training."
            )
        if self.first is not None and self.first < 1:
            raise InputError(f"Cannot keep the first {self.first} ratings. Give 1 or more.")

    @property
    def marked_by(self) -> tuple[str, ...]:
        """The column to keep when reading, if one gives the split."""
        name = self.split.removeprefix(_COLUMN)
        return (name,) if name and name != self.split else ()

    def for_testing(self, ratings: Ratings, seed: int) -> Split:
        return self._cut(ratings, seed, _TEST)

    def for_validation(self, ratings: Ratings, seed: int) -> Split:
        """The training and validation parts. No test row is in either."""
        return self._cut(ratings, seed, _VALIDATION)

    def _cut(self, ratings: Ratings, seed: int, judged_on: int) -> Split:
        rows, label = self._filtered(ratings.rows), ratings.report.label
        order = self._order(rows, seed, label)
        if self.marked_by:
            part = _marked_parts(rows[self.marked_by[0]], label)
        else:
            part = np.where(_last(order, round(self.test_size * len(rows))), _TEST, _TRAIN)
        if self.validation_size and _VALIDATION not in part:
            order[part == _TEST] = np.nan
            part[_last(order, round(self.validation_size * len(rows)))] = _VALIDATION
        for needed, purpose in (judged_on, "judge"), (_TRAIN, "train"):
            if needed not in part:
                raise InputError(
                    f"The split '{self.split}' of {label} leaves no ratings to {purpose} on, of "
                    f"{len(rows):,} that pass the filters. Change the split or give more ratings."
                )
        held_out = rows.drop("text", strict=False).filter(part == judged_on)
        return Split(replace(ratings, rows=rows.filter(part == _TRAIN)), held_out)

    def _filtered(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows[: self.first]
        for side, least in ("beer", self.min_beer_ratings), ("user", self.min_user_ratings):
            if least > 1:
                rows = rows.filter(pl.len().over(side) >= least)
        return rows

    def _order(self, rows: pl.DataFrame, seed: int, label: str) -> Floats:
        """A number for each row: the highest are held out, and NaN never is."""
        if self.split != "future":
            return np.random.default_rng(seed).random(len(rows))
        if "time" not in rows.columns or rows["time"].drop_nulls().n_unique() == 1:
            raise InputError(
                f"{label} has no differing times, which a future split needs. "
                "Name the column with --column time=NAME, or use a random split."
            )
        return rows["time"].dt.epoch("ms").cast(pl.Float64).to_numpy(writable=True)


def _last(order: Floats, count: int) -> Flags:
    """About `count` rows that come last. Equals stay together, and the earliest stay out."""
    ranked = order[~np.isnan(order)]
    if not len(ranked):
        return np.zeros(len(order), bool)
    kept = max(len(ranked) - max(count, 1), 0)
    return np.asarray((order >= np.partition(ranked, kept)[kept]) & (order > ranked.min()))


def _marked_parts(marks: pl.Series, label: str) -> Ints:
    words = marks.cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
    parts = words.replace_strict(_MARKS, default=None, return_dtype=pl.Int64)
    if parts.has_nulls():
        odd = words.filter(parts.is_null())[0]
        raise InputError(
            f"The column '{marks.name}' of {label} holds '{odd[:40]}', which marks no part. "
            "Mark rows true and false, 1 and 0, or test and train."
        )
    return parts.to_numpy(writable=True)
