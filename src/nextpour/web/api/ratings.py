"""A site's ratings and users. Every route here needs the key."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import FileResponse

from nextpour.errors import InputError
from nextpour.output import write_table
from nextpour.reading.ratings import read_ratings
from nextpour.reading.sources import open_table
from nextpour.reading.tables import Hints, Upload, as_written
from nextpour.reading.times import TIME, parse_moment
from nextpour.similarity import similar_users
from nextpour.text import counted
from nextpour.web import ledger
from nextpour.web.api.access import OPERATOR_ONLY
from nextpour.web.api.answers import SimilarUser, Stored, UserRating
from nextpour.web.api.bodies import FILE_BODY, FileOptions, Id, OneOrMany, Pair, Rating, Top
from nextpour.web.notices import collecting_notices
from nextpour.web.service import Served
from nextpour.web.site import Site
from nextpour.web.store.checkins import ISO_TIME
from nextpour.web.store.site import Change

router = APIRouter(tags=["Ratings and users"], dependencies=OPERATOR_ONLY)


@router.post("/api/ratings")
def add_ratings(service: Served, ratings: OneOrMany[Rating]) -> Stored:
    """Add a rating, or a list of them. Each replaces that user's rating of that beer.

    They are on the disk before the answer is sent, and count in the user's next answer.
    """
    site, now = service.site, parse_moment(None)
    changes: list[Change] = []
    for one in ratings:
        top = one.scale or site.scale.high
        if one.rating > top:
            raise InputError(
                f"User '{one.user}' gives '{one.beer}' {one.rating:g}, but ratings are out of "
                f"{top:g}. Nothing was stored. If the scale is another, give it as `scale`."
            )
        changes.append(
            (one.user, one.beer, one.rating, top, parse_moment(one.time or now).isoformat())
        )
    return _store(site, changes, len(changes), [])


@router.post("/api/ratings/file", openapi_extra=FILE_BODY)
async def import_ratings(
    request: Request, service: Served, options: Annotated[FileOptions, Query()]
) -> Stored:
    """Add the ratings in a file of any form that `train` reads, and any new beers it describes."""
    upload = Upload("The file", await request.body())
    return await service.long_job(lambda: _import(service.site, upload, options))


@router.post("/api/ratings/delete")
def delete_ratings(service: Served, pairs: OneOrMany[Pair]) -> Stored:
    """Delete a rating, or a list of them, whether posted or learned by the model."""
    changes: list[Change] = [(pair.user, pair.beer, None, None, None) for pair in pairs]
    return Stored(stored=service.site.store.apply(changes), notes=[])


def _scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="nextpour-") as folder:
        yield Path(folder)


@router.get("/api/ratings/export", response_class=FileResponse)
async def export_ratings(
    service: Served,
    folder: Annotated[Path, Depends(_scratch_folder)],
    format: Literal["csv", "parquet", "json"] = "csv",
    only_posted: bool = False,
) -> FileResponse:
    """A file for `train`: the model's ratings, plus those posted, minus all that was deleted."""
    site, path = service.site, folder / f"ratings.{format}"
    await service.long_job(
        lambda: write_table(
            ledger.exported(site.store, site.cellar(), site.scale, only_posted), path
        )
    )
    return FileResponse(path, filename=path.name)


@router.get("/api/ratings", response_model=list[UserRating])
def user_ratings(service: Served, user: Id) -> Any:
    """One user's ratings as they stand."""
    site = service.site
    site.standing(user)
    return site.history(user).rows.with_columns(pl.col("time").dt.strftime(ISO_TIME)).to_dicts()


@router.get("/api/users/similar", response_model=list[SimilarUser])
def alike_users(service: Served, user: Id, top: Top = 10) -> Any:
    """The most alike reviewers, as of the last training. Deleted users are never among them."""
    site = service.site
    site.standing(user)
    if site.model is None or not site.trained_on(user):
        return []
    deleted: list[str] = []
    while True:
        alike = similar_users(site.model, user, top, deleted)
        if not (more := site.store.deleted_among(alike["user"])):
            return alike.to_dicts()
        deleted += more


@router.delete("/api/users", status_code=204)
def delete_user(service: Served, user: Id) -> None:
    """Erase a user's posted ratings, and hide for good what any model knows of them."""
    service.site.store.delete_user(user)


def _import(site: Site, upload: Upload, options: FileOptions) -> Stored:
    hints = Hints(options.columns(), options.scale, options.dates)
    # A small file need not use the whole of the site's scale, so the scale is never guessed.
    hints = replace(hints, scale=_stated_scale(upload, hints) or site.scale.high)
    with collecting_notices() as notices:
        read = read_ratings(upload, hints)
    order = [name for name in ("user", "beer", "time") if name in read.rows]
    rows = read.rows.sort(order, maintain_order=True)  # so that the latest of a pair stands
    changes = rows.select(
        read.users.gather(rows["user"]),
        read.beers["beer"].gather(rows["beer"]),
        as_written(rows["rating"]),
        scale=read.scale.high,
        time="time" if "time" in rows else pl.lit(None, TIME),
    )
    changes = ledger.without_outdated(changes, site.store, site.model)
    if outdated := rows.height - changes.height:
        notices.append(f"Left out {counted(outdated, 'rating')} older than the site's own.")
    new = read.beers.join(site.cellar().beers, on="beer", how="anti")
    if described := new.filter(pl.any_horizontal(pl.exclude("beer").is_not_null())).rows():
        site.store.add_beers(described)
    written = changes.with_columns(pl.col("time").dt.strftime(ISO_TIME))
    return _store(site, written.iter_rows(), written.height, notices)


def _stated_scale(upload: Upload, hints: Hints) -> float | None:
    with collecting_notices():  # reading the rows gives them again
        table = open_table(upload, hints, large=True)
    return table.top(hints) if "rating" in table.columns else None


def _store(site: Site, changes: Iterable[Change], count: int, notes: list[str]) -> Stored:
    stored = site.store.apply(changes)
    if refused := count - stored:
        notes = [*notes, f"Left out {counted(refused, 'rating')} of deleted users, who stay gone."]
        if not stored:
            raise HTTPException(410, notes[-1])
    return Stored(stored=stored, notes=notes)
