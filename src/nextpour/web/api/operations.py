"""Health, metrics and the model."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nextpour.web.api.access import OPERATOR_ONLY
from nextpour.web.api.answers import Loaded, Problem, Status
from nextpour.web.service import Served
from nextpour.web.site import Site

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok")


@router.get("/readyz", responses={507: {"model": Problem, "description": "The database failed"}})
def readiness(service: Served) -> Status:
    """The model is loaded and warm, and the database is open to writes."""
    with service.database.writing():
        return Status(status="ready")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """Requests by route, status and time taken, and the process's memory, for Prometheus."""
    figures = generate_latest(request.app.state.registry)
    return PlainTextResponse(figures, media_type=CONTENT_TYPE_LATEST)


@router.get("/api/model", dependencies=OPERATOR_ONLY)
async def loaded_model(service: Served) -> Loaded:
    """The model in use, or null for the built-in prior."""
    return _loaded(service.site)


@router.post("/api/model/reload", dependencies=OPERATOR_ONLY)
async def reload_model(service: Served) -> Loaded:
    """Swap in what the `--model` file now holds. No request is dropped meanwhile.

    A file that cannot be loaded is refused, and the old model stays.
    """
    return _loaded(await service.reload_model())


def _loaded(site: Site) -> Loaded:
    return Loaded(model=site.model.summary() if site.model else None)
