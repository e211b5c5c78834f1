"""Training `bayes` on a cluster: the same sampler, with checkpoints in case a worker is lost."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import accumulate, count, repeat
from statistics import mode
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.cluster.connection import connected, ray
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
from nextpour.models.bayes.sampler import Sampler
from nextpour.models.bayes.shard import Shard
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.catalogue import Catalogue
from nextpour.models.contract import Options
from nextpour.models.data import Dataset
from nextpour.models.model import Model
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
    sampler: Sampler
    shards: Sequence[Any]


class Run:
    def __init__(self, shares: list[Share], options: BayesOptions, seed: int) -> None:
        self.shares, self.options, self.seed = shares, options, seed
        self.saved: Checkpoint | None = None
        self.tries = 0

    @property
    def sweeps_saved(self) -> int:
        return self.saved.sampler.done if self.saved else 0

    def complete(self) -> Model:
        """Ray cannot rebuild what a dead actor held, so new workers take up the last checkpoint."""
        while True:
            self.tries += 1
            workers = Workers(len(self.shares))
            try:
                return self._attempt(workers)
            except (ray.exceptions.RayActorError, ray.exceptions.ObjectLostError) as error:
                if self.tries == _TRIES:
                    raise
                if isinstance(error, ray.exceptions.ObjectLostError):
                    self.saved = None
                log.warning("A worker was lost. Going on from sweep %d.", self.sweeps_saved)
            finally:
                workers.stop()

    def _attempt(self, workers: Workers) -> Model:
        if self.saved:
            workers.call_all(Worker.restore, self.saved.shards)
            sampler = deepcopy(self.saved.sampler)
        else:
            with task("Reading"):
                self.read(workers)
            sampler = Sampler(workers, self.catalogue.traits, self.options, self.seed)
        with task("Training", sampler.sweeps - sampler.done) as advance:
            while sampler.done < sampler.sweeps:
                if sampler.done >= self.sweeps_saved + CHECKPOINT_SWEEPS:
                    self.saved, self.tries = Checkpoint(deepcopy(sampler), workers.checkpoint()), 1
                sampler.sweep(workers)
                advance(1)
        with task("Collecting the model"):
            arrays, data = sampler.finish(workers), self._dataset(workers)
        scorer = Bayes.from_sampler(arrays, data, self.options)
        return Model(
            "bayes", self.options, scorer, data, self.users, self.catalogue, None, self.id_types
        )

    def read(self, workers: Workers) -> None:
        """Have each worker read its share, and bring them to one scale and one catalogue."""
        parts = workers.call_all(Worker.read, self.shares)
        top = mode(part.scale.high for part in parts)
        if any(part.scale.high != top for part in parts):
            shares = [replace(s, hints=replace(s.hints, scale=top)) for s in self.shares]
            parts = workers.call_all(Worker.read, shares)
        _report(parts)
        self.scale = Scale(min(part.scale.low for part in parts), top)
        self.users = pl.concat([part.users for part in parts])
        self.id_types = parts[0].id_types
        beers = first_known(pl.concat([part.beers for part in parts]))
        self.catalogue = Catalogue.of(beers, parts[0].site)
        firsts = accumulate((len(part.users) for part in parts), initial=0)
        workers.call_all(Worker.make_shard, repeat(beers), repeat(self.scale), count(), firsts)

    def _dataset(self, workers: Workers) -> Dataset:
        timed = any(workers.each(lambda shard: shard.data.time is not None))
        counts = workers.gather(lambda shard: np.diff(shard.data.start))
        return Dataset(
            start=np.append(0, np.cumsum(counts)),
            beer=workers.gather(lambda shard: shard.data.beer),
            rating=workers.gather(lambda shard: shard.data.rating),
            time=workers.gather(_times) if timed else None,
            traits=self.catalogue.traits,
            style_count=len(self.catalogue.styles),
            brewery_count=len(self.catalogue.breweries),
            scale=self.scale,
        )


def _times(shard: Shard) -> Floats:
    return np.full(len(shard.data), np.nan) if shard.data.time is None else shard.data.time


def _report(parts: list[Ratings]) -> None:
    """Say what the workers left out, all together."""
    omissions = Omissions()
    for part in parts:
        omissions.left_out.update(part.report.left_out)
        omissions.ignored.update(part.report.ignored)
    log_notes(omissions.notes(parts[0].report.label))
