"""The time and memory of a whole report."""

import tempfile
from pathlib import Path

from benchmarks.harness import NEXTPOUR, print_table, real_data, run_process

RATINGS = "beeradvocate-text"


def speed(_: float) -> None:
    ratings = real_data() / "reviews" / f"{RATINGS}.parquet"
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        run = run_process([*NEXTPOUR, "report", ratings, "-o", page])
        size = page.stat().st_size / 1e3
    print_table(
        ["Ratings", "Seconds", "Peak memory, MB", "Size of the page, kB"],
        [(f"`{RATINGS}`", f"{run.seconds:.1f}", f"{run.megabytes:.0f}", f"{size:.0f}")],
    )


PARTS = (speed,)
