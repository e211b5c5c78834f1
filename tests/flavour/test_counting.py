from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.flavour import counting
from nextpour.flavour.counting import count_terms
from nextpour.flavour.lexicon import STOPS, lexicon, words_in
from nextpour.flavour.profiles import unit_rows
from nextpour.flavour.space import nearest


def counted(texts, terms_in, beers=None, **options):
    beers = beers or list(range(len(texts)))
    rows = pl.DataFrame({"beer": beers, "text": texts}, {"beer": pl.Int32, "text": pl.String})
    counts = count_terms(rows, max(beers) + 1, terms_in, **options)
    return [
        {term: count for term, count in zip(counts.terms, row, strict=True) if count}
        for row in counts.matrix.toarray()
    ]


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Roasty, CHOCOLATEY and smokey", ["roasted", "chocolate", "smoky"]),
        ("dark fruits, brown sugar", ["dark fruit", "brown sugar"]),
        ("dark. Fruity", ["dark", "fruity"]),
        ("no hops, not too sweet, but bitter", ["bitter"]),
        ("no dark fruit", []),
        ("süßlich, Röstmalz", ["sweet", "roasted"]),
        ("s&uuml;&szlig; &amp;amp; w&#252;rzig<br />malzig", ["sweet", "spicy", "malty"]),
        ("słodki, goryczka", ["sweet", "bitter"]),
        ("On cask at Oakham, thanks to a friend", []),
    ],
)
def test_notes(text, notes):
    assert lexicon().notes_in(text) == notes


def test_every_listed_form_can_be_found():
    for form, note in lexicon().forms.items():
        assert lexicon().notes_in(form.rstrip("*")) == [note], form


PIECES = [
    *("dark", "Fruit", "no", "too", "hops", "Süß", "&amp;", "&uuml;", "<br />", "48s", "苦い"),
    *(" ", " ", " ", "-", ". ", ",", "\n"),
]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1, max_size=5))
def test_bulk_counting_finds_the_words_that_python_does(texts):
    expected = [Counter(w for w in words_in(text) if w not in STOPS) for text in texts]
    assert counted(texts, words_in) == expected


@given(st.lists(st.sampled_from([*PIECES[:6], "brown", "sugar,", "not."])).map(" ".join))
def test_bulk_counting_keeps_phrases_together(text):
    words = lexicon()
    assert counted([text], words.notes_in, leads=words.leads) == [Counter(words.notes_in(text))]


def test_blocks_and_row_order_do_not_change_the_counts(monkeypatch):
    texts, beers = ["a b", None, "b c c", "", "a"], [3, 1, 0, 2, 3]
    expected = [{"b": 1, "c": 2}, {}, {}, {"a": 2, "b": 1}]
    assert counted(texts, words_in, beers) == expected
    monkeypatch.setattr(counting, "_BLOCK_BYTES", 2)
    assert counted(texts, words_in, beers) == expected


def test_one_huge_text_of_distinct_words():
    found = counted([" ".join(f"w{n}" for n in range(100_000)) + " w7"], words_in)[0]
    assert (len(found), found["w7"], found["w99999"]) == (100_000, 2, 1)


def test_nearest_agrees_with_sorting():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(2500, 8)))
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    found, likeness = nearest(vectors, 10)
    np.testing.assert_allclose(likeness, -np.sort(-scores)[:, :10], atol=1e-6)
    np.testing.assert_allclose(np.take_along_axis(scores, found, 1), likeness, atol=1e-6)


@pytest.mark.parametrize("denial", ["not very sweet", "it isn't sweet", "isn't really sweet"])
def test_a_softened_or_shortened_denial_is_no_note(denial):
    assert lexicon().notes_in(f"{denial}, but very bitter") == lexicon().notes_in("bitter") != []
