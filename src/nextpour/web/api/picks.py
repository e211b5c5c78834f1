"""What to drink: picks from a menu, recommendations from the catalogue, and predictions."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.wishes import read_wishes
from nextpour.picks.ranking import rank
from nextpour.picks.results import Picks
from nextpour.reading.tables import Hints, Upload
from nextpour.reading.times import parse_moment
from nextpour.recommendations.one import recommend_to
from nextpour.web import predictions
from nextpour.web.api import answers
from nextpour.web.api.access import KEY_OPTIONAL, OPERATOR_ONLY, require_key
from nextpour.web.api.bodies import (
    FILE_BODY,
    Asking,
    AskingWithHistory,
    OneOrMany,
    Pair,
    PickFileRequest,
    PickRequest,
    RecommendRequest,
    Rows,
)
from nextpour.web.notices import collecting_notices
from nextpour.web.service import Served, Service, service_of
from nextpour.web.site import Site

router = APIRouter(tags=["Picks"])


@router.post("/api/pick", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL)
async def pick(request: Request, asked: PickRequest) -> Response:
    """The best drinks on a tap list, as `nextpour pick --json` gives them. Nothing is stored."""
    service, site = await _admit(request, asked)

    answer = partial(_pick, site, asked, asked.menu, asked.top)
    if asked.user is not None:
        answer = partial(site.recent_answer, asked.user, await request.body(), answer)
    return _json(await service.short_job(answer))


@router.post("/api/pick/file", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL | FILE_BODY)
async def pick_from_file(request: Request, asked: Annotated[PickFileRequest, Query()]) -> Response:
    """The same, where the body is the tap list's file or photo."""
    service, site = await _admit(request, asked)
    menu = Upload("The tap list", await request.body())
    return _json(await service.long_job(partial(_pick, site, asked, menu, asked.top)))


@router.post("/api/recommend", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL)
async def recommend(request: Request, asked: RecommendRequest) -> Response:
    """The best beers in stock that the drinker has not had. Nothing is stored."""
    service, site = await _admit(request, asked)
    return _json(await service.short_job(partial(_recommend, site, asked)))


@router.post("/api/predict", dependencies=OPERATOR_ONLY, response_model=list[answers.Prediction])
def predict(service: Served, pairs: OneOrMany[Pair]) -> Response:
    """A predicted rating and its 80% interval for each pair, in their order.

    An unknown user or beer gets a general answer, and `fallback` says so.
    """
    now = parse_moment(None)
    timed = [(pair.user, pair.beer, parse_moment(pair.time or now)) for pair in pairs]
    return _json(to_json(predictions.predict(service.site, timed)))


async def _admit(request: Request, asked: Asking) -> tuple[Service, Site]:
    if asked.user is not None:
        await require_key(request)
    service = service_of(request)
    return service, service.site


def _pick(site: Site, asked: Asking, source: str | Rows | Upload, top: int | None) -> bytes:
    with collecting_notices() as notices:
        drinker = _drinker(site, asked)
        own = drinker.matchers[:1] if drinker.history and asked.user is None else []
        menu, at = site.menu(source, own), parse_moment(asked.at)
        return _encoded(rank(drinker, menu, at=at, top=top, filters=asked.filters()), notices)


def _recommend(site: Site, asked: RecommendRequest) -> bytes:
    with collecting_notices() as notices:
        stock = site.cellar().stock(site.store.out_of_stock(), asked.among)
        drinker, at = _drinker(site, asked), parse_moment(asked.at)
        best = recommend_to(drinker, stock, at=at, top=asked.top, filters=asked.filters())
        return _encoded(best, notices)


def _drinker(site: Site, asked: Asking) -> Drinker:
    if isinstance(asked, AskingWithHistory) and asked.history:
        history = site.given_history(asked.history, Hints(scale=asked.scale, dates=asked.dates))
        return learn(history, model=site.model, likes=asked.likes, dislikes=asked.dislikes)
    drinker = site.stranger() if asked.user is None else site.user(asked.user)
    wishes = read_wishes(asked.likes, asked.dislikes, site.model)
    return replace(drinker, wishes=wishes) if wishes else drinker


def _encoded(picks: Picks, notices: list[str]) -> bytes:
    """Done in the worker's thread, which spares the event loop a long answer."""
    return to_json(replace(picks, notes=[*notices, *picks.notes]).as_json())


def _json(encoded: bytes) -> Response:
    return Response(encoded, media_type="application/json")
