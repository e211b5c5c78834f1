import io
import json
import select
import socket
import sys
import tempfile
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import nextpour

HISTORY = [
    {"name": "Black Harbour", "style": "Imperial Stout", "rating": 4.75},
    {"name": "Salt Marsh", "style": "Gose", "rating": 1.5},
]
AT = "2025-06-30 19:00"


def ok(response):
    assert response.is_success, response.text
    return response.json()


def recommended(api, **asked):
    return [pick["beer"] for pick in ok(api.post("/api/recommend", json=asked))["picks"]]


def rated(api, user):
    return {
        row["beer"]: row["rating"] for row in ok(api.get("/api/ratings", params={"user": user}))
    }


def predicted(api, user, beer):
    return ok(api.post("/api/predict", json=[{"user": user, "beer": beer, "time": AT}]))[0]


def exported(api, **query):
    file = api.get("/api/ratings/export", params={"format": "parquet", **query})
    return pl.read_parquet(io.BytesIO(file.content))


def test_pick_needs_no_key_stores_nothing_and_answers_as_the_command_does(
    start, menu, cli, tmp_path
):
    (tmp_path / "menu.txt").write_text(menu)
    (tmp_path / "history.json").write_text(json.dumps(HISTORY))
    command = cli(
        "pick", tmp_path / "menu.txt", "--history", tmp_path / "history.json", "--at", AT, "--json"
    )
    api = start(key=None)
    before = (tmp_path / "nextpour.db-wal").read_bytes()
    answer = api.post("/api/pick", json={"menu": menu, "history": HISTORY, "top": 3, "at": AT})
    assert answer.json() == json.loads(command.stdout)
    assert (tmp_path / "nextpour.db-wal").read_bytes() == before


