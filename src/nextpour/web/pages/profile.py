"""A drinker's taste and data: seeing them, sharing, exporting and deleting them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from nextpour.errors import InputError, Message
from nextpour.reports.drinker import body
from nextpour.reports.pages import stylesheet
from nextpour.web.failures import refusal
from nextpour.web.invitations import is_invited
from nextpour.web.pages.visitor import MaybeVisitor, Visitor, forget, remember
from nextpour.web.profiles import file
from nextpour.web.rate_limits import charge
from nextpour.web.rendering import go_to, link_for_phones, page
from nextpour.web.service import Served

router = APIRouter()
Ticked = Annotated[bool, Form()]


@router.get("/taste")
def taste_page(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    if not (profile or is_invited(request)):
        return page(request, "uninvited")
    found = profile and service.profiles.taste(profile)
    return page(request, "taste", taste=found, body=found and body(found))


@router.get("/static/taste.css")
async def taste_styles() -> Response:
    return Response(stylesheet(), media_type="text/css")


@router.get("/profile")
def profile_page(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    if profile is None:
        return page(request, "no_profile" if is_invited(request) else "uninvited")
    return page(
        request,
        "profile",
        count=service.profiles.ratings.count(profile.id),
        renewed=request.query_params.get("said") == "renewed",
        uploads=service.profiles.changes.uploads(profile.id),
        **link_for_phones(request, f"/open#{request.state.token}"),
    )


@router.post("/profile/link")
def replace_link(
    request: Request, service: Served, profile: Visitor, sure: Ticked = False
) -> Response:
    if not sure:
        raise InputError("The link was not replaced.", "Tick the box to confirm.")
    request.state.token = service.profiles.store.new_token(profile.id)
    return remember(request, go_to("/profile", "link", said="renewed"))


@router.post("/profile/contribute")
def contribute(
    request: Request, service: Served, profile: Visitor, willing: Ticked = False
) -> Response:
    if willing:
        service.profiles.start_contributing(profile)
    else:
        charge(request, "deletions", bool(profile.site_user))
        service.profiles.stop_contributing(profile)
    return go_to("/profile", "contribute", said="saved")


@router.get("/open")
def ask_to_open(request: Request, _: MaybeVisitor) -> Response:
    """Opening takes a tap, or any page could move a drinker into a profile that it can read."""
    return page(request, "open")


@router.post("/open")
def open_profile(
    request: Request, service: Served, before: MaybeVisitor, link: Annotated[str, Form()] = ""
) -> Response:
    token = link.strip().rpartition("#")[2]
    if (opened := service.profiles.store.find(token)) is None:
        remedy = "It may have been replaced, or the profile deleted."
        return refusal(
            request, 404, Message("That link opens no profile.", remedy), default="/open"
        )
    response = forget(request, go_to("/")) if before and before.id != opened.id else go_to("/")
    request.state.token = token
    return remember(request, response)


@router.get("/profile/export.json")
def export_everything(service: Served, profile: Visitor) -> Response:
    checkins = list(service.profiles.ratings.all(profile.id).values())
    text = file.as_json(profile, checkins, service.profiles.all_places(profile))
    return _download(text, "json", "application/json")


@router.get("/profile/export.csv")
def export_checkins(service: Served, profile: Visitor) -> Response:
    text = file.as_csv(profile, service.profiles.ratings.standing(profile.id))
    return _download(text, "csv", "text/csv")


def _download(text: str, suffix: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="nextpour.{suffix}"'}
    return Response(text, headers=headers, media_type=media_type)


@router.post("/profile/delete")
def delete_profile(
    request: Request, service: Served, profile: Visitor, sure: Ticked = False
) -> Response:
    if not sure:
        raise InputError("Nothing was deleted.", "Tick the box to confirm.")
    charge(request, "deletions")
    service.profiles.delete(profile)
    service.held.drop(profile)
    return forget(request, go_to("/start", said="deleted"))
