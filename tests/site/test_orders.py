"""Rows with no rating, and what a shop asks of them, in a Site and over HTTP."""

import polars as pl
import pytest
from fastapi.testclient import TestClient

import nextpour
from nextpour.web.app import create_app

ORDERS = [
    {"user": f"u{user}", "beer": f"b{10 * (user % 2) + (user // 2 + step) % 10}", "time": day}
    for user in range(60)
    for step, day in enumerate(["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"])
]


@pytest.fixture
def shop(tmp_path):
    nextpour.train(ORDERS).save(tmp_path / "shop.model")
    with nextpour.Site(tmp_path / "shop.model", tmp_path / "shop.db") as site:
        yield site


def bought(site, user):
    return dict(site.ratings(user).group_by("beer").agg(pl.col("quantity").sum()).rows())


def offered(site, user, **options):
    return [pick.beer for pick in site.recommend(user, **options).rows]


def test_an_order_counts_at_once_and_only_once_through_retraining(shop, tmp_path):
    assert "b4" in offered(shop, "u0")
    assert shop.add_ratings([{"user": "u0", "beer": "b4", "quantity": 3}] * 2).stored == 2
    shop.add_ratings([{"user": "u0", "beer": "b0"}, {"user": "new", "beer": "b12"}])
    for _ in range(3):
        assert bought(shop, "u0") == {"b0": 2, "b1": 1, "b2": 1, "b3": 1, "b4": 6}
        assert "b4" not in offered(shop, "u0")
        assert offered(shop, "u0", repeats=True)[0] == "b4"
        assert set(offered(shop, "new", top=2)) == {"b11", "b13"}
        assert shop.predict({"user": "u0", "beer": "b9"})["predicted"].item() is None
        shop.retrain()
    shop.export(tmp_path / "all.csv")
    assert nextpour.train(tmp_path / "all.csv").had.amount.sum() == len(ORDERS) + 8


@pytest.mark.parametrize("dated", [{}, {"time": "2024-05-01"}])
def test_a_file_sent_twice_adds_nothing(shop, dated):
    lines = [{"user": "u0", "beer": "b7", "qty": count, **dated} for count in (2, 4, -1)]
    for _ in range(2):
        assert shop.import_ratings(lines).stored == 2
        assert bought(shop, "u0")["b7"] == 6
        shop.retrain()


def test_a_deletion_takes_a_pairs_orders_until_it_is_ordered_again(shop):
    shop.add_ratings({"user": "u0", "beer": "b7"})
    shop.delete_ratings([{"user": "u0", "beer": beer} for beer in ("b0", "b7")])
    assert set(bought(shop, "u0")) == {"b1", "b2", "b3"}
    shop.add_ratings({"user": "u0", "beer": "b0"})
    for _ in range(2):
        assert bought(shop, "u0") == {"b0": 1, "b1": 1, "b2": 1, "b3": 1}
        shop.retrain()


def test_an_order_leaves_a_rating_standing_and_ratings_bring_predictions(shop):
    shop.add_ratings([{"user": f"u{n}", "beer": "b0", "rating": 3 + n} for n in range(2)])
    shop.add_ratings({"user": "u0", "beer": "b0"})
    for _ in range(2):
        assert shop.ratings("u0")["rating"].drop_nulls().to_list() == [3]
        assert bought(shop, "u0")["b0"] == 3
        shop.retrain()
    assert 3 <= shop.predict({"user": "u5", "beer": "b0"})["predicted"].item() <= 4


def test_a_deleted_customer_leaves_no_trace(shop):
    shop.add_ratings({"user": "customer-to-forget", "beer": "b1"})
    shop.retrain()
    shop.delete_user("customer-to-forget")
    assert shop.recommend(everyone=True)["user"].n_unique() == 60
    shop.close()
    assert b"customer-to-forget" not in shop.database.path.read_bytes()
    assert len(nextpour.load(shop.model_path).had) == len(ORDERS)


def test_lists_for_everyone_are_as_each_stands_now(shop):
    shop.add_ratings([{"user": "u0", "beer": "b4"}, {"user": "new", "beer": "b12"}])
    shop.set_stock("b9", in_stock=False)
    lists = shop.recommend(everyone=True, top=3)
    assert (lists.height, "b9" in lists["beer"]) == (3 * 61, False)
    for user in ("u0", "new"):
        assert lists.filter(user=user)["beer"].to_list() == offered(shop, user, top=3)
    assert shop.recommend(everyone=True, skip=lists).join(lists, ["user", "beer"]).is_empty()
    assert shop.stock()["beer"].to_list() == ["b9"]


def test_the_same_over_http_and_only_with_the_key(shop):
    app = create_app(shop.database.path, shop.model_path, key="secret")
    with TestClient(app, "http://localhost") as client:

        def asked(method, path, **given):
            assert client.request(method, path, **given).status_code == 401
            answer = client.request(
                method, path, headers={"Authorization": "Bearer secret"}, **given
            )
            assert answer.status_code == 200, answer.text
            return answer.json()

        assert asked("POST", "/api/ratings", json={"user": "u0", "beer": "b4"})["stored"] == 1
        assert asked("GET", "/api/ratings?user=u0")[-1]["rating"] is None
        lists = asked("POST", "/api/recommend", json={"everyone": True, "top": 2})
        assert lists == shop.recommend(everyone=True, top=2).to_dicts()
        several = {"user": ["u3", "u0"], "top": 2}
        assert asked("POST", "/api/recommend", json=several) == shop.recommend(**several).to_dicts()
        again = asked("POST", "/api/recommend", json={"user": "u1", "skip": lists, "top": 20})
        assert [pick["predicted"] for pick in again["picks"]] == [None] * 14
        assert len(asked("GET", "/api/beers/similar?all=true&by=together&top=2")) == 40
        among = [f"b{n}" for n in range(10)]
        assert asked("POST", "/api/stock", json={"among": among}) == shop.stock(among).to_dicts()
        together = client.get("/api/beers/similar?beer=b1&by=together&top=2").json()
        assert {(row["beer"], row["together"]) for row in together} == {("b0", 9), ("b2", 9)}
        basket = client.post("/api/recommend", json={"history": [{"beer": "b12"}], "top": 2}).json()
        assert {pick["beer"] for pick in basket["picks"]} == {"b11", "b13"}


def test_several_users_get_their_rows_of_the_lists_for_everyone(shop):
    shop.add_ratings([{"user": "u0", "beer": "b4"}, {"user": 7, "beer": "b12"}])
    lists, users = shop.recommend(everyone=True, top=2), [7, "u9", "u0", "u3"]
    expected = pl.concat(lists.filter(user=str(user)) for user in users)
    assert shop.recommend(users, top=2).rows() == expected.rows()
    assert shop.recommend([7], top=2).rows() == expected.head(2).rows()
    assert shop.recommend([]).is_empty()
    with pytest.raises(nextpour.NextpourError, match="no user 'nobody'"):
        shop.recommend(["u0", "nobody"])
    with pytest.raises(nextpour.NextpourError, match="private"):
        shop.recommend(users, public=True)
