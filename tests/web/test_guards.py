import mimetypes
import re
import socket
from types import SimpleNamespace

import psutil
import pytest

from nextpour.web.addresses import network_address
from nextpour.web.service import MAX_BODY, MAX_UPLOAD

OPEN = {
    "/api/pick",
    "/api/pick/file",
    "/api/recommend",
    "/api/share",
    "/api/plan",
    "/healthz",
    "/readyz",
    "/metrics",
}


def guarded_requests(api):
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        for method in methods:
            if path not in OPEN and not (method == "get" and path.startswith("/api/beers")):
                yield method, path, {}
    yield "post", "/api/pick", {"json": {"menu": "Stout", "user": "u0"}}
    yield "post", "/api/pick/file?user=u0", {"content": b"Stout"}
    yield "post", "/api/recommend", {"json": {"user": "u0"}}
    yield "post", "/api/share", {"json": {"user": ["u0", "u1"], "menu": "Stout 5%"}}
    yield "post", "/api/plan", {"json": {"user": "u0", "menu": "Stout 5%"}}


@pytest.mark.parametrize("given", ["", "Bearer ", "Bearer wrong", "Bearer None"])
@pytest.mark.parametrize(("options", "status"), [({}, 401), ({"key": None}, 403)])
def test_a_sites_users_need_the_key_and_are_closed_without_one(start, given, options, status):
    api = start(**options)
    statuses = [
        api.request(method, path, headers={"Authorization": given}, **body).status_code
        for method, path, body in guarded_requests(api)
    ]
    assert len(statuses) > 12
    assert set(statuses) == {status}


def test_only_addresses_and_named_hosts_are_answered(start):
    api = start(allow_host=["Beer.example"])
    answered = [
        "localhost:80",
        "192.168.1.20:8000",
        "[::1]:80",
        "beer.example",
        socket.gethostname(),
    ]
    refused = ["other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""]
    for host in answered + refused:
        status = api.get("/healthz", headers={"Host": host}).status_code
        assert status == (200 if host in answered else 421), host


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": "http://localhost"}, True),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.example"}, True),
        ({"Origin": "http://other.example"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "cross-site"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
    ],
)
def test_another_page_cannot_send_a_form(phone, headers, allowed):
    phone.post("/styles", data={"Stout": "love"})
    phone.post("/profile/delete", data={"sure": True}, headers=headers)
    assert phone.has_profile() != allowed


def test_the_cookie_is_hidden_from_scripts_and_secure_under_tls(phone):
    cookie = phone.post("https://localhost/styles", follow_redirects=False).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))


@pytest.mark.parametrize("path", ["/", "/docs", "/menu", "/nowhere"])
def test_pages_load_nothing_from_elsewhere_and_are_not_kept_or_framed(phone, path):
    page = phone.get(path)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    assert not re.search(r'(src|<link[^>]* href)="(https?:)?//', page.text)


@pytest.mark.parametrize(
    ("path", "limit"), [("/api/pick", MAX_BODY), ("/api/pick/file", MAX_UPLOAD)]
)
@pytest.mark.parametrize("declared", [True, False])
def test_a_body_over_its_limit_is_refused(start, path, limit, declared):
    body = b" " * (limit + 1)
    response = start().post(path, content=body if declared else iter([body]))
    assert response.status_code == 413
    assert f"limit of {limit // 1_000_000} MB" in response.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"menu": "Stout \\ud800", "style": "\\ud800"}',
        b'{"menu": "Stout", "max_abv": NaN}',
        b'{"menu": [{"name": "\\ud800", "beer": "\\ud800"}], "top": 0}',
        b'{"menu": "Stout", "history": [{"name": "\\ud800", "rating": 1e999}]}',
        b'{"menu": "Stout", "history": [{"name": %b, "rating": 99999}]}'
        % (b"[" * 900 + b"]" * 900),
    ],
    ids=range(8),
)
def test_broken_json_gets_a_message(start, body):
    response = start().post("/api/pick", content=body, headers={"Content-Type": "application/json"})
    assert response.is_client_error
    assert isinstance(response.json()["detail"], str)


@pytest.mark.parametrize(
    ("name", "expected"), [("app.js", "text/javascript"), ("app.css", "text/css")]
)
def test_static_files_have_their_types_whatever_the_system_says(start, name, expected):
    mimetypes.add_type("text/plain", "." + name.partition(".")[2])  # as a Windows registry may
    assert start().get(f"/static/{name}").headers["content-type"].startswith(expected)


def test_a_phone_is_sent_to_the_home_networks_address(monkeypatch):
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20"}
    entries = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in found.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: dict.fromkeys(found, SimpleNamespace(isup=1))
    )
    assert network_address("0.0.0.0") == "192.168.1.20"
    assert network_address("127.0.0.1") is None
