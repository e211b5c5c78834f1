"""Training `bayes` on a cluster: the same sampler, with checkpoints in case a worker is lost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from statistics import mode
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Array
from nextpour.cluster.connection import connected, ray
from nextpour.cluster.mailbox import LOSSES, LostMessageError
from nextpour.cluster.workers import (
    Share,
    Worker,
    Workers,
    cut_shares,
    live_nodes,
    open_parquet_ratings,
)
from nextpour.compute import serial_blas
from nextpour.errors import InputError, Option
from nextpour.models.bayes import Bayes
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.catalogue import Catalogue
from nextpour.models.contract import Options
from nextpour.models.data import Dataset, Interactions
from nextpour.models.fitting import constant_note
from nextpour.models.model import LazyChoice, Model
from nextpour.models.raters import scorer_for
from nextpour.progress import log, log_notes, task
from nextpour.reading.beers import first_known
from nextpour.reading.tables import NO_HINTS, Hints, Omissions, Ratings, Scale, Source

CHECKPOINT_SWEEPS = 10
_HERE = "Leave out {option} to train on this machine."
_TRIES = 4  # from any one checkpoint


def train_on_cluster(
    source: Source,
    address: str,
    options: Options,
    seed: int = 0,
    hints: Hints = NO_HINTS,
    beers: Source | None = None,
    site: str | None = None,
) -> Model:
    """Train on Parquet files that every node can read. The model's long arrays are on disk."""
    if not isinstance(options, BayesOptions):
        raise InputError("Only bayes trains on a cluster.", _HERE, Option("cluster"))
    if options.flavour:
        raise InputError(
            "A cluster does not read the review text that flavour needs.", _HERE, Option("cluster")
        )
    open_parquet_ratings(source, hints)  # a bad file is refused before any cluster is started
    with connected(address), serial_blas:
        shares = cut_shares(source, max(len(live_nodes()), 2), hints, beers, site)
        return Run(shares, options, seed).complete()


@dataclass(frozen=True)
class Checkpoint:
    sweeps: int
    shards: Sequence[Any]


class Run:
    def __init__(self, shares: list[Share], options: BayesOptions, seed: int) -> None:
        self.shares, self.options, self.seed = shares, options, seed
        self.saved: Checkpoint | None = None
        self.tries = 0

    @property
    def sweeps_saved(self) -> int:
        return self.saved.sweeps if self.saved else 0

    def complete(self) -> Model:
        """Ray cannot rebuild what a dead actor held, so new workers take up the last checkpoint."""
        while True:
            self.tries += 1
            workers = Workers(len(self.saved.shards if self.saved else self.shares))
            try:
                return self._attempt(workers)
            except (*LOSSES, LostMessageError):
                if self.tries == _TRIES:
                    raise
                log.warning("A worker was lost. Going on from sweep %d.", self.sweeps_saved)
            finally:
                workers.stop()

    def _attempt(self, workers: Workers) -> Model:
        if self.saved:
            workers.introduce()
            try:
                workers.call_all(Worker.restore, self.saved.shards)
            except ray.exceptions.ObjectLostError:
                self.saved = None
                raise
        else:
            with task("Reading"):
                self.read(workers)
            if not len(self.data):
                return self._model({})
            workers.start(self.options, self.seed)
        done, going = self.sweeps_saved, True
        with task("Training", self.options.most_sweeps - done) as advance:
            while going:
                if done >= self.sweeps_saved + CHECKPOINT_SWEEPS:
                    self.saved, self.tries = Checkpoint(done, workers.checkpoint()), 1
                going, done = workers.sweep(), done + 1
                advance(1)
        with task("Collecting the model"):
            return self._model(workers.fitted())

    def _model(self, arrays: dict[str, Array]) -> Model:
        scorer = scorer_for(self.data, lambda data: Bayes.from_sampler(arrays, data, self.options))
        return Model(
            "bayes", self.options, scorer, self.data, self.users, self.catalogue, None,
            self.id_types, interactions=self.had, learned=LazyChoice(seed=self.seed),
        )  # fmt: skip

    def read(self, workers: Workers) -> None:
        """Have each worker read its share, and bring them to one scale and one catalogue."""
        parts = workers.call_all(Worker.read, self.shares)
        rated = [part for part in parts if part.rows["rating"].count()] or parts
        top = mode(part.scale.high for part in rated)
        if any(part.scale.high != top for part in parts):
            shares = [replace(s, hints=replace(s.hints, scale=top)) for s in self.shares]
            parts = workers.call_all(Worker.read, shares)
        _report(parts)
        lows = [part.scale.low for part in parts if part.rows["rating"].count()]
        self.scale = Scale(min(lows, default=0.0), top)
        self.users = pl.concat([part.users for part in parts])
        self.id_types = parts[0].id_types
        beers = first_known(pl.concat([part.beers for part in parts]))
        self.catalogue = Catalogue.of(beers, parts[0].site)
        ends = {end for part in parts for end in part.rows["rating"].drop_nulls()}
        if len(ends) == 1:
            log_notes([constant_note(parts[0].report.label, *ends)])
        given = beers, self.scale, len(ends) > 1
        raters = workers.call_all(Worker.tabulate, *map(repeat, given))
        self._collect(workers)
        workers.keep(raters)

    def _collect(self, workers: Workers) -> None:
        """The workers' rows, end to end."""

        def length(table: str, name: str) -> int:
            return sum(workers.call_all(Worker.holds, repeat(table), repeat(name)))

        def column(table: str, name: str) -> Array:
            return workers.gather(Worker.column, table, name, np.nan if name == "time" else 1)

        def rows(table: str) -> tuple[Array, Array, Array | None]:
            time = column(table, "time") if length(table, "time") else None
            return np.append(0, column(table, "start").cumsum()), column(table, "beer"), time

        catalogue, (start, beer, time) = self.catalogue, rows("data")
        self.data = Dataset(
            start, beer, column("data", "rating"), time, catalogue.traits,
            len(catalogue.styles), len(catalogue.breweries), self.scale, catalogue.style_families,
        )  # fmt: skip
        amount = column("had", "amount") if length("had", "amount") else None
        pairs = rows("had") if length("had", "beer") > len(beer) else (start, beer, time)
        self.had = Interactions(*pairs, amount)


def _report(parts: list[Ratings]) -> None:
    """Say what the workers left out, all together."""
    omissions = Omissions()
    for part in parts:
        omissions.left_out.update(part.report.left_out)
        omissions.ignored.update(part.report.ignored)
    log_notes(omissions.notes(parts[0].report.label))
