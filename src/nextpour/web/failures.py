"""Every failure ends as one message, in its reader's terms: as JSON or as a page."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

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
from nextpour.site.model_file import UnloadedModelError
from nextpour.site.ratings import DeletedUserError
from nextpour.site.records import described
from nextpour.text import printable
from nextpour.web.held import Problem
from nextpour.web.rendering import came_from, for_page, go_back, page
from nextpour.web.service import service_of

_STATUSES = (
    (NotFoundError, 404),
    (UnloadedModelError, 409),
    (DeletedUserError, 410),
    (LimitError, 413),
    (InputError, 422),
    (MissingExtraError, 415),  # a photo, sent to a server with no OCR
    (OutputError, 507),
)
# The fields of the pages' forms that a person fills in.
_LABELS = {
    **dict.fromkeys(("abv", "max_abv"), "The strength"),
    **dict.fromkeys(("price", "max_price"), "The price"),
    **dict.fromkeys(("q", "want", "avoid", "text"), "What you typed"),
    **{name: f"The {name}" for name in ("name", "brewery", "style", "rating", "scale", "file")},
    "drinks": "The number of drinks",
    "budget": "The budget",
    "max_units": "The amount of alcohol",
    "pour": "The pour",
}
_BOUNDS = {
    "ge": "must be at least {:,g}",
    "le": "must be at most {:,g}",
    "max_length": "must be at most {:,} letters long",
}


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
    as_page = _wants_page(request)
    text = for_page(message) if as_page else message.worded(as_field)
    text = printable(text).encode(errors="replace").decode()
    response = (
        page(request, "failure", status, message=text)
        if as_page
        else JSONResponse({"detail": text}, status)
    )
    response.headers.update(headers or {})
    return response


def refusal(
    request: Request,
    status: int,
    message: Message,
    typed: Mapping[str, Any] | None = None,
    default: str | None = None,
) -> Response:
    """A form's failure is shown on the form's own page, which Back and reload can then fetch."""
    if not (request.method == "POST" and _wants_page(request) and (default or came_from(request))):
        return failure(request, status, message)
    problem = Problem(printable(for_page(message)), status, typed or {})
    return go_back(request, default or "/", problem=service_of(request).held.put(problem))


def _wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _in_plain_words(fault: Mapping[str, Any]) -> str:
    if (label := _LABELS.get(fault["loc"][-1])) is None:
        return "That link or form is incomplete or out of date. Open the page again."
    bounds = fault.get("ctx", {})
    for bound, wording in _BOUNDS.items():
        if bound in bounds:
            return f"{label} {wording.format(bounds[bound])}."
    number = fault["type"].startswith(("float", "int", "finite"))
    return f"{label} must be a number." if number else f"{label} is missing or cannot be read."


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(NextpourError)
    async def ours(request: Request, error: NextpourError) -> Response:
        return refusal(request, status_of(error), error.message)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return failure(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        if _wants_page(request):
            return refusal(request, 422, Message(_in_plain_words(error.errors()[0])))
        faults = ((fault["loc"][1:] or fault["loc"], fault["msg"]) for fault in error.errors())
        return failure(request, 422, described(faults))

    @app.exception_handler(ClientDisconnect)
    async def cut_off(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)  # which nobody reads, but a lost signal is no fault to log

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> Response:
        return failure(request, 500, "The server failed. Its log has the cause.")
