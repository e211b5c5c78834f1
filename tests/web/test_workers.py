"""A real server of two workers, with a client that is tied to each."""

import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

import nextpour
from benchmarks.serving import serving
from nextpour.web.rate_limits import RATES
from nextpour.web.server import _worker_count

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="reads the workers' sockets and maps")
TWO = ["--workers", "2", "--allow-host", "beer.example"]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Workers:
    def __init__(self, server, model_file):
        self.server, self.model_file = server, model_file

    def ask(self, which, method, path, client=None, **request):
        """One worker answers, since the others are stopped until it has the connection."""
        client, workers = client or self.server.client(), self.server.workers()
        others = [one for one in workers if one != workers[which]]
        for one in others:
            one.suspend()
        until(lambda: all(one.status() == psutil.STATUS_STOPPED for one in others))

        def trace(event, _):
            if event == "connection.connect_tcp.complete":
                port = _["return_value"].get_extra_info("client_addr")[1]
                sockets = workers[which].net_connections
                until(lambda: any(one.raddr[1:] == (port,) for one in sockets("tcp")))
                for one in others:
                    one.resume()

        headers = request.pop("headers", {}) | {"Connection": "close"}
        return client.request(method, path, headers=headers, extensions={"trace": trace}, **request)

    def each(self, method, path, **request):
        return [self.ask(which, method, path, **request) for which in (0, 1)]

    def algorithms(self):
        return [one.json()["model"]["algorithm"] for one in self.each("GET", "/api/model")]

    def mapped(self):
        """The models that each process holds."""
        maps = (open(f"/proc/{one.pid}/maps").read() for one in self.server.processes())  # noqa: PTH123, SIM115
        return [found for text in maps if (found := {*re.findall(r"(\d+) +/memfd:nextpour", text)})]


@pytest.fixture(scope="module")
def two(tmp_path_factory, model):
    model.save(path := (folder := tmp_path_factory.mktemp("workers")) / "site.model")
    with serving(folder, path, TWO) as server:
        yield Workers(server, path)
        left = server.processes()
    assert server.process.returncode == 0
    assert "Traceback" not in server.log.read_text()
    until(lambda: not any(map(lives, left)))


def lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_rating_shows_in_the_next_pick_of_each_worker(two, menu):
    def picks():
        asked = {"user": "u2", "menu": menu, "at": "2025-01-01"}
        return [one.json() for one in two.each("POST", "/api/pick", json=asked)]

    before = picks()
    dislikes = [{"user": "u2", "beer": beer, "rating": 1} for beer in range(0, 48, 4)]
    two.ask(0, "POST", "/api/ratings", json=dislikes)
    after = picks()
    assert before[0] == before[1] != after[1] == after[0]


def test_a_reload_and_a_retrain_reach_each_worker_and_they_map_one_model(two, ratings):
    first = two.mapped()
    two.model_file.write_bytes(b"")
    assert two.ask(0, "POST", "/api/model/reload").status_code == 422
    assert two.algorithms() == ["bayes"] * 2
    nextpour.train(ratings, "offsets").save(two.model_file)
    two.ask(0, "POST", "/api/model/reload")
    assert two.algorithms() == ["offsets"] * 2
    two.ask(0, "POST", "/api/ratings", json={"user": "new", "beer": 1, "rating": 4})
    assert two.ask(1, "POST", "/api/model/retrain").json()["swapped"]
    assert [one.json()["model"]["users"] for one in two.each("GET", "/api/model")] == [41, 41]
    until(lambda: len(set().union(*two.mapped())) == 1)
    assert len(two.mapped()) == 3 and two.mapped()[0].isdisjoint(first[0])


def test_a_deleted_user_leaves_each_worker_and_the_file(two, menu):
    asked, before = {"user": "u5", "menu": menu}, two.mapped()[0]
    assert all(one.is_success for one in two.each("POST", "/api/pick", json=asked))
    two.ask(1, "DELETE", "/api/users?user=u5")
    assert [one.status_code for one in two.each("POST", "/api/pick", json=asked)] == [404, 404]
    until(lambda: not two.server.client().get("/api/model").json()["erasing"])
    assert "u5" not in nextpour.load(two.model_file).users
    until(lambda: before.isdisjoint(set().union(*two.mapped())))


