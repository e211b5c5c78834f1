"""Sections as HTML. The templates escape everything that they are given."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from nextpour.errors import needs_extra
from nextpour.output import StrPath, replacing
from nextpour.reports.blocks import Section, number

with needs_extra("report"):
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

PAGE_SUFFIXES = (".html", ".htm")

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
