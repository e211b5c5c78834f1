"""The JSON API. Each route parses its request, calls the Site, and shows the answer."""

import time
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from os import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json

from nextpour.errors import InputError, OutputError
from nextpour.output import TableFormat
from nextpour.picks.results import Picks
from nextpour.picks.similar import SimilarBy
from nextpour.reading.tables import Upload
from nextpour.site.records import Beer, Id, Pair, Rating, Stored, Words
from nextpour.site.site import Site
from nextpour.web import schemas
from nextpour.web.failures import as_field
from nextpour.web.photos import scanned
from nextpour.web.rate_limits import charge_for_photos
from nextpour.web.schemas import OneOrMany, Top
from nextpour.web.service import (
    OPERATOR_ONLY,
    IsStranger,
    Served,
    has_key,
    require_key,
    service_of,
)

picks = APIRouter(tags=["Picks"])
ratings = APIRouter(tags=["Ratings and users"], dependencies=OPERATOR_ONLY)
beers = APIRouter(tags=["Beers"])
operations = APIRouter(tags=["Operations"])

# For the spec of a route that answers with or without the key, and of one whose body is a file.
_KEY_OPTIONAL: dict[str, Any] = {"security": [{}, {"key": []}]}
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
}


def tap_list(content: str | bytes) -> Upload:
    """What a request holds is never taken for a path or an address."""
    label = "The tap list"
    return Upload.of_text(label, content) if isinstance(content, str) else Upload(label, content)


def _with_menu(asked: schemas.AtTheBar) -> dict[str, Any]:
    return dict(asked) | ({"menu": tap_list(asked.menu)} if isinstance(asked.menu, str) else {})


@picks.post("/api/pick", response_model=schemas.Picks, openapi_extra=_KEY_OPTIONAL)
async def pick(request: Request, asked: schemas.PickRequest) -> Response:
    """The best drinks on a tap list, as `nextpour pick --json` gives them. Nothing is stored."""
    service = service_of(request)
    answer = await _admitted(request, service.site.pick, _with_menu(asked))
    if (user := asked.user) is None:
        return _json(await service.short_job(answer))
    question = sha256(await request.body()).digest()

    def recent() -> bytes:
        """A page asks the same again and again. An answer stands a minute at most."""
        version = service.site.revision(user), time.time() // 60
        return service.answers.get(question, version, answer)

    return _json(await service.short_job(recent))


@picks.post(
    "/api/pick/file", response_model=schemas.Picks, openapi_extra=_KEY_OPTIONAL | _FILE_BODY
)
async def pick_from_file(
    request: Request, service: Served, asked: Annotated[schemas.PickFileRequest, Query()]
) -> Response:
    """The same, where the body is the tap list's file: text, a table, HTML, PDF or a photo."""
    answer = await _admitted(request, service.site.pick, asked.keywords())
    [menu], _ = await scanned(request, [tap_list(await request.body())])
    return _json(await service.long_job(partial(answer, menu)))


@picks.post("/api/share", response_model=schemas.Shared, openapi_extra=_KEY_OPTIONAL)
async def share(request: Request, service: Served, asked: schemas.ShareRequest) -> Response:
    """One drink for two to eight people, as `nextpour share --json` gives it. Nothing is stored."""
    answer = await _admitted(request, service.site.share, _with_menu(asked))
    return _json(await service.long_job(answer))


@picks.post("/api/plan", response_model=schemas.Plan, openapi_extra=_KEY_OPTIONAL)
async def plan(request: Request, service: Served, asked: schemas.PlanRequest) -> Response:
    """Several drinks within a budget, as `nextpour plan --json` gives them. Nothing is stored."""
    answer = await _admitted(request, service.site.plan, _with_menu(asked))
    return _json(await service.long_job(answer))


@picks.post(
    "/api/recommend",
    response_model=schemas.Picks | list[schemas.Recommended],
    openapi_extra=_KEY_OPTIONAL,
)
async def recommend(request: Request, service: Served, asked: schemas.RecommendRequest) -> Response:
    """The beers in stock that the drinker is likeliest to try and like. Nothing is stored."""
    if asked.everyone or isinstance(asked.user, list):
        await require_key(request)
        return await _table(service, partial(service.site.recommend, **asked.keywords()))
    answer = await _admitted(request, service.site.recommend, asked.keywords())
    return _json(await service.short_job(answer))


