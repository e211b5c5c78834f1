"""The three ways in: an export, a few styles, or the example."""

from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool

from nextpour.errors import NextpourError
from nextpour.reading.history import read_history
from nextpour.reading.tables import DateOrder, Hints, Upload
from nextpour.site.records import TopOfScale, Words
from nextpour.text import counted
from nextpour.web.checkins import checkins_of
from nextpour.web.failures import status_of
from nextpour.web.pages.menu import menu_page, received
from nextpour.web.pages.visitor import COOKIE, MaybeVisitor, drinker_of, ensure_profile, remember
from nextpour.web.profile_file import read_tastes
from nextpour.web.rendering import go_to, page
from nextpour.web.service import Served, Service

router = APIRouter()

_REMEDIES = {
    "column": "Fill in “Name column” or “Rating column” below, and upload it again.",
    "dates": "Choose under “Dates” below, and upload it again.",
    "encoding": "Save it as UTF-8, or fill in “Encoding” below, and upload it again.",
    "likes": "If you have no ratings, tap “Choose styles” below.",
    "scale": "Put the best possible rating under “Scale” below, and upload it again.",
}
_STYLES = {
    "IPA": "Hoppy and bitter",
    "Hazy IPA": "Juicy and soft",
    "Pale ale": "Easy and hoppy",
    "Lager": "Clean and crisp",
    "Wheat beer": "Banana and clove",
    "Amber ale": "Toffee and toast",
    "Porter": "Dark chocolate",
    "Stout": "Roasty and rich",
    "Belgian ale": "Spicy and strong",
    "Saison": "Dry and peppery",
    "Sour": "Tart and fruity",
    "Barleywine": "Sweet, warming",
    "Cider": "Dry to sweet",
}


@router.get("/")
def home(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    if profile is None:
        return start(request, profile)
    onward = go_to("/picks" if service.profiles.menu(profile.id) else "/menu")
    return remember(request, request.cookies[COOKIE], onward)  # so that the cookie outlives use


@router.get("/start")
def start(request: Request, profile: MaybeVisitor, deleted: bool = False) -> Response:
    return page(request, "start", offer_example=profile is None, deleted=deleted)


@router.post("/example")
def try_example(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    if profile:  # which the example must never overwrite
        return go_to("/")
    history, menu = (
        Upload(name, files("nextpour_examples").joinpath(name).read_bytes())
        for name in ("checkins.csv", "taplist.txt")
    )
    profiles = service.profiles
    made, token = profiles.create()
    profiles.import_checkins(made.id, checkins_of(read_history(history)))
    profiles.set_menu(made.id, service.site.read_menu(menu, drinker_of(service, made)))
    profiles.mark_as_example(made.id)
    return remember(request, token, go_to("/picks"))


@router.post("/history")
async def upload_history(
    request: Request,
    service: Served,
    file: UploadFile,
    dates: Annotated[DateOrder | None, Form()] = None,
    scale: Annotated[TopOfScale | None, Form()] = None,
    name_column: Annotated[Words, Form()] = "",
    rating_column: Annotated[Words, Form()] = "",
    encoding: Annotated[Words, Form()] = "",
) -> Response:
    named = {"name": name_column.strip(), "rating": rating_column.strip()}
    columns = {ours: theirs for ours, theirs in named.items() if theirs}
    hints = Hints(columns, scale, dates, encoding.strip() or None)
    upload = await received(file)
    return await service.long_job(lambda: _import(request, service, upload, hints))


def _import(request: Request, service: Service, upload: Upload, hints: Hints) -> Response:
    try:
        tastes = read_tastes(upload, hints)
    except NextpourError as error:
        context = {"problem": error.message, "remedies": _REMEDIES, "offer_example": False}
        return page(request, "start", status_of(error), **context)
    profile, token = ensure_profile(request, own_taste=True)
    new = service.profiles.import_checkins(profile.id, tastes.checkins)
    if tastes.likes or tastes.dislikes:
        service.profiles.set_styles(profile.id, tastes.likes, tastes.dislikes)
    said = f"Added {counted(new, 'check-in')} from {upload.name}."
    if known := len(tastes.checkins) - new:
        said += f" Already here: {known:,}."
    return remember(request, token, menu_page(request, profile, imported=said, notes=tastes.notes))


@router.get("/styles")
def styles(request: Request, profile: MaybeVisitor) -> Response:
    leanings: dict[str, str] = {}
    if profile:
        leanings |= dict.fromkeys(profile.likes.split(", "), "love")
        leanings |= dict.fromkeys(profile.dislikes.split(", "), "hate")
    rows = [(style, gist, leanings.get(style, "")) for style, gist in _STYLES.items()]
    return page(request, "styles", styles=rows)


@router.post("/styles")
async def save_styles(request: Request, service: Served) -> Response:
    async with request.form() as form:
        likes, dislikes = (
            ", ".join(style for style in _STYLES if form.get(style) == leaning)
            for leaning in ("love", "hate")
        )

    def save() -> Response:
        profile, token = ensure_profile(request, own_taste=True)
        service.profiles.set_styles(profile.id, likes, dislikes)
        return remember(request, token, go_to("/"))

    return await run_in_threadpool(save)
