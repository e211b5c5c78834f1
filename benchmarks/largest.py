"""Training on 100 million synthetic ratings, on one machine."""

import tempfile
from pathlib import Path

from benchmarks.harness import NEXTPOUR, print_table, run_process


def default(share: float) -> None:
    count = round(100_000_000 * share)
    with tempfile.TemporaryDirectory() as folder:
        ratings, model = Path(folder, "ratings.parquet"), Path(folder, "model")
        run_process([*NEXTPOUR, "synthesize", count, "--seed", 77, "-o", ratings])
        run = run_process([*NEXTPOUR, "train", ratings, "-o", model])
        size = model.stat().st_size / 1e9
    print_table(
        ["Ratings", "Seconds", "Peak memory, GB", "Model file, GB"],
        [(f"{count:,}", f"{run.seconds:.0f}", f"{run.megabytes / 1000:.1f}", f"{size:.1f}")],
    )


PARTS = (default,)
