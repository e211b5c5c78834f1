"""Diets, things to avoid, prices, strength in context and moods."""

from dataclasses import replace

import pytest

import nextpour
from nextpour.picks.filters import ALLERGY


def ranked(menu, drinker=None, top=None, **filters):
    return nextpour.rank(
        drinker or nextpour.learn(), menu, top=top, filters=nextpour.Filters(**filters)
    )


def names(answer):
    return {row.name for row in answer.rows}


def said(answer):
    return " ".join(map(str, answer.notes))


@pytest.fixture(scope="module")
def session_drinker():
    """Orders weak IPAs and lagers, and thinks more of the one strong stout."""
    usual = [
        {"name": f"Batch {n}", "style": ("Session IPA", "Pilsner")[n % 2], "abv": 4.4 + n % 7 / 10}
        | {"rating": 3.25 + n % 3 / 4}
        for n in range(39)
    ]
    return nextpour.learn(
        [*usual, {"name": "Vigil", "style": "Imperial Stout", "abv": 13, "rating": 5}]
    )


@pytest.mark.parametrize(
    ("diet", "left"),
    [
        ("vegan", {"Thick Air", "Long Day"}),
        ("Gluten Free", {"Long Day", "Windfall"}),
        ("vegan,gluten-free", {"Long Day"}),
        (["vegan", "GF"], {"Long Day"}),
    ],
)
def test_a_diet_needs_a_mark_or_a_nature(bar, diet, left):
    answer = ranked(bar, diet=diet)
    assert names(answer) == left
    assert answer.notes.count(ALLERGY) == 1


def test_those_left_out_as_unknown_are_counted(bar):
    assert "left out 2 known not to be, and 5 as unknown" in said(ranked(bar, diet="vegan"))


@pytest.mark.parametrize(
    "options",
    [{"diet": "lactose-free"}, {"avoid": "milk"}, {"dislikes": "lactose"}, {"want": "dairy-free"}],
)
def test_lactose_is_left_out_however_that_is_asked(bar, options):
    shown = set(nextpour.pick(bar, top=None, **options)["name"])
    assert names(ranked(bar)) - shown == {"Dairy Lane", "Mango Tango"}


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ({"avoid": "nuts"}, {"Hazelnut Harbour"}),
        ({"avoid": "mango hazelnut"}, {"Hazelnut Harbour", "Mango Tango"}),
        ({"avoid": "hazlenut"}, {"Hazelnut Harbour"}),
        ({"diet": "nut-free"}, {"Hazelnut Harbour"}),
        ({"want": "a stout, no nuts"}, {"Hazelnut Harbour"}),
        ({"avoid": "wheat"}, {"Mango Tango", "Thick Air"}),
        ({"avoid": "anvil, imperial stout"}, {"Old Anvil", "Deep Cellar", "Hazelnut Harbour"}),
        ({"want": "stout, allergic to nuts or mango"}, {"Hazelnut Harbour", "Mango Tango"}),
    ],
)
def test_what_is_avoided_is_left_out(bar, options, gone):
    assert names(ranked(bar)) - names(ranked(bar, **options)) == gone


@pytest.mark.parametrize("words", ["an IPA under $8", "nothing over 8 bucks", "stout, max 8,00 €"])
def test_a_price_in_a_wish_is_a_limit(bar, words):
    answer = ranked(bar, want=words, max_price=12)
    assert names(answer) == {"Dairy Lane", "Long Day", "First Light"}
    assert "a price of up to 8." in said(answer)


def test_a_price_that_a_diet_cannot_meet_names_the_cheapest(bar):
    assert "meets the others is $6." in said(ranked(bar, diet="vegan", max_price=5))


def test_a_price_limit_leaves_out_the_dear_and_the_unpriced(bar):
    answer = ranked(bar, max_price=8)
    assert names(answer) == {"Dairy Lane", "Long Day", "First Light"}
    assert "Left out 1 drink with no stated price." in said(answer)


@pytest.mark.parametrize(
    ("rows", "filters", "message"),
    [
        (slice(None), {"max_price": 4}, "Nothing here costs $4 or less: the cheapest is $5."),
        (slice(-1, None), {"max_price": 9}, "No prices are stated here."),
        (slice(2), {"diet": "vegan"}, "Nothing here is known to be vegan"),
        (slice(None), {"diet": "vegan", "max_price": 5}, "The filters leave none"),
    ],
)
def test_an_impossible_limit_gets_one_message(bar, rows, filters, message):
    answer = ranked(replace(bar, records=bar.records[rows]), **filters)
    assert not answer.rows
    assert [str(note).startswith(message) for note in answer.notes] == [True]


@pytest.mark.parametrize(
    "filters",
    [
        {"diet": "keto"},
        {"avoid": "the"},
        {"max_price": float("nan")},
        {"max_price": -1},
        {"mood": "x"},
    ],
)
def test_a_filter_that_means_nothing_is_refused(filters):
    with pytest.raises(nextpour.InputError):
        nextpour.Filters(**filters)


def test_a_note_names_what_is_nearly_as_good_for_much_less(bar):
    stouts = replace(
        bar, records=[bar.records[4], bar.records[4]._replace(name="Half", abv=11, price=9)]
    )
    assert "Half is nearly as good as Deep Cellar for less: $9, not $18" in said(ranked(stouts))
    sized = [d._replace(size_ml=ml) for d, ml in zip(stouts.records, (400, 200), strict=True)]
    assert "nearly as good" not in said(ranked(replace(bar, records=sized)))


def test_strong_picks_are_called_so_and_a_usual_one_is_added(bar, session_drinker):
    answer = ranked(bar, session_drinker, top=3)
    assert all("Stronger than 97% of what you drink" in row.reasons for row in answer.rows)
    assert (
        [row.name for row in answer.also] == [answer.as_json()["also"][0]["name"]] == ["Long Day"]
    )
    assert "Long Day" in said(answer)
    assert not ranked(bar, session_drinker, top=3, want="strong").also
    assert not ranked(bar, session_drinker, top=3, max_abv=5).also


def test_a_mood_changes_the_order_and_no_rating(bar, session_drinker):
    plain, usual, bold = (
        ranked(bar, session_drinker, mood=m) for m in (None, "usual", "adventurous")
    )
    familiar = {"Long Day", "First Light"}
    assert {row.name for row in usual.rows[:2]} == {row.name for row in bold.rows[-2:]} == familiar
    ratings = [
        {row.name: round(row.predicted, 3) for row in one.rows} for one in (plain, usual, bold)
    ]
    assert ratings[0] == ratings[1] == ratings[2]
    assert ["The order leans" in said(one) for one in (plain, usual, bold)] == [False, True, True]


def test_adventure_puts_a_favourite_last(bar):
    drinker = nextpour.learn([{"name": "Deep Cellar", "style": "Imperial Stout", "rating": 5}])
    assert ranked(bar, drinker).rows[0].had
    assert ranked(bar, drinker, mood="adventurous").rows[-1].had


def test_strength_is_remarked_on_only_as_far_as_the_history_shows():
    history = [{"name": f"Batch {n}", "abv": 4.8 + n % 5 / 10, "rating": 4} for n in range(22)]
    menu = nextpour.read_menu([{"name": f"No {x}", "style": "Stout", "abv": x} for x in (6, 9)])
    rows = ranked(menu, nextpour.learn(history)).rows
    remarks = {row.abv: [text for text in row.reasons if "Stronger" in text] for row in rows}
    assert remarks == {6: [], 9: ["Stronger than 95% of what you drink"]}
