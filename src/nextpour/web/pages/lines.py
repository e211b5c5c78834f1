"""How a tap list was read, and correcting that."""

from collections import Counter
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from nextpour.beer.drink import Drink
from nextpour.beer.styles import vocabulary
from nextpour.errors import InputError, NotFoundError
from nextpour.site.records import Strength, Words
from nextpour.web.pages.visitor import Visitor
from nextpour.web.profiles.places import Line, Place, correct
from nextpour.web.rendering import BLANK_IS_NONE, RowId, go_back, go_to, page
from nextpour.web.schemas import Amount
from nextpour.web.service import Served

router = APIRouter()


class Typed(BaseModel, str_strip_whitespace=True, allow_inf_nan=False):
    """A drink, as a form describes it."""

    name: Words = ""
    brewery: Words = ""
    style: Words = ""
    abv: Annotated[Strength | None, BLANK_IS_NONE] = None

    def drink(self) -> Drink:
        if not self.name:
            raise InputError("A drink needs a name.", "Give it one.")
        return Drink(None, self.name, self.brewery or None, self.style or None, self.abv)


class Correction(Typed):
    place: RowId
    line: RowId | None = None  # None adds one
    source: str | None = None  # the skipped text that a new drink was in
    price: Annotated[Amount | None, BLANK_IS_NONE] = None
    removed: bool | None = None
    once: Words | None = None


@router.get("/menu/lines")
def lines(request: Request, service: Served, profile: Visitor) -> Response:
    if (place := service.profiles.places.current(profile.id)) is None:
        return go_to("/menu")
    taken = {line.drink.line for line in place.lines}
    return page(
        request,
        "lines",
        place=place,
        skipped=[one for one in place.skipped if one.line not in taken],
        photos=service.profiles.places.photos(place),
        styles=[style.name for style in vocabulary().values()],
    )


@router.post("/menu/lines")
def save_line(
    request: Request, service: Served, profile: Visitor, form: Annotated[Correction, Form()]
) -> Response:
    profiles = service.profiles
    place = profiles.places.get(profile.id, form.place)
    line = _line(place, form.line) if form.line else Line(Drink(line=form.source), Drink())
    if form.line and form.removed is not None:
        if form.removed and place.offered == [line]:
            raise InputError("That is the last drink on the list.", "Delete the list instead.")
        line, done = replace(line, removed=form.removed), "Removed" if form.removed else "Put back"
    else:
        currency = line.drink.currency if form.price is None else _currency(place, line)
        typed = form.drink()._replace(price=form.price, currency=currency)
        line = line.corrected(correct(line.drink, typed, profiles.drinker(profile)))
        done = "Corrected" if form.line else "Added"
    said = f"{done} {line.drink.name}."
    change = profiles.places.save_line(profile.id, place, line, said, form.once)
    profiles.contribute(profile)
    return go_back(request, "/menu/lines", f"line-{line.id}" if line.id else "add", done=change)


@router.post("/menu/checked")
def confirm(service: Served, profile: Visitor, place: Annotated[RowId, Form()]) -> Response:
    """The drinker has compared the lines with the menu, which settles the reader's doubts."""
    places = service.profiles.places
    old = places.get(profile.id, place)
    sure = [replace(line, drink=line.drink._replace(confidence=1.0)) for line in old.lines]
    places.save(profile.id, replace(old, lines=sure, notes=(), unsure=False))
    if places.photos(old):
        places.set_photos(old, [])
    return go_to("/picks")


@router.get("/menu/photo/{number}")
def photo(service: Served, profile: Visitor, number: RowId) -> Response:
    return Response(service.profiles.places.photo(profile.id, number), media_type="image/jpeg")


def _line(place: Place, number: int) -> Line:
    for line in place.lines:
        if line.id == number:
            return line
    raise NotFoundError("That drink has gone off the list since the page was drawn.")


def _currency(place: Place, line: Line) -> str | None:
    used = Counter(one.drink.currency for one in place.lines if one.drink.currency)
    return line.drink.currency or max(used, key=used.__getitem__, default=None)
