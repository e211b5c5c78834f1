"""The server on loopback. The load comes from wrk, which shares the machine with the server."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from pathlib import Path
from random import Random

import httpx2
import polars as pl

import nextpour
from benchmarks.harness import print_table, real_data
from benchmarks.serving import KEY, Server, serving

CONNECTIONS, DRINKS, SECONDS = 16, 30, 5
_BODIES = 40_000
_DASHED, _PRICED = "{brewery} - {name} - {style} - {abv}%", "{name} ({brewery}) {abv}% ${price}"
_WRK_SCRIPT = """
local requests, at = {}, 0
function init(args)
  local headers = {["Content-Type"] = "application/json", Authorization = "Bearer " .. args[2]}
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", "/api/pick", headers, body)
  end
  at = tonumber(args[3])
end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration, latency:percentile(99),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@cache
def snap_model() -> nextpour.Model:
    return nextpour.train(real_data() / "reviews" / "snap-1m.parquet")


def on_a_new_server(measure: Callable[[Server, nextpour.Model], None]) -> Callable[[float], None]:
    @wraps(measure)
    def part(_: float) -> None:
        with tempfile.TemporaryDirectory() as folder:
            snap_model().save(path := Path(folder, "snap.model"))
            with serving(Path(folder), path) as server:
                measure(server, snap_model())

    return part


def menus(model: nextpour.Model, count: int, seed: int = 0, form: str = _DASHED) -> list[str]:
    """Typed tap lists, each another draw from the catalogue."""
    return _drawn(model.catalogue.beers, count, seed, form)


def _drawn(beers: pl.DataFrame, count: int, seed: int, form: str) -> list[str]:
    rows = beers.select("brewery", "name", "style", "abv").drop_nulls().to_dicts()
    lines, draw = [form.format(**row, price=5 + len(row["name"]) % 5) for row in rows], Random(seed)
    return ["\n".join(draw.sample(lines, DRINKS)) for _ in range(count)]


