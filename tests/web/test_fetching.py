"""The guard on fetching. The resolver and the transport are stubs: nothing here connects."""

import socket
from functools import partial

import httpx
import pytest

from nextpour.errors import InputError
from nextpour.reading.menus.fetch import download
from nextpour.web import fetching
from nextpour.web.fetching import PublicOnly, link_in

PUBLIC, PUBLIC_V6 = "93.184.216.34", "2606:2800:220:1::1"
NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.1", "169.254.1.1"),
    *("100.64.0.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd12::1", "ff02::1"),
    *("fec0::1", "::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::"),
]


class Internet:
    """Names, the pages at them, and a record of the requests that got past the guard."""

    def __init__(self):
        self.names, self.pages, self.sent = {"bar.example": [[PUBLIC]]}, {}, []
        self.guard = partial(PublicOnly, self.resolve, httpx.MockTransport(self.answer))

    def resolve(self, host):
        if host.endswith(".example") and host not in self.names:
            raise socket.gaierror("unknown")
        answers = self.names.get(host, [[host]])
        return answers.pop(0) if answers[1:] else answers[0]

    def answer(self, request):
        self.sent.append(request)
        page = self.pages[request.url.path]
        if page.startswith(("http", "/")):
            return httpx.Response(302, headers={"Location": page})
        return httpx.Response(200, stream=httpx.ByteStream(page.encode()))


@pytest.fixture
def internet(monkeypatch):
    def forbidden(*_, **__):
        pytest.fail("A real look-up or connection was tried")

    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, forbidden)
    stub = Internet()
    monkeypatch.setattr(fetching, "PublicOnly", stub.guard)
    return stub


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_V6])
def test_the_request_goes_to_the_address_that_was_checked(internet, monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example:3128")
    internet.names["bar.example"] = [[address], [address], ["10.1.2.3"]]
    internet.pages = {"/": "/taps", "/taps": "Stout"}
    assert download("https://bar.example:8443/", internet.guard())[0].data == b"Stout"
    seen = [(r.url.host, r.headers["host"], r.extensions["sni_hostname"]) for r in internet.sent]
    assert seen == [(address, "bar.example:8443", "bar.example")] * 2


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_no_other_address_is_reached_by_name_number_or_redirect(internet, address):
    internet.names |= {"inside.example": [[address]], "mixed.example": [[PUBLIC, address]]}
    for host in ("inside.example", "mixed.example", f"[{address}]" if ":" in address else address):
        internet.pages["/moved"] = f"http://{host}/"
        for link in (f"http://{host}/", "http://bar.example/moved"):
            with pytest.raises(InputError, match="public internet"):
                download(link, internet.guard())
    assert {request.url.host for request in internet.sent} == {PUBLIC}


def test_a_name_that_changes_its_answer_at_a_redirect_is_refused(internet):
    internet.names["bar.example"], internet.pages["/"] = [[PUBLIC], ["10.1.2.3"]], "/taps"
    with pytest.raises(InputError, match="public internet"):
        download("http://bar.example/", internet.guard())
    assert len(internet.sent) == 1


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (" https://bar.example/taps?a=1%20b\n", "https://bar.example/taps?a=1%20b"),
        ("Our taps tonight\nhttp://bar.example", "http://bar.example"),
        ("www.bar.example", "https://www.bar.example"),
        ("bar.example/taps", "https://bar.example/taps"),
        ("St.Bernardus", None),
        ("Night Shift Stout 6%\nwww.bar.example", None),
        ("Stout\nPorter\nGose\nhttps://bar.example", None),
    ],
)
def test_a_link_is_told_from_a_list(text, link):
    assert link_in(text) == link


def test_a_pasted_link_becomes_a_place_that_can_be_fetched_again(internet, phone, menu):
    internet.pages["/taps"] = menu
    assert "at bar.example" in phone.paste("bar.example/taps").text
    phone.correct("Pucker Up", name="Pucker Down")
    internet.pages["/taps"] += "Elm Brewing - Dawn - Pilsner - 5%"
    assert "1 new drink" in phone.press(phone.get("/menu"), "Fetch its link again").text
    assert {"Dawn", "Pucker Down"} < set(phone.picks())


@pytest.mark.parametrize("host", ["inside.example", "unknown.example"])
def test_the_page_does_not_tell_a_private_name_from_an_unknown_one(internet, phone, host):
    internet.names["inside.example"] = [["10.1.2.3"]]
    assert f"{host} was not found on the public internet" in phone.paste(f"http://{host}/").text
    assert internet.sent == []
