"""Pages from templates, which escape all that they are given, and the ways between pages."""

import re
import secrets
from datetime import date
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

import segno
from fastapi import Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic import BeforeValidator, Field

from nextpour.beer.styles import place
from nextpour.drinker.stars import figure
from nextpour.errors import Message
from nextpour.picks.results import money, offer_of, title_of
from nextpour.reading.tables import Scale
from nextpour.site.records import LONGEST_TEXT
from nextpour.text import counted
from nextpour.web.addresses import is_loopback, network_address, url_of
from nextpour.web.held import Problem
from nextpour.web.service import MAX_UPLOAD, MEGABYTE, service_of

BLANK_IS_NONE = BeforeValidator(lambda text: None if text == "" else text)
RowId = Annotated[int, Field(ge=1, lt=2**63)]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]

_OUTCOMES = ("done", "said", "problem", "keep", "at")
_SAID = {
    "deleted": "Your profile is deleted.",
    "forgotten": "The list is deleted. Your ratings stay.",
    "known": "You already had this list, so here it is with your corrections.",
    "renewed": "You have a new link. The old one no longer works, on any device.",
    "saved": "Saved.",
    "undone": "Undone.",
}
_REMEDIES = {
    "avoid": "Put an ingredient under “Leave out”.",
    "budget": "Leave the budget empty.",
    "drinks": "Ask for fewer.",
    "likes": "If you have no ratings, rate a few well-known beers or choose styles.",
    "max_price": "Clear the price under Filters.",
    "pour": "For smaller glasses, set “Each pour”.",
    "want": "Try words such as “dark, not too strong”.",
}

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


@lru_cache(maxsize=256)
def _rating_buttons(stars: tuple[float, ...], top: float, given: float | None) -> Markup:
    """Every drink on a page has these, and drawing them for each took half of its time."""
    button = Markup('<button name="rating" value="{0:g}"{1}>{0:g}</button>')
    current, ratings = Markup(' aria-current="true"'), (step * top / 5 for step in stars)
    return Markup().join(button.format(one, current * (one == given)) for one in ratings)


def _day(day: date) -> str:
    ago = (date.today() - day).days
    return {0: "today", 1: "yesterday"}.get(ago, f"{day.day} {day:%b %Y}")


def for_page(message: Message) -> str:
    """Advice to give an option becomes the page's own remedy for it, or is cut if it has none."""
    if message.option is None:
        return str(message)
    return f"{message.cause} {_REMEDIES.get(message.option.name, '')}".rstrip()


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
    "day": _day,
    "figure": figure,
    "money": money,
    "offer": offer_of,
    "shade": _shade,
    "title_of": title_of,
    "worded": for_page,
}
_TEMPLATES.globals |= {
    "longest": LONGEST_TEXT,
    "quarters": tuple(quarter / 4 for quarter in range(1, 21)),
    "rating_buttons": _rating_buttons,
    "token": secrets.token_urlsafe,
    "upload_megabytes": MAX_UPLOAD // MEGABYTE,
}


def compile_templates() -> None:
    """Now, or the first visitor to each page on each worker would wait for it."""
    for name in _TEMPLATES.list_templates(["html"]):
        _TEMPLATES.get_template(name)


def page(request: Request, name: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    """With the outcome of the form that led here, which the address names."""
    service, asked = service_of(request), request.query_params
    profile, change = getattr(request.state, "profile", None), None
    if profile and re.fullmatch(r"[0-9]{1,18}", asked.get("done", "")):
        change = service.profiles.changes.find(profile.id, int(asked["done"]))
    problem = service.held.get(asked.get("problem", ""), Problem)
    shared = {
        "has_model": service.site.model is not None,
        "profile": profile,
        "owner": service.profiles.mark(profile),
        "here": _address(str(request.url)),
        "change": change,
        "said": _SAID.get(asked.get("said", "")),
        "problem": problem and problem.text,
        "typed": problem.typed if problem else {},
    }
    html = _TEMPLATES.get_template(f"{name}.html").render(shared | context)
    return HTMLResponse(html, problem.status if problem else status)


def go_to(path: str, anchor: str = "", **query: object) -> RedirectResponse:
    """The answer to a form, so that reloading the page repeats nothing."""
    return RedirectResponse(_address(path, anchor, **query), 303)


def go_back(request: Request, default: str, anchor: str = "", **query: object) -> RedirectResponse:
    return go_to(came_from(request) or default, anchor, **query)


def came_from(request: Request) -> str | None:
    referer = request.headers.get("referer", "")
    ours = re.match(rf"https?://{re.escape(request.url.netloc)}/(?![/\\])", referer)
    return referer if ours else None


def link_for_phones(request: Request, path: str) -> dict[str, Any]:
    """A link to this server that another device can follow, if any can, and its QR code."""
    origin, reachable = str(request.base_url).rstrip("/"), True
    if is_loopback(request.url.hostname or ""):
        address = network_address(service_of(request).host)
        origin, reachable = url_of(address, request.url.port) if address else origin, bool(address)
    qr = segno.make_qr(origin + path).svg_data_uri(omitsize=True)
    return {"link": origin + path, "qr": qr, "reachable": reachable}


def _address(url: str, anchor: str = "", **query: object) -> str:
    """On this server, with the outcome of any earlier form replaced by `query`."""
    parts = urlsplit(url)
    kept = [(k, v) for k, v in parse_qsl(parts.query) if k not in (*_OUTCOMES, *query)]
    added = [(name, value) for name, value in query.items() if value is not None]
    return urlunsplit(("", "", "/" + parts.path.lstrip("/\\"), urlencode([*kept, *added]), anchor))
