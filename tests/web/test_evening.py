"""Wishes, limits, `share` and `plan` give the same answer in Python, from a Site and over HTTP."""

import pytest

import nextpour

MENU = (
    "Coal Barge Imperial Stout 10% $9\nLock Keeper Pilsner 4.8% $5 (vegan)\nLow Tide Gose 4.4% $7\n"
)
MINE = [{"name": "Black Harbour", "style": "Stout", "rating": 4.5}]


@pytest.mark.parametrize(
    ("verb", "options", "rows"),
    [
        ("pick", {"user": "u0", "want": "light", "max_price": 7, "mood": "usual"}, 2),
        ("pick", {"history": MINE, "diet": "vegan", "avoid": ["nuts"]}, 1),
        ("pick", {"max_price": 1}, 0),
        ("share", {"histories": {"me": MINE}, "people": {"you": "sour, not too strong"}}, 3),
        ("share", {"user": ["u0", "u1"], "people": {"u1": "vegan"}}, 1),
        ("plan", {"user": "u0", "drinks": 2, "budget": 14, "max_units": 3, "pour": 200}, 2),
        ("plan", {"drinks": 2, "budget": 3}, 0),
    ],
)
def test_each_face_gives_the_same_rows(api, model, verb, options, rows):
    options = {"menu": MENU, "at": "2025-06-30 19:00", **options}
    expected = getattr(nextpour, verb)(model=model, **options)
    from_site = getattr(api.app.state.service.site, verb)(**options).frame()
    served = api.post(f"/api/{verb}", json=options).json()
    assert expected.height == rows
    assert served["notes"]
    for found in (from_site.to_dicts(), served["picks"]):
        assert [row["name"] for row in found] == expected["name"].to_list()
        assert [row["predicted"] for row in found] == pytest.approx(expected["predicted"].to_list())
        assert all(row.keys() >= set(expected.columns) for row in found)


@pytest.mark.parametrize(
    ("verb", "options", "words"),
    [
        ("share", {"people": {"me": "stout"}}, "2 to 8 people"),
        ("plan", {"drinks": 99}, "drinks"),
        ("pick", {"diet": "keto"}, "field `avoid`"),
    ],
)
def test_bad_options_are_refused_in_the_apis_words(api, verb, options, words):
    answer = api.post(f"/api/{verb}", json={"menu": MENU, **options})
    assert answer.status_code == 422
    assert words in answer.text
