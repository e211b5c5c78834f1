"""What the taste model makes of histories whose truth is known."""

from datetime import datetime

import pytest

import nextpour

EVEN = {"Stout": 3.6, "Gose": 3.6, "Pilsner": 3.6, "American IPA": 3.6}


def by_style(menu, history=None, **options):
    table = nextpour.pick(menu, history, top=None, **options)
    return dict(table.select("style", "predicted").iter_rows())


def best(menu, history=None, **options):
    return nextpour.pick(menu, history, **options)["style"][0]


@pytest.mark.parametrize("each", [2, 30])
@pytest.mark.parametrize(("loved", "hated"), [("Stout", "Gose"), ("Gose", "Stout")])
def test_lovers_of_different_styles_get_different_picks(menu, invent, each, loved, hated):
    ranked = list(by_style(menu, invent({loved: 4.6, hated: 2.2, "Pilsner": 3.3}, each)))
    assert ranked[0] == loved
    assert hated in ranked[-2:]


def test_five_ratings_overrule_what_most_people_think(invent):
    history = invent({"Light Lager": 4.6}, 3) + invent({"Imperial Stout": 2.2}, 2, year=2025)
    menu = [{"name": "Big", "style": "Imperial Stout"}, {"name": "Small", "style": "Light Lager"}]
    assert best(menu, history) == "Light Lager"


def test_a_lower_rating_pushes_its_style_further_down(menu, invent):
    def after(rating):
        last = {"name": "Once", "style": "Hefeweizen", "rating": rating}
        return by_style(menu, [*invent(EVEN), last | {"time": datetime(2024, 12, 31)}])

    before, poor, awful = by_style(menu, invent(EVEN)), after(2.75), after(1)
    assert awful["Hefeweizen"] < poor["Hefeweizen"] < before["Hefeweizen"]
    assert before["Hefeweizen"] - awful["Hefeweizen"] > 2 * (before["Stout"] - awful["Stout"])
    assert min(awful, key=awful.get) == "Hefeweizen"


@pytest.mark.parametrize("first_year", [2018, 2023])
def test_someone_who_moved_from_lager_to_sour_gets_sour(menu, invent, first_year):
    history = invent({"Pilsner": 4.5, "Gose": 2.5}, 20, first_year)
    history += invent({"Pilsner": 2.5, "Gose": 4.5}, 10, 2024)
    assert best(menu, history) == "Gose"
    assert best(menu, history, at=f"{first_year}-02-01") == "Pilsner"
    assert "You have warmed to sours" in nextpour.pick(menu, history)["reasons"][0]


def test_a_beer_had_46_times_does_not_outvote_the_rest(menu, invent):
    history = invent({"Stout": 2.8, "Gose": 4.0})
    regular = {"name": "Old Faithful", "brewery": "Local", "style": "Stout", "rating": 5.0}
    regular["time"] = datetime(2024, 6, 1)
    once, often = by_style(menu, [*history, regular]), by_style(menu, history + [regular] * 46)
    assert often["Stout"] < often["Gose"]
    assert often["Stout"] - once["Stout"] < 0.1


@pytest.mark.parametrize(("times", "least"), [(1, 4.0), (46, 4.6)])
def test_a_rated_beer_is_predicted_mostly_by_its_ratings(invent, times, least):
    regular = {"name": "Old Faithful", "brewery": "Local", "style": "Stout"}
    rated = regular | {"rating": 5.0, "time": datetime(2024, 6, 1)}
    row = nextpour.pick([regular], invent({"Stout": 2.8}) + [rated] * times).row(0, named=True)
    assert row["had"]
    assert row["predicted"] > least
    assert row["reasons"][0].startswith("You gave it 5")


def test_the_later_rating_of_a_beer_counts_for_more():
    def predicted(*ratings):
        beer = {"name": "Old Faithful", "brewery": "Local"}
        rows = [beer | {"rating": r, "time": f"2024-0{n + 1}-15"} for n, r in enumerate(ratings)]
        return nextpour.pick([beer], rows)["predicted"][0]

    assert predicted(2, 4.5) > predicted(4.5, 2) + 0.2


@pytest.mark.parametrize("rating", [1.0, 4.0, 5.0])
def test_equal_ratings_give_about_that_rating(menu, invent, rating):
    table = nextpour.pick(menu, invent(dict.fromkeys(EVEN, rating), noise=0), top=None)
    assert table["predicted"].to_list() == pytest.approx([rating] * 5, abs=0.35)
    assert (table["low"] < table["high"]).all()


@pytest.mark.parametrize("top", [10, 20, 100])
def test_answers_are_on_the_drinkers_own_scale(menu, invent, top):
    stars = invent({"Stout": 4.5, "Gose": 2.5})
    points = [row | {"rating": row["rating"] * top / 5} for row in stars]
    ours, theirs = (nextpour.pick(menu, rows, at="2025-01-01") for rows in (stars, points))
    for column in ("predicted", "low", "high"):
        assert (theirs[column] * 5 / top).to_list() == pytest.approx(ours[column], abs=1e-3)


def test_intervals_narrow_with_more_and_steadier_ratings(menu, invent):
    def width(history):
        table = nextpour.pick(menu[:1], history)
        return table["high"][0] - table["low"][0]

    assert width(invent(EVEN, 30)) < width(invent(EVEN, 1)) < width(None)
    assert width(invent(EVEN, 30)) < width(invent(EVEN, 30, noise=0.7)) / 2


