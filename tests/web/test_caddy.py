"""The real server behind a real Caddy, on loopback, with the Caddyfile that ships."""

import os
import shutil
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from benchmarks.serving import OPERATOR, serving
from nextpour.web.rate_limits import RATES

pytestmark = pytest.mark.skipif(
    not shutil.which("caddy") or sys.platform != "linux", reason="needs caddy, on Linux"
)

NAME = "beer.example.org"
CADDYFILE = Path(__file__).parents[2] / "deploy" / "Caddyfile"
# Its own certificate, trusted by this test alone, and no port but one on loopback.
LOCAL = """{
    admin off
    local_certs
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
}
"""


@contextmanager
def proxying(folder, upstream):
    """Gives Caddy's port, and a context that trusts its certificate."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = CADDYFILE.read_text("utf-8").replace(NAME, f"{NAME}:{port}")
    (folder / "Caddyfile").write_text(LOCAL + site.replace("127.0.0.1:8000", upstream))
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    environment = {"PATH": os.environ["PATH"], **homes}
    with (log := folder / "caddy.log").open("wb") as output:
        caddy = subprocess.Popen(["caddy", "run"], cwd=folder, env=environment, stderr=output)
    try:
        root, deadline = folder / "caddy/pki/authorities/local/root.crt", time.monotonic() + 30
        while True:
            try:
                trust = ssl.create_default_context(cafile=root)
                with socket.create_connection(("127.0.0.1", port)) as line:
                    trust.wrap_socket(line, server_hostname=NAME).close()
                break
            except OSError:
                assert caddy.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
        yield port, trust
    finally:
        caddy.kill()
        caddy.wait()


def client_at(address, port, trust):
    return httpx2.Client(
        base_url=f"https://127.0.0.1:{port}",
        headers={"Host": f"{NAME}:{port}", "Origin": f"https://{NAME}:{port}"},
        transport=httpx2.HTTPTransport(verify=trust, local_address=address),
        event_hooks={"request": [lambda request: request.extensions.update(sni_hostname=NAME)]},
        trust_env=False,
        timeout=60,
    )


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caddy")
    with (
        serving(folder, options=["--allow-host", NAME, "--workers", "2"]) as server,
        proxying(folder, server.url.removeprefix("http://")) as proxy,
    ):
        yield lambda address: client_at(address, *proxy)


def test_an_upload_makes_a_profile_with_a_secure_cookie_and_link(visitor, history):
    phone = visitor("127.0.0.2")
    large = history.write_csv().replace("The Secret Cellar", "x" * 125_000).encode()  # 3 MB
    made = phone.post("/history", files={"file": ("checkins.csv", large)})
    assert {"Secure", "HttpOnly"} <= set(made.headers["set-cookie"].split("; "))
    assert len(phone.get("/profile/export.json").json()["checkins"]) == history.height
    assert f'value="https://{NAME}:' in phone.get("/profile").text


def test_each_client_is_limited_by_its_own_address(visitor):
    def sign_up(phone, **headers):
        phone.cookies.clear()
        return phone.post("/styles", data={"Stout": "love"}, headers=headers).status_code

    busy = visitor("127.0.0.3")
    assert {sign_up(busy) for _ in range(RATES["new profiles"].amount)} == {303}
    assert sign_up(busy) == sign_up(busy, **{"X-Forwarded-For": "127.0.0.9"}) == 429
    assert sign_up(busy, **OPERATOR) == sign_up(visitor("127.0.0.4")) == 303


def test_all_that_installing_needs_is_served_and_the_metrics_are_not(visitor):
    phone = visitor("127.0.0.5")
    manifest = phone.get("/static/app.webmanifest")
    assert manifest.headers["content-type"] == "application/manifest+json"
    for icon in manifest.json()["icons"]:
        assert phone.get(icon["src"]).headers["content-type"] == icon["type"]
    assert phone.get("/worker.js").headers["content-type"].startswith("text/javascript")
    assert phone.get("/metrics").status_code == 404


def test_caddys_pool_of_connections_drops_no_request_and_no_waiting_file(visitor, history):
    def visit(number):
        phone = visitor(f"127.0.1.{number}")
        phone.post("/styles", data={"Stout": "love"})
        files = {"file": ("checkins.csv", history.write_csv().encode())}
        waiting = phone.post("/history", files=files).headers["location"]
        statuses = {
            phone.post("/api/pick", json={"menu": "Night Shift, Stout, 6%"}).status_code
            for _ in range(30)
        }
        return statuses, phone.post(waiting).status_code

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(visit, range(1, 13))) == [({200}, 303)] * 12
