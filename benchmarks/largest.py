"""100 million synthetic ratings on one machine: python -m benchmarks.largest [train's options]"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import NEXTPOUR, run_process

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ratings, model = Path(folder, "ratings.parquet"), Path(folder, "model")
        run_process([*NEXTPOUR, "synthesize", 100_000_000, "--seed", 77, "-o", ratings])
        run = run_process([*NEXTPOUR, "train", ratings, "-o", model, *sys.argv[1:]])
        size = model.stat().st_size / 1e9
    print(f"{run.seconds:.0f} s, a peak of {run.megabytes:,.0f} MB, and a file of {size:.1f} GB")