@beers.post("/api/stock", dependencies=OPERATOR_ONLY, response_model=list[schemas.ToStock])
async def what_to_stock(service: Served, asked: schemas.StockRequest) -> Response:
    """The beers not in stock, by how many customers each would newly please. Nothing is stored."""
    return await _table(service, partial(service.site.stock, **dict(asked)))


async def _table(service: Served, work: Callable[[], pl.DataFrame]) -> Response:
    return _json(await service.long_job(lambda: work().write_json().encode()))


@picks.post("/api/predict", dependencies=OPERATOR_ONLY, response_model=list[schemas.Prediction])
def predict(service: Served, pairs: OneOrMany[Pair]) -> Response:
    """A predicted rating and its 80% interval for each pair, in their order.

    An unknown user or beer gets a general answer, and `fallback` says so.
    """
    return _json(service.site.predict(pairs).write_json().encode())


async def _admitted(
    request: Request, method: Callable[..., Picks], options: dict[str, Any]
) -> Callable[..., bytes]:
    """The call for a worker's thread. It encodes too, which spares the event loop."""
    if options["user"] is not None:
        await require_key(request)
    public = options["user"] is None and not await has_key(request)

    def answer(*menu: Upload) -> bytes:
        given = (*menu, options.get("menu"))
        charge_for_photos(request, [one for one in given if isinstance(one, Upload)])
        return to_json(method(*menu, **options, public=public).as_json(as_field))

    return answer


def _json(encoded: bytes) -> Response:
    return Response(encoded, media_type="application/json")


def _shown(result: Stored) -> schemas.Stored:
    return schemas.Stored(stored=result.stored, notes=[n.worded(as_field) for n in result.notes])


@ratings.post("/api/ratings")
def add_ratings(service: Served, given: OneOrMany[Rating]) -> schemas.Stored:
    """Add a rating, or a list of them. Of one user's ratings of one beer, the latest stands.

    A row with no rating, such as an order line, counts as had. Rows are on the disk before the
    answer is sent, and count in the user's next answer.
    """
    return _shown(service.site.add_ratings(given))


@ratings.post("/api/ratings/file", openapi_extra=_FILE_BODY)
async def import_ratings(
    request: Request, service: Served, asked: Annotated[schemas.ImportRequest, Query()]
) -> schemas.Stored:
    """Add the ratings in a file of any form that `train` reads, and any new beers it describes."""
    file = Upload("The file", await request.body())
    work = partial(service.site.import_ratings, file, **asked.keywords())
    return _shown(await service.long_job(work))


@ratings.post("/api/ratings/delete")
def delete_ratings(service: Served, pairs: OneOrMany[Pair]) -> schemas.Stored:
    """Delete a rating, or a list of them, whether posted or learned by the model."""
    return _shown(service.site.delete_ratings(pairs))


def _nameless_file() -> Iterator[IO[bytes]]:
    """The system takes it back even if the server is killed."""
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        raise OutputError(f"Cannot write the export: {error.strerror or error}.") from error


@ratings.get("/api/ratings/export", response_class=StreamingResponse)
async def export_ratings(
    service: Served,
    file: Annotated[IO[bytes], Depends(_nameless_file)],
    format: TableFormat = "csv",
    only_posted: bool = False,
) -> StreamingResponse:
    """All ratings as they stand. To retrain, take Parquet, which carries the rest of the model."""
    export = partial(service.site.export, file, format=format, only_posted=only_posted)
    await service.long_job(export)
    headers = {
        "Content-Length": str(file.seek(0, SEEK_END)),
        "Content-Disposition": f'attachment; filename="ratings.{format}"',
    }
    file.seek(0)
    blocks = iter(partial(file.read, 2**20), b"")
    return StreamingResponse(blocks, headers=headers, media_type=_MEDIA_TYPES[format])


@ratings.get("/api/ratings", response_model=list[schemas.UserRating])
def user_ratings(service: Served, user: Id) -> Any:
    """One user's ratings as they stand."""
    return service.site.ratings(user).to_dicts()


@ratings.get("/api/users/similar", response_model=list[schemas.SimilarUser])
def similar_users(service: Served, user: Id, top: Top = 10) -> Any:
    """The most alike reviewers, as of the last training."""
    return service.site.similar(user=user, top=top).to_dicts()


@ratings.delete("/api/users", status_code=204)
def delete_user(service: Served, user: Id) -> None:
    """Delete a user for good, from the database and from the model's file."""
    service.site.delete_user(user)


