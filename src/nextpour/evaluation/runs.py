"""The models to compare, fitted on a split, and what they predict for its held-out rows."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from inspect import signature
from threading import Lock
from time import perf_counter
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.cluster.jobs import run_jobs
from nextpour.errors import InputError, Message
from nextpour.evaluation.lists import ListJudge
from nextpour.evaluation.splits import Split
from nextpour.models.contract import Options, Prediction
from nextpour.models.file import model_size
from nextpour.models.fitting import check_seed, fit
from nextpour.models.model import Model
from nextpour.models.registry import make_options, scorer_type
from nextpour.progress import watching
from nextpour.reading.tables import Ratings, Scale, as_written
from nextpour.reading.times import to_days

Cut = Callable[[Ratings, int, int], Split]  # SplitPlan.for_testing or .for_validation
_WARM_UP_ROWS = 200
_warmed_up: set[str] = set()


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


ModelSpec = Algorithm | OwnModel
Entry = str | ModelSpec | Callable[..., OwnModel]
Entries = Entry | Sequence[Entry] | Mapping[str, Entry]


def reads_text(spec: ModelSpec) -> bool:
    return not isinstance(spec, Algorithm) or spec.options.uses_flavour


def resolve_models(
    entries: Entries, preset: str | None, settings: Mapping[str, Any]
) -> dict[str, ModelSpec]:
    """Models by label. Each setting goes to the named algorithms that have such an option."""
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
        label: settled(entry) if isinstance(entry, str) else _made(entry)
        for label, entry in labelled.items()
    }


def with_options(model: Entry, preset: str | None, options: Mapping[str, Any]) -> ModelSpec:
    """One point of a grid: an algorithm's name, a class or function to call, or a model to copy."""
    if isinstance(model, str):
        return Algorithm(model, make_options(model, preset, options))
    if preset:
        raise InputError("A preset applies only to an algorithm given by its name.")
    label = getattr(model, "__name__", type(model).__name__)
    if isinstance(model, OwnModel) and not isinstance(model, type):
        copy = deepcopy(model)
        if hasattr(copy, "set_params"):  # scikit-learn's convention
            copy.set_params(**options)
            return copy
        for name, value in options.items():
            if not hasattr(copy, name):
                raise InputError(f"{label} has no attribute '{name}' to tune.")
            setattr(copy, name, value)
        return copy
    if not callable(model):
        return _checked(model)
    try:
        signature(model).bind(**options)
    except TypeError as error:
        raise InputError(f"Cannot make {label} from these options: {error}.") from error
    return _checked(model(**options))


def _has_option(algorithm: str, key: str) -> bool:
    return key.replace("-", "_") in scorer_type(algorithm).options_type.model_fields


def _labelled(entries: Entries) -> Mapping[str, Entry]:
    if isinstance(entries, Mapping):
        return entries
    if isinstance(entries, str):
        return {name: name for name in entries.replace(",", " ").split()}
    labelled: dict[str, Entry] = {}
    for entry in entries if isinstance(entries, Sequence) else [entries]:
        kind = getattr(entry, "__name__", type(entry).__name__)
        label = entry if isinstance(entry, str) else getattr(entry, "name", kind)
        labelled[f"{label} {len(labelled) + 1}" if label in labelled else str(label)] = entry
    return labelled


def _made(entry: ModelSpec | Callable[..., OwnModel]) -> ModelSpec:
    return entry if isinstance(entry, Algorithm) else with_options(entry, None, {})


def _checked(entry: ModelSpec) -> ModelSpec:
    if isinstance(entry, type) or not isinstance(entry, Algorithm | OwnModel):
        raise InputError(
            f"Cannot evaluate {entry!r}. Give an algorithm's name, or an object "
            "with the methods fit(ratings) and predict(pairs)."
        )
    return entry


@dataclass(frozen=True)
class Job:
    label: str
    model: ModelSpec
    seed: int  # of the split and of the fit
    fold: int = 0
    top: int | None = None  # the length of the lists to judge, if any


@dataclass(frozen=True)
class Cost:
    fit_seconds: float
    predict_seconds: float
    model_bytes: int | None = None  # the whole file, which holds the ratings too
    learned_bytes: int | None = None


@dataclass(frozen=True)
class Run:
    """One model's result on one split.

    `rows` has a row for each held-out rating, in the file's order: `user`, `beer`, any `time`,
    `rating`, `predicted`, `low` and `high` (null without intervals), `unseen_user`, `unseen_beer`.
    """

    label: str
    seed: int
    rows: pl.DataFrame
    scale: Scale
    cost: Cost
    notes: Sequence[Message] = ()  # on the split
    lists: Mapping[str, float | None] = field(default_factory=dict)  # how its lists did


def run_all(
    ratings: Ratings, cut: Cut, jobs: Sequence[Job], cluster: str | None = None
) -> list[Run]:
    """Run independent jobs, here or on a Ray cluster."""
    for job in jobs:
        check_seed(job.seed)
    return run_jobs(_run_job, (ratings, cut, {}), jobs, cluster)


