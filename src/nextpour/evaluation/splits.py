"""Which ratings a model learns from, and which it is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import InputError, Message, Option
from nextpour.reading.tables import Ratings
from nextpour.text import counted

_COLUMN = "column:"
_KINDS = ("random", "future", "per-user", "per-user-future", "k-fold")
_USUAL_FOLDS = 5
_TRAIN, _VALIDATION, _TEST, _UNUSED = range(4)
_MARKS = {
    **dict.fromkeys(["", "train", "training", "false", "f", "no", "n", "0", "0.0"], _TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], _VALIDATION),
    **dict.fromkeys(["test", "true", "t", "yes", "y", "1", "1.0"], _TEST),
}


@dataclass(frozen=True)
class Split:
    train: Ratings  # with every beer's attributes, but only its own rows' ratings and text
    held_out: pl.DataFrame  # in the form of `Ratings.rows`, without text
    notes: Sequence[Message] = ()


@dataclass(frozen=True)
class SplitPlan:
    """How to cut ratings into a training, a validation and a test part.

    Sizes are shares of the rows that pass the filters, or in a per-user split of each user's, where
    1 or more is a count. A user's ratings of one beer are never in two parts. The test part does
    not depend on the size of the validation part, so `tune` and `evaluate` hold out the same rows.
    """

    split: str = "random"  # one of _KINDS, or "column:NAME"
    test_size: float = 0.2
    validation_size: float = 0.0
    first: int | None = None  # keep so many rows from the top of the file
    min_beer_ratings: int = 1
    min_user_ratings: int = 1
    folds: int | None = None  # "k-fold" is a random split that has some by default

    def __post_init__(self) -> None:
        if self.split not in _KINDS and not self.marked_by:
            raise InputError(
                f"There is no split '{self.split}'.", f"Choose {', '.join(_KINDS)} or column:NAME."
            )
        sizes = self.test_size, self.validation_size
        shares = [size for size in sizes if not (self._per_user and size % 1 == 0)]
        if not (self.test_size > 0 and self.validation_size >= 0 and sum(shares) < 1):
            raise InputError(
                f"The test size is {sizes[0]} and the validation size {sizes[1]}.",
                "Give shares such as 0.2, which leave some for training.",
            )
        if self.folds is not None and (self.folds < 2 or self._by_time or self.marked_by):
            raise InputError(
                f"The split '{self.split}' cannot have {counted(self.folds, 'fold')}.",
                "Give 2 or more with {option}, and a random or per-user split.",
                Option("folds"),
            )
        if self.first is not None and self.first < 1:
            raise InputError(f"Cannot keep the first {self.first} ratings. Give 1 or more.")

    @property
    def marked_by(self) -> tuple[str, ...]:
        """The column to keep when reading, if one gives the split."""
        name = self.split.removeprefix(_COLUMN)
        return (name,) if name and name != self.split else ()

    @property
    def fold_count(self) -> int:
        return self.folds or (_USUAL_FOLDS if self.split == "k-fold" else 1)

    @property
    def _per_user(self) -> bool:
        return self.split.startswith("per-user")

    @property
    def _by_time(self) -> bool:
        return self.split in ("future", "per-user-future")

    def for_testing(self, ratings: Ratings, seed: int, fold: int = 0) -> Split:
        return self._cut(ratings, seed, fold, _TEST)

    def for_validation(self, ratings: Ratings, seed: int, fold: int = 0) -> Split:
        """The training and validation parts. No test row is in either."""
        return self._cut(ratings, seed, fold, _VALIDATION)

    def _cut(self, ratings: Ratings, seed: int, fold: int, judged_on: int) -> Split:
        rows, label = self._filtered(ratings.rows), ratings.report.label
        pair = _pair_numbers(rows)
        order = self._order(rows, pair, seed, label)
        marks = self.marked_by
        part = _marked_parts(rows[marks[0]], label) if marks else np.full(len(rows), _TRAIN)
        sizes = {_TEST: 0 if marks else self.test_size, _VALIDATION: self.validation_size}
        for held, size in sizes.items():
            free = np.where(part == _TRAIN, order, np.nan)
            if held == judged_on and self.fold_count > 1:
                part[self._fold_numbers(rows, free) == fold] = held
            elif size and held not in part and self._per_user:
                part[_last_of_each_user(rows["user"], order, free, size)] = held
            elif size and held not in part:
                part[_last(free, round(size * len(rows)))] = held
        notes = self._drop_repeats(part, pair)
        for needed, purpose in (judged_on, "judge"), (_TRAIN, "train"):
            if needed not in part:
                raise InputError(
                    f"The split '{self.split}' of {label} leaves no ratings to {purpose} on, of "
                    f"{len(rows):,} that pass the filters.",
                    "Change the split or give more ratings.",
                )
        held_out = rows.drop("text", strict=False).filter(part == judged_on)
        return Split(replace(ratings, rows=rows.filter(part == _TRAIN)), held_out, notes)

    def _filtered(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows[: self.first]
        if self.min_beer_ratings > 1:
            rows = rows.filter(pl.col("user").n_unique().over("beer") >= self.min_beer_ratings)
        if self.min_user_ratings > 1:
            rows = rows.filter(pl.col("beer").n_unique().over("user") >= self.min_user_ratings)
        return rows

    def _order(self, rows: pl.DataFrame, pair: Ints, seed: int, label: str) -> Floats:
        """A number for each row: the highest are held out, and NaN never is."""
        if not self._by_time:
            return np.random.default_rng(seed).random(len(rows))[pair]
        if "time" not in rows.columns or rows["time"].drop_nulls().n_unique() == 1:
            raise InputError(
                f"{label} has no differing times, which a future split needs.",
                "Name the column with {option}, or use a random split.",
                Option("column", {"time": "HEADING"}),
            )
        return rows["time"].dt.epoch("ms").cast(pl.Float64).to_numpy(writable=True)

    def _fold_numbers(self, rows: pl.DataFrame, order: Floats) -> Floats:
        """Pairs dealt in turn to the folds, a user at a time in a per-user split."""
        keys = order + rows["user"].to_numpy() if self._per_user else order  # each is under 1
        ranks = pl.Series(keys, nan_to_null=True).rank("dense")
        return (ranks % self.fold_count).to_numpy()

    def _drop_repeats(self, part: Ints, pair: Ints) -> list[Message]:
        """Where times or marks put one user's ratings of a beer in two parts, keep one part's.

        The past stays whole, and so do the rows that a column holds out.
        """
        kept = np.full(len(part), _UNUSED if self._by_time else _TRAIN)
        (np.minimum if self._by_time else np.maximum).at(kept, pair, part)
        repeats = kept[pair] != part
        part[repeats] = _UNUSED
        if not repeats.any():
            return []
        said = (
            f"The split leaves out {counted(int(repeats.sum()), 'rating')} whose user rated "
            "the same beer in another part, which would give the answer away."
        )
        return [Message(said)]


def _pair_numbers(rows: pl.DataFrame) -> Ints:
    """Each row's user and beer as one number, counted in the order that pairs first appear."""
    keys = rows["user"].to_numpy().astype(np.int64) << 32 | rows["beer"].to_numpy()
    if np.diff(np.sort(keys)).all():
        return np.arange(len(keys))
    _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[pair])


def _last_of_each_user(users: pl.Series, order: Floats, free: Floats, size: float) -> Flags:
    """A share or count of each user's rows, the last that are `free`. One always stays out."""
    frame = pl.DataFrame({"user": users, "order": order, "free": free}, nan_to_null=True)
    place = pl.col("free").rank("dense", descending=True)
    wanted = size if size >= 1 else size * pl.col("order").drop_nulls().n_unique() + 0.5
    held = ((place <= wanted) & (place < place.max())).over("user").fill_null(False)
    return frame.select(held).to_series().to_numpy()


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
