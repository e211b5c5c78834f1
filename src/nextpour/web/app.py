"""The application: its routes, and what stands in front of them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry

from nextpour.web.api import beers, operations, picks, ratings, reference
from nextpour.web.api.answers import Problem
from nextpour.web.failures import handle_failures
from nextpour.web.guards import Guards
from nextpour.web.metrics import Metrics
from nextpour.web.pages import catalogue, menu, order, profile, start, taste
from nextpour.web.service import Service


def create_app(
    db: Path,
    model: Path | None = None,
    *,
    key: str | None = None,
    host: str = "127.0.0.1",
    allow_host: Sequence[str] = (),
) -> FastAPI:
    service = Service(db, model, key, host)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.database.close()

    app = FastAPI(
        title="nextpour",
        version=version("nextpour"),
        summary="Which beers a drinker should order, what they will rate them, and why.",
        docs_url=None,  # FastAPI's own pages load scripts from another host
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.registry = service, CollectorRegistry()
    refusal = {"model": Problem, "description": "Refused, with the cause and the remedy"}
    for api in (picks, ratings, beers, operations):
        app.include_router(api.router, responses={"4XX": refusal})
    for pages in (order, start, menu, taste, profile, catalogue, reference):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("nextpour.web", "static")]))
    handle_failures(app)
    app.add_middleware(Guards, hosts=[host, *allow_host])
    app.add_middleware(Metrics, registry=app.state.registry)
    return app
