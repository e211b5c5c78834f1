"""Training on several Ray nodes of this machine: accuracy, memory, and the cost of a sweep.

Traffic is what Linux counts on each node's TCP sockets, read with `ss` from iproute2.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import nextpour
from benchmarks.bayes import scores
from benchmarks.harness import print_table
from benchmarks.peers.handoff import real_split
from nextpour.cluster.connection import PRIVATE_NODE, connected, private, ray
from nextpour.cluster.training import CHECKPOINT_SWEEPS, Run
from nextpour.cluster.workers import cut_shares
from nextpour.models.bayes.terms import BayesOptions
from nextpour.output import write_table
from nextpour.progress import watching
from nextpour.reading.tables import NO_HINTS
from nextpour.synthetic import synthesize_parts

_NODE = PRIVATE_NODE | {"object_store_memory": 2**30, "no_monitor": True}
_SWEEPS = 8  # that are measured: two whole cycles of the steps that take turns


@contextmanager
def loopback_cluster(nodes):
    """A head with no cores, and `nodes` with one each: on loopback, with a token, and silent."""
    from ray.cluster_utils import Cluster

    with private():
        cluster = Cluster(enable_token_auth=True)
        try:
            cluster.add_node(num_cpus=0, **_NODE)
            _grow(cluster, nodes)
            yield cluster
        finally:
            cluster.shutdown()


def _grow(cluster, nodes):
    while len(cluster.worker_nodes) < nodes:
        cluster.add_node(num_cpus=1, **_NODE)


def accuracy(share):
    def result(name, address):
        train, test = real_split(name)
        train = train if share == 1 else train.sample(fraction=share, seed=0)
        train.write_parquet(path := Path(folder, f"{name}.parquet"))
        started = time.perf_counter()
        model = nextpour.train(path, cluster=address)
        seconds = time.perf_counter() - started
        return f"{scores(model, test)[0]:.4f} in {seconds:.1f} s"

    names = "snap-1m", "ratebeer-timed"
    with tempfile.TemporaryDirectory() as folder:
        columns = [[f"`{name}`" for name in names], [result(name, None) for name in names]]
        with loopback_cluster(0) as cluster:
            for nodes in 2, 4:
                _grow(cluster, nodes)
                columns.append([result(name, cluster.address) for name in names])
    header = ["RMSE, split at random", "Without a cluster", "Two nodes", "Four nodes"]
    print_table(header, zip(*columns, strict=True))


class _Reading(NamedTuple):
    """The arrays have an entry for each node. The first is the head, with the driver."""

    clock: float
    traffic: np.ndarray  # megabytes sent and received so far
    busy: np.ndarray  # seconds of a core so far
    memory: np.ndarray  # megabytes of its largest process


def _processes(cluster):
    def of(node):
        started = [
            psutil.Process(one.process.pid) for kind in node.all_processes.values() for one in kind
        ]
        return [*started, *(child for one in started for child in one.children(recursive=True))]

    return [[psutil.Process(), *of(cluster.head_node)], *map(of, cluster.worker_nodes)]


def _read(nodes):
    clock = time.perf_counter()
    sockets = subprocess.check_output(["ss", "-tinpHO"], text=True).splitlines()

    def figures(process):
        own = "".join(line for line in sockets if f"pid={process.pid}," in line)
        traffic = sum(map(int, re.findall(r"bytes_(?:acked|received):(\d+)", own)))
        memory = process.memory_info()
        return traffic / 1e6, sum(process.cpu_times()[:2]), (memory.rss - memory.shared) / 1e6

    found = [np.array([figures(process) for process in node]) for node in nodes]
    traffic, busy, _ = np.transpose([node.sum(axis=0) for node in found])
    return _Reading(clock, traffic, busy, np.array([node[:, 2].max() for node in found]))


class _MeasuredError(Exception):
    """Ends a run once it has been measured."""


def _measure(cluster, path, count):
    """Readings before the first checkpoint, two sweeps later, and before the second."""
    readings, done = [], 0

    def advance(_):
        nonlocal done
        done += 1
        if done in (CHECKPOINT_SWEEPS, 2 * CHECKPOINT_SWEEPS - _SWEEPS, 2 * CHECKPOINT_SWEEPS):
            readings.append(_read(_processes(cluster)))
        if len(readings) == 3:
            raise _MeasuredError

    _grow(cluster, count)
    with connected(cluster.address):
        assert ray.get_runtime_context().get_node_id() == cluster.head_node.node_id
        # So few sweeps that those measured are past the burn-in, and enough for every factor.
        run = Run(cut_shares(path, count, NO_HINTS, None, None), BayesOptions(sweeps=40), 0)
        with watching(lambda *_: nullcontext(advance)), suppress(_MeasuredError):
            run.complete()
        saved = ray.experimental.get_local_object_locations(run.saved.shards).values()
        return readings, max(shard["object_size"] for shard in saved) / 1e6


def shards(share):
    ratings = round(4_000_000 * share)
    traffic, costs = [], []
    with tempfile.TemporaryDirectory() as folder, loopback_cluster(0) as cluster:
        paths = {ratings // each: Path(folder, f"{each}.parquet") for each in (200, 20)}
        for beers, path in paths.items():
            write_table(synthesize_parts(ratings, beers=beers), path)
        few, many = paths
        for count, beers in (1, few), (2, few), (2, many), (4, few), (4, many), (8, few):
            (unsaved, first, last), size = _measure(cluster, paths[beers], count)
            sweep, busy = (last.traffic - first.traffic) / _SWEEPS, last.busy - first.busy
            saving = first.traffic - unsaved.traffic - (CHECKPOINT_SWEEPS - _SWEEPS) * sweep
            each = ", ".join(f"{megabytes:.1f}" for megabytes in sorted(sweep[1:]))
            traffic.append([beers, count, f"{sweep[0]:.2f}", each, f"{max(*saving[1:], 0):.0f}"])
            seconds = np.array([last.clock - first.clock, busy[1:].sum(), busy[0]]) / _SWEEPS
            megabytes = f"{size:.0f}", f"{last.memory[1:].max():.0f}"
            costs.append([beers, count, *megabytes, *(f"{s:.2f}" for s in seconds)])

    def table(header, rows):
        print_table(["Beers", "Workers", *header], ([f"{b:,}", *row] for b, *row in sorted(rows)))

    print(f"\n{ratings:,} synthetic ratings, with times. Megabytes sent and received:")
    table(["Driver, in a sweep", "Each worker, in a sweep", "A worker, in a checkpoint"], traffic)
    seconds = "Seconds for a sweep", "Core seconds, all workers", "Core seconds, driver"
    table(["Shard size, MB", "A worker's memory, MB", *seconds], costs)


def recovery(share):
    """A worker is killed a moment into the 26th sweep, while the others wait for its messages."""
    train, test = real_split("ratebeer-timed")

    def kill():
        found = _processes(cluster)[-1]
        next(one for one in found if one.name().startswith("ray::Worker")).kill()

    def run(killed_at):
        steps = []

        def advance(step):
            steps.append(step)
            if len(steps) == killed_at:
                threading.Timer(0.02, kill).start()

        with watching(lambda *_: nullcontext(advance)):
            model = nextpour.train(path, cluster=cluster.address, sweeps=40, choice=False)
        return len(steps), model.predict(test.drop("rating"))["predicted"].to_numpy()

    def row(nodes):
        _grow(cluster, nodes)
        (sweeps, whole), (more, recovered) = run(None), run(25)
        return nodes, more - sweeps, f"{np.count_nonzero(whole != recovered)} of {len(whole):,}"

    with tempfile.TemporaryDirectory() as folder, loopback_cluster(0) as cluster:
        train.sample(fraction=share, seed=0).write_parquet(path := Path(folder, "rows.parquet"))
        with redirect_stdout(sys.stderr):  # Ray announces each death
            rows = [row(nodes) for nodes in (2, 4)]
    header = ["Workers, of which one is killed", "Sweeps done again", "Predictions that change"]
    print_table(header, rows)


PARTS = accuracy, shards, recovery
