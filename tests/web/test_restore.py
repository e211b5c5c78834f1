"""A busy server is backed up and restored, by the commands in the docs."""

import itertools
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from benchmarks.serving import serving

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs shell commands")
PAGE = (Path(__file__).parents[2] / "docs" / "web.md").read_text("utf-8")
OPTIONS = ["--workers", "2", "--invite"]


def follow_the_docs(command, folder):
    [block] = [one for one in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) if command in one]
    script = f'nextpour() {{ "{sys.executable}" -m nextpour "$@"; }}\n{block}'
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


def state(server, cookies, menu):
    operator, phone = server.client(), httpx2.Client(base_url=server.url, trust_env=False)
    phone.cookies = cookies
    answers = [
        operator.get("/api/model"),
        operator.get("/api/beers?beer=added"),
        operator.get("/api/ratings?user=new"),
        operator.post("/api/pick", json={"user": "u1", "menu": menu, "at": "2025-01-01"}),
        phone.get("/profile/export.json"),
    ]
    invitation = re.findall(r"/invite/\w+", server.log.read_text())
    return [one.raise_for_status().json() for one in answers], invitation


def test_a_restored_server_has_all_that_the_busy_one_had(tmp_path, model, history, menu):
    (data := tmp_path / "data").mkdir()
    model.save(model_file := data / "site.model")
    acknowledged, stop = [], threading.Event()

    def write(client, user):
        for first in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count(0, 5)):
            rows = [{"user": user, "beer": f"b{first + n}", "rating": 4} for n in range(5)]
            client.post("/api/ratings", json=rows).raise_for_status()
            acknowledged.extend((user, row["beer"]) for row in rows)

    with serving(data, model_file, OPTIONS) as server, ThreadPoolExecutor() as pool:
        operator, phone = server.client(), httpx2.Client(base_url=server.url, trust_env=False)
        phone.get(re.search(r"/invite/\w+", until_invited(server))[0])
        phone.post("/history", files={"file": ("checkins.csv", history.write_csv().encode())})
        phone.post("/menu", data={"text": menu})
        operator.post("/api/beers", json={"beer": "added", "name": "Newcomer"})
        operator.post("/api/beers/stock", json={"beers": ["added"], "in_stock": False})
        operator.post("/api/ratings", json={"user": "new", "beer": "1", "rating": 2})
        operator.delete("/api/users?user=u0")
        assert operator.post("/api/model/retrain").json()["swapped"]
        while operator.get("/api/model").json()["erasing"]:
            stop.wait(0.05)
        expected = state(server, phone.cookies, menu)
        writers = [pool.submit(write, server.client(), user) for user in "ab"]
        try:
            while len(acknowledged) < 50 and not writers[0].done():
                stop.wait(0.01)
            before = set(acknowledged)
            follow_the_docs("nextpour backup", tmp_path)
        finally:
            stop.set()
        assert [writer.result() for writer in writers] == [None, None]
        assert len(acknowledged) > len(before) >= 50
        operator.post("/api/ratings", json={"user": "new", "beer": "2", "rating": 5})  # too late
        server.process.kill()

    follow_the_docs("mv data", tmp_path)
    assert {file.stat().st_mode & 0o077 for file in data.iterdir()} == {0}
    with serving(data, model_file, OPTIONS) as server:
        until_invited(server)
        assert state(server, phone.cookies, menu) == expected
        operator = server.client()
        rows = operator.get("/api/ratings/export?format=json").json()
        busy = {(row["user"], row["beer"]) for row in rows if row["user"] in ("a", "b")}
        assert before <= busy and len(busy) % 5 == 0
        assert len(rows) - len(busy) == len(model.ratings()) - 24 + 1
        gone = {"user": "u0", "beer": "1", "rating": 4}
        assert operator.post("/api/ratings", json=gone).status_code == 410
    assert len(expected[0][-1]["checkins"]) == history.height


def until_invited(server):
    """The invitation is the last thing that the server prints."""
    while "/invite/" not in (said := server.log.read_text()):
        assert server.process.poll() is None
        time.sleep(0.01)
    return said
