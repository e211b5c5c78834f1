"""The taste model's accuracy, and the time and memory of `pick`."""

import sys
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl

from benchmarks.harness import NEXTPOUR, best_of, print_table, real_data, run_process
from nextpour.drinker.learning import learn
from nextpour.picks.ranking import rank
from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import NO_HINTS

SIZES = (300, 3_000, 30_000, 100_000)
IMPORTS = [sys.executable, "-c", "import numpy, scipy.linalg, polars"]


def checkins(count: int) -> pl.DataFrame:
    """The longest real history, lengthened if need be by copies with other beers and years."""
    path = max((real_data() / "drinkers").glob("*.csv"), key=lambda path: path.stat().st_size)
    rows = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)
    copies = (
        rows.with_columns(
            pl.col("beer_name", "brewery_name") + " " + "i" * copy,
            pl.col("bid") + copy * 10**8,
            pl.col("created_at") - timedelta(days=100 * copy),
        )
        for copy in range(count // rows.height + 1)
    )
    return pl.concat(copies).head(count)


def write_menu(path: Path) -> Path:
    """A hundred drinks, typed, that the first 3,000 check-ins hardly overlap."""
    drinks = checkins(3_200).unique("bid", maintain_order=True).tail(100)
    lines = drinks.select(
        pl.format("{} {} {} {}%", "brewery_name", "beer_name", "beer_type", "beer_abv")
    )
    path.write_text("\n".join(lines.to_series().drop_nulls()), encoding="utf-8")
    return path


def whole_process(folder: Path, share: float) -> None:
    menu, rows = write_menu(folder / "menu.txt"), []
    imports = run_process(IMPORTS, repeats=5)
    rows.append(("Importing NumPy, scipy.linalg and Polars", imports))
    for size in (round(share * size) for size in SIZES):
        checkins(size).write_csv(folder / "history.csv")
        command = [*NEXTPOUR, "pick", menu, "--history", folder / "history.csv"]
        rows.append((f"pick, {size:,} check-ins", run_process(command, 5 if size < 10_000 else 1)))
    print_table(
        ["Process", "Seconds", "Times as long as the imports", "Peak memory, MB"],
        (
            (
                name,
                f"{run.seconds:.2f}",
                f"{run.seconds / imports.seconds:.1f}",
                f"{run.megabytes:.0f}",
            )
            for name, run in rows
        ),
    )


def in_process(folder: Path) -> None:
    history = read_history(checkins(3_000), NO_HINTS)
    drinker = learn(history)
    menu = read_menu(write_menu(folder / "menu.txt"), known=drinker.matchers)
    menu = replace(menu, records=menu.records[:30])
    steps = {
        "Learn 3,000 check-ins and pick": (5, lambda: rank(learn(history), menu)),
        "Top 3 of 30 for a learned drinker": (200, lambda: rank(drinker, menu)),
        "All 30, each with reasons": (50, lambda: rank(drinker, menu, top=None)),
    }
    print_table(
        ["In a running process", "Milliseconds"],
        ((name, f"{1000 * best_of(*step):.1f}") for name, step in steps.items()),
    )


def accuracy(_: float) -> None:
    real_data()
    print(run_process([sys.executable, "-m", "scripts.fit_prior", "--check"]).output)


def speed(share: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole_process(Path(folder), share)
        in_process(Path(folder))


PARTS = accuracy, speed
