"""How long a menu takes to read, in each form and as it grows, and how soon a refusal comes."""

import gc
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from benchmarks.harness import best_of, print_table, real_data, run_process
from nextpour.errors import LimitError
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload

Beer = tuple[str, str, str, float]
FORMS: dict[str, Callable[[Beer], str]] = {
    "Text, a line a drink": "{0[1]} - {0[0]} - {0[2]} - {0[3]}% - $7\n".format,
    "Text, four lines a drink": "{0[0]}\n{0[2]}\n{0[3]}% ABV · {0[1]}\n16oz $7\n\n".format,
    "Web page": "<div><h3>{0[0]}</h3><p>{0[2]} · {0[3]}%</p><p>{0[1]}</p><b>$7</b></div>".format,
    "Table": "{0[0]}\t{0[1]}\t{0[2]}\t{0[3]}\n".format,
}
HEADERS = {"Table": "Name\tBrewery\tStyle\tABV\n"}
_BARE_OCR = """
import sys, time
from nextpour.reading.menus import photo
from nextpour.reading.menus.read import read_menu
from rapidocr import RapidOCR
engine = RapidOCR(params={"Global.log_level": "critical"})
engine(sys.argv[1]), read_menu(sys.argv[1])
for path in sys.argv[2:]:
    for read in (engine, read_menu):
        started = time.perf_counter()
        try:
            read(path)
        except ValueError:
            pass
        print(time.perf_counter() - started)
"""


def unseen_beers() -> Iterator[Beer]:
    """Real beers, each once, so that no cache has met a menu's lines."""
    columns = ["name", "brewery", "style", "abv"]
    reviews = pl.read_parquet(real_data() / "reviews/snap-no-users.parquet", columns=columns)
    beers = reviews.drop_nulls().unique(maintain_order=True).rows()
    random.Random(0).shuffle(beers)
    return iter(beers)


def growth(share: float) -> None:
    beers = unseen_beers()
    gc.freeze()  # or the collector would walk through those beers while a menu is timed

    def milliseconds(form: str, count: int) -> float:
        text = "".join(FORMS[form](next(beers)) for _ in range(max(int(count * share), 3)))
        menu = Upload("menu", (HEADERS.get(form, "") + text).encode())
        return 1000 * best_of(1, lambda: read_menu(menu))

    def row(form: str) -> list[str]:
        small, large = (min(milliseconds(form, count) for _ in range(5)) for count in (100, 1000))
        return [form, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}"]

    header = ["Form", "100 drinks, ms", "1,000 drinks, ms", "Ratio of the two times"]
    print_table(header, map(row, FORMS))


def photos(share: float) -> None:
    paths = sorted((real_data() / "real-menus").glob("*.jpg"))
    paths = paths[: max(int(len(paths) * share), 1)]
    command = [sys.executable, "-c", _BARE_OCR, paths[0], *paths]
    seconds = list(map(float, run_process(command).output.split()))
    bare, ours = seconds[::2], seconds[1::2]
    worst = max(mine / theirs for mine, theirs in zip(ours, bare, strict=True))
    print_table(
        ["Photos", "RapidOCR alone, s each", "nextpour, s each", "Ratio", "Worst ratio"],
        [
            [
                len(paths),
                *(f"{sum(times) / len(paths):.2f}" for times in (bare, ours)),
                f"{sum(ours) / sum(bare):.2f}",
                f"{worst:.2f}",
            ]
        ],
    )


def refusals(_: float) -> None:
    inputs = {
        "A million lines": b"Sun Dog IPA 5%\n" * 10**6,
        "A page of a million elements": b"<html>" + b"<p>IPA</p>" * 10**6,
        "A page 100,000 elements deep": b"<html>" + b"<div>" * 10**5,
        "JSON 100,000 levels deep": b"[" * 10**5 + b"]" * 10**5,
    }

    def row(name: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "menu")
            path.write_bytes(inputs[name])
            started = time.perf_counter()
            with suppress(LimitError):
                read_menu(path)
                raise SystemExit(f"{name} was not refused.")
        return [name, f"{1000 * (time.perf_counter() - started):.0f}"]

    print_table(["Past a limit", "Time to refuse, ms"], map(row, inputs))


PARTS = growth, photos, refusals