class Load:
    """Picks for users and menus drawn at random. Each run goes on where the last one stopped."""

    def __init__(self, server: Server, users: list[str], lists: list[str]) -> None:
        self.server, self.sent, draw = server, 0, Random(1)
        self.script, self.bodies = server.log.with_name("load.lua"), server.log.with_name("bodies")
        self.script.write_text(_WRK_SCRIPT)
        picks = (
            {"user": draw.choice(users), "menu": lists[n % len(lists)]} for n in range(_BODIES)
        )
        self.bodies.write_text("\n".join(map(json.dumps, picks)))

    def run(self, seconds: int) -> tuple[str, str, int]:
        """Requests a second, p99 in milliseconds, and errors."""
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", self.script]
        command += [self.server.url, "--", self.bodies, KEY, str(self.sent)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        requests, microseconds, p99, errors = map(float, output.splitlines()[-1].split())
        self.sent += int(requests)
        return f"{1e6 * requests / microseconds:,.0f}", f"{p99 / 1000:.0f}", int(errors)


@on_a_new_server
def load(server: Server, model: nextpour.Model) -> None:
    everyone, beers = model.users.to_list(), model.catalogue.beers["beer"]
    changed = Random(2).sample(everyone, 300)

    others = pl.read_parquet(real_data() / "reviews/snap-no-users.parquet").unique(
        "name", maintain_order=True
    )
    others = others.remove(pl.col("name").is_in(beers.implode())).sample(len(beers), seed=0)
    usual = menus(model, 200)
    cases = [
        (everyone, "200", usual),
        (everyone, "Each new, of the site's beers", menus(model, _BODIES, 1)),
        (everyone, "The same, set out another way", menus(model, _BODIES, 2, _PRICED)),
        (everyone, "Each new, of beers that the site lacks", _drawn(others, _BODIES, 3, _DASHED)),
        (changed, "200", usual),
        (changed[:1], "1", usual[:1]),
    ]

    def measured() -> Iterator[tuple[object, ...]]:
        for users, kind, lists in cases:
            if users is changed:
                ratings = [{"user": user, "beer": beers[0], "rating": 3.3} for user in users]
                server.client().post("/api/ratings", json=ratings).raise_for_status()
            picks = Load(server, users, lists)
            picks.run(SECONDS)
            who = "of the model" if users is everyone else "with a posted rating"
            yield f"{len(users):,} {who}", kind, *picks.run(SECONDS)

    print_table(
        ["Users", "Menus", "Requests a second", "99 in 100 are answered within, ms", "Errors"],
        measured(),
    )


@on_a_new_server
def memory(server: Server, model: nextpour.Model) -> None:
    """One request in five brings a new menu, which keeps every cache turning over."""
    usual = menus(model, 4, seed=1)
    lists = [menu for new in menus(model, 4_000) for menu in (new, *usual)]
    picks = Load(server, model.users.to_list(), lists)

    def measured() -> Iterator[tuple[object, ...]]:
        for _ in range(40):
            errors = picks.run(10)[2]
            yield f"{picks.sent:,}", f"{server.megabytes():.0f}", errors
            if picks.sent >= 100_000:
                return

    print_table(["Requests", "Memory of all processes, MB", "Errors"], measured())


def milliseconds(request: Callable[[], httpx2.Response]) -> float:
    started = time.perf_counter()
    response = request()
    assert not response.is_error, response.text
    return 1000 * (time.perf_counter() - started)


def median(request: Callable[[], httpx2.Response], repeats: int = 9) -> str:
    return f"{statistics.median(milliseconds(request) for _ in range(repeats)):,.1f}"


def add_history(client: httpx2.Client, history: bytes) -> httpx2.Response:
    """Upload it, and accept it if the app asks first."""
    page = client.post("/history", files={"file": history}, follow_redirects=True)
    return client.post(page.url, follow_redirects=True) if "/upload/" in page.url.path else page


def start_profile(client: httpx2.Client, menu: str, length: int = 3_000) -> bytes:
    """Upload so many real check-ins and a tap list, and return the former."""
    longest = max((real_data() / "drinkers").iterdir(), key=lambda path: path.stat().st_size)
    history = pl.read_csv(longest, infer_schema=False).tail(length).write_csv().encode()
    add_history(client, history).raise_for_status()
    client.post("/menu", data={"text": menu})
    return history


@on_a_new_server
def drinker(server: Server, model: nextpour.Model) -> None:
    client = server.client()
    start_profile(client, menus(model, 1)[0])
    lines = iter(re.findall(r'name="line" value="(\d+)"', client.get("/picks").text))

    def rate() -> httpx2.Response:
        form = {"line": next(lines), "rating": 4}
        return client.post("/rate", data=form, follow_redirects=True)

    rows = [("The page of picks", median(lambda: client.get("/picks")))]
    rows += [("A rating, and the page of picks after it", median(rate))]
    print_table(["A drinker with 3,000 check-ins", "Median, ms"], rows)


@on_a_new_server
def upload(server: Server, model: nextpour.Model) -> None:
    """How other requests fare while a file near the size limit is taken in."""
    ratings = nextpour.synthesize(200_000, seed=1)
    whole, own = (rows.write_csv().encode() for rows in (ratings, ratings.drop("user")[:99_000]))
    files = {
        "/api/ratings/file": lambda: server.client().post("/api/ratings/file", content=whole),
        "/history": lambda: add_history(server.client(), own),
    }
    client, user, menu = server.client(), model.users[0], menus(model, 1)[0]
    asks = {
        "pick": lambda: client.post("/api/pick", json={"user": user, "menu": menu}),
        "rating": lambda: client.post("/api/ratings", json={"user": "a", "beer": "b", "rating": 3}),
    }

    def measured() -> Iterator[tuple[object, ...]]:
        for path, send in files.items():
            waits: dict[str, list[float]] = {name: [] for name in asks}
            with ThreadPoolExecutor(1) as pool:
                sending = pool.submit(milliseconds, send)
                while not sending.done():
                    for name, ask in asks.items():
                        waits[name].append(milliseconds(ask))
            spans = (f"{statistics.median(w):.0f}, {max(w):.0f}" for w in waits.values())
            yield path, f"{sending.result() / 1000:.1f}", *spans

    print_table(
        [
            "Upload",
            "Seconds",
            "A pick meanwhile: median and worst, ms",
            "A rating meanwhile: median and worst, ms",
        ],
        measured(),
    )


def erased(client: httpx2.Client) -> httpx2.Response:
    while (answer := client.get("/api/model")).json()["erasing"]:
        time.sleep(0.02)
    return answer


def time_routes(server: Server, model: nextpour.Model) -> dict[str, str]:
    client, menu, users = server.client(), menus(model, 1)[0], model.users
    user, beer = users[len(users) // 2], model.catalogue.beers["beer"][0]
    history = start_profile(client, menu)
    pairs = model.ratings().sample(1_000, seed=0).select("user", "beer").to_dicts()
    rows = model.history_of(user).rows.select("name", "brewery", "style", "rating").head(50)
    bodies = {
        "/api/pick, a user": {"user": user, "menu": menu},
        "/api/pick, a history": {"history": rows.to_dicts(), "menu": menu},
        "/api/recommend, a user": {"user": user},
        "/api/recommend, likes": {"likes": "stout"},
        "/api/predict, 1,000 pairs": pairs,
        "/api/ratings, one": {"user": "new", "beer": beer, "rating": 4},
        "/api/ratings, 1,000": [pair | {"rating": 4} for pair in pairs],
        "/api/ratings/delete, 1,000": pairs,
        "/api/beers, one": {"beer": "new", "name": "New", "style": "Stout"},
        "/api/beers/stock, one": {"beers": ["new"], "in_stock": False},
    }
    queries = {
        "/api/beers/search": {"q": "br"},
        "/api/beers/similar": {"beer": beer},
        "/api/users/similar": {"user": user},
        "/api/ratings": {"user": user},
        **{path: {} for path in ("/picks", "/taste", "/profile", "/readyz")},
    }
    times = {}
    for path, query in queries.items():
        times[f"GET {path}"] = median(lambda p=path, q=query: client.get(p, params=q), 3)
    for name, body in bodies.items():
        path = name.partition(",")[0]
        times[f"POST {name}"] = median(lambda p=path, b=body: client.post(p, json=b), 3)
    once = {
        "POST /history, 3,000": lambda: add_history(server.client(), history),
        "GET /api/ratings/export": lambda: client.get("/api/ratings/export?format=parquet"),
        "DELETE /api/users": lambda: client.delete("/api/users", params={"user": user}),
        "Clearing that user from the disk, in the background": lambda: erased(client),
        "POST /api/model/reload": lambda: client.post("/api/model/reload"),
    }
    times |= {name: median(request, 1) for name, request in once.items()}
    return times | {"Memory of all processes at the end, MB": f"{server.megabytes():.0f}"}


def routes(_: float) -> None:
    columns = []
    for ratings, users, beers in ((20_000, 500, 800), (1_600_000, 33_000, 66_000)):
        model = nextpour.train(
            nextpour.synthesize(ratings, users=users, beers=beers), preset="quick"
        )
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "site.model"))
            with serving(Path(folder), path) as server:
                columns.append(time_routes(server, model))
    rows = ((name, *(column[name] for column in columns)) for name in columns[0])
    header = ["Request", "Milliseconds with 20,000 ratings", "Milliseconds with 1,600,000 ratings"]
    print_table(header, rows)


PARTS = load, memory, drinker, upload, routes
