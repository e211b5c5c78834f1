import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nextpour.errors import InputError, LimitError
from nextpour.reading import limits
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload
from nextpour.text import printable

TEXT = "Brasserie Émile – Trèfle – Kölsch – 4,8 % – 5 €\nHollow Oak – Sun Dog – IPA – 6,8 % – 6 €\n"
PIECES = [
    *(
        "IPA",
        "Stout",
        "Pale Ale",
        "Sour",
        "Other",
        "Brewing",
        "Co.",
        "Brasserie",
        "Guinness",
        "Stone",
    ),
    *(
        "Sun Dog",
        "wine",
        "on tap",
        "sold out",
        "and",
        "by",
        "with",
        "More Info",
        "Name",
        "OR",
        "New",
    ),
    *(
        "5%",
        "6.5",
        "ABV",
        "IBU",
        "$7",
        "16oz",
        "1.",
        "2019",
        "0.0",
        "★4.1",
        "²",
        "٥%",
        "🍺",
        "\x1b[2J",
    ),
    *(
        " ",
        " ",
        " ",
        " - ",
        ", ",
        ": ",
        " / ",
        "|",
        "\t",
        "(",
        ")",
        "[",
        "#",
        "*",
        '"',
        "\n",
        "\n",
        "\n\n",
    ),
]
MENUS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
KEYS = st.sampled_from(["name", "beer", "taps", "items", "abv", "style", "brewery", "descriptions"])
FEEDS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(PIECES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


def read(data):
    return read_menu(Upload("menu.txt", data))


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace(" ", "\xa0").encode(),
        TEXT.replace("\n", "  \n\n").encode(),
        gzip.compress(TEXT.encode()),
    ],
)
def test_however_it_was_saved(saved):
    assert read(saved).records == read(TEXT.encode()).records


@settings(max_examples=400)
@given(MENUS | st.text())
@example("(Stone)\n:\n, and ,")
def test_any_text_gives_named_drinks_or_a_message(text):
    with suppress(InputError):
        for drink in read(text.encode()).records:
            assert drink.name or drink.beer
            assert drink.abv is None or 0 <= drink.abv <= 70
            assert all(printable(text) == text for text in drink if isinstance(text, str))


@given(FEEDS)
def test_any_feed_gives_named_drinks_or_a_message(feed):
    with suppress(InputError):
        assert all(drink.name or drink.beer for drink in read(json.dumps(feed).encode()).records)


@given(MENUS.map(lambda text: text.replace("\n", " ")))
def test_one_odd_line_never_costs_the_drinks_before_it(odd):
    names = [
        drink.name
        for drink in read(f"{TEXT}Tall Pine – Haybale – Saison – 5%\n{odd}".encode()).records
    ]
    assert names[:2] == ["Trèfle", "Sun Dog"]


@pytest.mark.parametrize("filler", ["very soft and ", "Stout / ", "a: ", "."])
def test_a_long_line_keeps_its_name_and_strength(filler):
    (drink,) = read(f"Sun Dog | {filler * 300} | 5%".encode()).records
    assert "Sun Dog" in f"{drink.name} {drink.brewery}"
    assert drink.abv == 5


def test_limits():
    with pytest.raises(LimitError, match=r"menu\.txt is over the limit of 10,000 lines"):
        read(b"IPA\n" * (limits.MENU_LINES + 1))
    with pytest.raises(LimitError, match="characters in a line"):
        read(b"IPA " * limits.MENU_LINE_LENGTH)
    with pytest.raises(LimitError, match="lines"):
        read(b"name,abv\n" + b"IPA,5\n" * (limits.MENU_LINES + 1))
    assert len(read(b"Sun Dog IPA 5%\n" * limits.MENU_LINES).records) == limits.MENU_LINES
