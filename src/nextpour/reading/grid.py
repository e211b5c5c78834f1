"""What every format's reader gives, and the tally of what reading passed over."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from nextpour.progress import log
from nextpour.text import counted, printable


@dataclass
class Tally:
    """Rows left out, and cells ignored in rows that were kept, each by reason."""

    left_out: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    def report(self, label: str) -> None:
        for reason, count in (+self.left_out).items():
            log.warning("%s: left out %s: %s.", label, counted(count, "row"), reason)
        for reason, count in (+self.ignored).items():
            log.warning("%s: ignored %s: %s.", label, counted(count, "cell"), reason)


def exemplified(reason: str, cells: pl.Series) -> Counter[str]:
    """The count of `cells`, under `reason` with the first of them as an example."""
    if cells.is_empty():
        return Counter()
    example = f"{cells[0]:g}" if cells.dtype.is_float() else f"'{printable(str(cells[0]))[:40]}'"
    return Counter({f"{reason}, such as {example}": len(cells)})


def without_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet may save a million empty rows below its table."""
    if not all(cells.null_count().row(0)):
        return cells
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


@dataclass(frozen=True)
class Grid:
    """A table whose header is known, and whose rows are read on request."""

    form: str
    header: Sequence[str]
    batches: Callable[[Sequence[str], Tally], Iterator[pl.DataFrame]]  # of these columns alone
    typed: bool = False  # columns have types, and a row of nulls is a row
