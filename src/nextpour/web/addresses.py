"""The names and addresses by which this server may be reached."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil

from nextpour.errors import InputError

EVERY_INTERFACE = ("0.0.0.0", "::")


def own_names(extra: Iterable[str]) -> frozenset[str]:
    machine = socket.gethostname()
    names = ["localhost", machine, f"{machine.partition('.')[0]}.local", *extra]
    return frozenset(name.lower() for name in names)


def public_name(given: str) -> tuple[str, int | None]:
    """The name as a browser sends it, and any port, from a name or a pasted address."""
    with suppress(ValueError):
        return str(ip_address(given)), None
    with suppress(ValueError):
        parts = urlsplit(given.strip() if "//" in given else f"//{given.strip()}")
        name = (parts.hostname or "").rstrip(".").encode("idna").decode()
        if re.fullmatch(r"[\w.:-]+", name) and not parts.path.strip("/"):
            return name, parts.port
    raise InputError(
        f"--allow-host takes one whole domain name, such as beer.example.org, and not {given!r}.",
        "Repeat the option for each name.",
    )


def answers_to(host_header: str, names: frozenset[str]) -> bool:
    """A page that rebinds its own name to this machine can send that name, but never a number."""
    try:
        name = (urlsplit(f"//{host_header}").hostname or "").rstrip(".")
        return name in names or bool(ip_address(name))
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def network_address(host: str) -> str | None:
    """Where another device finds a server bound to `host`, if it can."""
    if host not in EVERY_INTERFACE:
        return None if is_loopback(host) else host
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    # Homes use 192.168 or 10. Containers, VPNs and unplugged ports mostly use other ranges.
    return min(found, key=lambda a: (a[:8] != "192.168.", a[:3] != "10."), default=None)


def url_of(host: str, port: int | None, scheme: str = "http") -> str:
    name = f"[{host}]" if ":" in host else host
    return f"{scheme}://{name}:{port}" if port else f"{scheme}://{name}"