def test_a_history_of_names_alone_teaches_styles(menu):
    history = [{"name": f"Night {n} Stout", "rating": 4.5 + n / 20} for n in range(5)]
    history += [{"name": f"Day {n} Pils", "rating": 2 + n / 20} for n in range(5)]
    predicted = by_style(menu, history)
    assert predicted["Stout"] > 4 > 3 > predicted["Pilsner"]


def test_a_style_outside_the_vocabulary_works_through_its_words(invent):
    history = invent({"Zorblat - Winter": 4.7, "Quux": 2.5})
    menu = [{"name": "One", "style": "Quux"}, {"name": "Two", "style": "Zorblat"}]
    assert best(menu, history) == "Zorblat"


def test_a_brewery_counts_despite_a_typo(invent):
    history = invent(EVEN)
    history += [row | {"brewery": "Hollowbrook Brewing"} for row in invent({"Stout": 4.8}, 8, 2025)]

    def predicted(brewery):
        drink = {"name": "Newcomer", "brewery": brewery, "style": "Gose"}
        return nextpour.pick([drink], history, at="2026-01-01")["predicted"][0]

    assert (
        predicted("Holowbrook") == predicted("HOLLOWBROOK Brewing Co.") > predicted("Other") + 0.2
    )


def test_crowd_scores_on_the_menu_count_without_any_in_the_history(invent):
    menu = [{"name": n, "style": "Stout", "crowd_rating": c} for n, c in (("A", 3.2), ("B", 4.3))]
    table = nextpour.pick(menu, invent(EVEN | {"Stout": 4.2}))
    assert table["name"].to_list() == ["B", "A"]
    assert table["predicted"][0] - table["predicted"][1] > 0.4


def test_crowd_scores_in_the_history_count_without_any_on_the_menu(invent):
    scores = {"Maker 1": 4.3, "Maker 2": 3.1}
    history = [
        row | {"crowd_rating": scores.get(row["brewery"], 3.7), "rating": 3.6}
        for row in invent(EVEN, 4)
    ] + [
        {"name": f"Unrated {maker} {n}", "brewery": maker, "crowd_rating": score, "rating": None}
        for maker, score in scores.items()
        for n in range(5)
    ]
    menu = [{"name": "Next", "brewery": maker, "style": "Stout"} for maker in reversed(scores)]
    assert nextpour.pick(menu, history)["brewery"].to_list() == list(scores)


@pytest.mark.parametrize(("likes", "dislikes"), [("Stout", "Gose"), ("Pilsner", "Stout")])
def test_likes_and_dislikes_alone_are_enough(menu, likes, dislikes):
    menu = [*menu, {"name": "Famous", "style": "Hazy Double IPA", "abv": 8.5}]
    table = nextpour.pick(menu, likes=likes.lower(), dislikes=dislikes.lower(), top=None)
    assert table["style"][[0, -1]].to_list() == [likes, dislikes]
    assert table["reasons"][0][0] == f"You said that you like {likes.lower()}"


def test_the_narrower_wish_decides():
    menu = [{"name": "A", "style": "Milk Stout"}, {"name": "B", "style": "Imperial Stout"}]
    predicted = by_style(menu, likes="stout", dislikes="imperial stout")
    assert predicted["Milk Stout"] > predicted["Imperial Stout"] + 0.1


@pytest.mark.parametrize("likes", ["stout but not sour", "stouts, nothing too sour"])
def test_a_negated_like_is_a_dislike(menu, likes):
    assert by_style(menu, likes=likes) == pytest.approx(
        by_style(menu, likes="stout", dislikes="sour"), abs=1e-3
    )


def test_a_flavour_is_found_in_names_and_descriptions():
    menu = [
        {"name": "Plain", "style": "Brown Ale", "description": "Nutty and smooth."},
        {"name": "Morning", "style": "Brown Ale", "description": "Full of fresh coffee."},
        {"name": "Espresso Shot", "style": "Brown Ale", "description": None},
    ]
    assert nextpour.pick(menu, likes="coffee")["name"][2] == "Plain"


def test_unknown_wishes_are_refused_or_reported(menu, caplog):
    with pytest.raises(nextpour.InputError, match=r"'zzyzx' is no known .* likes="):
        nextpour.pick(menu, likes="zzyzx")
    assert best(menu, likes="zzyzx, gose") == "Gose"
    assert "'zzyzx'" in caplog.text


def test_with_nothing_known_the_picks_say_so(menu, invent, caplog):
    nextpour.pick(menu, invent(EVEN))
    assert "not personal" not in caplog.text
    assert nextpour.pick(menu).height == 3
    assert "not personal" in caplog.text


def test_an_unknown_drink_is_near_the_average_of_one_who_dislikes_acclaimed_styles():
    history = [
        {"name": f"{style} {letter}", "style": style, "rating": rating}
        for style, rating in {"Hefeweizen": 5, "Witbier": 4.5, "Gueuze": 1, "Faro": 1.5}.items()
        for letter in "ABCDEF"
    ]
    [pick] = nextpour.pick([{"name": "Zzyzx", "abv": 5.5}], history).rows(named=True)
    assert pick["predicted"] == pytest.approx(3, abs=0.35)
    assert pick["high"] - pick["low"] > 2
