"""Tap lists: taking one in from a camera, a file, a paste or a link, and keeping them as places."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, File, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel

from nextpour.errors import InputError, NextpourError
from nextpour.reading.menus.fetch import download
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import Upload
from nextpour.site.records import Words
from nextpour.text import counted
from nextpour.web import fetching, photos
from nextpour.web.api import tap_list
from nextpour.web.failures import refusal, status_of
from nextpour.web.held import Files
from nextpour.web.invitations import require_invitation
from nextpour.web.pages.uploads import Answers, asked_in, headings_of, received
from nextpour.web.pages.visitor import (
    InvitedVisitor,
    MaybeVisitor,
    Visitor,
    ensure_profile,
    remember,
)
from nextpour.web.profiles.places import Place
from nextpour.web.profiles.store import Profile
from nextpour.web.rate_limits import charge, client_of
from nextpour.web.rendering import RowId, go_back, go_to, page
from nextpour.web.service import Served, service_of

router = APIRouter()
Text = Annotated[str, Form()]
Uploads = Annotated[Sequence[UploadFile | str], File()]  # an input with no file may send text


class Where(BaseModel):
    name: str = ""
    place: int | None = None  # to refresh
    more: bool = False  # to add to that place's list, and not replace it
    address: str | None = None


@router.get("/menu")
def ask_for_menu(
    request: Request,
    service: Served,
    profile: InvitedVisitor,
    place: RowId | None = None,
    more: bool = False,
) -> Response:
    places = service.profiles.places
    return page(
        request,
        "menu",
        places=places.listing(profile.id) if profile else [],
        place=places.get(profile.id, place) if profile and place else None,
        more=more,
        reads_photos=find_spec("rapidocr") is not None,
    )


@router.post("/menu")
async def give_menu(
    request: Request,
    profile: MaybeVisitor,
    file: Uploads = (),
    text: Text = "",
    name: Annotated[Words, Form()] = "",
    place: Annotated[RowId | None, Form()] = None,
    more: Annotated[bool, Form()] = False,
) -> Response:
    uploads = await _uploads(file)
    where = Where(name=name.strip(), place=place, more=more)
    return await _take(request, profile, uploads, text, where)


@router.post("/shared")
async def shared_by_another_app(
    request: Request, profile: MaybeVisitor, file: Uploads = (), text: Text = "", url: Text = ""
) -> Response:
    """The manifest's share target. Android puts a link in `text`."""
    if profile:
        return await give_menu(request, profile, file, url or text)
    # A browser may keep its cookie from this request, and a new profile would then replace it.
    uploads = await _uploads(file)
    shared = Files(uploads or [tap_list(url or text)], form=None if uploads else url or text)
    return go_to(f"/shared/{service_of(request).held.put(shared)}")


@router.get("/shared/{key}")
def offer_shared(request: Request, service: Served, _: MaybeVisitor, key: str) -> Response:
    return page(request, "shared", files=service.held.files(key))


@router.post("/shared/{key}")
async def take_shared(request: Request, service: Served, who: MaybeVisitor, key: str) -> Response:
    uploads, _, text = service.held.files(key)
    uploads, text = ([], text) if isinstance(text, str) else (uploads, "")
    return await _take(request, who, uploads, text, Where())


async def _uploads(files: Sequence[UploadFile | str]) -> list[Upload]:
    return [await received(one) for one in files if not isinstance(one, str) and one.filename]


async def _take(
    request: Request, profile: Profile | None, uploads: Sequence[Upload], text: str, where: Where
) -> Response:
    if profile is None:  # before anything is fetched or read for them
        require_invitation(request)
    try:
        if not uploads and (link := fetching.link_in(text)):
            if link.startswith(str(request.base_url)):  # such as a friend's table
                return go_to(link, urlsplit(link).fragment)
            charge(request, "links")
            body, encoding = await service_of(request).waiting_job(
                client_of(request), lambda: download(link, fetching.PublicOnly())
            )
            where = where.model_copy(update={"address": link})
            return await _read(request, profile, [body], where, Answers(encoding=encoding or ""))
        if not uploads and not text.strip():
            raise InputError("There is no list yet.", "Photograph it, or paste its text or link.")
        return await _read(request, profile, uploads or [tap_list(text)], where, Answers())
    except NextpourError as error:
        typed = {"text": text, "name": where.name}
        return refusal(request, status_of(error), error.message, typed, "/menu")


