from textwrap import dedent

import pytest

from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload


@pytest.fixture(scope="session")
def menu():
    def read(text, name="menu.txt", **options):
        return read_menu(Upload(name, dedent(text).strip("\n").encode()), **options)

    return read


@pytest.fixture(scope="session")
def drinks(menu):
    """A menu's drinks as (brewery, name, style, abv)."""

    def read(text, **options):
        return [(d.brewery, d.name, d.style, d.abv) for d in menu(text, **options).records]

    return read
