"""A peer's top ten for every user: run_lists.py PEER SETTINGS ROWS THREADS LISTS

ROWS has `user` and `beer` as positions, and `used` for those to learn from. It prints the seconds
to fit and the seconds to make the lists.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits


def implicit(used: Any, had: Any, threads: int, **settings: Any) -> Callable[[], Any]:
    from implicit.cpu.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as it asks, since it runs threads of its own
        model = AlternatingLeastSquares(num_threads=threads, random_state=0, **settings)
        model.fit(used, show_progress=False)
    return lambda: model.recommend(np.arange(had.shape[0]), had, N=10)[0]


def irspack(used: Any, had: Any, threads: int, **settings: Any) -> Callable[[], Any]:
    from irspack.recommenders.edlae import EDLAERecommender

    model = EDLAERecommender(used, **settings).learn()

    def lists() -> Any:
        scores = model.get_score(np.arange(had.shape[0]))
        scores[had.nonzero()] = -np.inf
        best = np.argpartition(-scores, 10)[:, :10]
        return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)

    return lists


if __name__ == "__main__":
    peer, settings, source, threads, target = sys.argv[1:]
    __import__(peer)
    rows = pl.read_parquet(source)
    pairs = rows["user"].to_numpy(), rows["beer"].to_numpy()
    had = csr_matrix((np.ones(len(rows), np.float32), pairs))
    used = csr_matrix((rows["used"].cast(pl.Float32).to_numpy(), pairs))
    used.eliminate_zeros()
    started = time.perf_counter()
    recommend = globals()[peer](used, had, int(threads), **json.loads(settings))
    times = [time.perf_counter() - started]
    for blas in (1, int(threads)):
        with threadpool_limits(blas, "blas"):
            started = time.perf_counter()
            np.save(target, recommend())
            times.append(time.perf_counter() - started)
    print(times[0], min(times[1:]))
