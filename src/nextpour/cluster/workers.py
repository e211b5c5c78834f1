"""The users cut into shares, and the Ray actors that each read one and run the sampler on it."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import compress, cycle, islice, repeat
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from nextpour.arrays import Array
from nextpour.cluster.connection import ray
from nextpour.cluster.mailbox import THREAD, Mailbox
from nextpour.compute import balanced_spans
from nextpour.errors import InputError, OutputError
from nextpour.models.bayes.collectives import Communicator
from nextpour.models.bayes.sampler import Sampler
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.catalogue import Catalogue, positions_in
from nextpour.models.data import Interactions
from nextpour.models.fitting import make_dataset
from nextpour.progress import log, log_notes
from nextpour.reading import values
from nextpour.reading.formats import Table, open_table
from nextpour.reading.formats.frames import explained, parquet_files
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Omissions, Ratings, Scale, Source

Result = TypeVar("Result")
_NEEDED = ("user", "beer")


@dataclass(frozen=True)
class Share:
    """How a worker is to read its users' rows. It holds none of them."""

    rows: pl.LazyFrame
    label: str
    hints: Hints
    beers: Source | None
    site: str | None

    def read(self) -> Ratings:
        return read_ratings(
            self.rows, self.hints, beers=self.beers, site=self.site, unrated=True, label=self.label
        )


def open_parquet_ratings(source: Source, hints: Hints) -> tuple[Table, pl.LazyFrame]:
    """The table, checked, and a scan of it that any node can run."""
    if not isinstance(source, str | os.PathLike):
        raise InputError("A cluster reads its ratings from Parquet files. Give their folder.")
    given = {name: heading for name, heading in (hints.column or {}).items() if name in _NEEDED}
    table = open_table(source, replace(hints, column=given), large=True)
    if "Parquet" not in table.grid.form or table.packing:
        raise InputError(f"{table.label} is not Parquet, which a cluster needs. Save it as that.")
    table.require(*_NEEDED)
    path = Path(source).resolve()  # workers start in other folders
    return table, pl.scan_parquet(parquet_files(path) if path.is_dir() else path, glob=False)


def cut_shares(
    source: Source, count: int, hints: Hints, beers: Source | None, site: str | None
) -> list[Share]:
    """Up to `count` shares with like numbers of rows, from one streaming pass over the user ids.

    Each is a range of the sorted ids, so the shares' results need only be put end to end.
    """
    table, scan = open_parquet_ratings(source, hints)
    beers = Path(beers).resolve() if isinstance(beers, str | os.PathLike) else beers
    user = pl.nth(table.grid.header.index(table.columns["user"]))
    with explained(table.label):
        counts = scan.group_by(user.alias("written")).len().collect(engine="streaming")
    counts = counts.with_columns(id=values.ids(counts["written"]))
    no_user = int(counts.filter(pl.col("id").is_null())["len"].sum())
    log_notes(Omissions(Counter({"no user": no_user})).notes(table.label))
    users = counts.drop_nulls("id").group_by("id").agg("written", pl.col("len").sum()).sort("id")
    if users.is_empty():
        raise InputError(f"{table.label} has no row with a user. Check that it is the right one.")
    start = np.append(0, np.cumsum(users["len"].to_numpy(), dtype=np.int64))
    ranges = (users["written"][a:b].explode() for a, b in balanced_spans(start, count))
    return [
        Share(scan.filter(user.is_in(ids.implode())), table.label, hints, beers, site)
        for ids in ranges
    ]