def _run_job(shared: tuple[Ratings, Cut, dict[tuple[int, ...], ListJudge]], job: Job) -> Run:
    ratings, cut, judges = shared
    if not reads_text(job.model):
        ratings = without_text(ratings)
    whole = cut(ratings, job.seed, job.fold)
    split, judge = replace(whole, held_out=whole.held_out.drop_nulls("rating")), None
    if job.top:
        if (key := (job.seed, job.fold, job.top)) not in judges:
            judges[key] = ListJudge(
                replace(whole, train=without_text(whole.train)), job.seed, job.top
            )
        judge = judges[key]
    if isinstance(job.model, Algorithm):
        found, cost, model = _run_algorithm(job.model, split, job.seed)
        lists = judge.figures(model) if judge else {}
    else:
        found, cost, own = _run_own_model(job.model, split, job.label)
        lists = _own_lists(own, judge, split.train, job.label) if judge else {}
    rows = _result_rows(split, found)
    return Run(job.label, job.seed, rows, ratings.scale, cost, split.notes, lists)


def without_text(ratings: Ratings) -> Ratings:
    return replace(ratings, rows=ratings.rows.drop("text", strict=False))


def _run_algorithm(algorithm: Algorithm, split: Split, seed: int) -> tuple[Prediction, Cost, Model]:
    if algorithm.name not in _warmed_up:
        # Loading kernels takes longer than some fits, and would be charged to whoever came first.
        _warmed_up.add(algorithm.name)
        first = split.train.rows.sort(pl.col("rating").is_null(), maintain_order=True)
        sample = without_text(replace(split.train, rows=first[:_WARM_UP_ROWS]))
        with watching(None):
            _run_algorithm(algorithm, Split(sample, sample.rows), seed)
    started = perf_counter()
    model = fit(split.train, algorithm.name, algorithm.options, seed)
    fitted, rows = perf_counter(), split.held_out
    user = model.user_positions(split.train.users)[rows["user"].to_numpy()]
    time = to_days(rows["time"]) if "time" in rows.columns else np.nan
    found = model.score(model.query(user, rows["beer"].to_numpy(), time))
    seconds = fitted - started, perf_counter() - fitted
    learned = sum(values.nbytes for values in model.scorer.arrays().values())
    return found, Cost(*seconds, model_size(model), learned), model


def _run_own_model(spec: OwnModel, split: Split, label: str) -> tuple[Prediction, Cost, OwnModel]:
    model = deepcopy(spec)
    train = _with_ids(split.train.rows.drop_nulls("rating"), split.train)
    pairs = _with_ids(split.held_out, split.train).drop("rating")
    started = perf_counter()
    model.fit(train)
    fitted = perf_counter()
    found = _own_prediction(model, pairs, split.train.scale, label)
    return found, Cost(fitted - started, perf_counter() - fitted), model


def _own_lists(
    model: OwnModel, judge: ListJudge, train: Ratings, label: str
) -> dict[str, float | None]:
    """Its predictions take the place of an algorithm's, beside the same model of choice."""
    numbers, lock = train.users.search_sorted(judge.model.users), Lock()

    def predict(users: Ints, beers: Ints) -> Floats:
        rows = pl.DataFrame(
            {"user": numbers.gather(users.repeat(beers.shape[1])), "beer": beers.ravel()}
        )
        if "time" in train.rows:
            rows = rows.with_columns(time=train.rows["time"].max())
        with lock:
            found = _own_prediction(model, _with_ids(rows, train), train.scale, label)
        return found.mean.reshape(beers.shape)

    return judge.figures(predict=predict)


def _own_prediction(model: OwnModel, pairs: pl.DataFrame, scale: Scale, label: str) -> Prediction:
    answer = model.predict(pairs)
    columns = getattr(answer, "columns", ())
    names = ["predicted", "low", "high"] if {"low", "high"} <= set(columns) else ["predicted"]
    figures = [np.asarray(answer[name] if "predicted" in columns else answer) for name in names]
    for values in figures:
        numbers = values.dtype.kind in "fiu" and np.isfinite(values).all()
        if not numbers or values.shape != (len(pairs),):
            raise InputError(
                f"{label}.predict must give a finite number for each of the {len(pairs):,} pairs, "
                "those of unseen users and beers too."
            )
    return Prediction(*(v.astype(float).clip(scale.low, scale.high) for v in figures))


def _with_ids(rows: pl.DataFrame, ratings: Ratings) -> pl.DataFrame:
    """`rows` with ids and the beers' attributes in place of positions."""
    return (
        rows.select(user=ratings.users.gather(rows["user"]))
        .hstack(ratings.beers[rows["beer"]])
        .hstack(rows.select("^(rating|time|text)$"))
    )


def _result_rows(split: Split, found: Prediction) -> pl.DataFrame:
    rows, train = split.held_out, split.train
    figures = {"predicted": found.mean, "low": found.low, "high": found.high}

    def unseen(side: str, count: int) -> pl.Series:
        seen = np.bincount(train.rows.drop_nulls("rating")[side].to_numpy(), minlength=count)
        return pl.Series(f"unseen_{side}", seen[rows[side].to_numpy()] == 0)

    return rows.select(
        train.users.gather(rows["user"]).alias("user"),
        train.beers["beer"].gather(rows["beer"]),
        pl.col("^time$"),
        as_written(rows["rating"]),
        *(pl.lit(values, pl.Float64).alias(name) for name, values in figures.items()),
        unseen("user", len(train.users)),
        unseen("beer", len(train.beers)),
    )
