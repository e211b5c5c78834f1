"""What lets a phone install the app, and open it with no signal."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response

from nextpour.web.rendering import page

router = APIRouter()


@router.get("/worker.js")
def service_worker() -> Response:
    """A worker serves only the paths below its own, so it cannot be under /static."""
    script = files("nextpour.web").joinpath("static/worker.js").read_bytes()
    return Response(script, media_type="text/javascript")


@router.get("/offline")
def offline(request: Request) -> Response:
    return page(request, "offline")
