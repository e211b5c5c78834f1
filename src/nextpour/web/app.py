"""The application: its routes, and what stands in front of them."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.formparsers import MultiPartParser

from nextpour.site.site import Site
from nextpour.web import api, invitations, schedule
from nextpour.web.addresses import is_loopback
from nextpour.web.failures import handle_failures
from nextpour.web.middleware import Guards, Metrics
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
from nextpour.web.profiles.quota import QUOTA
from nextpour.web.rate_limits import RateLimits
from nextpour.web.rendering import page
from nextpour.web.schemas import Problem
from nextpour.web.service import KEY_VARIABLE, MAX_UPLOAD, Service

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
    site = Site(model, db)
    site.warm_up()
    exposed = bool(allow_host) or not is_loopback(host)
    service = Service(site, key, host, quota=QUOTA if exposed else None, invite=invite)
    # An export names places and friends, so it stays off the disk. It is read whole in any case.
    MultiPartParser.spool_max_size = MAX_UPLOAD

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = schedule.start(service, exposed, retrain_every)
        with site:
            yield
            for task in tasks:
                task.cancel()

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
    if exposed:
        app.add_middleware(RateLimits)
    app.add_middleware(Guards, hosts=[host, *allow_host])
    app.add_middleware(Metrics, registry=app.state.registry)
    return app


def _reference(request: Request) -> Response:
    return page(request, "reference")
