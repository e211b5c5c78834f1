"""Ten minutes of mixed reads and writes, with a worker killed and a retrain in the middle.

It fails if an acknowledged write is lost, if a request fails that was not in flight at the kill,
or if memory still grows at the end.
"""

import itertools
import random
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import polars as pl
import psutil

import nextpour
from benchmarks.harness import print_table
from benchmarks.http import menus, snap_model
from benchmarks.serving import EXPOSED, Server, serving

SECONDS, WORKERS, SHOPS, PHONES = 600, 2, 4, 4
KILL_AT, RETRAIN_AT, LAST_PART = 0.3, 0.4, 0.4  # shares of the run; the last follows the retrain
MOST_GROWTH = 0.05  # from the first half of the last part to its end
_PAUSE = 0.02  # between one client's actions


class Failure(NamedTuple):
    sent: float
    ended: float
    what: str
    dropped: bool


class FailedError(Exception):
    """Ends an action. Whatever it was writing may or may not be stored."""


class Run:
    def __init__(self, server: Server, model: nextpour.Model, share: float) -> None:
        self.server, self.menus, self.share = server, menus(model, 5_000), share
        self.users, self.beers = model.users.to_list(), model.catalogue.beers
        self.stop, self.failures = threading.Event(), list[Failure]()
        self.seconds: list[float] = []

    def ask(
        self, client: httpx2.Client, method: str, path: str, status: int = 0, **more: Any
    ) -> Any:
        """`status` is the refusal that is due, if any."""
        sent = time.monotonic()
        try:
            answer = client.request(method, path, **more)
            if (answer.status_code == status) if status else not answer.is_error:
                self.seconds.append(time.monotonic() - sent)
                return answer
            what, dropped = f"{answer.status_code} {answer.text[:200]}", False
        except httpx2.TransportError as error:
            what, dropped = repr(error), True
        self.failures.append(Failure(sent, time.monotonic(), f"{method} {path}: {what}", dropped))
        raise FailedError

    def repeat(self, actions: dict[Any, float], seed: int) -> None:
        draw = random.Random(seed)
        while not self.stop.wait(_PAUSE):
            with suppress(FailedError):
                draw.choices(list(actions), list(actions.values()))[0]()


class Shop:
    """A site's own server, which calls the API for its share of the users."""

    def __init__(self, run: Run, number: int) -> None:
        self.run, self.draw, self.client = run, random.Random(number), run.server.client()
        self.users = run.users[number::SHOPS][:100] + [f"new-{number}-{n}" for n in range(10)]
        self.known = self.users[:-10]
        self.leaving = iter(run.users[number::SHOPS][100:])
        self.ratings: dict[tuple[str, str], float | None] = {}  # None where it was deleted
        self.deleted: list[str] = []
        self.actions = {self.pick: 60, self.recommend: 10, self.rate: 25, self.unrate: 3}
        self.actions[self.delete_user] = 0.01 / run.share  # a few in each run

    def pick(self) -> None:
        asked = {"user": self.draw.choice(self.known), "menu": self.draw.choice(self.run.menus)}
        self.run.ask(self.client, "POST", "/api/pick", json=asked)

    def recommend(self) -> None:
        asked = {"user": self.draw.choice(self.known)}
        self.run.ask(self.client, "POST", "/api/recommend", json=asked)

    def rate(self) -> None:
        """A new connection may reach any worker, which must show the rating at once."""
        user, beer = self.draw.choice(self.users), self.draw.choice(self.run.beers["beer"])
        self.ratings.pop((user, beer), None)
        given = {"user": user, "beer": beer, "rating": self.draw.choice([3.5, 4, 4.5])}
        self.run.ask(self.client, "POST", "/api/ratings", json=given)
        self.ratings[user, beer] = given["rating"]
        if self.draw.random() < 0.2:
            close = {"Connection": "close"}
            self.run.ask(self.client, "GET", "/healthz", headers=close)
            rows = self.run.ask(self.client, "GET", "/api/ratings", params={"user": user}).json()
            assert {row["beer"]: row["rating"] for row in rows}[beer] == given["rating"]

    def unrate(self) -> None:
        if self.ratings:
            del self.ratings[pair := self.draw.choice(list(self.ratings))]
            asked = dict(zip(("user", "beer"), pair, strict=True))
            self.run.ask(self.client, "POST", "/api/ratings/delete", json=asked)
            self.ratings[pair] = None

    def delete_user(self) -> None:
        asked = {"user": next(self.leaving)}
        close = {"Connection": "close"}
        self.run.ask(self.client, "DELETE", "/api/users", params=asked, headers=close)
        self.deleted.append(asked["user"])
        self.run.ask(self.client, "GET", "/api/ratings", 404, params=asked)

    def audit(self, server: Server, stored: pl.DataFrame) -> tuple[int, int]:
        """The acknowledged writes that should stand, and how many of them are lost."""
        own = stored.filter(pl.col("user").is_in(self.users + self.deleted))
        found = {row[:2]: row[2] for row in own.select("user", "beer", "rating").iter_rows()}
        lost = sum(found.get(pair) != rating for pair, rating in self.ratings.items())
        lost += len(set(self.deleted) & {user for user, _ in found})
        return len(self.ratings) + len(self.deleted), lost


