"""Menus, lists, `share`, `plan` and `stock` through each interface that has them, at three sizes.

The parts of one run share their models: python -m benchmarks interfaces
"""

import json
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from itertools import combinations, count
from pathlib import Path

import httpx2
import polars as pl
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import nextpour
from benchmarks.harness import NEXTPOUR, best_of, print_table, real_data, run_process
from benchmarks.http import add_history, median, milliseconds, start_profile
from benchmarks.menus import FORMS, HEADERS, Beer, unseen_beers
from benchmarks.serving import Server, serving
from benchmarks.sites import SIZES, SyntheticSite, site_of

DRINKS, PHOTOGRAPHED = (10, 100, 1000), (10, 40)
HEADER = ["Command, s", "Python, ms", "HTTP API, ms", "App, ms"]
_A_PAGE = 40  # lines
_Request = Callable[[], httpx2.Response]


def _pages(beers: Sequence[Beer]) -> Iterator[Figure]:
    for first in range(0, len(beers), _A_PAGE):
        own = beers[first : first + _A_PAGE]
        page = Figure(figsize=(10, 0.3 * len(own) + 0.6))
        for row, beer in enumerate(own, 1):
            line = FORMS["Text, a line a drink"](beer).strip()
            page.text(0.02, 1 - (row + 0.5) / (len(own) + 2), line, size=10, parse_math=False)
        yield page


def _menu(form: str, beers: Sequence[Beer]) -> bytes:
    file = BytesIO()
    if form == "JSON":
        keys = "name", "brewery", "style", "abv"
        return json.dumps([dict(zip(keys, beer, strict=True)) for beer in beers]).encode()
    if form == "Spreadsheet":
        pl.DataFrame(beers, ["Name", "Brewery", "Style", "ABV"], orient="row").write_excel(file)
    elif form == "PDF":
        with rc_context({"pdf.use14corefonts": True}), PdfPages(file) as document:
            for page in _pages(beers):
                document.savefig(page)
    elif form == "Photo":
        next(_pages(beers)).savefig(file, format="jpg", dpi=150)
    else:
        return (HEADERS.get(form, "") + "".join(map(FORMS[form], beers))).encode()
    return file.getvalue()


def _real_history(path: Path) -> Path:
    longest = max((real_data() / "drinkers").iterdir(), key=lambda one: one.stat().st_size)
    pl.read_csv(longest, infer_schema=False).tail(300).write_csv(path)
    return path


def _command(*words: object) -> str:
    return f"{run_process([*NEXTPOUR, *words]).seconds:.2f}"


def _call(work: Callable[[], object], repeats: int = 3) -> str:
    return f"{1000 * statistics.median(best_of(1, work) for _ in range(repeats)):,.1f}"


def _give_menu(client: httpx2.Client, menu: bytes) -> httpx2.Response:
    """As a new place, and on to the page of picks."""
    client.post("/menu", files={"file": menu}, follow_redirects=True).raise_for_status()
    return client.get("/picks")


def menu_forms(share: float) -> None:
    """Each request brings beers that no cache has met. One drinker has a history, and no model."""
    folder = site_of("small", share).new_folder()
    history, path = _real_history(folder / "history.csv"), folder / "menu"
    beers = (beer for beer in unseen_beers() if "".join(beer[:3]).isascii())
    drinker = nextpour.learn(history)

    def times(form: str, drinks: int, client: httpx2.Client) -> list[str]:
        one, two, three, four = (_menu(form, [next(beers) for _ in range(drinks)]) for _ in "1234")
        path.write_bytes(one)
        command = _command("pick", path, "--history", history)
        path.write_bytes(two)
        return [
            command,
            _call(lambda: drinker.pick(path), 1),
            median(lambda: client.post("/api/pick/file?likes=stout", content=three), 1),
            median(lambda: _give_menu(client, four), 1),
        ]

    def measured(server: Server) -> Iterator[list[str]]:
        client = server.client()
        add_history(client, history.read_bytes())
        for form in (*FORMS, "JSON", "Spreadsheet", "PDF", "Photo"):
            sizes = [
                max(round(n * share), 3) for n in (PHOTOGRAPHED if form == "Photo" else DRINKS)
            ]
            path.write_bytes(first := _menu(form, [next(beers) for _ in range(3)]))
            drinker.pick(path), _give_menu(client, first)  # which loads the form's reader
            yield from ([form, f"{size:,}", *times(form, size, client)] for size in sizes)

    with serving(folder, options=["--workers", "1"]) as server:
        print_table(["Form", "Drinks", *HEADER], measured(server))


