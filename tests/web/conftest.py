# ruff: noqa: F401, F811 (the fixtures of the site's tests serve here too)
import itertools
import re
from html import unescape

import polars as pl
import pytest
from starlette.testclient import TestClient

from benchmarks.serving import KEY, OPERATOR
from nextpour.web.app import create_app
from tests.site.conftest import menu, model, model_file, ratings, version_1


@pytest.fixture(scope="session")
def history():
    """An invented stout lover's export, in Untappd's columns."""
    styles = itertools.cycle([("Stout - Imperial", 4.75), ("Sour - Gose", 2), ("Pilsner", 3.25)])
    rows = [
        {
            "beer_name": f"Bière {chr(65 + n) * 3}",
            "brewery_name": f"Invented Brewery {n % 5}",
            "beer_type": style,
            "beer_abv": 5.5,
            "venue_name": "The Secret Cellar",
            "rating_score": rating,
            "created_at": f"2024-03-{n + 1:02} 20:15:42",
            "bid": 1000 + n,
        }
        for n, (style, rating) in zip(range(24), styles, strict=False)
    ]
    return pl.DataFrame(rows)


class Browser(TestClient):
    """A client that keeps cookies, follows redirects and asks for pages."""

    def __init__(self, app):
        super().__init__(app, "http://localhost", headers={"Accept": "text/html"})

    def upload(self, data, name="checkins.csv", **fields):
        data = data.write_csv().encode() if isinstance(data, pl.DataFrame) else data
        return self.post("/history", files={"file": (name, data)}, data=fields)

    def picks(self, **filters):
        """Each drink's predicted rating, best first."""
        text = self.get("/picks", params=filters).text
        names = re.findall(r"Rate it<span[^>]*>: ([^<]*)", text)
        scores = re.findall(r"Predicted rating</span> <b>([^<]*)", text)
        return dict(zip(map(unescape, names), map(float, scores), strict=True))

    def edition(self):
        return re.search(r'name="edition" value="(\d+)"', self.get("/menu/lines").text)[1]

    def rate(self, position, rating, scale=5):
        form = {"edition": self.edition(), "position": position, "rating": rating, "scale": scale}
        return self.post("/rate", data=form)

    def export(self):
        return self.get("/profile/export.json").json()

    def another(self):
        return Browser(self.app)


@pytest.fixture
def start(tmp_path):
    """Start an app on this test's database, and return the operator's client."""
    apps = []

    def started(model=None, key=KEY, **options):
        apps.append(create_app(tmp_path / "nextpour.db", model, key=key, **options))
        return TestClient(apps[-1], "http://localhost", headers=OPERATOR)

    yield started
    for app in apps:
        app.state.service.site.close()


@pytest.fixture
def api(start, model_file):
    return start(model_file)


@pytest.fixture
def phone(start):
    return Browser(start().app)


@pytest.fixture
def phone_with_model(api):
    return Browser(api.app)
