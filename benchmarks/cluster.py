"""Training on several Ray nodes of this machine: accuracy, memory, and the cost of a sweep."""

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


@contextmanager
def _two_nodes():
    """The cluster's address, and a folder for its input."""
    with loopback_cluster(2) as nodes, tempfile.TemporaryDirectory() as folder:
        yield nodes.address, Path(folder)


def accuracy(share):
    def row(name):
        train, test = real_split(name)
        train = train if share == 1 else train.sample(fraction=share, seed=0)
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
    with _two_nodes() as (address, folder):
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


def shards(share):
    ratings = round(4_000_000 * share)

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
        "Seconds for a sweep",
        "Of those, seconds of the driver's work",
        "Sent and received in a sweep, MB",
    ]
    with _two_nodes() as (address, folder), connected(address):
        path = folder / "synthetic.parquet"
        write_table(synthesize_parts(ratings, beers=ratings // 200), path)
        print_table(header, map(row, (1, 2, 4)))


PARTS = accuracy, shards
