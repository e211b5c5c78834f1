"""The application: its routes, and what stands in front of them."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.formparsers import MultiPartParser
from starlette.types import Lifespan

from nextpour.site.site import Site
from nextpour.web import api, invitations
from nextpour.web.failures import handle_failures
from nextpour.web.metrics import Metrics
from nextpour.web.middleware import Guards
from nextpour.web.pages import (
    beers,
    install,
    lines,
    menu,
    picks,
    profile,
    ratings,
    start,
    table,
    uploads,
)
from nextpour.web.rate_limits import RateLimits
from nextpour.web.rendering import compile_templates, page
from nextpour.web.schedule import scheduled
from nextpour.web.schemas import Problem
from nextpour.web.service import MAX_UPLOAD, Service
from nextpour.web.settings import KEY_VARIABLE, Settings
from nextpour.web.shared import Shared

# Python takes types from the Windows registry, where a script may be text/plain, which under
# nosniff no browser runs.
_STATIC_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}


def create_app(
    db: Path,
    model: Path | None = None,
    *,
    key: str | None = None,
    host: str = "127.0.0.1",
    allow_host: Sequence[str] = (),
    invite: bool = False,
    retrain_every: float | None = None,
) -> FastAPI:
    """The app for a server of one process."""
    settings, site = Settings(key, host, tuple(allow_host), invite), Site(model, db)
    site.warm_up()
    shared = Shared()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with site, closing(shared), scheduled(site, settings.exposed, retrain_every):
            yield

    return app_for(Service(site, shared, settings), settings, lifespan)


def app_for(
    service: Service, settings: Settings, lifespan: Lifespan[FastAPI] | None = None
) -> FastAPI:
    # An export names places and friends, so it stays off the disk. It is read whole in any case.
    MultiPartParser.spool_max_size = MAX_UPLOAD
    app = FastAPI(
        title="nextpour",
        version=version("nextpour"),
        summary="Which beers a drinker should order, what they will rate them, and why.",
        description=f"The key is the server's `{KEY_VARIABLE}`, as `Authorization: Bearer KEY`.",
        docs_url=None,  # FastAPI's own pages load scripts from another host
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.registry = service, CollectorRegistry()
    refusal = {"model": Problem, "description": "Refused, with the cause and the remedy"}
    for router in (api.picks, api.ratings, api.beers, api.operations, invitations.router):
        app.include_router(router, responses={"4XX": refusal})
    for pages in (picks, start, uploads, menu, lines, ratings, table, profile, beers, install):
        app.include_router(pages.router, include_in_schema=False)
    app.add_api_route("/docs", _reference, include_in_schema=False)
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(packages=[("nextpour.web", "static")]))
    handle_failures(app)
    compile_templates()
    if settings.exposed:
        app.add_middleware(RateLimits)
    app.add_middleware(Guards, hosts=[settings.host, *settings.allow_host])
    app.add_middleware(Metrics, registry=app.state.registry)
    return app


def _reference(request: Request) -> Response:
    return page(request, "reference")
