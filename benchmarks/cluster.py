"""Training on several Ray nodes of this machine: accuracy, memory, and the cost of a sweep.

python -m benchmarks.cluster [accuracy] [shares] [--ratings N]
"""

import argparse
import pickle
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import nextpour
from benchmarks.bayes import scores
from benchmarks.harness import print_table
from benchmarks.peers.handoff import real_split
from nextpour.cluster.connection import PRIVATE_NODE, connected, private
from nextpour.cluster.training import Run
from nextpour.cluster.workers import Workers, cut_shares
from nextpour.models.bayes.sampler import Sampler
from nextpour.models.bayes.terms import BayesOptions
from nextpour.output import write_table
from nextpour.reading.tables import NO_HINTS
from nextpour.synthetic import synthesize_parts


@contextmanager
def loopback_cluster(nodes):
    """A head with no cores, and `nodes` with one each: on loopback, with a token, and silent."""
    from ray.cluster_utils import Cluster

    settings = PRIVATE_NODE | {"object_store_memory": 2**30, "no_monitor": True}
    with private():
        cluster = Cluster(enable_token_auth=True)
        try:
            cluster.add_node(num_cpus=0, **settings)
            for _ in range(nodes):
                cluster.add_node(num_cpus=1, **settings)
            yield cluster
        finally:
            cluster.shutdown()


def accuracy(address, folder, _):
    def row(name):
        train, test = real_split(name)
        train.write_parquet(path := folder / f"{name}.parquet")
        figures = []
        for cluster in None, address:
            started = time.perf_counter()
            model = nextpour.train(path, cluster=cluster)
            figures += [f"{time.perf_counter() - started:.1f}", f"{scores(model, test)[0]:.4f}"]
        return f"`{name}`", *figures

    header = [
        "Ratings",
        "One machine, seconds",
        "One machine, RMSE",
        "Two nodes, seconds",
        "Two nodes, RMSE",
    ]
    print_table(header, map(row, ["snap-1m", "ratebeer-timed"]))


class _Metered:
    """Workers that count the bytes that go to and from their first shard."""

    def __init__(self, workers):
        self.workers, self.bytes = workers, 0

    def each(self, method, *given):
        results = self.workers.each(method, *given)
        self.bytes += len(pickle.dumps((given, results[0])))
        return results


def _sweep_cost(workers, traits):
    """Seconds, the driver's share of them, and megabytes a worker, for each of four sweeps."""
    sampler = Sampler(workers, traits, BayesOptions(), 0)
    sampler.done = sampler.burn_in
    started, busy = time.perf_counter(), time.thread_time()
    for _ in range(4):
        sampler.sweep(workers)
    seconds, busy = time.perf_counter() - started, time.thread_time() - busy
    metered = _Metered(workers)
    for _ in range(2):
        sampler.sweep(metered)
    return f"{seconds / 4:.2f}", f"{busy / 4:.2f}", f"{metered.bytes / 2e6:.0f}"


def _memory(shard):
    return len(pickle.dumps(shard)), psutil.Process().memory_full_info().uss


def shares(address, folder, ratings):
    path = folder / "synthetic.parquet"
    write_table(synthesize_parts(ratings, beers=ratings // 200), path)

    def row(count):
        run, workers = (
            Run(cut_shares(path, count, NO_HINTS, None, None), BayesOptions(), 0),
            Workers(count),
        )
        run.read(workers)
        cost = _sweep_cost(workers, run.catalogue.traits)
        memory = zip(*workers.each(_memory), strict=True)
        workers.stop()
        return count, *(f"{max(sizes) / 1e6:.0f}" for sizes in memory), *cost

    print(f"\n{ratings:,} synthetic ratings of {ratings // 200:,} beers, with times:")
    header = [
        "Workers",
        "Shard size, MB",
        "Process memory, MB",
        "Seconds per sweep",
        "Driver seconds per sweep",
        "Traffic per sweep, MB",
    ]
    with connected(address):
        print_table(header, map(row, (1, 2, 4)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, shares)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(parts)}. Default: all.")
    parser.add_argument("--ratings", type=int, default=4_000_000, help="How many, for `shares`.")
    arguments = parser.parse_args()
    with loopback_cluster(2) as nodes, tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            parts[name](nodes.address, Path(scratch), arguments.ratings)
