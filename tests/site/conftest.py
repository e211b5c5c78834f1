import random
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

import polars as pl
import pytest

import nextpour

MENU = """On tap
Harbour Brewing - Night Shift - Imperial Stout - 10%
Harbour Brewing - First Light - Pilsner - 4.8%
Orchard Lane Brewery - Pucker Up - Gose - 4.2%
Orchard Lane Brewery - Green Room - American IPA - 6.5%
Old Mill Brewery - Black Lane - Oatmeal Stout - 5.5%
"""
NOTES = {
    "American Stout": "roasted coffee chocolate",
    "American IPA": "pine grapefruit citrus",
    "Gose": "tart salty lemon",
    "German Pilsner": "crisp grassy cracker",
}


@pytest.fixture(scope="session")
def menu():
    return MENU


@pytest.fixture(scope="session")
def ratings():
    """Synthetic: even users love stout and odd ones gose. Beer n is of style n % 4."""
    draw, styles = random.Random(0), list(NOTES)
    rows = [
        {
            "user": f"u{user}",
            "beer": str(beer),
            "name": f"Brand {chr(65 + beer // 6)}{'aeiouy'[beer % 6]}x",
            "brewery": f"Synthetic Brewery {beer % 7}",
            "style": styles[beer % 4],
            "abv": 4.0 + beer % 5,
            "rating": 3 + 1.25 * (beer % 4 == 2 * (user % 2)) + draw.choice([-0.5, 0, 0.5]),
            "time": f"2024-{1 + beer % 12:02}-15",
            "text": NOTES[styles[beer % 4]],
        }
        for user in range(40)
        for beer in draw.sample(range(48), 24)
    ]
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def model(ratings):
    return nextpour.train(ratings, preset="quick")


@pytest.fixture
def model_file(model, tmp_path):
    model.save(tmp_path / "site.model")
    return tmp_path / "site.model"


@pytest.fixture
def version_1(tmp_path):
    """A database as the first release wrote it. Never change its SQL."""
    frozen = Path(__file__).parent.parent / "web" / "version_1.sql"
    with closing(sqlite3.connect(tmp_path / "nextpour.db")) as connection:
        connection.executescript(frozen.read_text("utf-8"))
    return tmp_path / "nextpour.db"


@pytest.fixture
def open_site(tmp_path):
    """Open a Site on this test's database."""
    with ExitStack() as stack:
        yield lambda model=None: stack.enter_context(nextpour.Site(model, tmp_path / "nextpour.db"))


@pytest.fixture
def site(open_site, model_file):
    return open_site(model_file)


def erased(site):
    deadline = time.monotonic() + 60
    while site.erasing:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rated(site, user):
    return dict(site.ratings(user).select("beer", "rating").iter_rows())
