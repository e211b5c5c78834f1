"""The real process, on a loopback port."""

import itertools
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2
import psutil
import pytest
import uvicorn
from starlette.testclient import TestClient

import nextpour
from benchmarks.serving import KEY, serving
from nextpour.web import server as web_server
from nextpour.web.server import listen, serve


def test_a_kill_in_the_middle_of_writes_loses_no_acknowledged_rating(start, tmp_path):
    acknowledged = []

    def write(client, user):
        with client, suppress(httpx2.TransportError):
            for beer in map(str, itertools.count()):
                rating = {"user": user, "beer": beer, "rating": 4}
                client.post("/api/ratings", json=rating).raise_for_status()
                acknowledged.append((user, beer))

    with ThreadPoolExecutor() as pool, serving(tmp_path) as server:
        writers = [pool.submit(write, server.client(), user) for user in "abcd"]
        while len(acknowledged) < 200 and not any(writer.done() for writer in writers):
            time.sleep(0.01)
        server.process.kill()
    stored = start().get("/api/ratings/export?format=json").json()
    assert len(acknowledged) >= 200
    assert set(acknowledged) <= {(row["user"], row["beer"]) for row in stored}


def test_swapping_models_drops_no_request_and_the_log_keeps_no_secret(
    tmp_path, model_file, ratings, menu
):
    asked = {"user": "u17", "menu": menu}
    with serving(tmp_path, model_file) as server, ThreadPoolExecutor() as pool:
        client = server.client()
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
        answers = [client.post("/api/pick", json=asked)]
        nextpour.train(ratings, "offsets").save(model_file)
        swap = pool.submit(server.client().post, "/api/model/reload")
        while not swap.done():
            answers.append(client.post("/api/pick", json=asked))
        answers.append(client.post("/api/pick", json=asked))
        client.get("/api/ratings?user=u17")
        client.post("/history", files={"file": ("u17.csv", b"name,rating\nA,4\n")})
    assert {answer.status_code for answer in answers} == {200}
    assert [answers[at].json()["picks"][0]["low"] is None for at in (0, -1)] == [False, True]
    assert server.process.returncode == 0
    for secret in (KEY, "u17", *client.cookies.values(), "Traceback"):
        assert secret not in server.log.read_text()


def test_a_form_or_file_that_is_cut_off_halfway_saves_nothing(tmp_path, history, menu):
    forms = {
        "/history": {"files": {"file": history.write_csv().encode()}},
        "/menu": {"files": {"file": menu.encode()}},
        "/rate": {"data": {"name": "Night Shift", "rating": "4.25", "once": "a" * 40}},
        "/styles": {"data": {"Sour": "love", "IPA": "hate", "Porter": "hate"}},
    }
    with serving(tmp_path) as server:
        client = server.client()
        client.post("/styles", data={"Stout": "love"})
        before = client.get("/profile/export.json").json()
        for path, form in forms.items():
            request = client.build_request("POST", path, **form)
            head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
            body = request.read()
            with socket.create_connection(("127.0.0.1", request.url.port)) as line:
                line.sendall(
                    f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + body[: len(body) // 2]
                )
                client.get("/healthz")
        assert client.get("/profile/export.json").json() == before
    assert "Traceback" not in server.log.read_text()


def test_schemathesis_finds_no_server_error(tmp_path, model_file):
    with serving(tmp_path, model_file) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {KEY}", "--seed=1", "--max-examples=10"]
        command += ["--checks=not_a_server_error,response_schema_conformance,ignored_auth"]
        command += ["--phases=examples,fuzzing"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + server.log.read_text()
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_stop_during_a_long_retrain_is_explained(tmp_path, model_file, workers):
    with (
        serving(tmp_path, model_file, ["--workers", workers]) as server,
        ThreadPoolExecutor() as pool,
    ):
        answer, trainers = pool.submit(server.client().post, "/api/model/retrain"), []
        while not (trainers or answer.done()):
            time.sleep(0.01)
            trainers = [one for one in server.processes() if "retraining" in one.cmdline()[-1]]
        trainers[0].suspend()
        server.process.terminate()
        assert answer.result().status_code == 503
        server.process.wait(30)
    assert "Traceback" not in server.log.read_text()


def test_a_port_in_use_is_named(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "--port", taken.getsockname()[1], "--db", tmp_path / "db")
    assert run.returncode == 1
    assert "already in use. Choose another --host or --port" in run.stderr


def test_a_home_that_cannot_take_the_database_is_named(cli, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("not a folder")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    run = cli("serve", "--port", 0)
    assert run.returncode == 1
    assert "Name another file with --db" in run.stderr


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_every_ipv6_interface_includes_the_ipv4_address_that_is_announced():
    with ExitStack() as stack:
        listeners = listen(stack, "::", 0)
        port = listeners[0].getsockname()[1]
        assert {one.getsockname()[:2] for one in listeners} == {("::", port), ("0.0.0.0", port)}
        socket.create_connection(("127.0.0.1", port)).close()


def test_an_idle_connection_outlasts_caddys_two_minutes(tmp_path, monkeypatch):
    configs = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, _: configs.append(self.config))
    monkeypatch.setattr("nextpour.web.server.tune_interpreter", lambda: None)
    serve(model=None, db=tmp_path / "db", host="127.0.0.1", port=0, allow_host=[], workers=1)
    assert configs[0].timeout_keep_alive > 120


@pytest.mark.parametrize(
    ("given", "host"),
    [
        ("https://Beer.example/", "beer.example"),
        ("beer.example:8443", "beer.example:8443"),
        ("beer.example.", "beer.example"),
        ("bière.example", "xn--bire-6oa.example"),
    ],
)
def test_a_name_may_be_given_as_an_address(tmp_path, monkeypatch, given, host):
    answers, said = [], []

    def run(server, _):
        with TestClient(server.config.app, f"https://{host}") as client:
            answers.append(client.get("/healthz").status_code)

    monkeypatch.setattr(uvicorn.Server, "run", run)
    monkeypatch.setattr("nextpour.web.server.tune_interpreter", lambda: None)
    monkeypatch.setattr(web_server.log, "info", lambda text, *values: said.append(text % values))
    options = {"host": "127.0.0.1", "port": 0, "workers": 1, "invite": True}
    serve(model=None, db=tmp_path / "db", allow_host=[given], **options)
    assert answers == [200]
    assert f" https://{host}/invite/" in said[-1]


@pytest.mark.parametrize("given", ["", "*.example", "a.example,b.example", "a.example/beer"])
def test_a_name_that_no_request_could_match_is_refused(tmp_path, given):
    with pytest.raises(nextpour.InputError, match="one whole domain name"):
        serve(model=None, db=tmp_path / "db", host="127.0.0.1", port=0, allow_host=[given])


def test_the_address_to_open_is_the_same_whatever_the_host(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(web_server.log, "info", lambda text, *values: said.append(text % values))
    for host in ("127.0.0.1", "0.0.0.0"):
        web_server._announce(host, 8000, tmp_path, None)
    assert said.count("Open http://127.0.0.1:8000") == 2


def test_a_short_key_is_refused_unseen(cli, monkeypatch):
    monkeypatch.setenv("NEXTPOUR_API_KEY", "hunter2")
    run = cli("serve", "--port", 0)
    assert "at least 16 characters" in run.stderr
    assert "hunter2" not in run.stderr
