"""Listening: the socket, the database's place, and what the operator is told."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from platformdirs import user_data_path

from nextpour.errors import InputError
from nextpour.progress import log, watching
from nextpour.web.addresses import EVERY_INTERFACE, network_address, url_of
from nextpour.web.api.access import KEY_VARIABLE
from nextpour.web.app import create_app

_SHORTEST_KEY = 16
_SWITCH_SECONDS = 0.0005


def serve(
    *, model: Path | None, db: Path | None, host: str, port: int, allow_host: Sequence[str]
) -> None:
    """Serve until interrupted."""
    key = _operator_key()
    with _listen(host, port) as listener:
        db = db or _default_database()
        app = create_app(db, model, key=key, host=host, allow_host=allow_host)
        _announce(host, listener.getsockname()[1], db, key)
        # A pick hands over the interpreter many times, and by default would wait 5 ms to get it
        # back each time while an upload is being read.
        sys.setswitchinterval(_SWITCH_SECONDS)
        # There is no access log, because query strings hold users' ids.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=10,
        )
        with watching(None), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _operator_key() -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key and (len(key) < _SHORTEST_KEY or not key.isascii()):
        raise InputError(
            f"{KEY_VARIABLE} needs at least {_SHORTEST_KEY} characters, all ASCII. Make a key "
            'with: python -c "import secrets; print(secrets.token_urlsafe())"'
        )
    return key or None


def _default_database() -> Path:
    folder = user_data_path("nextpour", appauthor=False)
    if not folder.is_absolute():
        raise InputError(
            "There is no home directory to keep the database in. Name a file with --db."
        )
    return folder / "nextpour.db"


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # an unset shell variable would otherwise mean every interface
        raise InputError("--host is empty. Give an address, or leave the option out.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from error


def _announce(host: str, port: int, db: Path, key: str | None) -> None:
    everywhere = host in EVERY_INTERFACE
    log.info("Open %s", url_of("localhost" if everywhere else host, port))
    if not (address := network_address(host)):
        log.info("Only this computer can reach it. For a phone, add --host 0.0.0.0.")
    elif everywhere:
        log.info("On a phone on this network, open %s", url_of(address, port))
    log.info("Ratings are kept in %s", db)
    if not key:
        log.info("The API's routes for a site's users are closed: %s is not set.", KEY_VARIABLE)
