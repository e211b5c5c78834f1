"""Uploading ratings: asking what the file leaves unclear, and showing what it will add."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel

from nextpour.drinker.stars import FIVE_STARS
from nextpour.errors import InputError, Message, NextpourError
from nextpour.reading.formats import open_table
from nextpour.reading.tables import DateOrder, Hints, Upload
from nextpour.site.records import TopOfScale, Words
from nextpour.text import printable
from nextpour.web.failures import refusal, status_of
from nextpour.web.held import Files
from nextpour.web.pages.visitor import MaybeVisitor, ensure_profile, remember
from nextpour.web.profiles.file import Contents, read_file
from nextpour.web.profiles.store import Profile
from nextpour.web.rendering import BLANK_IS_NONE, go_to, page
from nextpour.web.service import Served, service_of

router = APIRouter()
_QUESTIONS = ("column", "dates", "encoding", "scale")  # the options that a page can ask for


class Answers(BaseModel):
    """What the visitor says about a file."""

    dates: Annotated[DateOrder | None, BLANK_IS_NONE] = None
    scale: Annotated[TopOfScale | None, BLANK_IS_NONE] = None
    name_column: Words = ""
    rating_column: Words = ""
    encoding: Words = ""

    def hints(self) -> Hints:
        named = {"name": self.name_column, "rating": self.rating_column}
        columns = {ours: theirs for ours, theirs in named.items() if theirs}
        return Hints(columns or None, self.scale, self.dates, self.encoding or None)


class Consent(Answers):
    keep_tastes: bool = False


async def received(file: UploadFile) -> Upload:
    return Upload(printable(file.filename or "The file")[:100], await file.read())


def asked_in(messages: Sequence[Message]) -> set[str]:
    return {one.option.name for one in messages if one.option}.intersection(_QUESTIONS)


def headings_of(upload: Upload, answers: Answers) -> Sequence[str]:
    with suppress(NextpourError):
        return open_table(upload, Hints(encoding=answers.encoding or None)).grid.header
    return ()


@router.post("/history")
async def upload(
    request: Request, service: Served, file: UploadFile, who: MaybeVisitor
) -> Response:
    """A first file that raises no question is added at once, since nothing can clash with it."""
    given = await received(file)

    def take() -> Response:
        own = _own(who)
        try:
            if not (
                own and (service.profiles.ratings.has_any(own.id) or own.likes or own.dislikes)
            ):
                contents = _read(request, who, given, Answers())
                if not contents.notes:
                    return _add(request, who, contents, given.name)
        except NextpourError as error:
            if not asked_in([error.message]):
                return refusal(request, status_of(error), error.message, default="/start")
        return go_to(f"/upload/{service.held.put(Files([given]), who)}")

    return await service.long_job(take)


@router.get("/upload/{key}")
async def review(
    request: Request,
    service: Served,
    who: MaybeVisitor,
    key: str,
    said: Annotated[Answers, Query()],
) -> Response:
    def show() -> Response:
        given = service.held.files(key).uploads[0]
        context = {"file": given.name, "answers": said, "headings": headings_of(given, said)}
        try:
            contents = _read(request, who, given, said)
        except InputError as error:
            asked = asked_in([error.message])
            return page(request, "question", 422, **context, question=error.message, asked=asked)
        found = service.profiles.preview(_own(who), contents)
        asked = asked_in(contents.notes) | ({"scale"} if contents.scale else set())
        return page(request, "upload", **context, contents=contents, found=found, asked=asked)

    return await service.long_job(show)


@router.post("/upload/{key}")
async def accept(
    request: Request, service: Served, who: MaybeVisitor, key: str, said: Annotated[Consent, Form()]
) -> Response:
    def add() -> Response:
        given = service.held.files(key).uploads[0]
        contents = _read(request, who, given, said)
        contents = contents._replace(tastes={}) if said.keep_tastes else contents
        return _add(request, who, contents, given.name, key)

    return await service.long_job(add)


def _own(profile: Profile | None) -> Profile | None:
    return None if profile and profile.example else profile


def _read(request: Request, profile: Profile | None, given: Upload, said: Answers) -> Contents:
    ratings, own = service_of(request).profiles.ratings, _own(profile)
    return read_file(given, said.hints(), ratings.usual_scale(own.id) if own else FIVE_STARS.high)


def _add(
    request: Request, profile: Profile | None, contents: Contents, name: str, key: str = ""
) -> Response:
    profiles, profile = service_of(request).profiles, ensure_profile(request, profile, True)
    if key:
        service_of(request).held.own(key, profile)
    change = profiles.add_file(profile, contents, name)
    profiles.contribute(profile)
    return remember(request, go_to("/menu", done=change))
