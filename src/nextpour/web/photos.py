"""Sending a request's photos and PDFs to the scanner, once they have been counted."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from typing import Any

from starlette.requests import Request

from nextpour.reading import limits
from nextpour.reading.menus.read import MOST_PARTS
from nextpour.reading.tables import Upload
from nextpour.web.rate_limits import charge_for_photos, client_of, is_scan
from nextpour.web.scanner import Scan
from nextpour.web.service import service_of


async def scanned(request: Request, uploads: Sequence[Upload]) -> tuple[list[Any], list[bytes]]:
    """The menu's parts with each such file replaced by its lines, and the photos' previews."""
    service, client = service_of(request), client_of(request)
    limits.check(len(uploads), MOST_PARTS, "The menu", "files", "Give fewer at a time.")

    def counted() -> list[bool]:
        charge_for_photos(request, uploads)
        return list(map(is_scan, uploads))

    def scan(upload: Upload) -> Scan:
        key = sha256(upload.data).digest(), upload.name
        return service.scans.get(key, 0, partial(service.shared.scan, client, upload))

    parts: list[Any] = list(uploads)
    previews = []
    for at, wanted in enumerate(await service.long_job(counted)):
        if wanted:
            parts[at], preview = await service.waiting_job(client, partial(scan, uploads[at]))
            previews += [preview] if preview else []
    return parts, previews
