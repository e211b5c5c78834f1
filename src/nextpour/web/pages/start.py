"""The ways in without an export: a few well-known beers, a few styles, or the example."""

from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from nextpour.picks.questions import next_question, well_known
from nextpour.reading.tables import NO_HINTS, Upload
from nextpour.web.addresses import url_of
from nextpour.web.invitations import is_invited
from nextpour.web.pages.visitor import InvitedVisitor, MaybeVisitor, ensure_profile, remember
from nextpour.web.profiles.file import read_file
from nextpour.web.profiles.places import Place
from nextpour.web.rendering import go_to, page
from nextpour.web.service import Served

router = APIRouter()

_ENOUGH = 5  # ratings, to start with
_SAME_MACHINE = {"127.0.0.1": "localhost", "localhost": "127.0.0.1"}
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
    onward = "/picks" if service.profiles.places.listing(profile.id) else "/menu"
    onward = "/table" if service.profiles.tables.of(profile.id) else onward
    return remember(request, go_to(onward))  # so that the cookie outlives use


@router.get("/start")
def start(request: Request, profile: MaybeVisitor) -> Response:
    if not (profile or is_invited(request)):
        return page(request, "uninvited")
    other = _SAME_MACHINE.get(request.url.hostname or "")
    return page(request, "start", other_name=other and url_of(other, request.url.port))


@router.post("/example")
def try_example(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    if profile:  # which the example must never overwrite
        return go_to("/")
    history, menu = (
        Upload(name, files("nextpour_examples").joinpath(name).read_bytes())
        for name in ("checkins.csv", "taplist.txt")
    )
    profiles, profile = service.profiles, ensure_profile(request, None)
    profiles.add_file(profile, read_file(history, NO_HINTS, 5), history.name)
    read = service.site.read_menu(menu, profiles.drinker(profiles.store.get(profile.id)))
    profiles.places.save(profile.id, Place("The example bar").refreshed(read))
    profiles.store.mark_as_example(profile.id)
    return remember(request, go_to("/picks"))


@router.get("/welcome")
def first_ratings(
    request: Request,
    service: Served,
    profile: InvitedVisitor,
    skip: Annotated[tuple[int, ...], Query(max_length=100)] = (),
) -> Response:
    drinker = service.profiles.drinker(None if profile and profile.example else profile)
    beers = well_known(drinker)
    asked = next_question(drinker, beers, skip)
    return page(
        request,
        "welcome",
        beer=None if asked is None else beers.records[asked],
        skip=[*skip, asked],
        scale=drinker.scale,
        count=int(drinker.beers.rated.sum()),
        enough=_ENOUGH,
    )


@router.get("/styles")
def styles(request: Request, profile: InvitedVisitor) -> Response:
    leanings: dict[str, str] = {}
    if profile:
        leanings |= dict.fromkeys(profile.likes.split(", "), "love")
        leanings |= dict.fromkeys(profile.dislikes.split(", "), "hate")
    rows = [(style, gist, leanings.get(style, "")) for style, gist in _STYLES.items()]
    return page(request, "styles", styles=rows)


@router.post("/styles")
async def save_styles(request: Request, service: Served, profile: MaybeVisitor) -> Response:
    async with request.form() as form:
        likes, dislikes = (
            ", ".join(style for style in _STYLES if form.get(style) == leaning)
            for leaning in ("love", "hate")
        )

    def save() -> Response:
        own = ensure_profile(request, profile, own_taste=True)
        service.profiles.store.update(own.id, likes=likes, dislikes=dislikes)
        return remember(request, go_to("/"))

    return await run_in_threadpool(save)