def _seat_two(server: Server, histories: Sequence[Path], menu: str) -> httpx2.Client:
    host, guest = server.client(), server.client()
    for client, history in zip((host, guest), histories, strict=True):
        add_history(client, history.read_bytes())
    host.post("/menu", data={"text": menu})
    place = re.findall(r'name="place" value="(\d+)"', host.get("/table").text)[0]
    page = host.post("/table", data={"place": place, "name": "Host"}, follow_redirects=True)
    guest.post(re.findall(r"/table/join/[\w-]+", page.text)[0], data={"name": "Guest"})
    return host


def _with_a_model(site: SyntheticSite, server: Server) -> Iterator[list[str]]:
    path, model, client = site.model, nextpour.load(site.model), server.client()
    user, menu, out = model.users[len(model.users) // 2], site.menu, site.folder / "out.parquet"
    ours, theirs = site.history(100), site.history(100, skip=100)
    rows = [pl.read_csv(one).to_dicts() for one in (ours, theirs)]
    text, stocked = menu.read_text(), model.catalogue.beers["beer"].shuffle(0).head(40).to_list()
    (among := site.folder / "stock.txt").write_text("\n".join(stocked))
    app = _seat_two(server, (ours, theirs), text)

    def row(
        name: str, words: list[object], call: Callable[[], object], route: str, body: dict
    ) -> list[str]:
        """What goes through every user is done once."""
        repeats = 1 if route == "stock" or "everyone" in body else 3
        page = {"plan": "/plan?drinks=3&budget=25", "share": "/table"}.get(route)
        too_large = "everyone" in body and len(model.users) > 100_000  # for one answer
        return [
            name,
            _command(*words),
            _call(call, repeats),
            "" if too_large else median(lambda: client.post(f"/api/{route}", json=body), repeats),
            median(lambda: app.get(page), 3) if page else "",
        ]

    model.recommend(model.users.head(50).to_list(), reasons=True)  # loads the kernels
    for name, option, given, sent in (
        ("a user", "user", user, user),
        ("likes", "likes", "stout, hazy IPA", "stout, hazy IPA"),
        ("100 check-ins", "history", ours, rows[0]),
    ):
        yield row(
            f"`recommend`, {name}",
            ["recommend", path, f"--{option}", given],
            lambda option=option, given=given: model.recommend(**{option: given}),
            "recommend",
            {option: sent},
        )
    yield row(
        "`recommend --everyone`",
        ["recommend", path, "--everyone", "-o", out],
        lambda: model.recommend(everyone=True, reasons=True),
        "recommend",
        {"everyone": True},
    )
    yield row(
        "`share`, two histories",
        ["share", menu, "--history", ours, "--history", theirs, "--model", path],
        lambda: nextpour.share(menu, [ours, theirs], model),
        "share",
        {"menu": text, "histories": dict(zip("ab", rows, strict=True))},
    )
    yield row(
        "`plan`, within a budget",
        ["plan", menu, "--history", ours, "--model", path, "--budget", 25],
        lambda: nextpour.plan(menu, ours, model, budget=25),
        "plan",
        {"menu": text, "history": rows[0], "budget": 25},
    )
    yield row(
        "`stock`, beside 40 beers",
        ["stock", path, "--among", among],
        lambda: model.stock(stocked),
        "stock",
        {"among": stocked},
    )


def with_a_model(share: float) -> None:
    def measured() -> Iterator[list[str]]:
        for size in SIZES:
            site = site_of(size, share)
            with serving(site.new_folder(), site.model, ["--workers", "1"]) as server:
                yield from ([size.capitalize(), *row] for row in _with_a_model(site, server))

    print_table(["Size", "Feature", *HEADER], measured())


def pick_command(share: float) -> None:
    def measured() -> Iterator[list[str]]:
        for size, lengths in (("full", (30, 3_000)), ("tenfold", (30, 30_000))):
            site = site_of(size, share)
            for length in lengths:
                words = [*NEXTPOUR, "pick", site.menu, "--history", site.history(length)]
                turns = [
                    (run_process(words), run_process([*words, "--model", site.model]))
                    for _ in range(3)
                ]
                plain, ours = (
                    min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True)
                )
                times = [
                    f"{one:.2f}"
                    for one in (plain.seconds, ours.seconds, ours.seconds / plain.seconds)
                ]
                yield [size.capitalize(), f"{length:,}", *times, f"{ours.megabytes:.0f}"]

    print_table(
        ["Size", "Check-ins", "Plain, s", "With `--model`, s", "Ratio", "Its peak memory, MB"],
        measured(),
    )