def test_a_file_that_waits_on_one_worker_is_accepted_on_another(two, history):
    phone = two.server.client()
    two.ask(0, "POST", "/styles", phone, data={"Stout": "love"})
    files = {"file": ("checkins.csv", history.write_csv().encode())}
    onward = two.ask(1, "POST", "/history", phone, files=files).headers["location"]
    assert two.ask(0, "POST", onward, phone).status_code == 303
    assert len(phone.get("/profile/export.json").json()["checkins"]) == history.height


def test_a_client_has_one_limit_and_the_metrics_count_all_workers(two):
    def sign_up(client):
        client.cookies.clear()
        return client.post("/styles", data={"Stout": "love"}).status_code

    stranger = httpx2.Client(base_url=two.server.url, trust_env=False)
    assert {sign_up(stranger) for _ in range(RATES["new profiles"].amount)} == {303}
    for which in (0, 1):
        stranger = httpx2.Client(base_url=two.server.url, trust_env=False)
        assert two.ask(which, "POST", "/styles", stranger).status_code == 429
    for answer in two.each("GET", "/metrics"):
        assert 'seconds_count{route="POST /styles",status="429"} 2' in answer.text
        assert "process_resident_memory_bytes" in answer.text


def test_a_killed_worker_is_replaced_with_the_model_in_use_and_gets_connections(two, ratings):
    in_use, (victim, survivor) = two.algorithms(), two.server.workers()
    nextpour.train(ratings, "mean").save(two.model_file)
    victim.kill()
    clients = [two.server.client() for _ in range(16)]

    def spread():
        with ThreadPoolExecutor(len(clients)) as pool:
            assert all(pool.map(lambda client: client.get("/healthz").is_success, clients))
        workers = two.server.workers()
        return len(workers) == 2 and all(len(one.net_connections("tcp")) > 4 for one in workers)

    until(lambda: not lives(victim))
    until(spread)
    assert survivor in two.server.workers()
    assert two.algorithms() == in_use


@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_nothing_outlives_the_parent_even_in_a_retrain(tmp_path, model_file, how):
    with serving(tmp_path, model_file, TWO) as server, ThreadPoolExecutor() as pool:
        count = len(server.processes())
        pool.submit(server.client().post, "/api/model/retrain")
        until(lambda: len(server.processes()) > count)
        everyone = server.processes()
        if how == "kill":
            server.process.kill()
        else:  # which a terminal sends to a whole group
            for one in [one for one in everyone if os.getpgid(one.pid) == os.getpgid(0)]:
                one.send_signal(signal.SIGINT)
        until(lambda: not any(map(lives, everyone)))
    assert server.process.returncode == (-signal.SIGKILL if how == "kill" else 0)
    assert how == "kill" or "Traceback" not in server.log.read_text()


def test_closing_the_terminal_stops_it(tmp_path):
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        pytest.skip("runs under nohup")
    with serving(tmp_path, options=TWO) as server:
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(30) == 0


def test_a_bad_model_is_one_error(cli, tmp_path):
    (tmp_path / "bad.model").write_text("user,beer,rating\n")
    run = cli(
        "serve", "--port", 0, "--db", tmp_path / "db", "--model", tmp_path / "bad.model", *TWO
    )
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "is not a nextpour model" in run.stderr


def test_the_workers_follow_the_cores_but_not_on_windows(monkeypatch):
    for cores, workers in ((1, 1), (3, 3), (32, 4)):
        monkeypatch.setenv("NEXTPOUR_THREADS", str(cores))
        assert _worker_count(None) == workers
    monkeypatch.setattr("sys.platform", "win32")
    assert _worker_count(None) == 1
    with pytest.raises(nextpour.InputError, match="one worker"):
        _worker_count(2)
