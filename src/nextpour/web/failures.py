"""Every failure ends as one message: JSON for the API, and a page for the app."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from nextpour.errors import (
    InputError,
    LimitError,
    MissingExtraError,
    NextpourError,
    NotFoundError,
    OutputError,
)
from nextpour.text import printable
from nextpour.web.pages.rendering import page

_STATUSES = (
    (NotFoundError, 404),
    (LimitError, 413),
    (InputError, 422),
    (MissingExtraError, 415),  # a photo, sent to a server with no OCR
    (OutputError, 507),
)
_PROBLEMS_SHOWN = 3


def status_of(error: NextpourError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)


def failure(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    message = printable(message).encode(errors="replace").decode()
    response: Response
    if "text/html" in request.headers.get("accept", ""):
        response = page(request, "failure", status, message=message)
    else:
        response = JSONResponse({"detail": message}, status)
    response.headers.update(headers or {})
    return response


def _describe(error: RequestValidationError) -> str:
    problems = (
        f"{'.'.join(map(str, problem['loc'][1:] or problem['loc']))}: {problem['msg']}."
        for problem in error.errors()[:_PROBLEMS_SHOWN]
    )
    return " ".join(problems)


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(NextpourError)
    async def ours(request: Request, error: NextpourError) -> Response:
        return failure(request, status_of(error), str(error))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return failure(request, 422, _describe(error))

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> Response:
        return failure(request, 500, "The server failed. Its log has the cause.")
