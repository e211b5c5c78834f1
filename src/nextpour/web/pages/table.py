"""A table of friends, and the drink for them to share. Nobody sees another's ratings."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from nextpour.errors import InputError
from nextpour.picks.share import FEWEST
from nextpour.web.invitations import is_invited
from nextpour.web.pages.picks import notes_to_show
from nextpour.web.pages.visitor import MaybeVisitor, Visitor, ensure_profile, remember
from nextpour.web.rendering import RowId, go_to, link_for_phones, page
from nextpour.web.service import Served

router = APIRouter()
Name = Annotated[str, Form(), Field(max_length=40, pattern=r"\S")]


@router.get("/table")
def table_page(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    profiles = service.profiles
    if not (profile and (table := profiles.tables.of(profile.id))):
        if profile and (own := profiles.places.current(profile.id)):
            return page(request, "table_start", place=own)
        return page(request, "no_list", tab="picks")
    place = profiles.places.get(table.host, table.place)
    seated = [one for one in map(profiles.store.get, table.seats) if one]
    party = {f"seat {one.id}": profiles.drinker(one) for one in seated}
    picks, notes = [], []
    if len(party) >= FEWEST:
        diet, avoid = (
            [one.diet for one in seated if one.diet],
            [o.avoid for o in seated if o.avoid],
        )
        menu, me = place.menu(), list(party).index(f"seat {profile.id}")
        found = service.site.share(menu, party, public=True, diet=diet, avoid=avoid)
        # A row's own figures and reasons are the least pleased person's, so none is passed on.
        picks = [
            (place.offered[row.position - 1].drink, people[me])
            for row, people in zip(found.rows, found.people, strict=True)
        ]
        notes = [
            one for one in notes_to_show(found, menu) if not one.cause.startswith(tuple(party))
        ]
    return page(
        request,
        "table",
        table=table,
        place=place,
        picks=picks,
        notes=notes,
        drinker=party[f"seat {profile.id}"],
        **link_for_phones(request, f"/table/join/{table.code}"),
    )


@router.post("/table")
def start_table(
    service: Served, profile: Visitor, place: Annotated[RowId, Form()], name: Name
) -> Response:
    profiles = service.profiles
    if not profiles.tables.of(profile.id):  # or a form sent twice would change the code
        profiles.tables.start(profile.id, profiles.places.get(profile.id, place).id, name.strip())
    return go_to("/table")


@router.get("/table/join/{code}")
def ask_to_join(request: Request, service: Served, profile: MaybeVisitor, code: str) -> Response:
    table = service.profiles.tables.find(code)
    if profile and profile.id in table.seats:
        return go_to("/table")
    if not (profile or is_invited(request)):
        return page(request, "uninvited")
    place = service.profiles.places.get(table.host, table.place)
    return page(request, "table_join", table=table, place=place)


@router.post("/table/join/{code}")
def join(request: Request, service: Served, who: MaybeVisitor, code: str, name: Name) -> Response:
    table = service.profiles.tables.find(code)
    service.profiles.tables.join(ensure_profile(request, who).id, table.code, name.strip())
    return remember(request, go_to("/table"))


@router.post("/table/list")
def take_the_list(service: Served, profile: Visitor) -> Response:
    """A copy of the host's list, for a guest's own picks and ratings."""
    profiles = service.profiles
    if (table := profiles.tables.of(profile.id)) is None:
        raise InputError("That table has closed.")
    place = profiles.places.get(table.host, table.place)
    if table.host != profile.id:
        copies = (one for one in profiles.all_places(profile) if one.key == place.key)
        own = next(copies, replace(place, id=0, lines=(), address=None))
        place = own.refreshed(place.menu())
    profiles.places.save(profile.id, place)
    return go_to("/picks")


@router.post("/table/leave")
def leave(service: Served, profile: Visitor) -> Response:
    service.profiles.tables.leave(profile.id)
    return go_to("/")
