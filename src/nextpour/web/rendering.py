"""Templates, which escape all that they are given, and their filters."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BeforeValidator, Field

from nextpour.beer.styles import place
from nextpour.drinker.stars import figure
from nextpour.errors import Message
from nextpour.picks.results import offer_of
from nextpour.reading.tables import Scale
from nextpour.site.records import LONGEST_TEXT
from nextpour.text import counted
from nextpour.web.service import MAX_UPLOAD, MEGABYTE, service_of

BLANK_IS_NONE = BeforeValidator(lambda text: None if text == "" else text)
RowId = Annotated[int, Field(ge=1, lt=2**63)]

# The colour of the glass beside a drink, by its nearest style here. The rest are golden.
_STYLES_BY_SHADE = {
    "straw": "pale-lager pilsner wheat-beer farmhouse-ale hazy-ipa cider hard-seltzer blonde-ale",
    "amber": "amber-ale amber-lager bitter strong-ale bock smoked-beer",
    "brown": "brown-ale dark-lager belgian-dark-ale flanders-ale root-beer",
    "black": "stout porter",
    "rose": "fruited-sour fruit-beer fruit-cider melomel",
}
_SHADES = {key: shade for shade, keys in _STYLES_BY_SHADE.items() for key in keys.split()}


def _shade(style: str | None) -> str:
    lineage = placed.lineage if (placed := place(style)) else ()
    return next((_SHADES[kin.key] for kin in reversed(lineage) if kin.key in _SHADES), "gold")


def _along(value: float, scale: Scale) -> str:
    return f"{value / scale.high:.1%}"


def for_page(message: Message, remedies: Mapping[str, str] | None = None) -> str:
    """Advice to give an option becomes the page's own remedy for it, or is cut if it has none."""
    if message.option is None:
        return str(message)
    return f"{message.cause} {(remedies or {}).get(message.option.name, '')}".rstrip()


_TEMPLATES = Environment(
    loader=PackageLoader("nextpour.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "along": _along,
    "counted": counted,
    "figure": figure,
    "offer": offer_of,
    "shade": _shade,
    "worded": for_page,
}
_TEMPLATES.globals |= {
    "longest": LONGEST_TEXT,
    "problem": None,
    "remedies": None,
    "upload_megabytes": MAX_UPLOAD // MEGABYTE,
}


def page(request: Request, name: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    has_model = service_of(request).site.model is not None
    template = _TEMPLATES.get_template(f"{name}.html")
    return HTMLResponse(template.render(context, has_model=has_model), status)


def go_to(path: str) -> RedirectResponse:
    """The answer to a form, so that reloading the page repeats nothing."""
    return RedirectResponse(path, 303)
