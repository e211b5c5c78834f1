"""Listening: the socket, the database's place, and what the operator is told."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn
from platformdirs import user_data_path

from nextpour.compute import thread_count
from nextpour.errors import InputError, Option
from nextpour.progress import log, watching
from nextpour.site.memory import tune_allocator
from nextpour.site.site import Site
from nextpour.web.addresses import EVERY_INTERFACE, network_address, public_name, url_of
from nextpour.web.invitations import invitation_path
from nextpour.web.settings import KEY_VARIABLE, UVICORN, Settings, tune_interpreter
from nextpour.web.supervisor import supervise

_SHORTEST_KEY = 16
MOST_WORKERS_UNASKED = 4  # since each takes memory of its own


def serve(
    *,
    model: Path | None,
    db: Path | None,
    host: str,
    port: int,
    allow_host: Sequence[str],
    workers: int | None = None,
    invite: bool = False,
    retrain_every: float | None = None,
) -> None:
    """Serve until interrupted."""
    tune_allocator()
    key = _operator_key()
    if retrain_every is not None and not retrain_every > 0:
        raise InputError("--retrain-every must be more than 0 hours.")
    if retrain_every and model is None:
        raise InputError(
            "There is no model to retrain.", "Name one with {option}.", Option("model")
        )
    workers = _worker_count(workers)
    public = [public_name(given) for given in allow_host]
    settings = Settings(key, host, tuple(name for name, _ in public), invite)
    with ExitStack() as stack, watching(None), suppress(KeyboardInterrupt):
        listeners = listen(stack, host, port)
        db, port = db or default_database(), listeners[0].getsockname()[1]

        def announce(site: Site) -> None:
            _announce(host, port, db, key, settings.allow_host)
            if invite:
                direct = url_of(network_address(host) or host, port)
                root = url_of(*public[0], "https") if public else direct
                log.info("To invite someone, give them %s%s", root, invitation_path(site))

        if workers > 1:
            supervise(workers, listeners, model, db, settings, retrain_every, announce)
        else:
            from nextpour.web.app import create_app

            app = create_app(db, model, **settings._asdict(), retrain_every=retrain_every)
            announce(app.state.service.site)
            tune_interpreter()
            uvicorn.Server(uvicorn.Config(app, **UVICORN)).run(listeners)


def _worker_count(asked: int | None) -> int:
    if sys.platform != "win32":
        return asked or min(thread_count(), MOST_WORKERS_UNASKED)
    if asked not in (None, 1):
        raise InputError("On Windows the server has one worker.", "Leave out --workers.")
    return 1


def _operator_key() -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key and (len(key) < _SHORTEST_KEY or not key.isascii()):
        raise InputError(
            f"{KEY_VARIABLE} needs at least {_SHORTEST_KEY} characters, all ASCII. Make a key "
            'with: python -c "import secrets; print(secrets.token_urlsafe())"'
        )
    return key or None


def default_database() -> Path:
    folder = user_data_path("nextpour", appauthor=False)
    if not folder.is_absolute():
        raise InputError(
            "There is no home directory to keep the database in.",
            "Name a file with {option}.",
            Option("db"),
        )
    return folder / "nextpour.db"


def listen(stack: ExitStack, host: str, port: int) -> list[socket.socket]:
    """A socket for `host`. "::" gets one for IPv4 as well, which is what phones are sent to.

    One socket for both would show a proxy as ::ffff:127.0.0.1, which Uvicorn does not trust.
    """
    if not host:  # an unset shell variable would otherwise mean every interface
        raise InputError("--host is empty. Give an address, or leave the option out.")
    listeners = []
    try:
        for address in EVERY_INTERFACE if host == "::" else [host]:
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            listener = stack.enter_context(socket.create_server((address, port), family=family))
            listeners.append(listener)
            port = listener.getsockname()[1]
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from error
    return listeners


def _announce(host: str, port: int, db: Path, key: str | None, names: Sequence[str] = ()) -> None:
    everywhere = host in EVERY_INTERFACE
    # A cookie belongs to the name in the address, so that must not change with --host.
    log.info("Open %s", url_of("127.0.0.1" if everywhere else host, port))
    if names:
        log.info("It also answers to %s.", ", ".join(names))
    if not (address := network_address(host)) and not names:
        log.info("Only this computer can reach it. For a phone, add --host 0.0.0.0.")
    elif address and everywhere:
        log.info("On a phone on this network, open %s", url_of(address, port))
    log.info("Ratings are kept in %s", db)
    if not key:
        log.info("The API's routes for a site's users are closed: %s is not set.", KEY_VARIABLE)
