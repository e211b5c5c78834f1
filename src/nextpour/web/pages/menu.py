"""The tap list: taking it in, showing how it was read, and correcting that."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated, Any
from zlib import crc32

from fastapi import APIRouter, Form, HTTPException, Request, Response, UploadFile
from pydantic import BaseModel

from nextpour.beer.drink import Drink
from nextpour.beer.styles import vocabulary
from nextpour.errors import InputError, NextpourError
from nextpour.reading import limits
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import Upload
from nextpour.site.records import Strength, Words
from nextpour.text import printable
from nextpour.web.api import tap_list
from nextpour.web.failures import status_of
from nextpour.web.pages.visitor import MaybeVisitor, Visitor, drinker_of, ensure_profile, remember
from nextpour.web.profiles import Profile
from nextpour.web.rendering import BLANK_IS_NONE, go_to, page
from nextpour.web.service import Served, Service, service_of

router = APIRouter()


@router.get("/menu")
def ask_for_menu(request: Request, profile: MaybeVisitor) -> Response:
    return menu_page(request, profile)


def menu_page(
    request: Request, profile: Profile | None, status: int = 200, **said: Any
) -> Response:
    context: dict[str, Any] = {
        "profile": profile,
        "menu": profile and service_of(request).profiles.menu(profile.id),
        "reads_photos": find_spec("rapidocr") is not None,
        "imported": None,
        "notes": [],
        "text": "",
    }
    return page(request, "menu", status, **context | said)


@router.post("/menu")
def paste_menu(
    request: Request, profile: MaybeVisitor, text: Annotated[str, Form()] = ""
) -> Response:
    return _take(request, profile, tap_list(text), text)


@router.post("/menu/file")
async def upload_menu(request: Request, profile: MaybeVisitor, file: UploadFile) -> Response:
    upload = await received(file)
    return await service_of(request).long_job(lambda: _take(request, profile, upload, ""))


async def received(file: UploadFile) -> Upload:
    return Upload(printable(file.filename or "The file")[:100], await file.read())


def _take(request: Request, profile: Profile | None, upload: Upload, text: str) -> Response:
    service = service_of(request)
    drinker = drinker_of(service, profile) if profile else None
    try:
        menu = service.site.read_menu(upload, drinker)
    except NextpourError as error:
        return menu_page(request, profile, status_of(error), problem=error.message, text=text)
    profile, token = ensure_profile(request, own_taste=False)
    service.profiles.set_menu(profile.id, menu)
    # A photo is the likeliest to be misread, even where the reader has no doubt.
    to_check = menu.unsure or "photo" in menu.report.form
    return remember(request, token, go_to("/menu/lines" if to_check else "/picks"))


def current_menu(service: Service, profile: Profile, edition: int | None = None) -> Menu:
    """The profile's tap list. A form names the `edition` in which it counted lines."""
    if (menu := service.profiles.menu(profile.id)) is None:
        raise HTTPException(303, "There is no tap list yet.", {"Location": "/menu"})
    if edition not in (None, edition_of(menu)):
        raise HTTPException(409, "The tap list has changed since that page was drawn. Try again.")
    return menu


def edition_of(menu: Menu) -> int:
    return crc32(repr(menu.records).encode())


def line_at(count: int, number: int) -> int:
    """The index of a line that a form numbers from 1."""
    if not 1 <= number <= count:
        raise InputError(f"The tap list has no line {number}. Go back to it and try again.")
    return number - 1


@router.get("/menu/lines")
def lines(request: Request, service: Served, profile: Visitor, saved: bool = False) -> Response:
    menu = current_menu(service, profile)
    styles = [style.name for style in vocabulary().values()]
    return page(request, "lines", menu=menu, edition=edition_of(menu), styles=styles, saved=saved)


class Correction(BaseModel):
    edition: int
    position: int | None = None  # of the drink to correct; None adds one
    skipped: int | None = None  # the number of the skipped line that the new drink was on
    remove: bool = False
    name: Words = ""
    brewery: Words = ""
    style: Words = ""
    abv: Annotated[Strength | None, BLANK_IS_NONE] = None

    def applied_to(self, drink: Drink) -> Drink:
        if not (name := self.name.strip()):
            raise InputError("A drink needs a name. Go back and give it one.")
        brewery, style = self.brewery.strip() or None, self.style.strip() or None
        if (name, brewery) != (drink.name, drink.brewery):  # these were then another beer's
            drink = drink._replace(beer=None, ibu=None, crowd_rating=None, description=None)
        return drink._replace(name=name, brewery=brewery, style=style, abv=self.abv, confidence=1.0)


@router.post("/menu/lines")
def correct(service: Served, profile: Visitor, form: Annotated[Correction, Form()]) -> Response:
    menu = current_menu(service, profile, form.edition)
    drinks, skipped = list(menu.records), list(menu.skipped)
    if form.position is not None:
        at = line_at(len(drinks), form.position)
        drinks[at : at + 1] = [] if form.remove else [form.applied_to(drinks[at])]
    else:
        line = (
            None if form.skipped is None else skipped.pop(line_at(len(skipped), form.skipped)).line
        )
        drinks.append(form.applied_to(Drink(line=line)))
    if not drinks:
        raise InputError("That is the last drink on the list. Give a new tap list instead.")
    limits.check(len(drinks), limits.MENU_LINES, "The tap list", "drinks", "Remove some first.")
    service.profiles.set_menu(profile.id, replace(menu, records=drinks, skipped=skipped))
    return go_to("/menu/lines?saved=true")


@router.post("/menu/checked")
def confirm(service: Served, profile: Visitor, edition: Annotated[int, Form()]) -> Response:
    """The drinker has compared the lines with the menu, which settles the reader's doubts."""
    menu = current_menu(service, profile, edition)
    drinks = [drink._replace(confidence=1.0) for drink in menu.records]
    service.profiles.set_menu(profile.id, replace(menu, records=drinks, notes=(), unsure=False))
    return go_to("/picks")
