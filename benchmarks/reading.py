"""Reading ratings beside bare Polars and a plain Python loop, and histories on their own."""

import gzip
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import best_of, print_table, run_process
from nextpour.output import write_table
from nextpour.reading.history import read_history
from nextpour.reading.ratings import read_ratings
from nextpour.synthetic import synthesize, synthesize_parts

HEADER = ["Format", "Ratings", "File size, MB", "Seconds for a first read", "Peak memory, MB"]
HEADER += ["Seconds for a later read", "Plain read", "Seconds for the plain read"]
HEADER += ["Our time as a multiple of the plain read's"]
REVIEW = "Pours a hazy amber with a finger of head; it's citrus, pine and caramel.\t" * 10
ASPECTS = ("appearance", "aroma", "palate", "taste", "overall")
FIRST_READ = """
import sys, time
from nextpour.reading.ratings import read_ratings
started = time.perf_counter()
read_ratings(sys.argv[1])
print(time.perf_counter() - started)
"""


def encode_ids(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        pl.col(name).cast(pl.Categorical(pl.Categories.random())) for name in ("user", "beer")
    )


def python_loop(path: Path) -> int:
    """The usual way to read the dump, keeping no text and converting nothing."""
    rows, review = [], {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            key, colon, value = line.partition(":")
            if not colon:
                rows.append(review)
                review = {}
            elif key != "review/text":
                review[key] = value.strip()
    return len(rows)


BASELINES = {
    "parquet": ("Polars, ids encoded", lambda path: encode_ids(pl.read_parquet(path))),
    "csv": ("Polars, ids encoded", lambda path: encode_ids(pl.read_csv(path))),
    "jsonl": ("Polars, ids encoded", lambda path: encode_ids(pl.read_ndjson(path))),
    "snap": ("Python loop", python_loop),
    "snap.gz": ("Python loop", python_loop),
}


def dump_cells(part: pl.DataFrame) -> pl.DataFrame:
    """Synthetic ratings under SNAP's keys, with reviews as long as the real ones."""
    return part.select(
        pl.col("name").alias("beer/name"),
        pl.col("beer").alias("beer/beerId"),
        pl.col("brewery").alias("beer/brewerId"),
        pl.col("abv").alias("beer/ABV"),
        pl.col("style").alias("beer/style"),
        *(pl.col("rating").alias(f"review/{aspect}") for aspect in ASPECTS),
        pl.col("time").dt.epoch("s").alias("review/time"),
        pl.col("user").alias("review/profileName"),
        pl.lit(REVIEW).alias("review/text"),
    )


def write(form: str, parts: Iterator[pl.DataFrame], folder: Path) -> Path:
    path = folder / f"ratings.{form}"
    if form in ("parquet", "csv"):
        write_table(parts, path)
        return path
    with gzip.open(path, "wb", 1) if form.endswith(".gz") else path.open("wb") as file:
        for part in (piece for whole in parts for piece in whole.iter_slices(100_000)):
            cells = dump_cells(part)
            if form == "jsonl":
                text = part.write_ndjson()
            elif form == "literals":
                text = "".join(f"{row}\n" for row in cells.iter_rows(named=True))
            else:
                lines = (f"{k}: " + pl.col(k).cast(pl.String).fill_null("") for k in cells.columns)
                reviews = pl.concat_str(lines, separator="\n") + "\n\n"
                text = cells.select(reviews.str.join("")).item()
            file.write(text.encode())
    return path


def measure(form: str, rows: int, folder: Path) -> list[object]:
    path = write(form, synthesize_parts(rows), folder)
    repeats = 3 if path.stat().st_size < 300e6 and rows < 5e6 else 1
    fresh = run_process([sys.executable, "-c", FIRST_READ, path], repeats)
    row = [form, f"{rows:,}", f"{path.stat().st_size / 1e6:,.0f}"]
    row += [f"{float(fresh.output):.2f}", f"{fresh.megabytes:,.0f}"]
    if form in BASELINES:
        name, baseline = BASELINES[form]
        seconds = best_of(repeats, lambda: read_ratings(path))
        theirs = best_of(repeats, lambda: baseline(path))
        row += [f"{seconds:.2f}", name, f"{theirs:.2f}", f"{seconds / theirs:.2f}"]
    path.unlink()
    return row + [""] * (len(HEADER) - len(row))


def history_rows(folder: Path) -> Iterator[list[object]]:
    for rows in (20, 3_000, 30_000):
        history = synthesize(rows).drop("user")
        for suffix in ("csv", "json"):
            write_table(history, path := folder / f"history.{suffix}")
            yield [suffix, f"{rows:,}", f"{best_of(5, lambda p=path: read_history(p)) * 1e3:.1f}"]


def print_reads(forms: list[str], rows: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(HEADER, (measure(form, round(rows), Path(folder)) for form in forms))


def tables(share: float) -> None:
    print_reads(["parquet", "csv", "jsonl"], 1_600_000 * share)


def tenfold(share: float) -> None:
    print_reads(["parquet", "csv"], 16_000_000 * share)


def dumps(share: float) -> None:
    print_reads(["snap", "snap.gz", "literals"], 400_000 * share)


def histories(_: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Format of the history", "Rows", "Milliseconds"], history_rows(Path(folder)))


PARTS = tables, tenfold, dumps, histories