def test_a_menu_as_text_rows_or_a_file_never_as_a_path(api, menu, tmp_path):
    as_text = ok(api.post("/api/pick", json={"menu": menu, "user": "u0", "at": AT}))
    as_file = api.post(
        "/api/pick/file", params={"user": "u0", "at": AT}, content=menu.encode("utf-16")
    )
    assert ok(as_file) == as_text
    rows = ok(
        api.post("/api/pick", json={"menu": [{"beer": 2}, {"beer": "4"}], "user": "u0", "at": AT})
    )
    assert [pick["beer"] for pick in rows["picks"]] == ["4", "2"]
    assert rows["picks"][0]["predicted"] == pytest.approx(predicted(api, "u0", "4")["predicted"])
    (tmp_path / "menu.txt").write_text(menu)
    assert (
        "Night Shift" not in api.post("/api/pick", json={"menu": str(tmp_path / "menu.txt")}).text
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "menu: Field required"),
        ({"menu": ""}, "The tap list"),
        ({"menu": "Stout", "top": 0}, "top: "),
        ({"menu": "Stout", "style": "zzz"}, "no known style"),
        ({"menu": "Stout", "at": "whenever"}, "as a time"),
        ({"menu": "Stout", "history": [{"name": "A"}]}, "no rating column"),
        (
            {"menu": "Stout", "history": [{"name": "A", "rating": 4, "time": "03/04/2024"}]},
            "field `dates`",
        ),
        (
            {"menu": [{"name": "A"}], "history": HISTORY, "column": {"rating": "stars"}},
            "no column 'stars'",
        ),
    ],
)
def test_a_bad_request_gets_one_message(start, body, cause):
    response = start().post("/api/pick", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert "--" not in response.json()["detail"]


def test_an_unchanged_user_gets_the_models_own_answers(api, model):
    assert recommended(api, user="u1", at=AT) == model.recommend("u1", at=AT)["beer"].to_list()
    pairs = [{"user": u, "beer": b, "time": AT} for u in ("u1", "x") for b in ("3", "y")]
    expected = model.predict(pairs).drop("time").to_dicts()
    assert ok(api.post("/api/predict", json=pairs)) == [pytest.approx(row) for row in expected]


def test_a_posted_rating_changes_the_next_answer_and_deleting_it_undoes_that(api):
    best = recommended(api, user="u0")[0]
    before = predicted(api, "u0", best)
    ok(api.post("/api/ratings", json={"user": "u0", "beer": best, "rating": 1}))
    assert best not in recommended(api, user="u0")
    assert predicted(api, "u0", best)["predicted"] < before["predicted"] - 0.5
    ok(api.post("/api/ratings/delete", json={"user": "u0", "beer": best}))
    assert predicted(api, "u0", best) == before


def test_a_repeated_pick_follows_every_change(api):
    def first():
        return api.post("/api/pick", json={"user": "u0", "menu": [{"beer": 0}, {"beer": 1}]})

    assert first().content == first().content
    assert ok(first())["picks"][0]["beer"] == "0"
    for rating, best in ((1, "1"), (5, "0")):
        ok(api.post("/api/ratings", json={"user": "u0", "beer": 0, "rating": rating}))
        assert ok(first())["picks"][0]["beer"] == best
    api.delete("/api/users?user=u0")
    assert first().status_code == 404


def test_ratings_are_the_models_plus_those_posted_minus_those_deleted(api, ratings):
    own = dict(ratings.filter(user="u0").select("beer", "rating").iter_rows())
    changed, deleted, *_ = own
    posts = [{"user": "u0", "beer": beer, "rating": 1} for beer in (changed, "new")]
    assert ok(api.post("/api/ratings", json=posts))["stored"] == 2
    ok(api.post("/api/ratings/delete", json=[{"user": "u0", "beer": deleted}]))
    del own[deleted]
    expected = own | {changed: 1, "new": 1}
    assert rated(api, "u0") == expected
    everyone = exported(api)
    assert dict(everyone.filter(user="u0").select("beer", "rating").iter_rows()) == expected
    assert everyone.height == ratings.height
    assert exported(api, only_posted=True).height == 2
    assert deleted in recommended(api, user="u0", top=100)


@pytest.mark.parametrize("name", ["a b/ü", "007", "NA", "..", "50%&x=1#?", "@bob", "'; --"])
def test_odd_ids_work_and_survive_an_export(api, tmp_path, name):
    ok(api.post("/api/beers", json={"beer": name, "name": "Odd One", "style": "Stout"}))
    ok(api.post("/api/ratings", json={"user": name, "beer": name, "rating": 5}))
    assert rated(api, name) == {name: 5}
    assert ok(api.get("/api/beers", params={"beer": name}))["name"] == "Odd One"
    assert name not in recommended(api, user=name, top=100)
    (tmp_path / "out.csv").write_bytes(api.get("/api/ratings/export").content)
    trained = nextpour.train(tmp_path / "out.csv", "mean")
    assert trained.history_of(name).rows["beer"].to_list() == [name]
    assert api.delete("/api/users", params={"user": name}).status_code == 204


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_an_export_is_never_in_a_file_that_a_kill_would_leave(
    api, ratings, tmp_path, monkeypatch, form
):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    seen, export = [], nextpour.Site.export

    def watched(*given, **options):
        export(*given, **options)
        seen.append(list(folder.iterdir()))

    monkeypatch.setattr(nextpour.Site, "export", watched)
    answer = api.get("/api/ratings/export", params={"format": form})
    assert getattr(pl, f"read_{form}")(io.BytesIO(answer.content)).height == ratings.height
    assert seen == [[]]


def test_a_number_and_its_text_are_one_id(api):
    ok(api.post("/api/ratings", json={"user": 7, "beer": 3, "rating": 4}))
    ok(api.post("/api/ratings", json={"user": "7", "beer": "3", "rating": 2}))
    assert rated(api, 7) == {"3": 2}


@pytest.mark.parametrize(
    "fault", [{"rating": 45}, {"rating": True}, {"time": "soon"}, {"user": " "}]
)
def test_one_bad_rating_refuses_the_whole_list(api, fault):
    good = {"user": "new", "beer": "1", "rating": 4}
    assert api.post("/api/ratings", json=[good, good | fault]).status_code == 422
    assert api.get("/api/ratings?user=new").status_code == 404


def test_a_rating_on_another_scale_is_converted(api):
    ok(api.post("/api/ratings", json={"user": "new", "beer": "1", "rating": 80, "scale": 100}))
    assert rated(api, "new") == {"1": 4}


def test_a_file_of_ratings_brings_its_new_beers(api):
    file = "who;item;name;style;stars\nnew;n1;Noël;Stout;4,5\nnew;1;Other;Gose;2\nnew;2;;;45\n"
    query = {"column": ["user=who", "rating=stars"]}
    answer = ok(api.post("/api/ratings/file", params=query, content=file.encode("cp1252")))
    assert answer["stored"] == 2
    assert "45" in " ".join(answer["notes"])
    assert rated(api, "new") == {"n1": 4.5, "1": 2}
    assert [beer["beer"] for beer in ok(api.get("/api/beers/search?q=noel"))] == ["n1"]


@pytest.mark.parametrize(
    ("heading", "query", "expected"),
    [
        ("Score (out of 10)", {}, {"a": 2, "b": 2.5, "c": 4}),
        ("Score (out of 10)", {"scale": 20}, {"a": 1, "b": 1.25, "c": 2}),
        ("Score", {}, {"a": 4, "b": 5}),
    ],
)
def test_a_files_scale_is_the_querys_or_its_headings_or_the_sites(start, heading, query, expected):
    api, file = start(), f"user,beer,{heading}\nu,a,4\nu,b,5\nu,c,8\n"
    ok(api.post("/api/ratings/file", params=query, content=file))
    assert rated(api, "u") == expected


def test_a_file_never_replaces_a_newer_rating(api):
    before = rated(api, "u0")
    learned, revised, *_ = before
    ok(api.post("/api/beers", json=[{"beer": beer, "name": beer * 3} for beer in "abc"]))
    posts = [{"user": "u0", "beer": beer, "rating": 1, "time": AT} for beer in "abc"]
    ok(api.post("/api/ratings", json=posts))
    days = {learned: "2023-06-01", revised: "2025-01-01", "a": "2025-01-01", "b": "2025-07-01"}
    rows = "".join(f"u0,{beer},1.5,{day}\n" for beer, day in (days | {"c": ""}).items())
    answer = ok(api.post("/api/ratings/file", content=f"user,beer,rating,time\n{rows}"))
    assert answer["stored"] == 2
    assert answer["notes"][0].startswith("Left out 3 ratings older than the site's own.")
    assert rated(api, "u0") == before | {revised: 1.5, "a": 1, "b": 1.5, "c": 1}


def test_posting_a_beer_again_changes_only_what_is_given(start):
    api, beer = start(), {"beer": "9", "name": "Noël", "brewery": "Oak", "style": "IPA", "abv": 6}
    ok(api.post("/api/beers", json=beer))
    ok(api.post("/api/beers", json={"beer": "9", "abv": 6.5}))
    assert ok(api.get("/api/beers/search?q=noel")) == [beer | {"abv": 6.5}]


@pytest.mark.parametrize("prefix", ["", "sku-"])
def test_a_strangers_history_may_give_the_sites_ids(start, ratings, tmp_path, prefix):
    ratings = ratings.with_columns(beer=prefix + pl.col("beer"))
    nextpour.train(ratings, "offsets", site="shop").save(tmp_path / "shop.model")
    api, had = start(tmp_path / "shop.model"), {f"{prefix}2": 5, f"{prefix}3": 1}
    by_id = [{"beer": beer, "rating": rating} for beer, rating in had.items()]
    details = ratings.select("beer", "name", "brewery", "style", "abv").unique()
    in_full = pl.DataFrame(by_id).join(details, on="beer", maintain_order="left").to_dicts()
    best = recommended(api, history=by_id, top=100, at=AT)
    assert set(best) == set(ratings["beer"]) - set(had)
    assert best == recommended(api, history=in_full, top=100, at=AT)


def test_a_deleted_user_stays_gone_through_swaps_and_restarts(start, api, model_file, menu):
    twin = ok(api.get("/api/users/similar?user=u0"))[0]["user"]
    ok(api.post("/api/ratings", json={"user": twin, "beer": "1", "rating": 4}))
    assert recommended(api, user=twin)
    api.delete("/api/users", params={"user": twin})
    ok(api.post("/api/model/reload"))
    for server in (api, start(model_file)):
        refused = [
            server.post("/api/recommend", json={"user": twin}),
            server.post("/api/pick", json={"user": twin, "menu": menu}),
            server.get("/api/ratings", params={"user": twin}),
            server.get("/api/users/similar", params={"user": twin}),
            server.post("/api/ratings", json={"user": twin, "beer": "1", "rating": 4}),
        ]
        assert [response.status_code for response in refused] == [404, 404, 404, 404, 410]
        assert predicted(server, twin, "0") == predicted(server, "nobody", "0") | {"user": twin}
        alike = [row["user"] for row in ok(server.get("/api/users/similar?user=u0&top=5"))]
        assert len(alike) == 5
        assert twin not in alike
        assert twin not in exported(server)["user"]


def test_added_beers_are_recommended_and_those_out_of_stock_are_not(api):
    ok(
        api.post(
            "/api/beers", json=[{"beer": "new", "name": "Newcomer", "style": "American Stout"}]
        )
    )
    before = recommended(api, user="u0", top=100)
    assert before.index("new") < len(before) / 2
    alike = ok(api.get("/api/beers/similar?beer=0"))[0]["beer"]
    gone = [before[0], "new", alike]
    ok(api.post("/api/beers/stock", json={"beers": gone, "in_stock": False}))
    assert recommended(api, user="u0", top=100) == [beer for beer in before if beer not in gone]
    assert alike not in [beer["beer"] for beer in ok(api.get("/api/beers/similar?beer=0"))]
    ok(api.post("/api/beers/stock", json={"beers": gone, "in_stock": True}))
    assert set(recommended(api, user="u0", among=["new", before[-1]])) == {"new", before[-1]}
    assert recommended(api, user="u0", among=[]) == []


def test_a_site_works_before_it_has_a_model(start):
    api = start()
    styles = {"s1": "Stout", "s2": "Stout", "g1": "Gose", "g2": "Gose"}
    ok(api.post("/api/beers", json=[{"beer": b, "name": b, "style": s} for b, s in styles.items()]))
    ok(
        api.post(
            "/api/ratings",
            json=[{"user": "a", "beer": b, "rating": r} for b, r in [("s1", 1), ("g1", 5)]],
        )
    )
    assert recommended(api, user="a") == ["g2", "s2"]
    assert predicted(api, "a", "g2")["predicted"] > predicted(api, "a", "s2")["predicted"]
    assert predicted(api, "b", "g2")["fallback"] == "unknown user and beer"
    assert exported(api)["style"].sort().to_list() == ["Gose", "Stout"]
    assert api.post("/api/model/reload").status_code == 422
    assert api.post("/api/model/retrain").status_code == 422


def test_retraining_is_one_request(api, model_file, ratings):
    ok(api.post("/api/ratings", json={"user": "new", "beer": "1", "rating": 4}))
    assert ok(api.post("/api/model/retrain"))["model"]["ratings"] == ratings.height + 1
    assert "new" in nextpour.load(model_file).users


def test_retraining_over_a_replaced_file_is_a_conflict_and_no_full_disk(api, model_file, ratings):
    nextpour.train(ratings, "mean").save(model_file)
    refused = api.post("/api/model/retrain")
    assert refused.status_code == 409
    assert "Reload it first" in refused.json()["detail"]


def test_a_user_may_come_with_a_history_that_is_not_stored(api, model):
    before, menu = rated(api, "u0"), [{"beer": "0"}, {"beer": "4"}]
    asked = {"user": "u0", "history": [{"beer": "0", "rating": 1}], "menu": menu, "at": AT}
    picks = ok(api.post("/api/pick", json=asked))["picks"]
    expected = nextpour.pick(menu, asked["history"], model, "u0", AT)
    assert [pick["beer"] for pick in picks] == ["4", "0"]
    assert [p["predicted"] for p in picks] == pytest.approx(
        expected["predicted"].to_list(), abs=0.01
    )
    assert rated(api, "u0") == before


def test_a_beer_is_removed_and_its_count_is_hidden_from_strangers_while_it_is_small(api):
    ok(api.post("/api/beers", json={"beer": "new", "name": "Newcomer"}))
    for count in range(1, 6):
        ok(api.post("/api/ratings", json={"user": f"u{count}", "beer": "new", "rating": 4}))
        assert ok(api.get("/api/beers?beer=new"))["ratings"] == count
        seen = ok(api.get("/api/beers?beer=new", headers={"Authorization": ""}))["ratings"]
        assert seen == (5 if count == 5 else None)
    assert [api.delete("/api/beers?beer=new").status_code for _ in range(2)] == [204, 404]
    assert ok(api.get("/api/beers/search?q=newcomer")) == []


def test_a_drink_of_which_nothing_is_known_is_a_guess(api):
    [pick] = ok(api.post("/api/pick", json={"menu": [{"name": "Zorbo", "abv": 5}]}))["picks"]
    assert pick["guess"] is True


def test_the_spec_names_every_field_of_a_pick(api, menu):
    spec = ok(api.get("/openapi.json"))["components"]["schemas"]
    answer = ok(api.post("/api/pick", json={"menu": menu}))
    assert {*answer, "also"} == set(spec["Picks"]["properties"]) >= {"unsure"}
    assert set(answer["picks"][0]) == set(spec["Pick"]["properties"])
    assert {"price", "currency", "size_ml", "diet", "confidence"} <= set(answer["picks"][0])


def test_a_visitors_text_opens_no_address_and_no_file(api, menu, tmp_path):
    path = tmp_path / "menu.txt"
    path.write_text(menu)
    with socket.create_server(("127.0.0.1", 0)) as bar:
        for text in (f"http://127.0.0.1:{bar.getsockname()[1]}/menu", str(path), path.as_uri()):
            bodies = [{"menu": text}, {"menu": [text]}, {"menu": [{"name": text, "url": text}]}]
            bodies += [{"menu": "Gose 4%", "history": given} for given in (text, [text])]
            answers = [api.post("/api/pick", json=body) for body in bodies]
            answers += [api.post("/api/recommend", json={"among": one}) for one in (text, [text])]
            answers += [api.post(f"/api/{to}/file", content=text) for to in ("pick", "ratings")]
            answers += [api.post("/menu", data={"text": text}), api.get("/menu/lines")]
            answers += [
                api.post(to, files={"file": (text, text)}) for to in ("/menu/file", "/history")
            ]
            assert not [one.url for one in answers if "Night Shift" in one.text]
        assert select.select([bar], [], [], 0)[0] == []


@pytest.mark.parametrize("algorithm", ["offsets", "item-knn", "temporal"])
def test_a_model_retrained_on_the_export_takes_over(api, model_file, menu, algorithm):
    ok(api.post("/api/ratings", json=[{"user": "new", "beer": b, "rating": 4.1} for b in "123"]))
    retrained = nextpour.train(exported(api), algorithm)
    retrained.save(model_file)
    assert ok(api.post("/api/model/reload"))["model"]["algorithm"] == algorithm
    assert rated(api, "new") == dict.fromkeys("123", 4.1)
    assert (
        recommended(api, user="new", at=AT) == retrained.recommend("new", at=AT)["beer"].to_list()
    )
    assert len(ok(api.post("/api/pick", json={"user": "new", "menu": menu}))["picks"]) == 3


def test_a_swapped_model_is_let_go(api, menu):
    old = weakref.ref(api.app.state.service.site.model)
    ok(api.post("/api/pick", json={"user": "u0", "menu": menu}))
    ok(api.post("/api/model/reload"))
    deadline = time.monotonic() + 10
    while old():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_damaged_model_is_refused_and_the_old_one_stays(api, model_file):
    before = recommended(api, user="u0")
    model_file.write_bytes(model_file.read_bytes()[:500])
    assert api.post("/api/model/reload").status_code == 422
    assert recommended(api, user="u0") == before


def test_health_and_metrics_whose_labels_never_come_from_a_request(api):
    assert ok(api.get("/healthz")) == {"status": "ok"}
    assert ok(api.get("/readyz")) == {"status": "ready"}
    api.get("/secret-path")
    api.get("/api/ratings?user=secret-user")
    api.request("SECRET", "/healthz")
    metrics = api.get("/metrics").text
    assert 'nextpour_request_seconds_count{route="GET /api/ratings",status="404"} 1' in metrics
    assert "secret" not in metrics.lower()


def test_a_photo_is_an_unsupported_type_where_there_is_no_ocr(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "nextpour.reading.menus.photo", None)
    monkeypatch.setattr("nextpour.web.scanner._new_pool", ThreadPoolExecutor)
    answer = api.post("/api/pick/file", content=b"\x89PNG\r\n\x1a\n")
    assert answer.status_code == 415
    assert ".[photo]" in answer.json()["detail"]