@beers.get("/api/beers/search", response_model=list[schemas.Listed], openapi_extra=_KEY_OPTIONAL)
def search_beers(service: Served, public: IsStranger, q: Words = "", top: Top = 10) -> Any:
    """Beers by the words of their name and brewery. With no words, the most rated."""
    return service.site.search(q, top=top, public=public).to_dicts()


@beers.get("/api/beers", response_model=schemas.BeerDetails, openapi_extra=_KEY_OPTIONAL)
def beer_details(service: Served, public: IsStranger, beer: Id) -> Any:
    """One beer, with its flavour family and tasting notes if the model learned from text."""
    return service.site.beer(beer, public=public)


@beers.get(
    "/api/beers/similar", response_model=list[schemas.SimilarBeer], openapi_extra=_KEY_OPTIONAL
)
async def similar_beers(
    request: Request,
    service: Served,
    public: IsStranger,
    beer: Id | None = None,
    all: bool = False,
    by: SimilarBy = "likeness",
    top: Top = 10,
) -> Any:
    """The beers in stock that are most like this one, or most had with it, as of training.

    `all` gives a list for every beer, and needs the key.
    """
    work = partial(service.site.similar, beer, all=all, by=by, top=top, public=public)
    if all:
        await require_key(request)
        return await _table(service, work)
    return (await service.short_job(work)).to_dicts()


@beers.post("/api/beers", dependencies=OPERATOR_ONLY)
def add_beers(service: Served, given: OneOrMany[Beer]) -> schemas.Stored:
    """Add or correct a beer, or a list of them. Only the details given change, and at once."""
    return _shown(service.site.add_beers(given))


@beers.delete("/api/beers", dependencies=OPERATOR_ONLY, status_code=204)
def remove_beer(service: Served, beer: Id) -> None:
    """Take a beer out of the catalogue. Its ratings stay, and adding it again brings it back."""
    service.site.remove_beer(beer)


@beers.post("/api/beers/stock", dependencies=OPERATOR_ONLY)
def set_stock(service: Served, stock: schemas.Stock) -> schemas.Stored:
    """Mark beers as out of stock, or as back in. Those out of stock are never recommended."""
    return _shown(service.site.set_stock(stock.beers, in_stock=stock.in_stock))


@operations.get("/healthz")
async def health() -> schemas.Status:
    """The process is alive."""
    return schemas.Status(status="ok")


@operations.get(
    "/readyz", responses={507: {"model": schemas.Problem, "description": "The disk takes no write"}}
)
def readiness(service: Served) -> schemas.Status:
    """The model is loaded and warm, and the disk takes writes."""
    service.site.check_writable()
    return schemas.Status(status="ready")


@operations.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """Requests by route, status and time taken, and the process's memory, for Prometheus."""
    figures = generate_latest(request.app.state.registry)
    return PlainTextResponse(figures, media_type=CONTENT_TYPE_LATEST)


@operations.get("/api/model", dependencies=OPERATOR_ONLY)
def loaded_model(service: Served) -> schemas.Loaded:
    """The model in use, or null for the built-in prior.

    `erasing` is true while a deletion is still being cleared from the disk.
    """
    return _loaded(service.site)


@operations.post("/api/model/reload", dependencies=OPERATOR_ONLY)
async def reload_model(service: Served) -> schemas.Loaded:
    """Swap in what the model's file now holds. No request is dropped meanwhile.

    A file that cannot be loaded is refused, and the old model stays.
    """
    await service.model_job(service.site.reload)
    return _loaded(service.site)


@operations.post("/api/model/retrain", dependencies=OPERATOR_ONLY)
async def retrain_model(service: Served, force: bool = False) -> schemas.Retrained:
    """Train on the ratings as they stand, save the model to its file, and swap it in.

    The old model stays if it does better on recent ratings, unless `force` is given.
    """
    if service.site.model_path is None:
        raise InputError("The server was started with no model.", "Train one on an export first.")
    try:
        swapped, trial = await service.model_job(
            partial(service.site.retrain_unless_worse, force=force)
        )
    except CancelledError:  # training outlasts the seconds for which a stopping server waits
        raise HTTPException(503, "The server is stopping. Retrain once it is back.") from None
    shown = schemas.Trial(**trial._asdict()) if trial else None
    return schemas.Retrained(**dict(_loaded(service.site)), swapped=swapped, trial=shown)


def _loaded(site: Site) -> schemas.Loaded:
    return schemas.Loaded(model=site.model.summary() if site.model else None, erasing=site.erasing)