class Phones:
    """Visitors to the app, one after another, each from an address of its own."""

    def __init__(self, run: Run, number: int) -> None:
        self.run, self.draw, self.serials = run, random.Random(-number), itertools.count()
        self.addresses = (f"10.{number}.{n // 250}.{n % 250}" for n in itertools.count())
        self.visitors: list[tuple[httpx2.Client, set[str]]] = []  # with their beers' names
        self.present = self.visitors.copy()
        self.actions = {self.arrive: 1, self.look: 55, self.rate: 30, self.paste: 10}
        self.actions |= {self.upload: 3, self.leave: 0.05 / run.share}

    def ask(self, visitor: Any, method: str, path: str, **more: Any) -> Any:
        return self.run.ask(visitor[0], method, path, **more)

    def someone(self) -> tuple[httpx2.Client, set[str]]:
        return self.draw.choice(self.present) if self.present else self.arrive()

    def arrive(self) -> tuple[httpx2.Client, set[str]]:
        visitor = self.run.server.stranger(next(self.addresses)), set[str]()
        self.ask(visitor, "POST", "/menu", data={"text": self.draw.choice(self.run.menus)})
        self.ask(visitor, "POST", "/profile/contribute", data={"willing": self.draw.random() < 0.3})
        self.visitors.append(visitor)
        self.present.append(visitor)
        if len(self.present) > 8:
            self.present.pop(0)[0].close()
        return visitor

    def look(self) -> None:
        self.ask(self.someone(), "GET", self.draw.choice(["/picks"] * 4 + ["/ratings", "/profile"]))

    def paste(self) -> None:
        form = {"text": self.draw.choice(self.run.menus), "name": "The usual"}
        self.ask(self.someone(), "POST", "/menu", data=form)

    def rate(self) -> None:
        visitor, name = self.someone(), f"Invented {self.draw.randbytes(6).hex()}"
        self.ask(visitor, "POST", "/rate", data={"name": name, "style": "Stout", "rating": 4})
        visitor[1].add(name)

    def upload(self) -> None:
        """The file may wait on one worker, and be accepted on another."""
        visitor, beers = self.someone(), self.run.beers.sample(20, seed=next(self.serials))
        beers = beers.unique("name").select("name", "brewery", "style", "abv", rating=4)
        file, close = ("checkins.csv", beers.write_csv()), {"Connection": "close"}
        sent = self.ask(visitor, "POST", "/history", files={"file": file}, headers=close)
        if "/upload/" in (onward := sent.headers["location"]):
            self.ask(visitor, "POST", onward)
        visitor[1].update(name for name in beers["name"] if re.fullmatch(r"\w+( \w+)*", name))

    def leave(self) -> None:
        visitor = self.someone()
        self.visitors.remove(visitor)
        self.present.remove(visitor)
        self.ask(visitor, "POST", "/profile/delete", data={"sure": True})

    def audit(self, server: Server, _: pl.DataFrame) -> tuple[int, int]:
        client, lost = server.client(), 0
        for phone, names in self.visitors:
            client.cookies = phone.cookies
            held = client.get("/profile/export.json").raise_for_status().json()["checkins"]
            lost += len({name.lower() for name in names} - {one["name"].lower() for one in held})
        return sum(len(names) for _, names in self.visitors), lost


