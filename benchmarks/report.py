"""The time and memory of a whole report.

python -m benchmarks.report [SET ...] [--thorough]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.harness import NEXTPOUR, print_table, real_data, run_process


def measured(name: str, page: Path, options: list[str]) -> list[str]:
    ratings = real_data() / "reviews" / f"{name}.parquet"
    run = run_process([*NEXTPOUR, "report", ratings, "-o", page, *options])
    return [name, f"{run.seconds:.1f}", f"{run.megabytes:.0f}", f"{page.stat().st_size / 1e3:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["beeradvocate-text"])
    parser.add_argument("--thorough", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        page, options = Path(folder) / "report.html", ["--thorough"] * given.thorough
        rows = (measured(name, page, options) for name in given.sets)
        print_table(["Ratings", "Seconds", "Peak memory, MB", "Size of the page, kB"], rows)


if __name__ == "__main__":
    main()
