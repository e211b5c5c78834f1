"""The taste page."""

from fastapi import APIRouter, Request, Response

from nextpour.drinker.profile import taste
from nextpour.reports.drinker import body
from nextpour.reports.pages import stylesheet
from nextpour.web.pages.rendering import page
from nextpour.web.pages.visitor import Visitor
from nextpour.web.service import Served

router = APIRouter()


@router.get("/taste")
def taste_page(request: Request, service: Served, profile: Visitor) -> Response:
    history = service.site.visitor(service.profiles, profile).history
    found = taste(history) if history and history.rows["rating"].count() else None
    return page(request, "taste", profile=profile, taste=found, body=found and body(found))


@router.get("/static/taste.css")
async def taste_styles() -> Response:
    return Response(stylesheet(), media_type="text/css")
