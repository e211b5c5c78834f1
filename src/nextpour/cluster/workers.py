"""Shards of `bayes` as Ray actors, and the crew through which the sampler calls them."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, Concatenate

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from nextpour.arrays import Array
from nextpour.cluster.connection import ray
from nextpour.cluster.shares import Share
from nextpour.errors import OutputError
from nextpour.models.bayes.shard import Given, Result, Shard
from nextpour.models.catalogue import Catalogue, positions_in
from nextpour.models.fitting import make_dataset
from nextpour.reading.tables import Ratings, Scale


class Worker:
    """What Ray hands over is read-only, and Numba would compile anew for that: hence the copies."""

    def __init__(self, threads: int) -> None:
        os.environ["NEXTPOUR_THREADS"] = str(threads)
        threadpool_limits(1, "blas")

    def read(self, share: Share) -> Ratings:
        """Read and keep a share. Returns all but its rows."""
        self.ratings = share.read()
        return replace(self.ratings, rows=self.ratings.rows.clear())

    def settle(self, beers: pl.DataFrame, scale: Scale, number: int, first_user: int) -> None:
        """Number the beers as everyone does, and become a shard."""
        rows = self.ratings.rows
        positions = pl.Series(positions_in(beers["beer"], self.ratings.beers["beer"]))
        rows = rows.with_columns(beer=positions.gather(rows["beer"]))
        del self.ratings
        data, _ = make_dataset(rows, Catalogue.of(beers, None), scale)
        del rows
        self.shard = Shard(data, number, first_user)

    def call(self, method: Callable[..., Result], given: Any, named: Any) -> Result:
        return method(self.shard, *deepcopy(given), **deepcopy(named))

    def checkpoint(self) -> Shard:
        return self.shard

    def guard(self, checkpoint: Shard) -> None:
        """Keep a neighbour's checkpoint on this node too, in case its own node is lost."""
        self.guarded = checkpoint

    def restore(self, checkpoint: Shard) -> None:
        self.shard = deepcopy(checkpoint)


def live_nodes() -> dict[str, int]:
    """The cores of each node that has any."""
    nodes = (node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
    return {node["NodeID"]: int(node["Resources"]["CPU"]) for node in nodes}


class Workers:
    """A crew of actors, dealt round the nodes, whose cores they share out."""

    def __init__(self, count: int) -> None:
        cores = live_nodes()
        places = list(islice(cycle(cores), count))
        sharing = Counter(places)
        near = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
        self.actors = [
            ray.remote(Worker)
            .options(scheduling_strategy=near(place, soft=True))
            .remote(max(cores[place] // sharing[place], 1))
            for place in places
        ]

    def tell(self, method: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
        """Call a method of `Worker` on all at once, each with its item of each column."""
        calls = zip(self.actors, *columns, strict=False)
        pending = [getattr(actor, method.__name__).remote(*given) for actor, *given in calls]
        results: list[Result] = deepcopy(ray.get(pending))
        return results

    def each(
        self,
        method: Callable[Concatenate[Shard, Given], Result],
        *given: Given.args,
        **named: Given.kwargs,
    ) -> list[Result]:
        sent = ray.put(given)
        return self.tell(Worker.call, cycle([method]), cycle([sent]), cycle([named]))

    def join(self, name: str) -> Array:
        return self.gather(Shard.part, name)

    def gather(self, method: Callable[..., Array], *given: Any) -> Array:
        """The shards' arrays end to end, fetched one at a time into a mapped temporary file."""
        rows = 0
        try:
            with tempfile.TemporaryFile() as file:
                for actor in self.actors:
                    part = ray.get(actor.call.remote(method, given, {}))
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
        self.tell(Worker.guard, saved[1:] + saved[:1])
        return saved

    def dismiss(self) -> None:
        for actor in self.actors:
            ray.kill(actor)
