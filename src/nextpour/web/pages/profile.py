"""A drinker's taste and data: seeing them, sharing, exporting and deleting them."""

from typing import Annotated

import segno
from fastapi import APIRouter, Form, Query, Request, Response

from nextpour.drinker.summary import taste
from nextpour.errors import InputError, Message
from nextpour.reading.history import read_history
from nextpour.reports.drinker import body
from nextpour.reports.pages import stylesheet
from nextpour.web import profile_file
from nextpour.web.addresses import is_loopback, network_address, url_of
from nextpour.web.checkins import history_of
from nextpour.web.pages.visitor import COOKIE, MaybeVisitor, Visitor, drinker_of, remember
from nextpour.web.rendering import RowId, go_to, page
from nextpour.web.service import Served

router = APIRouter()
_ON_A_PAGE = 50
PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]


@router.get("/taste")
def taste_page(request: Request, service: Served, profile: Visitor) -> Response:
    history = drinker_of(service, profile).history
    found = taste(history) if history and history.rows["rating"].count() else None
    return page(request, "taste", profile=profile, taste=found, body=found and body(found))


@router.get("/static/taste.css")
async def taste_styles() -> Response:
    return Response(stylesheet(), media_type="text/css")


@router.get("/profile")
def profile_page(
    request: Request, service: Served, profile: Visitor, renewed: bool = False
) -> Response:
    origin, reachable = str(request.base_url).rstrip("/"), True
    if is_loopback(request.url.hostname or ""):
        address = network_address(service.host)
        origin, reachable = url_of(address, request.url.port) if address else origin, bool(address)
    link = f"{origin}/open#{request.cookies[COOKIE]}"
    return page(
        request,
        "profile",
        profile=profile,
        count=service.profiles.count(profile.id),
        link=link,
        qr=segno.make_qr(link).svg_data_uri(omitsize=True),
        reachable=reachable,
        renewed=renewed,
    )


@router.post("/profile/link")
def replace_link(request: Request, service: Served, profile: Visitor) -> Response:
    token = service.profiles.renew_token(profile.id)
    return remember(request, token, go_to("/profile?renewed=true"))


@router.get("/open")
def ask_to_open(request: Request, profile: MaybeVisitor) -> Response:
    """Opening takes a tap, or any page could move a drinker into a profile that it can read."""
    return page(request, "open", replaces=profile and not profile.example)


@router.post("/open")
def open_profile(request: Request, service: Served, link: Annotated[str, Form()] = "") -> Response:
    token = link.strip().rpartition("#")[2]
    if service.profiles.find(token) is None:
        problem = Message(
            "That link opens no profile.", "It may have been replaced, or the profile deleted."
        )
        return page(request, "open", 404, problem=problem, replaces=False)
    return remember(request, token, go_to("/"))


@router.get("/ratings")
def ratings(
    request: Request,
    service: Served,
    profile: Visitor,
    number: PageNumber = 1,
    removed: bool = False,
) -> Response:
    found = service.profiles.latest(profile.id, _ON_A_PAGE + 1, _ON_A_PAGE * (number - 1))
    shown, more = list(found.items())[:_ON_A_PAGE], len(found) > _ON_A_PAGE
    return page(
        request,
        "ratings",
        profile=profile,
        checkins=shown,
        more=more,
        number=number,
        removed=removed,
    )


@router.post("/ratings/remove")
def remove_rating(
    service: Served, profile: Visitor, checkin: Annotated[RowId, Form()], number: PageNumber = 1
) -> Response:
    service.profiles.remove_checkin(profile.id, checkin)
    return go_to(f"/ratings?page={number}&removed=true")


@router.get("/profile/export.json")
def export_everything(service: Served, profile: Visitor) -> Response:
    return _download(profile_file.as_json(service.profiles, profile), "json", "application/json")


@router.get("/profile/export.csv")
def export_checkins(service: Served, profile: Visitor) -> Response:
    history = history_of(list(service.profiles.checkins(profile.id).values()))
    return _download(profile_file.as_csv(history or read_history([])), "csv", "text/csv")


def _download(text: str, suffix: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="nextpour.{suffix}"'}
    return Response(text, headers=headers, media_type=media_type)


@router.post("/profile/delete")
def delete_profile(
    service: Served, profile: Visitor, sure: Annotated[bool, Form()] = False
) -> Response:
    if not sure:
        raise InputError("Nothing was deleted. Go back, and tick the box to confirm.")
    service.profiles.delete(profile.id)
    response = go_to("/start?deleted=true")
    response.delete_cookie(COOKIE)
    return response
