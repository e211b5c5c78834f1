"""Hand a split to a script in another process, and get back its error, times and memory.

The script defines `fit(train, **settings)`, which returns `predict(pairs)`, and ends in
`serve(fit)`. Both tables are Polars frames. Run benchmarks from the project's root.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import peer_python, real_data, run_process


@dataclass(frozen=True)
class Result:
    rmse: float
    fit_seconds: float
    predict_seconds: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.predict_seconds


def real_split(name: str, split: str = "random") -> tuple[pl.DataFrame, pl.DataFrame]:
    """The training and test rows of a review set."""
    rows = pl.read_parquet(real_data() / "reviews" / f"{name}.parquet")
    held_out = rows[f"test_{split}"]
    rows = rows.select(pl.exclude("^test_.*$"))
    return rows.filter(~held_out), rows.filter(held_out)


def run_peer(
    script: str,
    train: pl.DataFrame,
    test: pl.DataFrame,
    python: str | None = None,
    **settings: Any,
) -> Result:
    """Run `benchmarks/peers/<script>.py`, by default in the peers' Python."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.write_parquet(folder / "train.parquet")
        test.drop("rating", "text", strict=False).write_parquet(folder / "pairs.parquet")
        module = f"benchmarks.peers.{script}"
        run = run_process([python or peer_python(), "-m", module, folder, json.dumps(settings)])
        with np.load(folder / "result.npz") as result:
            predicted, seconds = result["predicted"], result["seconds"].tolist()
    predicted = predicted.clip(train["rating"].min(), train["rating"].max())
    rmse = float(np.sqrt(np.mean((predicted - test["rating"].to_numpy()) ** 2)))
    return Result(rmse, *seconds, run.megabytes)


def serve(fit: Callable[..., Callable[[pl.DataFrame], Any]]) -> None:
    """The script's side. Imports and reading are not timed."""
    folder, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
    train, pairs = (pl.read_parquet(folder / f"{part}.parquet") for part in ("train", "pairs"))
    started = time.perf_counter()
    predict = fit(train, **settings)
    fitted = time.perf_counter()
    predicted = np.asarray(predict(pairs), dtype=float)
    seconds = [fitted - started, time.perf_counter() - fitted]
    np.savez(folder / "result.npz", predicted=predicted, seconds=seconds)
