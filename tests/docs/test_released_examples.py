"""Every example in the docs of release 0.1.0 still works, word for word.

Never edit an example to suit the code. Only the inputs are ours: small invented files under the
names that the docs use. Installing is checked by scripts/check_wheel.sh.
"""

import doctest
import gzip
import json
import shlex
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path
from textwrap import dedent
from xml.etree import ElementTree

import polars as pl
import pytest
import uvicorn
from starlette.testclient import TestClient

import nextpour

KEY = "a-key-for-these-tests-only"
USER = "synthetic-user-1"
BEST_THREE = ["Last Ferry Home", "Wick and Tallow", "Hedgerow Raspberry"]
ALGORITHMS = {"bayes", "temporal", "offsets", "user-knn", "item-knn", "pearson", "mean"}
PICK_COLUMNS = {"position", "name", "brewery", "style", "abv", "predicted", "low", "high", "had"}
PICK_COLUMNS |= {"reasons", "beer"}
SNAP_KEYS = {"beer/name": "name", "beer/beerId": "beer", "beer/style": "style"}
SNAP_KEYS |= {"review/overall": "rating", "review/time": "time", "review/profileName": "user"}
_OPTIONS = Path(__file__).with_name("released_options.txt").read_text().splitlines()[1:]


@pytest.fixture(scope="module")
def ratings():
    return nextpour.synthesize(1_500, users=60, beers=80, text=True)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, examples, ratings):
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copytree(examples, folder / "examples")
    shutil.copy(examples / "checkins.csv", folder)
    ratings.write_csv(folder / "ratings.csv")
    for name in ("reviews", "snap-timed", "snap-1m", "SET"):
        ratings.write_parquet(folder / f"{name}.parquet")
    ratings.drop("text").write_parquet(folder / "ratings.parquet")
    ratings.drop("user", "text").write_parquet(folder / "snap-no-users.parquet")
    rows = ratings.with_columns(pl.col("time").dt.epoch("s")).iter_rows(named=True)
    blocks = ("".join(f"{key}: {row[ours]}\n" for key, ours in SNAP_KEYS.items()) for row in rows)
    (folder / "snap.txt.gz").write_bytes(gzip.compress("\n".join(blocks).encode()))
    nextpour.train(ratings, preset="quick").save(folder / "site.model")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy_of_the_inputs(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))