# A fresh process for each first time.
_FIRST_TIME = """
import sys, time, nextpour
kind, by, path, db, *given = sys.argv[1:]
owner = nextpour.Site(path, db) if kind == "words" else nextpour.load(path)
for one in given:
    started = time.perf_counter()
    owner.search(one) if kind == "words" else owner.recommend(**{kind: one}, by=by)
    print(1000 * (time.perf_counter() - started))
"""
_LIKED = "stout", "hazy IPA", "lager", "saison", "porter", "sour", "wheat beer"


def first_times(share: float) -> None:
    """No request is made twice."""
    site = site_of("full", share, real_names=True)
    likes = [", ".join(pair) for pair in combinations(_LIKED, 2)]
    short = [site.history(30, skip=130 * n) for n in range(len(likes))]
    long = [site.history(100, skip=130 * n + 30) for n in range(len(likes))]
    names = site.sample["name"].unique(maintain_order=True).head(len(likes))
    cases = {
        "`recommend`, likes": ("likes", "choice", likes),
        "`recommend`, 30 check-ins": ("history", "choice", short),
        "`recommend`, 100 check-ins": ("history", "choice", long),
        "By rating, likes": ("likes", "rating", likes),
        "By rating, 30 check-ins": ("history", "rating", short),
        "Search, with a slip": ("words", "", [name[:2] + name[3:] for name in names]),
    }

    def row(name: str, client: httpx2.Client) -> list[str]:
        kind, by, given = cases[name]
        script = [NEXTPOUR[0], "-c", _FIRST_TIME, kind, by, site.model, site.new_folder() / "db"]
        own = list(map(float, run_process([*script, *given]).output.split()))

        def request(one: str | Path) -> _Request:
            if kind == "words":
                return partial(client.get, "/api/beers/search", params={"q": one})
            sent = pl.read_csv(one).to_dicts() if kind == "history" else one
            return partial(client.post, "/api/recommend", json={kind: sent, "by": by})

        served = list(map(milliseconds, list(map(request, given))))
        figures = [f for first, *rest in (own, served) for f in (first, statistics.median(rest))]
        return [name, *(f"{figure:.1f}" for figure in figures)]

    with serving(site.new_folder(), site.model, ["--workers", "1"]) as server:
        (client := server.client()).get("/readyz")
        header = ["Python: first, ms", "Then, median", "HTTP: first, ms", "Then, median"]
        print_table(["Request", *header], (row(name, client) for name in cases))


def taste_page(share: float) -> None:
    site, numbers = site_of("small", share), count()

    def row(length: int, client: httpx2.Client) -> list[str]:
        start_profile(client, site.menu.read_text(), length)
        lines = re.findall(r'name="line" value="(\d+)"', client.get("/picks").text)
        first, later = milliseconds(lambda: client.get("/taste")), []
        for _ in range(7):
            form = {"line": lines[next(numbers) % len(lines)], "rating": 4}
            client.post("/rate", data=form, follow_redirects=True).raise_for_status()
            later.append(milliseconds(lambda: client.get("/taste")))
        again = median(lambda: client.get("/taste"))
        return [f"{length:,}", f"{first:.0f}", f"{statistics.median(later):.0f}", again]

    with serving(site.new_folder(), site.model, ["--workers", "1"]) as server:
        header = ["Check-ins", "First view, ms", "After a new rating, median", "Again, median"]
        print_table(header, (row(length, server.client()) for length in (300, 1_000, 3_000)))


PARTS = pick_command, first_times, taste_page, menu_forms, with_a_model
