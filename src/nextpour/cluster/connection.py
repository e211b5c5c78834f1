"""Reaching a Ray cluster, or starting a private one on this machine."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from unittest.mock import patch
from urllib.parse import urlsplit

from nextpour.compute import thread_count
from nextpour.errors import NextpourError, needs_extra

with needs_extra("ray"):
    import ray
    from ray._private import authentication_test_utils, node, ray_constants

__all__ = ["PRIVATE_NODE", "ClusterError", "connected", "private", "ray"]

LOCAL = "local"
# Ray asks a cloud's metadata service about any accelerator that it finds, so it is to find none.
PRIVATE_NODE = {"num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
_PATIENCE = 3  # seconds


class ClusterError(NextpourError):
    """A cluster that cannot be reached, or that keeps losing workers."""


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be Ray's driver for the block. Our own errors on workers come out as themselves."""
    with ExitStack() as stack:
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
    if ip_address(_knock(address)).is_loopback:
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


def _knock(address: str) -> str:
    """The head's IP address, if it answers. Ray itself would keep trying for minutes."""
    try:
        place = urlsplit(f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError(address)
        with socket.create_connection((place.hostname, place.port), _PATIENCE) as connection:
            return str(connection.getpeername()[0])
    except ValueError:
        raise ClusterError(
            f"'{address}' is not a cluster's address. Give its head as HOST:PORT, or '{LOCAL}'."
        ) from None
    except OSError as error:
        raise ClusterError(
            f"Cannot reach a Ray cluster at {address} ({error.strerror or error}). "
            f"Check the address that `ray start --head` printed, or use --cluster {LOCAL}."
        ) from None


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Otherwise Ray finds this machine's address by a route to 8.8.8.8, and listens on that."""
    with (
        patch.dict(os.environ, {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


@contextmanager
def private() -> Iterator[None]:
    """Nodes started in the block listen on loopback, want a fresh token, and call nobody."""
    settings = {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # the workers are all that this cluster is for
    }
    with ExitStack() as stack:
        stack.callback(authentication_test_utils.reset_auth_token_state)
        stack.enter_context(patch.dict(os.environ, settings))
        stack.enter_context(_on_loopback())
        # With the dashboard and statistics both off, this server still probes for cloud metadata.
        stack.enter_context(patch.object(node.Node, "start_api_server"))
        authentication_test_utils.reset_auth_token_state()
        yield
