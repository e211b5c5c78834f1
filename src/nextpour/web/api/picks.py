"""What to drink: picks from a menu, recommendations from the catalogue, and predictions."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.wishes import read_wishes
from nextpour.picks.ranking import rank
from nextpour.picks.results import Picks
from nextpour.reading.history import read_history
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
from nextpour.web.service import Served, service_of
from nextpour.web.site import Site

router = APIRouter(tags=["Picks"])


@router.post("/api/pick", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL)
async def pick(request: Request, asked: PickRequest) -> Response:
    """The best drinks on a tap list, as `nextpour pick --json` gives them. Nothing is stored."""
    site = await _admit(request, asked)
    return await service_of(request).short_job(
        lambda: _answer(lambda: _pick(site, asked, asked.menu, asked.top))
    )


@router.post("/api/pick/file", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL | FILE_BODY)
async def pick_from_file(request: Request, asked: Annotated[PickFileRequest, Query()]) -> Response:
    """The same, where the body is the tap list's file or photo."""
    site = await _admit(request, asked)
    menu = Upload("The tap list", await request.body())
    return await service_of(request).long_job(
        lambda: _answer(lambda: _pick(site, asked, menu, asked.top))
    )


@router.post("/api/recommend", response_model=answers.Picks, openapi_extra=KEY_OPTIONAL)
async def recommend(request: Request, asked: RecommendRequest) -> Response:
    """The best beers in stock that the drinker has not had. Nothing is stored."""
    site = await _admit(request, asked)

    def best() -> Picks:
        stock = site.cellar().stock(site.store.out_of_stock(), asked.among)
        drinker, at = _drinker(site, asked), parse_moment(asked.at)
        return recommend_to(drinker, stock, at=at, top=asked.top, filters=asked.filters())

    return await service_of(request).short_job(lambda: _answer(best))


@router.post("/api/predict", dependencies=OPERATOR_ONLY, response_model=list[answers.Prediction])
def predict(service: Served, pairs: OneOrMany[Pair]) -> Response:
    """A predicted rating and its 80% interval for each pair, in their order.

    An unknown user or beer gets a general answer, and `fallback` says so.
    """
    moment = cache(parse_moment)
    timed = [(pair.user, pair.beer, moment(pair.time)) for pair in pairs]
    return _json(predictions.predict(service.site, timed))


async def _admit(request: Request, asked: Asking) -> Site:
    if asked.user is not None:
        await require_key(request)
    return service_of(request).site


def _pick(site: Site, asked: Asking, source: str | Rows | Upload, top: int | None) -> Picks:
    drinker = _drinker(site, asked)
    own = drinker.matchers[:1] if drinker.history and asked.user is None else []
    menu = site.menu(source, own)
    return rank(drinker, menu, at=parse_moment(asked.at), top=top, filters=asked.filters())


def _drinker(site: Site, asked: Asking) -> Drinker:
    if isinstance(asked, AskingWithHistory) and asked.history:
        history = read_history(asked.history, Hints(scale=asked.scale, dates=asked.dates))
        return learn(history, model=site.model, likes=asked.likes, dislikes=asked.dislikes)
    drinker = site.stranger() if asked.user is None else site.user(asked.user)
    wishes = read_wishes(asked.likes, asked.dislikes, site.model)
    return replace(drinker, wishes=wishes) if wishes else drinker


def _answer(choose: Callable[[], Picks]) -> Response:
    with collecting_notices() as notices:
        picks = choose()
    return _json(replace(picks, notes=[*notices, *picks.notes]).as_json())


def _json(answer: object) -> Response:
    """Encoded in the worker's thread, and not checked again on the event loop."""
    return Response(to_json(answer), media_type="application/json")
