"""A server that strangers can reach: what its workers share, and one client's flood of photos."""

import itertools
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import httpx2
from PIL import Image, ImageDraw

import nextpour
from benchmarks.harness import print_table
from benchmarks.http import menus, milliseconds, snap_model
from benchmarks.serving import EXPOSED, Server, serving

# Enough to fill the queue up to the client's limit, and to go on sending what is refused.
FLOOD_CONNECTIONS, FLOOD_SECONDS = 68, 40


def photo_of(menu: str) -> bytes:
    """A synthetic one, of a phone's size: 12 megapixels with grain, and about 3 MB."""
    picture = Image.effect_noise((3_000, 4_000), 6).point(lambda grey: grey + 90).convert("RGB")
    ImageDraw.Draw(picture).text((80, 80), menu, "black", font_size=60, spacing=66)
    picture.save(saved := BytesIO(), "JPEG", quality=88)
    return saved.getvalue()


def _flood(server: Server, photo: bytes, stop: threading.Event, statuses: Counter[int]) -> None:
    client, draw = server.stranger("192.0.2.1"), random.Random()
    for in_app in itertools.cycle((True, False)):
        file = photo + draw.randbytes(8)  # so that no cache knows it
        with suppress(httpx2.TransportError):  # as the server stops
            answer = (
                client.post("/menu", files={"file": ("menu.jpg", file)})
                if in_app
                else client.post("/api/pick/file", content=file)
            )
            statuses[answer.status_code] += not stop.is_set()
        if stop.is_set():
            return


def _others_picks(server: Server, lists: Iterator[str], seconds: float) -> list[str]:
    """The median, 99th percentile and worst of each way to a pick, each from its own address."""
    api, file, phone = (server.stranger(f"198.51.100.{n}") for n in (1, 2, 3))
    phone.post("/example")
    asks = [
        lambda: api.post("/api/pick", json={"menu": next(lists), "likes": "stout"}),
        lambda: file.post("/api/pick/file", content=next(lists)),
        lambda: phone.get("/picks"),
    ]
    waits: list[list[float]] = [[] for _ in asks]
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for ask, own in zip(asks, waits, strict=True):
            own.append(milliseconds(ask))
        time.sleep(0.06)  # which keeps each within its limit
    cuts = [statistics.quantiles(own, n=100, method="inclusive") for own in waits]
    return [
        f"{cut[49]:.0f}, {cut[98]:.0f}, {max(own):.0f}"
        for cut, own in zip(cuts, waits, strict=True)
    ]


def flood(share: float) -> None:
    lists, seconds = iter(menus(snap_model(), 20_000)), FLOOD_SECONDS * share
    photo = photo_of(next(lists))

    def measured(folder: Path, workers: int) -> Iterator[tuple[object, ...]]:
        snap_model().save(path := folder / "snap.model")
        stop, statuses = threading.Event(), Counter[int]()
        with (
            ThreadPoolExecutor(FLOOD_CONNECTIONS) as pool,
            serving(folder, path, [*EXPOSED, "--workers", str(workers)]) as server,
        ):
            yield workers, "None", *_others_picks(server, lists, seconds / 8)
            for _ in range(FLOOD_CONNECTIONS):
                pool.submit(_flood, server, photo, stop, statuses)
            try:
                waits = _others_picks(server, lists, seconds)
            finally:
                stop.set()
                server.process.kill()  # and not wait for the photos in the queue
        yield workers, f"{statuses[200] + statuses[303]} read, {statuses[429]} refused", *waits

    def rows() -> Iterator[tuple[object, ...]]:
        for workers in (1, 2):
            with tempfile.TemporaryDirectory() as folder:
                yield from measured(Path(folder), workers)

    ways = ["/api/pick", "/api/pick/file", "The page of picks"]
    print_table(["Workers", "Photos", *(f"{way}: median, p99, worst, ms" for way in ways)], rows())


def sharing(share: float) -> None:
    """The memory of all of a server's processes, with a small model and with a large one."""

    def row(ratings: int, path: Path, workers: int) -> tuple[object, ...]:
        with serving(path.parent, path, ["--workers", str(workers)]) as server:
            started = server.megabytes()
            for _ in range(2):
                server.client().post("/api/model/reload").raise_for_status()
            time.sleep(2)
            own = max(one.memory_full_info().uss for one in server.workers() or server.processes())
            figures = path.stat().st_size / 1e6, workers, started, server.megabytes(), own / 1e6
        return f"{ratings:,}", *(f"{figure:,.0f}" for figure in figures)

    def rows() -> Iterator[tuple[object, ...]]:
        for size in (20_000, max(int(5_000_000 * share), 20_000)):
            made = nextpour.synthesize(size, users=size // 50, beers=min(size // 25, 66_000))
            with tempfile.TemporaryDirectory() as folder:
                nextpour.train(made, preset="quick").save(path := Path(folder, "site.model"))
                yield from (row(size, path, workers) for workers in (1, 2, 4))

    header = ["Ratings", "Model's file, MB", "Workers", "All processes, MB"]
    print_table([*header, "After two reloads, MB", "One worker's own, MB"], rows())


PARTS = flood, sharing