@pytest.fixture
def shell(cli):
    """Run a line that starts with `nextpour`, and return what it prints."""

    def run(line):
        program, *words = shlex.split(line, comments=True)
        assert program == "nextpour"
        done = cli(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def as_json(shell):
    return lambda line: json.loads(shell(f"{line} --json"))


def python(example):
    """Run an example, and return its variables."""
    variables = {"nextpour": nextpour}
    exec(dedent(example), variables)
    return variables


def names(rows):
    return [row["name"] for row in rows]


def rmse(rows):
    return {row["algorithm"]: row["rmse"] for row in rows}


@pytest.mark.parametrize("line", _OPTIONS, ids=lambda line: line.split()[0])
def test_every_command_keeps_its_options(shell, line):
    command, *options = line.split()
    assert {*options} <= {*shell(f"nextpour {command} --help").split()}


# README, picking.md, menus.md, files.md and styles.md


def test_the_first_pick(shell, as_json):
    line = "nextpour pick examples/taplist.txt --history examples/checkins.csv"
    shown = shell(line)
    assert shown.lstrip().startswith("Best 3 of 12 drinks")
    assert "You rate imperial stouts 0.9 above your average (8 beers)" in shown
    assert "had before" in shown
    answer = as_json(line)
    assert answer.keys() >= {"picks", "skipped", "notes"}
    assert names(answer["picks"]) == BEST_THREE
    predicted = [pick["predicted"] for pick in answer["picks"]]
    assert predicted == pytest.approx([4.58, 4.36, 4.06], abs=0.15)


def test_picks_without_an_export(as_json):
    picks = as_json("nextpour pick examples/taplist.txt --likes stout --dislikes sour --all")
    styles = [pick["style"] for pick in picks["picks"]]
    assert {*styles[:2]} == {"Imperial Stout", "Oatmeal Stout"}
    assert {*styles[-2:]} == {"Fruited Sour", "Gose"}
    narrower = 'nextpour pick examples/taplist.txt --likes stout --dislikes "imperial stout" --all'
    first, *_, last = names(as_json(narrower)["picks"])
    assert (first, last) == ("Wick and Tallow", "Last Ferry Home")


def test_a_spreadsheet_of_a_few_beers(as_json):
    Path("few.csv").write_text(
        "name,rating,style\nCoal Barge,9,imperial stout\nThreshing Floor,4,hefeweizen\n"
    )
    best = as_json("nextpour pick examples/taplist.txt --history few.csv")["picks"][0]
    assert best["name"] == "Last Ferry Home"
    assert 7 < best["predicted"] <= 10


def test_taste(shell):
    assert "Stout" in shell("nextpour taste examples/checkins.csv  # what you like")
    shell("nextpour taste checkins.csv -o taste.html")
    page = Path("taste.html").read_text("utf-8")
    assert "Lantern Moth Brewing" in page
    assert "<svg" in page


def test_the_readme_in_python():
    found = python("""
        import nextpour

        picks = nextpour.pick("examples/taplist.txt", history="examples/checkins.csv")
        model = nextpour.train(nextpour.synthesize())
        best = model.recommend("synthetic-user-1", top=5)
    """)
    assert found["picks"]["name"].to_list() == BEST_THREE
    assert {*found["picks"].columns} >= PICK_COLUMNS
    assert found["best"]["beer"].n_unique() == 5
    by_rating = found["model"].recommend("synthetic-user-1", top=5, by="rating")
    assert by_rating["predicted"].is_sorted(descending=True)


def test_picking_in_python(capsys):
    found = python("""
        import nextpour

        picks = nextpour.pick("examples/taplist.txt", "examples/checkins.csv", new_only=True)
        profile = nextpour.taste("examples/checkins.csv")
        print(picks["name"][0], profile.styles[0].name, profile.findings["drift"])
    """)
    assert not found["picks"]["had"].any()
    assert capsys.readouterr().out.startswith("Last Ferry Home Imperial Stout ")
    assert "sour" in found["profile"].findings["drift"].lower()


def test_learning_a_drinker_once():
    found = python("""
        from nextpour.drinker.learning import learn
        from nextpour.picks.ranking import rank
        from nextpour.reading.history import read_history
        from nextpour.reading.menus.read import read_menu

        drinker = learn(read_history("examples/checkins.csv"))
        picks = rank(drinker, read_menu("examples/taplist.txt", known=drinker.matchers))
    """)
    assert found["picks"].frame()["name"].to_list() == BEST_THREE


def test_ways_to_write_a_drink(as_json):
    lines = [
        "Hollow Oak Brewing Sun Dog Hazy IPA 6.8%",
        "4. Hollow Oak - Sun Dog - Hazy IPA - 6,8 % - 0,5l 5,50 €",
        "Sun Dog | Hollow Oak | NEIPA | ABV 6.8 | 45 IBU | ★3.92 | 16oz $8",
        "Sun Dog by Hollow Oak (Hazy IPA, 6.8%)",
    ]
    Path("menu.txt").write_text("\n".join(lines), "utf-8")
    drinks = as_json("nextpour pick menu.txt --all")["picks"]
    assert len(drinks) == len(lines)
    for drink in drinks:
        assert drink["name"].startswith("Sun Dog")
        assert drink["brewery"].startswith("Hollow Oak")
        assert drink["style"] in ("Hazy IPA", "NEIPA")
        assert drink["abv"] == 6.8


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "hollow oak: sun dog ipa, night ferry stout and field day lager",
            [("hollow oak", name) for name in ("field day", "night ferry", "sun dog")],
        ),
        ("Guinness", [("guinness", "")]),
        ("Name: Sun Dog | Brewery: Hollow Oak", [("hollow oak", "sun dog")]),
    ],
)
def test_shorter_ways_to_write_drinks(as_json, line, expected):
    Path("menu.txt").write_text(line)
    drinks = sorted(as_json("nextpour pick menu.txt --all")["picks"], key=lambda d: d["name"])
    for drink, (brewery, name) in zip(drinks, expected, strict=True):
        assert drink["brewery"].lower().startswith(brewery)
        assert drink["name"].lower().startswith(name)


