"""Time a peer's top ten for every user: run_top_ten.py PEER RATINGS FACTORS THREADS"""

import sys
import time
from collections.abc import Callable

import pandas as pd


def lenskit(ratings: pd.DataFrame, factors: int, threads: int) -> Callable[[], object]:
    from lenskit import batch, topn_pipeline
    from lenskit.als import BiasedMFScorer
    from lenskit.data import from_interactions_df

    pipeline = topn_pipeline(BiasedMFScorer(embedding_size=factors, epochs=2))
    pipeline.train(from_interactions_df(ratings, user_col="user", item_col="beer"))
    users = ratings["user"].unique().tolist()
    return lambda: batch.recommend(pipeline, users, 10, n_jobs=threads)


def implicit(ratings: pd.DataFrame, factors: int, threads: int) -> Callable[[], object]:
    import numpy as np
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    matrix = csr_matrix((ratings["rating"], (ratings["user"], ratings["beer"])), dtype=np.float32)
    model = AlternatingLeastSquares(factors=factors, iterations=2, num_threads=threads)
    model.fit(matrix, show_progress=False)
    return lambda: model.recommend(np.arange(matrix.shape[0]), matrix, N=10)


if __name__ == "__main__":
    peer, path, factors, threads = sys.argv[1:]
    prepare = {"lenskit": lenskit, "implicit": implicit}[peer]
    recommend = prepare(pd.read_parquet(path), int(factors), int(threads))
    times = []
    for _ in range(3 if peer == "implicit" else 1):
        started = time.perf_counter()
        recommend()
        times.append(time.perf_counter() - started)
    print(min(times))
