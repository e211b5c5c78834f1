"""Downloading a menu from its address, within limits of time, size and redirects."""

import time

import httpx

from nextpour.errors import InputError, LimitError
from nextpour.reading import limits
from nextpour.reading.tables import Upload
from nextpour.text import shortened

SECONDS = 20.0
MOST_BYTES = 25 * limits.MEGABYTE
MOST_REDIRECTS = 5
_HEADERS = {"User-Agent": "nextpour", "Accept-Encoding": "gzip"}
_REMEDY = "Open it in a browser, then save the page or paste its text."


def download(
    address: str, transport: httpx.BaseTransport | None = None
) -> tuple[Upload, str | None]:
    """What is at `address`, and the encoding that its server names.

    Every request, redirects too, goes through `transport` if one is given, and then by no proxy.
    """
    label = shortened(address, 80)
    deadline = time.monotonic() + SECONDS
    try:
        with httpx.Client(headers=_HEADERS, transport=transport) as client:
            request: httpx.Request | None = client.build_request("GET", address)
            for _ in range(MOST_REDIRECTS + 1):
                assert request
                left = max(deadline - time.monotonic(), 0.001)
                request.extensions["timeout"] = httpx.Timeout(left).as_dict()
                # Redirects are followed here, since httpx would read each one's body without limit.
                response = client.send(request, stream=True)
                if (request := response.next_request) is None:
                    return Upload(
                        label, _body(response, label, deadline)
                    ), response.charset_encoding
                response.close()
    except httpx.TimeoutException as error:
        raise InputError(f"{label} did not answer within {SECONDS:g} seconds.", _REMEDY) from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(f"Cannot fetch {label}: {error}.", "Check the address.") from error
    raise LimitError(f"{label} is over the limit of {MOST_REDIRECTS} redirects.", _REMEDY)


def _body(response: httpx.Response, label: str, deadline: float) -> bytes:
    """As it was sent: a gzipped body is unpacked later, as a gzipped file is, within its limits."""
    if not response.is_success:
        raise InputError(f"{label} answered {response.status_code}.", _REMEDY)
    body = bytearray()
    for part in response.iter_raw():
        body += part
        limits.check(
            -(-len(body) // limits.MEGABYTE), MOST_BYTES // limits.MEGABYTE, label, "MB", _REMEDY
        )
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("too slow")
    return bytes(body)