def test_a_photo(as_json, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    pytest.importorskip("rapidocr", reason="needs the photo extra")
    from PIL import Image, ImageDraw, ImageFont

    board = Image.new("RGB", (760, 600), "white")
    lines = "Haymaking - Hefeweizen - 5.2%\nLast Ferry Home - Imperial Stout - 10.5%"
    ImageDraw.Draw(board).text((20, 30), lines, "black", ImageFont.load_default(32), spacing=30)
    board.save("menu.jpg")
    picks = as_json("nextpour pick menu.jpg --history checkins.csv")["picks"]
    assert names(picks) == ["Last Ferry Home", "Haymaking"]


def test_inspect(shell):
    shutil.copy("examples/taplist.txt", "menu.txt")
    assert "Last Ferry Home" in shell("nextpour inspect menu.txt")
    kinds = {"checkins.csv": "history", "ratings.csv": "ratings", "site.model": "model"}
    assert {path: nextpour.inspect(path).kind for path in kinds} == kinds


def test_placing_a_style():
    example = """
        >>> from nextpour.beer.styles import place
        >>> [style.name for style in place("DDH Double NEIPA").lineage]
        ['IPA', 'Imperial IPA', 'Hazy Imperial IPA']
        >>> place("Tasmanian mango pislner").name
        'Pilsner'
    """
    test = doctest.DocTestParser().get_doctest(example, {}, "styles.md", None, 0)
    assert tuple(doctest.DocTestRunner().run(test)) == (0, 3)


# sites.md, bayes.md, algorithms.md and cluster.md


def test_synthesize(shell):
    from nextpour.synthetic import EFFECTS, SPREADS

    shell("nextpour synthesize --text -o ratings.csv        # invented ratings; or bring your own")
    assert pl.read_csv("ratings.csv")["text"].str.len_chars().mean() > 500
    shell("nextpour synthesize 50000 -o ratings.csv      # or bring your own")
    written = pl.read_csv("ratings.csv")
    assert written.height == 50_000
    assert USER in written["user"]
    assert "Synthetic Beer 7" in written["name"]
    assert {*EFFECTS} == {"user_drift", "beer_drift", "user_month", "beer_month", "hour"}
    assert {*SPREADS} >= {"user", "beer", "style", "brewery"}


def test_training_and_recommending(shell, as_json, ratings):
    shell("nextpour train ratings.csv -o site.model")
    picks = as_json("nextpour recommend site.model --user synthetic-user-1")["picks"]
    assert picks
    assert {pick["beer"] for pick in picks}.isdisjoint(ratings.filter(user=USER)["beer"])
    assert shell('nextpour similar site.model --beer "Synthetic Beer 7"').count("Synthetic") > 5
    shell("nextpour predict site.model ratings.csv -o predictions.csv")
    found = pl.read_csv("predictions.csv")
    assert found["user", "beer"].equals(ratings["user", "beer"])
    assert {*found.columns} >= {"predicted", "low", "high", "fallback"}
    assert (found["predicted"] - ratings["rating"]).std() < 0.9 * ratings["rating"].std()


def test_a_site_in_python():
    found = python("""
        import nextpour

        model = nextpour.train("ratings.csv")  # a path, or a Polars, pandas or Arrow frame
        model.save("site.model")
        model = nextpour.load("site.model")
        one = model.predict([{"user": "synthetic-user-1", "beer": "synthetic-beer-7"}])
        stouts = model.recommend("synthetic-user-1", top=5, style="stout")
        sours = model.recommend(likes="sour", max_abv=6)
        alike = model.similar("Synthetic Beer 7")
    """)
    (one,) = found["one"].to_dicts()
    assert one["low"] < one["predicted"] < one["high"]
    assert one["fallback"] is None
    assert 0 < found["stouts"].height <= 5
    assert found["stouts"]["style"].str.contains("Stout").all()
    assert found["sours"]["abv"].max() <= 6
    assert found["alike"]["similarity"].is_sorted(descending=True)
    assert "synthetic-beer-7" not in found["alike"]["beer"]
    with pytest.raises(nextpour.NextpourError):
        found["model"].similar("No Such Beer")


@pytest.mark.parametrize(
    ("rest", "algorithm", "option"),
    [
        ("-o site.model --preset quick", "bayes", ("sweeps", 12)),
        ("-o site.model --algorithm temporal --set factors=16", "temporal", ("factors", 16)),
        ("-o paper.model --algorithm user-knn --preset paper", "user-knn", ("neighbours", 5)),
    ],
)
def test_choosing_an_algorithm(shell, rest, algorithm, option):
    Path("site.model").unlink()
    shell(f"nextpour train ratings.csv {rest}")
    model = nextpour.load(rest.split()[1])
    assert model.algorithm == algorithm
    assert option in dict(model.options).items()


def test_choosing_an_algorithm_in_python():
    model = python('model = nextpour.train("ratings.csv", "item-knn", neighbours=40)')["model"]
    assert (model.algorithm, dict(model.options)["neighbours"]) == ("item-knn", 40)


def test_a_cluster(shell, as_json, ratings):
    """A private cluster on loopback stands in for the example's 10.0.0.5:6379."""
    pytest.importorskip("ray", reason="needs the ray extra")
    from nextpour.cluster.connection import connected

    Path("checkins").mkdir()
    ratings.write_parquet("checkins/part.parquet")
    Path("site.model").unlink()
    with connected("local"):  # so that both commands wait for one start
        shell("nextpour train checkins/ -o site.model --cluster local")
        grid = as_json(
            "nextpour tune ratings.csv --algorithm temporal --grid factors=5,10,20 --cluster local"
        )
    assert {*nextpour.load("site.model").users} == {*ratings["user"]}
    assert sorted(row["factors"] for row in grid) == [5, 10, 20]


# evaluation.md and papers.md


def test_evaluating_every_algorithm(as_json):
    errors = rmse(as_json("nextpour evaluate ratings.csv"))
    assert errors.keys() == ALGORITHMS
    assert max(errors, key=errors.get) == "mean"


def test_evaluating_and_tuning_agree_in_the_shell_and_in_python(as_json):
    table = as_json(
        "nextpour evaluate ratings.csv --algorithm bayes,temporal,offsets --split future"
    )
    grid = as_json(
        "nextpour tune ratings.csv --algorithm temporal --grid beta=0.1,0.4 --grid factors=4,8,16"
    )
    found = python(
        'table = nextpour.evaluate("ratings.csv", "bayes,temporal,offsets", split="future")\n'
        'grid = nextpour.tune("ratings.csv", "temporal", '
        '{"beta": [0.1, 0.4], "factors": [4, 8, 16]})'
    )
    assert rmse(table) == pytest.approx(rmse(found["table"].to_dicts()), abs=1e-4)
    assert rmse(table).keys() == {"bayes", "temporal", "offsets"}
    columns = """test_rows rmse mse mae r2 rmse_se rmse_sd paper_precision precision ndcg lift
        coverage seen_rows seen_rmse unseen_user_rows unseen_user_rmse unseen_beer_rows
        unseen_beer_rmse fit_seconds predict_seconds model_bytes learned_bytes"""
    assert {*found["table"].columns} >= {*columns.split()}
    assert found["grid"].n_unique(["beta", "factors"]) == 6
    assert found["grid"]["rmse"].is_sorted()
    assert [row["rmse"] for row in grid] == pytest.approx([*found["grid"]["rmse"]], abs=1e-4)


@pytest.mark.parametrize(
    ("file", "algorithms", "rest", "test_share"),
    [
        (
            "snap.txt.gz",
            "mean,pearson,temporal",
            "--first 500000 --test-size 0.15 --validation-size 0.15",
            0.15,
        ),
        ("snap.txt.gz", "offsets,user-knn,item-knn", "--min-beer-ratings 5", 0.2),
        (
            "snap-timed.parquet",
            "mean,pearson,temporal",
            "--test-size 0.15 --validation-size 0.15",
            0.15,
        ),
        ("snap-1m.parquet", "mean,offsets,user-knn,item-knn", "--min-beer-ratings 5", 0.2),
    ],
)
def test_the_papers_set_ups(as_json, ratings, file, algorithms, rest, test_share):
    rows = as_json(f"nextpour evaluate {file} --algorithm {algorithms} --preset paper {rest}")
    assert rmse(rows).keys() == {*algorithms.split(",")}
    assert all(0.2 < error < 1 for error in rmse(rows).values())
    assert rows[0]["test_rows"] == pytest.approx(test_share * ratings.height, rel=0.1)


def test_your_own_model():
    found = python("""
        import polars as pl


        class StyleMeans:
            def fit(self, ratings):
                self.overall = ratings["rating"].mean()
                self.means = ratings.group_by("style").agg(predicted=pl.col("rating").mean())

            def predict(self, pairs):
                found = pairs.join(self.means, on="style", how="left", maintain_order="left")
                return found["predicted"].fill_null(self.overall)


        table = nextpour.evaluate("ratings.csv", {"styles": StyleMeans(), "default": "bayes"})
    """)
    errors = rmse(found["table"].to_dicts())
    assert errors["default"] < errors["styles"] < 1


def test_the_pieces_of_evaluation():
    from nextpour.evaluation import ablation, metrics, runs, splits
    from nextpour.reading.ratings import read_ratings

    ratings, plan = read_ratings("ratings.parquet"), splits.SplitPlan("random")
    models = {"mean": None, "temporal": None, "bayes": "quick"}
    jobs = [runs.Job(name, runs.Algorithm.of(name, preset), 0) for name, preset in models.items()]
    mean, temporal, bayes = runs.run_all(ratings, plan.for_testing, jobs)
    assert metrics.precision_curve(bayes, 3)["k"].to_list() == [1, 2, 3]
    assert metrics.calibration(bayes)["coverage"].mean() == pytest.approx(0.8, abs=0.1)
    assert metrics.paired_difference(mean, bayes).high < 0
    terms = ablation.ablate(ratings, runs.Algorithm.of("temporal"), plan, temporal)
    assert "user_drift" in terms["term"]


# flavours.md and reports.md


def test_flavour_families(shell, ratings):
    assert "families" in shell("nextpour flavours ratings.csv   # from review text")
    shell(
        "nextpour flavours reviews.parquet -o families.csv --map families.png"
        " --graphml beers.graphml"
    )
    found = python('families = nextpour.flavours("reviews.parquet")')["families"]
    assert found.columns == ["beer", "family", "family_name"]
    assert found["family"].n_unique() > 1
    assert pl.read_csv("families.csv")[found.columns].rows() == found.rows()
    assert Path("families.png").read_bytes().startswith(b"\x89PNG")
    nodes = ElementTree.parse("beers.graphml").findall(".//{*}node")
    assert len(nodes) == ratings["beer"].n_unique()
    assert "Louvain" in shell("nextpour flavours SET.parquet --graph threshold")


def test_a_report(shell):
    shell("nextpour report ratings.csv -o report.html       # both papers, redrawn on your data")
    page = Path("report.html").read_text("utf-8")
    assert "Which time terms matter?" in page
    assert "Flavour families" in page
    assert page.count("<svg") > 8


def test_a_report_on_ratings_without_users(as_json):
    figures = as_json("nextpour report snap-no-users.parquet -o report.html")
    assert "models" in figures["left_out"]
    assert "Ratings over time" in Path("report.html").read_text("utf-8")


def test_a_thorough_report_in_python():
    found = python("""
        figures = nextpour.report("ratings.parquet", "report.html", thorough=True)
        table = figures["models"]["future"]["table"]
        why = figures["left_out"]  # section -> why

        nextpour.reports.site.write_report(figures, "again.html")
    """)
    assert rmse(found["table"]).keys() >= ALGORITHMS
    assert "text" in " ".join(found["why"].values())
    assert Path("again.html").read_bytes() == Path("report.html").read_bytes()


# api.md and web.md


@pytest.fixture
def serve(shell, tmp_path, monkeypatch):
    """Run a `nextpour serve` line, and `visit` its app. Returns the address that it asked for.

    Whatever that address is, the socket is on loopback, and requests go straight to the app.
    """
    asked, create_server = [], socket.create_server

    def on_loopback(address, **_):
        asked.append(address)
        return create_server(("127.0.0.1", 0))

    monkeypatch.setattr(socket, "create_server", on_loopback)
    monkeypatch.setattr("nextpour.web.server.tune_interpreter", lambda: None)
    monkeypatch.setattr("nextpour.web.server.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("nextpour.web.server.MOST_WORKERS_UNASKED", 1)  # the app is in this process
    monkeypatch.setenv("NEXTPOUR_API_KEY", KEY)

    def run(line, visit):
        def visited(server, _):
            with TestClient(server.config.app, "http://localhost:8000") as client:
                visit(client)
            asked.append("visited")

        monkeypatch.setattr(uvicorn.Server, "run", visited)
        shell(line)
        assert asked.pop() == "visited"
        return asked.pop()

    return run


def curl(client, line):
    """Send what curl would, given only the options that the docs use."""
    words = shlex.split(line.replace("$NEXTPOUR_API_KEY", KEY))[1:]
    url = words.pop(next(at for at, word in enumerate(words) if word.startswith("localhost")))
    options = dict(zip(words[::2], words[1::2], strict=True))
    headers = dict([options["-H"].split(": ")] if "-H" in options else [])
    if body := options.get("--json"):
        headers |= {"Content-Type": "application/json", "Accept": "application/json"}
    method = options.get("-X", "POST" if body else "GET")
    answer = client.request(method, f"http://{url}", content=body, headers=headers)
    assert answer.status_code == 200, answer.text
    return Path(options["-o"]).write_bytes(answer.content) if "-o" in options else answer.json()


def test_the_app_and_a_pick_for_a_stranger(serve, tmp_path):
    def visit(client):
        assert "Untappd" in client.get("/").text
        answer = curl(
            client,
            r"""curl localhost:8000/api/pick --json '{
              "menu": "Night Shift, Imperial Stout, 10%\nFirst Light, Pilsner, 4.8%",
              "history": [{"name": "Black Harbour", "style": "Stout", "rating": 4.5}], "top": 3}'
            """,
        )
        assert names(answer["picks"]) == ["Night Shift", "First Light"]
        assert answer["picks"][0].keys() >= PICK_COLUMNS
        with (  # what the sqlite3 program's ".backup copy.db" does
            closing(sqlite3.connect(tmp_path / "nextpour.db")) as live,
            closing(sqlite3.connect("copy.db")) as copy,
        ):
            live.backup(copy)
            assert copy.execute("pragma user_version").fetchone()[0] >= 1

    assert serve("nextpour serve     # then open http://127.0.0.1:8000", visit) == (
        "127.0.0.1",
        8000,
    )


def test_a_phone_and_a_proxy(serve):
    def answers(host, status):
        def visit(client):
            assert client.get("/", headers={"Host": host}).status_code == status

        return visit

    assert serve("nextpour serve --host 0.0.0.0", answers("beer.example.org", 421))[0] == "0.0.0.0"
    serve("nextpour serve --allow-host beer.example.org", answers("beer.example.org", 200))


def test_rating_recommending_and_retraining(serve, shell, ratings):
    key = '-H "Authorization: Bearer $NEXTPOUR_API_KEY"'

    def visit(client):
        rating = '{"user": "7", "beer": "42", "rating": 4.5}'
        curl(client, f"curl localhost:8000/api/ratings {key} --json '{rating}'")
        recommend = f"""curl localhost:8000/api/recommend {key} --json '{{"user": "7"}}'"""
        assert curl(client, recommend)["picks"][0]["beer"] in ratings["beer"]

        export = "localhost:8000/api/ratings/export?format=parquet"
        curl(client, f'curl "{export}" {key} -o ratings.parquet')
        assert pl.read_parquet("ratings.parquet").filter(user="7")["beer", "rating"].rows() == [
            ("42", 4.5)
        ]
        shell("nextpour train ratings.parquet --site shop -o site.model")
        before = curl(client, f"curl localhost:8000/api/model {key}")
        after = curl(client, f"curl -X POST localhost:8000/api/model/reload {key}")
        assert after["model"]["users"] == before["model"]["users"] + 1
        assert after["model"]["site"] == "shop"

    serve("nextpour serve --model site.model", visit)


def test_every_route(serve):
    beer, pair = "synthetic-beer-7", {"user": USER, "beer": "synthetic-beer-7"}
    new = {"beer": "new", "name": "Night Shift", "brewery": "Oak", "style": "Stout", "abv": 9}
    # Each request, in order, with some text that its answer must hold.
    requests = [
        ("POST /api/pick", {"user": USER, "menu": [{"beer": beer}]}, "Synthetic Beer 7"),
        ("POST /api/pick/file?likes=stout", Path("examples/taplist.txt").read_bytes(), "Ferry"),
        ("POST /api/predict", [pair], "predicted"),
        ("POST /api/beers", new, ""),
        ("GET /api/beers?beer=new", None, "Night Shift"),
        ("POST /api/recommend", {"user": USER, "among": ["new"]}, "Night Shift"),
        ("POST /api/beers/stock", {"beers": ["new"], "in_stock": False}, ""),
        ("GET /api/beers?beer=new", None, '"in_stock":false'),
        ("GET /api/beers/search?q=Synthetic Beer 7", None, beer),
        (f"GET /api/beers/similar?beer={beer}", None, "similarity"),
        (f"GET /api/users/similar?user={USER}", None, "similarity"),
        ("POST /api/ratings/file", b"user,beer,rating\n7,new,3.25\n", ""),
        ("GET /api/ratings?user=7", None, "3.25"),
        ("GET /api/ratings/export?format=csv&only_posted=true", None, "7,new,3.25"),
        ("POST /api/ratings/delete", {"user": "7", "beer": "new"}, "1"),
        ("DELETE /api/users?user=7", None, ""),
        ("GET /api/model", None, "bayes"),
        ("GET /healthz", None, ""),
        ("GET /readyz", None, ""),
        ("GET /metrics", None, "nextpour_request_seconds"),
        ("GET /openapi.json", None, "/api/pick"),
        ("GET /docs", None, "<html"),
    ]

    def visit(client):
        assert client.get("/api/model").status_code == 401
        client.headers["Authorization"] = f"Bearer {KEY}"
        for route, body, expected in requests:
            sent = {"content" if isinstance(body, bytes) else "json": body}
            answer = client.request(*route.split(" ", 1), **sent)
            assert answer.is_success, (route, answer.text)
            assert expected in answer.text, route
        refused = client.post("/api/ratings", json={"user": "7", "beer": beer, "rating": 4})
        assert (refused.status_code, [*refused.json()]) == (410, ["detail"])

    serve("nextpour serve --model site.model", visit)
