"""The time and memory of a whole report."""

import tempfile
from pathlib import Path

from benchmarks.harness import NEXTPOUR, print_table, real_data, run_process
from benchmarks.sites import SIZES, site_of

RATINGS = "beeradvocate-text"


def _measure(label: str, ratings: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        run = run_process([*NEXTPOUR, "report", ratings, "-o", page])
        size = page.stat().st_size / 1e3
    print_table(
        ["Ratings", "Seconds", "Peak memory, MB", "Size of the page, kB"],
        [(label, f"{run.seconds:.1f}", f"{run.megabytes:,.0f}", f"{size:.0f}")],
    )


def speed(_: float) -> None:
    _measure(f"`{RATINGS}`", real_data() / "reviews" / f"{RATINGS}.parquet")


def full_size(share: float) -> None:
    label = f"{round(SIZES['full'] * share):,} synthetic, with times and no text"
    _measure(label, site_of("full", share).ratings)


PARTS = speed, full_size
