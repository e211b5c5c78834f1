"""What pages are made of, and their HTML. The templates escape everything that they are given.

Each kind of block has a macro of its name in blocks.html.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from nextpour.errors import needs_extra
from nextpour.output import StrPath, replacing

with needs_extra("report"):
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup


Size = Literal["third", "half", "wide"]  # of the page's width, where that is enough
MISSING = "–"
PAGE_SUFFIXES = (".html", ".htm")


def number(value: float | None, spec: str) -> str:
    """With a true minus sign, and none on a value that rounds to zero."""
    if value is None:
        return MISSING
    text = format(value, spec)
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


@dataclass(frozen=True)
class Tiles:
    """A few large figures."""

    values: Mapping[str, str]  # label -> figure


class Picture(NamedTuple):
    """Data URLs."""

    wide: str
    narrow: str | None = None  # drawn for a phone; with none, the wide one scrolls sideways


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    image: Picture
    size: Size = "half"


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    spec: str | None = None  # of a number; None for text

    def cell(self, row: Mapping[str, Any]) -> str:
        value = row[self.key]
        if isinstance(value, list):
            return "; ".join(value) or MISSING
        return number(value, self.spec) if self.spec else str(value or MISSING)


@dataclass(frozen=True)
class TableBlock:
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]
    size: Size = "wide"


@dataclass(frozen=True)
class Range:
    """A value and its interval."""

    label: str
    value: float
    low: float
    high: float
    note: str = ""


@dataclass(frozen=True)
class Ranges:
    """Intervals on one axis, a row each. Those clear of `zero` are coloured by their side."""

    title: str
    caption: str
    rows: Sequence[Range]
    spec: str = "+.2f"
    zero: float = 0.0
    size: Size = "half"

    @cached_property
    def ends(self) -> tuple[float, float]:
        low = min([self.zero, *(row.low for row in self.rows)])
        return low, max([self.zero, *(row.high for row in self.rows)])

    def place(self, value: float) -> str:
        low, high = self.ends
        return f"{4 + 92 * (value - low) / (high - low) if high > low else 50:.1f}%"

    def side(self, row: Range) -> str:
        return "above" if row.low > self.zero else "below" if row.high < self.zero else "unclear"


@dataclass(frozen=True)
class Trend:
    label: str
    values: Sequence[float]  # evenly spaced in time
    note: str = ""


@dataclass(frozen=True)
class Trends:
    """Small lines on one scale, a row each, between two named times."""

    title: str
    caption: str
    rows: Sequence[Trend]
    ends: tuple[str, str]
    spec: str = ".2f"
    size: Size = "half"

    def points(self, row: Trend) -> str:
        """In a box 100 wide and high, which the widest swing fills."""
        swing = max(max(each.values) - min(each.values) for each in self.rows) or 1
        middle, step = (max(row.values) + min(row.values)) / 2, 100 / (len(row.values) - 1)
        heights = (50 - 80 * (value - middle) / swing for value in row.values)
        return " ".join(f"{place * step:.1f},{y:.1f}" for place, y in enumerate(heights))


Block = Tiles | Chart | TableBlock | Ranges | Trends


@dataclass(frozen=True)
class Section:
    """A finding and its evidence. One with no blocks was left out, and `finding` says why."""

    title: str
    finding: str
    blocks: Sequence[Block] = field(default_factory=tuple)


_TEMPLATES = Environment(
    loader=PackageLoader("nextpour.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"number": number, "kind": lambda block: type(block).__name__}


@cache
def stylesheet() -> str:
    """Rules for `fragment`, which read the colours --ink, --muted, --line, --card and --accent."""
    return files("nextpour.reports").joinpath("templates/blocks.css").read_text("utf-8")


def fragment(sections: Sequence[Section]) -> Markup:
    """For another page to embed: headings from h2, and no inline style or script."""
    return Markup(_TEMPLATES.get_template("blocks.html").render(sections=sections))


def write_page(
    path: StrPath, kind: str, title: str, subtitle: str, sections: Sequence[Section]
) -> None:
    """One file that needs no other. `kind` is "report" or "taste"."""
    page = _TEMPLATES.get_template("page.html").render(
        kind=kind, title=title, subtitle=subtitle, sections=sections
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", errors="replace")
