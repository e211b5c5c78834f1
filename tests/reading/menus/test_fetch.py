import gzip
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nextpour.errors import InputError, LimitError
from nextpour.inspection import inspect
from nextpour.reading.menus import fetch
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload

PAGE = "<html><h2>Pivo</h2><p>Černý Mlýn Ležák 4,8 %</p><p>Sun Dog IPA 6,8 %</p></html>"


class Bar(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in ("/moved", "/loop", "/file"):
            goal = {"/moved": "/menu", "/loop": "/loop", "/file": "file:///menu.txt"}[self.path]
            return self.answer(302, Location=goal)
        if self.path == "/missing":
            return self.answer(404)
        if self.path == "/bomb":
            return self.answer(200, gzip.compress(b" " * 2**27), **{"Content-Encoding": "gzip"})
        if self.path in ("/endless", "/drip"):
            self.answer(200)
            with suppress(OSError):
                for _ in range(100):
                    self.wfile.write(b"x" * (2**20 if self.path == "/endless" else 1))
                    time.sleep(0.05 * (self.path == "/drip"))
            return None
        headers = {"Content-Type": "text/html; charset=windows-1250", "Content-Encoding": "gzip"}
        return self.answer(200, gzip.compress(PAGE.encode("cp1250")), **headers)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bar(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Bar) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_page_behind_a_redirect_in_the_servers_encoding(bar):
    menu = read_menu(f"{bar}/moved", fetch=True)
    assert [drink.name for drink in menu.records] == ["Černý Mlýn Ležák", "Sun Dog IPA"]


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        ("/loop", LimitError, "5 redirects"),
        ("/endless", LimitError, "25 MB"),
        ("/bomb", LimitError, "MB unpacked"),
        ("/missing", InputError, "answered 404"),
        ("/file", InputError, "Cannot fetch"),
    ],
)
def test_refusals(bar, path, error, message):
    with pytest.raises(error, match=message):
        read_menu(bar + path, fetch=True)


def test_a_server_that_drips_runs_out_of_time(bar, monkeypatch):
    monkeypatch.setattr(fetch, "SECONDS", 0.3)
    with pytest.raises(InputError, match="did not answer within"):
        read_menu(f"{bar}/drip", fetch=True)


def test_nothing_is_fetched_unasked(bar, monkeypatch):
    monkeypatch.delattr(fetch, "download")
    with pytest.raises(InputError, match="cannot be opened here"):
        read_menu(f"{bar}/menu")
    with pytest.raises(InputError, match="no drinks"):
        read_menu(Upload("menu.txt", f"{bar}/menu".encode()), fetch=True)


def test_inspect_opens_an_address(bar):
    found = inspect(f"{bar}/moved")
    assert (found.kind, found.facts["drinks"]) == ("menu", 2)
    assert "unsure" in found.facts