def soak(share: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        snap_model().save(path := Path(folder, "snap.model"))
        options = [*EXPOSED, "--workers", str(WORKERS)]
        with serving(Path(folder), path, options) as server:
            run = Run(server, snap_model(), share)
            clients = [Shop(run, n) for n in range(SHOPS)] + [Phones(run, n) for n in range(PHONES)]
            rows, faults = _disturbed(run, clients, SECONDS * share)
        faults += ["The log has a traceback."] * ("Traceback" in (log := server.log.read_text()))
        with serving(Path(folder), path, options) as server:  # so only what is on the disk counts
            export = server.client().get("/api/ratings/export?format=parquet").raise_for_status()
            stored = pl.read_parquet(export.content)
            audits = [client.audit(server, stored) for client in clients]
    written, lost = map(sum, zip(*audits, strict=True))
    rows += [("Acknowledged writes checked after a restart", f"{written:,}"), ("Lost", lost)]
    print_table(["Measure", "Figure"], rows)
    if faults := faults + ["Writes were lost."] * bool(lost):
        raise SystemExit("\n".join([*faults[:20], log[-3_000:]]))


def _disturbed(run: Run, clients: list[Any], seconds: float) -> tuple[list[Any], list[str]]:
    """Keep the clients going through a kill and a retrain. Gives the figures and the faults."""
    server, started, memory = run.server, time.monotonic(), list[float]()

    def until(moment: float) -> float:
        """Wait, and give the median memory meanwhile."""
        samples = [server.megabytes()]
        while not run.stop.wait(min(seconds / 200, 1)) and time.monotonic() < moment:
            samples.append(server.megabytes())
        return statistics.median(samples)

    with ThreadPoolExecutor(len(clients)) as pool:
        jobs = [pool.submit(run.repeat, one.actions, n) for n, one in enumerate(clients)]
        try:
            until(started + KILL_AT * seconds / 2)
            early = until(started + KILL_AT * seconds)
            (victim := server.workers()[0]).kill()
            killed = time.monotonic()
            with suppress(psutil.NoSuchProcess):  # its sockets close with its last thread
                while victim.status() != psutil.STATUS_ZOMBIE or victim.num_threads() > 1:
                    time.sleep(0.001)
            dead = time.monotonic()
            until(started + RETRAIN_AT * seconds)
            asked = time.monotonic()
            swap = server.client().post("/api/model/retrain", timeout=None).raise_for_status()
            retrained = time.monotonic()
            rest = max(started + seconds - retrained, LAST_PART * seconds)
            memory = [until(retrained + rest * part / 4) for part in (1, 2, 3, 4)]
            workers = len(server.workers())
        finally:
            run.stop.set()
    for job in jobs:
        job.result()
    in_flight = [f for f in run.failures if f.dropped and f.sent <= dead and f.ended >= killed]
    others = [one for one in run.failures if one not in in_flight]
    faults = [f"{one.sent - killed:+.3f} s from the kill, {one.what}" for one in others]
    cuts = statistics.quantiles(run.seconds, n=100)
    rows = [
        ("Seconds", f"{time.monotonic() - started:.0f}"),
        ("Requests answered", f"{len(run.seconds):,}"),
        ("Median and 99th percentile, ms", f"{1000 * cuts[49]:.0f}, {1000 * cuts[98]:.0f}"),
        ("Dropped, in flight at the kill", len(in_flight)),
        ("Any other error, 5xx or dropped connection", len(others)),
        ("Seconds for the retrain", f"{retrained - asked:.0f}"),
        ("Users deleted", sum(len(one.deleted) for one in clients if isinstance(one, Shop))),
        ("Memory before the kill, MB", f"{early:.0f}"),
        (
            "Memory in each quarter of the time after the retrain",
            ", ".join(f"{m:.0f}" for m in memory),
        ),
    ]
    faults += ["The new model was not swapped in."] * (not swap.json()["swapped"])
    faults += ["The worker was not replaced."] * (workers != WORKERS)
    faults += ["Memory still grows."] * (memory[3] > (1 + MOST_GROWTH) * memory[1])
    return rows, faults


PARTS = (soak,)