async def _read(
    request: Request,
    profile: Profile | None,
    uploads: Sequence[Upload],
    where: Where,
    said: Answers,
) -> Response:
    service, hints = service_of(request), said.hints()
    parts, pictures = await photos.scanned(request, uploads)

    def read() -> Response:
        drinker = service.profiles.drinker(profile)
        try:
            menu = service.site.read_menu(
                parts, drinker, column=hints.column, encoding=hints.encoding
            )
        except InputError as error:
            if not (option := error.message.option) or not (
                option.name == "history" or asked_in([error.message])
            ):
                raise
            key = service.held.put(Files(uploads, error.message, where), profile)
            return go_to(f"/menu/question/{key}")
        own = ensure_profile(request, profile)
        return remember(request, _keep(request, own, menu, where, pictures))

    return await service.long_job(read)


def _keep(
    request: Request, profile: Profile, menu: Menu, where: Where, pictures: list[bytes]
) -> Response:
    places = service_of(request).profiles.places
    old = _place_meant(request, profile, menu, where)
    if old and old.is_reading_of(menu) and not (where.place or where.name or where.address):
        number, _ = places.save(profile.id, old.refreshed(menu))
        onward = {"said": "known"}
    elif old:
        new = old.extended(menu) if where.more else old.refreshed(menu)
        new = replace(new, address=where.address or old.address)
        added = counted(sum(not line.id for line in new.lines), "new drink")
        gone = len(old.lines) - sum(bool(line.id) for line in new.lines)
        said = f"{old.name} has {added}" + (f", and {gone:,} went off." if gone else ".")
        number, change = places.save(profile.id, new, said)
        onward = {"done": str(change)}
    else:
        taken = {one.name for one in places.listing(profile.id)}
        numbered = next(name for n in count(1) if (name := f"Tap list {n}") not in taken)
        host = (urlsplit(where.address or "").hostname or "").removeprefix("www.")
        new = Place(where.name or host or numbered, address=where.address).refreshed(menu)
        (number, _), onward = places.save(profile.id, new), {}
    if pictures or (old and not where.more and places.photos(old)):
        places.set_photos(places.get(profile.id, number), pictures, add=where.more)
    # A photo is the likeliest to be misread, even where the reader has no doubt.
    return go_to("/menu/lines" if menu.unsure or pictures else "/picks", "", **onward)


def _place_meant(request: Request, profile: Profile, menu: Menu, where: Where) -> Place | None:
    """The one chosen, or of that name or link, or else with this very list. Never the example's."""
    places = service_of(request).profiles.places
    own = [one for one in places.listing(profile.id) if not one.example]
    if where.place:
        meant = [one for one in own if one.id == where.place]
    elif where.name:
        meant = [one for one in own if one.name.casefold() == where.name.casefold()]
    elif where.address:
        meant = [one for one in own if one.address == where.address]
    else:
        recent = (places.get(profile.id, one.id) for one in own[:10])
        return next((place for place in recent if place.is_reading_of(menu)), None)
    return places.get(profile.id, meant[0].id) if meant else None


@router.get("/menu/question/{key}")
def question(
    request: Request, service: Served, _: MaybeVisitor, key: str, said: Annotated[Answers, Query()]
) -> Response:
    uploads, asked, _form = service.held.files(key)
    if asked is None:
        return go_to(f"/upload/{key}")
    return page(
        request,
        "menu_question",
        422,
        key=key,
        question=asked,
        asked=asked_in([asked]),
        answers=said,
        headings=headings_of(uploads[0], said),
    )


@router.post("/menu/question/{key}")
async def answer(
    request: Request, service: Served, who: MaybeVisitor, key: str, said: Annotated[Answers, Form()]
) -> Response:
    files = service.held.files(key)
    where = files.form if isinstance(files.form, Where) else Where()
    return await _read(request, who, files.uploads, where, said)


Chosen = Annotated[RowId, Form()]


@router.post("/places/open")
def open_place(service: Served, profile: Visitor, place: Chosen) -> Response:
    service.profiles.places.open(profile.id, place)
    return go_to("/picks")


@router.post("/places/rename")
def rename_place(
    request: Request,
    service: Served,
    profile: Visitor,
    place: Chosen,
    name: Annotated[Words, Form()],
) -> Response:
    service.profiles.places.rename(profile.id, place, name.strip())
    return go_back(request, "/menu", said="saved")


@router.post("/places/delete")
def delete_place(request: Request, service: Served, profile: Visitor, place: Chosen) -> Response:
    charge(request, "deletions")
    service.profiles.places.delete(profile.id, place)
    return go_to("/menu", said="forgotten")
