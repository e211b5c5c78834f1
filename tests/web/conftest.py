# ruff: noqa: F401, F811 (the fixtures of the site's tests serve here too)
import itertools
import re
from html import unescape

import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser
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


def text_of(page):
    """What a person reads."""
    return " ".join(LexborHTMLParser(page.text).css_first("main").text(separator=" ").split())


class Browser(TestClient):
    """A client that keeps cookies, follows redirects, asks for pages and fills in their forms."""

    def __init__(self, app):
        super().__init__(app, "http://localhost", headers={"Accept": "text/html"})

    def press(self, page, button, within="", **typed):
        """Send the first form with this button, among those of the row that has `within`."""
        for found in LexborHTMLParser(page.text).css("form button"):
            form = next(node for node in _around(found) if node.tag == "form")
            row = next((node for node in _around(found) if node.tag == "li"), form)
            label = found.attributes.get("aria-label") or found.text(deep=False)
            if label.strip() == button and within in row.text():
                break
        else:
            pytest.fail(f"No button '{button}' by '{within}' in: {text_of(page)}")
        ticks = "input:not([type=checkbox]):not([type=file]), input[checked]"
        sent = {
            node.attributes["name"]: node.attributes.get("value") or ""
            for node in [*form.css(ticks), found]
            if "name" in node.attributes
        }
        for select in form.css("select"):
            chosen = select.css_first("[selected]") or select.css_first("option")
            sent[select.attributes["name"]] = chosen.attributes["value"] or ""
        action = found.attributes.get("formaction", form.attributes["action"])
        if found.attributes.get("formmethod", form.attributes.get("method")) != "post":
            return self.get(action, params=sent | typed)
        return self.post(action, data=sent | typed, headers={"Referer": str(page.url)})

    def offer(self, data, name="checkins.csv"):
        data = data.write_csv().encode() if isinstance(data, pl.DataFrame) else data
        return self.post("/history", files={"file": (name, data)})

    def upload(self, data, name="checkins.csv", **answers):
        """Offer a file, and accept what it adds."""
        page = self.offer(data, name)
        shown = "Add to my profile" in page.text
        return self.press(page, "Add to my profile", **answers) if shown else page

    def paste(self, text, **fields):
        return self.post("/menu", data={"text": text, **fields})

    def wish(self, **wishes):
        return self.press(self.get("/picks"), "Apply", **wishes)

    def picks(self, **wishes):
        """Each drink's predicted rating, best first."""
        text = (self.post("/tonight", data=wishes) if wishes else self.get("/picks")).text
        names = re.findall(r'<span class="unseen">: ([^<]*)</span></legend>', text)
        scores = re.findall(r"Predicted rating</span> <b>([^<]*)", text)
        return dict(zip(map(unescape, names), map(float, scores), strict=True))

    def rate(self, name, rating):
        return self.press(self.get("/picks"), str(rating), f": {name}")

    def correct(self, line, button="Save", **typed):
        return self.press(self.get("/menu/lines"), button, line, **typed)

    def export(self):
        return self.get("/profile/export.json").json()

    def ratings(self):
        return [(row["name"], row["rating"]) for row in self.export()["checkins"]]

    def link(self):
        return re.search(r'readonly value="([^"]+)"', self.get("/profile").text)[1]

    def has_profile(self):
        return "No profile yet" not in self.get("/profile").text

    def another(self):
        return Browser(self.app)


def _around(node):
    while node := node.parent:
        yield node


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
        app.state.service.shared.close()


@pytest.fixture
def api(start, model_file):
    return start(model_file)


@pytest.fixture
def phone(start):
    return Browser(start().app)


@pytest.fixture
def phone_with_model(api):
    return Browser(api.app)


@pytest.fixture
def drinker(phone, history, menu):
    phone.upload(history)
    phone.paste(menu)
    return phone