class Worker(Mailbox):
    """What Ray hands over is read-only, and Numba would compile anew for that: hence the copies."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        os.environ["NEXTPOUR_THREADS"] = str(threads)
        threadpool_limits(1, "blas")

    def read(self, share: Share) -> Ratings:
        """Read and keep a share. Returns it with only its least and greatest rating for rows."""
        self.ratings = share.read()
        rows = self.ratings.rows
        rating = rows["rating"] if "rating" in rows else pl.Series(dtype=pl.Float32)
        return replace(self.ratings, rows=pl.DataFrame({"rating": [rating.min(), rating.max()]}))

    def tabulate(self, beers: pl.DataFrame, scale: Scale, rated: bool) -> int:
        """Number the beers as everyone does. Returns how many of the share's users have rated."""
        rows = self.ratings.rows if rated else self.ratings.rows.drop("rating", strict=False)
        positions = pl.Series(positions_in(beers["beer"], self.ratings.beers["beer"]))
        rows = rows.with_columns(beer=positions.gather(rows["beer"]))
        del self.ratings
        self.data, had, _ = make_dataset(rows, Catalogue.of(beers, None), scale)
        self.had = had or Interactions(self.data.start, self.data.beer, self.data.time, None)
        return int(np.count_nonzero(np.diff(self.data.start)))

    def holds(self, table: str, column: str) -> int:
        """The length of a column of `data` or `had`, or 0."""
        values = getattr(getattr(self, table), column)
        return 0 if values is None else len(values)

    def column(self, table: str, column: str, missing: float) -> Array:
        """A column of `data` or `had`, with `start` as each user's count."""
        values = getattr(source := getattr(self, table), column)
        if values is None:
            return np.full(len(source), missing, np.float64 if column == "time" else np.float32)
        return np.diff(values) if column == "start" else np.asarray(values)

    def start(self, options: BayesOptions, seed: int) -> list[tuple[int, str]]:
        """Returns what the sampler logged of its plan, since nobody reads a worker's log."""
        log.addHandler(logged := BufferingHandler(100))
        log.setLevel(logging.INFO)
        data = self.data.of_raters()
        del self.data, self.had
        comm = Communicator(self.rank, len(self.actors), self.all_to_all)
        self.sampler = Sampler(data, options, seed, comm)
        return [(record.levelno, record.getMessage()) for record in logged.buffer]

    def sweep(self) -> bool:
        """Returns whether there are more to come."""
        self.sampler.sweep()
        return self.sampler.done < self.sampler.sweeps

    def checkpoint(self) -> Sampler:
        return self.sampler

    def replicate(self, checkpoint: Sampler) -> None:
        """Keep a neighbour's checkpoint on this node too, in case its own node is lost."""
        self.replica = checkpoint

    def restore(self, checkpoint: Sampler) -> None:
        self.sampler = deepcopy(checkpoint)
        self.sampler.comm.all_to_all = self.all_to_all

    def finish(self) -> tuple[dict[str, Array], list[str]]:
        """The fitted arrays that are whole, from the first worker only, and the others' names."""
        whole, self.parts = self.sampler.finish()
        return {} if self.rank else whole, list(self.parts)

    def part(self, name: str) -> Array:
        return self.parts.pop(name)


def live_nodes() -> dict[str, int]:
    """The cores of each node that has any."""
    nodes = (node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
    return {node["NodeID"]: int(node["Resources"]["CPU"]) for node in nodes}


class Workers:
    """Actors dealt round the nodes, whose cores they share out."""

    def __init__(self, count: int) -> None:
        cores = live_nodes()
        places = list(islice(cycle(cores), count))
        sharing = Counter(places)
        near = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
        # Ray would otherwise report each message between workers to the head.
        actor = ray.remote(concurrency_groups={THREAD: 1}, enable_task_events=False)(Worker)
        self.actors = [
            actor.options(scheduling_strategy=near(place, soft=True)).remote(
                max(cores[place] // sharing[place], 1)
            )
            for place in places
        ]

    def call_all(self, method: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """Call a method of `Worker` on all at once, each with its item of each column."""
        calls = zip(self.actors, *columns, strict=False)
        pending = [getattr(actor, method.__name__).remote(*given) for actor, *given in calls]
        waiting = pending
        while waiting:  # a failure must come out at once, since the others would wait for ever
            ready, waiting = ray.wait(waiting, fetch_local=False)
            ray.get(ready)
        results: list[Result] = deepcopy(ray.get(pending))
        return results

    def introduce(self) -> None:
        """Tell each worker of the others."""
        self.call_all(Worker.meet, range(len(self.actors)), repeat(self.actors))

    def start(self, options: BayesOptions, seed: int) -> None:
        self.introduce()
        for level, message in self.call_all(Worker.start, repeat(options), repeat(seed))[0]:
            log.log(level, "%s", message)

    def sweep(self) -> bool:
        """Returns whether there are more to come."""
        return self.call_all(Worker.sweep)[0]

    def fitted(self) -> dict[str, Array]:
        whole, names = self.call_all(Worker.finish)[0]
        return whole | {name: self.gather(Worker.part, name) for name in names}

    def gather(self, method: Callable[..., Array], *given: Any) -> Array:
        """The workers' arrays end to end, fetched one at a time into a mapped temporary file."""
        rows = 0
        try:
            with tempfile.TemporaryFile() as file:
                for actor in self.actors:
                    part = ray.get(getattr(actor, method.__name__).remote(*given))
                    file.write(np.ascontiguousarray(part).data)
                    rows += len(part)
                file.flush()
                if not rows:
                    return np.array(part)
                return np.asarray(np.memmap(file, part.dtype, shape=(rows, *part.shape[1:])))
        except OSError as error:
            raise OutputError(
                f"Cannot collect the model in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for it."
            ) from error

    def checkpoint(self) -> Sequence[Any]:
        """References to the shards as they stand. The driver owns them, but never fetches them."""
        saved = [actor.checkpoint.remote() for actor in self.actors]
        self.call_all(Worker.replicate, saved[1:] + saved[:1])
        return saved

    def keep(self, wanted: Sequence[int]) -> None:
        """Stop each worker for which `wanted` holds 0."""
        for actor in compress(self.actors, [not one for one in wanted]):
            ray.kill(actor)
        self.actors = list(compress(self.actors, wanted))

    def stop(self) -> None:
        for actor in self.actors:
            ray.kill(actor)
