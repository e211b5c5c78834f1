"""Retraining in a process of its own, with a trial on recent ratings first."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from threading import Lock, Thread
from typing import NamedTuple

import numpy as np
import polars as pl

from nextpour.api import train
from nextpour.errors import NextpourError, OutputError
from nextpour.models.model import Model
from nextpour.reading.tables import Ratings

_FEWEST, _MOST = 30, 5_000  # ratings to hold out
_STANDARD_ERRORS = 2  # or chance would refuse half of all models that are as good


class Trial(NamedTuple):
    """Two models' errors on recent ratings that neither was trained on."""

    ratings: int
    old_rmse: float
    new_rmse: float
    worse: bool


class Retrained(NamedTuple):
    swapped: bool
    trial: Trial | None  # None if it was skipped


Outcome = tuple[Model | None, Trial | None]


class Trainer:
    """Ratings and models pass through pipes, so a kill leaves no copy on the disk."""

    def __init__(self) -> None:
        self._lock, self._closed = Lock(), False
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, ratings: Ratings, old: Model | None, force: bool) -> Outcome:
        # Unlike multiprocessing, this does not run the caller's own script again.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        job = pickle.dumps((ratings, old, force))
        with self._lock:
            if self._closed:
                raise OutputError("The site is closed, so it was not retrained.")
            # In a group of its own, so that Ctrl-C reaches it only through `close`.
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0)
            self._process = process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), process:
            process.stdin.write(job)
            process.stdin.flush()
            answer = process.stdout.read()
            process.wait()  # before its input is closed, which would stop it
        if process.returncode:
            raise NextpourError(
                f"Training stopped with status {process.returncode}, and the old model stays.",
                "If nobody stopped it, check that there is memory enough.",
            )
        outcome: Outcome | NextpourError = pickle.loads(answer)
        if isinstance(outcome, NextpourError):
            raise outcome
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._process:
                self._process.kill()


def train_unless_worse(ratings: Ratings, old: Model | None, force: bool) -> Outcome:
    trial = _trial(ratings, old) if old and old.has_ratings and not force else None
    return None if trial and trial.worse else train(ratings, previous=old), trial


def _trial(ratings: Ratings, old: Model) -> Trial | None:
    """Hold out the later half of the ratings that are new to `old`, and train on all the rest."""
    rows = ratings.rows.with_row_index("row")
    named = rows.drop_nulls("rating").with_columns(
        user=pl.lit(ratings.users).gather("user"), beer=pl.lit(ratings.beers["beer"]).gather("beer")
    )
    new = named.join(old.ratings(), ["user", "beer"], "anti", maintain_order="left")
    # Ratings that were posted together have one time, and are split at random.
    dated = new.drop_nulls("time").sample(fraction=1, shuffle=True, seed=0)
    held = dated.sort("time", maintain_order=True).tail(min(new.height // 2, _MOST))
    if held.height < _FEWEST:
        return None
    rest = rows.join(held, "row", "anti", maintain_order="left").drop("row")
    users = rest["user"].unique().sort()
    rest = rest.with_columns(user=users.search_sorted(rest["user"]).cast(pl.Int32))
    earlier = replace(ratings, rows=rest, users=ratings.users.gather(users))
    if not (candidate := train(earlier, previous=old, choice=False)).has_ratings:
        return None
    pairs = held.select("user", "beer", "time")
    before, after = (
        (model.predict(pairs)["predicted"] - held["rating"]).to_numpy() ** 2
        for model in (old, candidate)
    )
    loss = after - before
    worse = not loss.mean() <= _STANDARD_ERRORS * loss.std() / np.sqrt(held.height) + 1e-9
    return Trial(held.height, float(before.mean() ** 0.5), float(after.mean() ** 0.5), worse)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # picks come first
    outcome: Outcome | NextpourError
    try:
        job = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        sys.exit(1)  # the server was killed as it sent this
    if os.name == "posix":  # on Windows, a pending read of the input can block an import
        Thread(target=_stop_with_parent, daemon=True).start()
    try:
        outcome = train_unless_worse(*job)
    except NextpourError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    from nextpour.site import retraining  # so that a Trial is pickled under this module's name

    retraining._main()
