"""Reaching a Ray cluster, or starting a private one on this machine."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from urllib.parse import urlsplit

from nextpour.compute import thread_count
from nextpour.errors import NextpourError, Option, needs_extra

with needs_extra("ray"):
    import ray
    from ray._common.utils import get_default_system_temp_dir
    from ray._private import authentication_test_utils, node, ray_constants

__all__ = ["PRIVATE_NODE", "ClusterError", "connected", "private", "ray"]

LOCAL = "local"
# Ray asks a cloud's metadata service about any accelerator that it finds, so it is to find none.
PRIVATE_NODE = {"num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
_TIMEOUT = 3  # seconds


class ClusterError(NextpourError):
    """A cluster that cannot be reached, or that keeps losing workers."""


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be Ray's driver for the block. Our own errors on workers come out as themselves."""
    with ExitStack() as stack:
        # When one worker fails, others follow. Ray would print a traceback for each.
        stack.enter_context(_environment({"RAY_IGNORE_UNHANDLED_ERRORS": "1"}))
        if not ray.is_initialized():
            _connect(address, stack)
        try:
            yield
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, NextpourError):
                raise error.cause from None
            raise
        except ray.exceptions.RayError as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ClusterError(
                f"The cluster at {address} failed ({cause}). "
                "Check its nodes' memory and logs, and run this again."
            ) from error


def _connect(address: str, stack: ExitStack) -> None:
    if address == LOCAL:
        stack.enter_context(private())
        stack.callback(ray.shutdown)
        ray.init(LOCAL, num_cpus=thread_count(), **PRIVATE_NODE, **_QUIET)
        return
    if ip_address(_head_ip(address)).is_loopback:
        stack.enter_context(_on_loopback())
    stack.callback(ray.shutdown)
    try:
        ray.init(address, **_QUIET)
    except ray.exceptions.AuthenticationError:
        raise ClusterError(
            f"The cluster at {address} wants its token. "
            "Set RAY_AUTH_MODE=token, and RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH as on its head."
        ) from None
    except (ConnectionError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot join the cluster at {address}. Run this on one of its nodes, with the same "
            "versions of Ray and Python."
        ) from error


def _head_ip(address: str) -> str:
    """The head's IP address, if it answers. Ray itself would keep trying for minutes."""
    try:
        place = urlsplit(f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError(address)
        with socket.create_connection((place.hostname, place.port), _TIMEOUT) as connection:
            return str(connection.getpeername()[0])
    except ValueError:
        raise ClusterError(
            f"'{address}' is not a cluster's address. Give its head as HOST:PORT, or '{LOCAL}'."
        ) from None
    except OSError as error:
        raise ClusterError(
            f"Cannot reach a Ray cluster at {address} ({error.strerror or error}).",
            "Check the address that `ray start --head` printed, or use {option}.",
            Option("cluster", LOCAL),
        ) from None


@contextmanager
def private() -> Iterator[None]:
    """Nodes started in the block listen on loopback, want a fresh token, and call nobody.

    Their logs, and any ratings that spill from memory, go in a folder that no other user can read
    and that is then removed.
    """
    with ExitStack() as stack:
        # Ray's own choice of parent is short enough for the paths of its sockets.
        folder = tempfile.TemporaryDirectory(
            prefix="nextpour", dir=get_default_system_temp_dir(), ignore_cleanup_errors=True
        )
        settings = {
            "RAY_TMPDIR": stack.enter_context(folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # the workers are all that this cluster is for
        }
        stack.callback(authentication_test_utils.reset_auth_token_state)
        stack.enter_context(_environment(settings))
        stack.enter_context(_on_loopback())
        # With the dashboard and statistics both off, this server still probes for cloud metadata,
        # and Ray has no setting that leaves it out.
        stack.enter_context(_replaced(node.Node, "start_api_server", lambda *_, **__: None))
        authentication_test_utils.reset_auth_token_state()
        yield


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Otherwise Ray finds this machine's address by a route to 8.8.8.8, and listens on that.

    New processes read the variable. This one read it when Ray was imported.
    """
    with (
        _environment({ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    """These variables for the block. Any that Ray sets meanwhile are undone too."""
    before = os.environ.copy()
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """If a release of Ray renames the attribute, this fails before any node is started."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
