"""Every failure ends as one message, in its reader's terms: as JSON or as a page."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from nextpour.errors import (
    InputError,
    LimitError,
    Message,
    MissingExtraError,
    NextpourError,
    NotFoundError,
    Option,
    OutputError,
)
from nextpour.site.ratings import DeletedUserError
from nextpour.site.records import described
from nextpour.text import printable
from nextpour.web.rendering import for_page, page

_STATUSES = (
    (NotFoundError, 404),
    (DeletedUserError, 410),
    (LimitError, 413),
    (InputError, 422),
    (MissingExtraError, 415),  # a photo, sent to a server with no OCR
    (OutputError, 507),
)


def as_field(option: Option) -> str:
    """An option as the API takes it, in a body or a query."""
    value = option.value
    if isinstance(value, Mapping):
        value = ", ".join(f"{ours}={theirs}" for ours, theirs in value.items())
    return f"the field `{option.name}`" + ("" if value in (None, True) else f" ({value})")


def status_of(error: NextpourError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)


def failure(
    request: Request, status: int, said: Message | str, headers: Mapping[str, str] | None = None
) -> Response:
    message = Message(said) if isinstance(said, str) else said
    as_page = "text/html" in request.headers.get("accept", "")
    text = for_page(message) if as_page else message.worded(as_field)
    text = printable(text).encode(errors="replace").decode()
    response = (
        page(request, "failure", status, message=text)
        if as_page
        else JSONResponse({"detail": text}, status)
    )
    response.headers.update(headers or {})
    return response


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(NextpourError)
    async def ours(request: Request, error: NextpourError) -> Response:
        return failure(request, status_of(error), error.message)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = ((fault["loc"][1:] or fault["loc"], fault["msg"]) for fault in error.errors())
        return failure(request, 422, described(faults))

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> Response:
        return failure(request, 500, "The server failed. Its log has the cause.")
