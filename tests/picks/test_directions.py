"""Every kind of reason, in both directions: what it says, and on which side it is shown."""

import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.picks import explain
from nextpour.picks.predict import predict
from nextpour.reading.times import parse_moment, to_days

WINTER, SUMMER = "2025-01-15", "2025-07-15"
EVEN = {"Stout": 3.6, "Gose": 3.6, "Pilsner": 3.6}


def side(drinker, drink, words, at=WINTER):
    """1 if a reason with these words is told for the drink, -1 if against it, 0 if not at all."""
    (pick,) = nextpour.rank(drinker, nextpour.read_menu([drink]), at=parse_moment(at)).rows
    told = [reason for reason in pick.reasons if words in reason]
    return 0 if not told else -1 if told[0] in pick.against else 1


def new(style=None, **details):
    return {"name": "Zorbo", "style": style} | details


@pytest.fixture(scope="module")
def drinkers(invent):
    def tagged(word, rating):
        return [
            {"name": f"{word} Zed{letter}", "style": "Pilsner", "rating": rating}
            for letter in "abcd"
        ]

    def made_by(brewery, rating):
        rows = invent(dict.fromkeys(EVEN, rating), 3, year=2020 + int(rating))
        return [row | {"brewery": brewery, "name": brewery + row["name"]} for row in rows]

    histories = {
        "nobody": None,
        "styles": invent({"Stout": 4.6, "Gose": 2.4, "Pilsner": 3.5}),
        "tags": invent(EVEN) + tagged("Coffee", 4.7) + tagged("Mango", 2.4),
        "makers": invent(EVEN) + made_by("Alder", 4.7) + made_by("Birch", 2.4),
        "drift": invent({"Pilsner": 4.5, "Gose": 2.5}, 20, 2018)
        + invent({"Pilsner": 2.5, "Gose": 4.5}, 10, 2024),
        "had": [*invent(EVEN), new(name="Loved", rating=5), new(name="Hated", rating=1)],
    }
    found = {name: nextpour.learn(history) for name, history in histories.items()}
    return found | {"said": nextpour.learn(likes="stout", dislikes="gose")}


@pytest.mark.parametrize(
    ("who", "drink", "words", "expected"),
    [
        ("said", new("Stout"), "You said that you like stout", 1),
        ("said", new("Gose"), "You said that you dislike gose", -1),
        ("had", new(name="Loved"), "You gave it 5", 1),
        ("had", new(name="Hated"), "You gave it 1", -1),
        ("styles", new("Stout"), "above your average", 1),
        ("styles", new("Gose"), "below your average", -1),
        ("makers", new("Stout", brewery="Alder"), "which you gave 4.", 1),
        ("styles", new("Gose", abv=4.5), "which you gave 2", -1),
        ("tags", new("Stout", name="Coffee Time"), "coffee beers 1.2 above", 1),
        ("tags", new("Stout", name="Mango Time"), "stone fruit 1.1 below", -1),
        ("makers", new("Stout", brewery="Alder"), "You rate Alder 1.2 above", 1),
        ("makers", new("Stout", brewery="Birch"), "You rate Birch 1.2 below", -1),
        ("drift", new("Gose"), "You have warmed to sours", 1),
        ("drift", new("Pilsner"), "You have cooled on lagers", -1),
        ("nobody", new("Imperial Stout"), "Most people rate imperial stouts highly", 1),
        ("nobody", new("Light Lager"), "Most people rate light lagers on the low side", -1),
        ("nobody", new(abv=12), "counts in its favour", 1),
        ("nobody", new(abv=3), "counts against it", -1),
        ("nobody", new("Stout", name="Bourbon Time"), "Barrel-aged beers tend to be rated high", 1),
        ("nobody", new("Stout", name="Smoked Time"), "Smoked beers tend to be rated lower", -1),
        ("nobody", new("Stout", crowd_rating=4.4), "The crowd gives it 4.40", 1),
        ("nobody", new("Stout", crowd_rating=2.9), "The crowd gives it only 2.90", -1),
    ],
)
def test_the_taste_models_reasons(drinkers, who, drink, words, expected):
    assert side(drinkers[who], drink, words) == expected


@pytest.fixture(scope="module")
def community():
    """Two camps. Camp a likes even beers, stouts, Alder and strength, and camp b the opposite."""
    chance = random.Random(0)
    notes = {"Stout": "roasted coffee and chocolate", "Gose": "salty lemon and coriander"}
    beers = [
        {
            "beer": f"b{n}",
            "name": f"Zed{chr(97 + n // 26)}{chr(97 + n % 26)}",
            "style": ("Stout", "Gose")[n // 2 % 2],
            "brewery": ("Alder", "Birch")[n // 4 % 2],
            "abv": (9.0, 4.0)[n // 8 % 2],
            "text": notes[("Stout", "Gose")[n // 2 % 2]],
        }
        for n in range(48)
    ]
    rows = []
    for user in range(60):
        camp = (1, -1)[user % 2]
        for n, beer in enumerate(beers):
            if user > 1 or n >= 16:  # a0 and b1 have not had the first sixteen
                taste = camp * sum((0.25, -0.25)[n >> bit & 1] for bit in range(4))
                worth = {0: 0.7, 15: -0.9}.get(n, 0)
                rating = 3.3 + worth + taste + chance.gauss(0, 0.1)
                rows.append(beer | {"user": f"{'ab'[user % 2]}{user}", "rating": min(rating, 5)})
    return pl.DataFrame(rows), [{"beer": b["beer"], "name": b["name"]} for b in beers]


@pytest.fixture(scope="module")
def bayes(community):
    return nextpour.train(community[0], preset="quick")


@pytest.mark.parametrize(
    ("algorithm", "beer", "words", "expected"),
    [
        ("offsets", 0, "above the average", 1),
        ("offsets", 15, "below the average", -1),
        ("item-knn", 0, "Because you liked", 1),
        ("item-knn", 15, "Because you did not care for", -1),
        ("user-knn", 0, "pull it up", 1),
        ("user-knn", 15, "pull it down", -1),
        ("temporal", 0, "People with your taste rate it highly", 1),
        ("temporal", 15, "People with your taste rate it lower than others do", -1),
    ],
)
def test_an_algorithms_reasons(community, algorithm, beer, words, expected):
    drinker = nextpour.learn(model=nextpour.train(community[0], algorithm, text=False), user="a0")
    assert side(drinker, community[1][beer], words) == expected


@pytest.mark.parametrize(
    ("beer", "words", "expected"),
    [(0, "above others of its kind", 1), (15, "below others of its kind", -1)],
)
def test_what_a_stranger_is_told_of_the_community(community, bayes, invent, beer, words, expected):
    assert side(nextpour.learn(invent(EVEN), bayes), community[1][beer], words) == expected


@pytest.mark.parametrize(
    ("who", "beer", "name", "effect", "sentence"),
    [
        ("a0", 0, "style", 0.3, "You rate stouts 0.3 above your average (16 beers)"),
        ("b1", 0, "style", -0.3, "You rate stouts 0.2 below your average (16 beers)"),
        ("b1", 0, "style", 0.3, "You like stouts more than most people do"),
        ("a0", 0, "style", -0.3, "You like stouts less than most people do"),
        ("b1", 0, "brewery", 0.3, "You like Alder more than most people do"),
        ("a0", 0, "brewery", -0.3, "You like Alder less than most people do"),
        ("a0", 0, "strength", 0.3, "You like beers of this strength more than most people do"),
        ("a0", 0, "strength", -0.3, "You like beers of this strength less than most people do"),
        ("a0", 15, "similar_tastes", 0.3, "People with your taste rate it higher than others do"),
        ("a0", 0, "season", 0.3, "Best in winter"),
        ("a0", 0, "season", -0.3, "Less liked in winter"),
        ("a0", None, "community", 0.3, "Beers like it are rated 0.3 above the average"),
        ("a0", None, "community", -0.3, "Beers like it are rated 0.3 below the average"),
        (None, 0, "flavour", 0.3, "suits you"),
        (None, 0, "flavour", -0.3, "is not your kind"),
        (None, None, "community", 0.3, "People rate beers like it above others of their style"),
        (None, None, "community", -0.3, "People rate beers like it below others of their style"),
    ],
)
def test_a_sentence_follows_its_contribution(
    community, bayes, invent, who, beer, name, effect, sentence
):
    """Which term takes up a planted taste is the sampler's choice, so each is set here in turn."""
    drinker = nextpour.learn(None if who else invent(EVEN), bayes, who)
    drink = new("Stout") if beer is None else community[1][beer] | {"brewery": "Alder"}
    menu = nextpour.read_menu([drink])
    found = predict(drinker, drinker.describe(menu), float(to_days(parse_moment(WINTER))))
    reasons = explain.explain(replace(found, effects={name: np.array([effect])}), 0)
    assert [reason.effect > 0 for reason in reasons if sentence in reason.text] == [effect > 0]


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("crowd_score", "Its crowd score does more for it than most here"),
        ("reputation", "Its style and strength promise more than most here"),
        ("community", "People rate it above most here"),
        ("similar_tastes", "People with your taste prefer it to most here"),
        ("style", "Its style suits you better than most here"),
        ("brewery", "Its brewery suits you better than most here"),
        ("strength", "Its strength suits you better than most here"),
        ("name", "Less counts against it than against most here"),
    ],
)
def test_an_advantage_is_the_contribution_that_beats_the_others(name, sentence):
    drinker, effect = nextpour.learn(), np.array([-0.01, -0.9])
    found = predict(drinker, drinker.describe(nextpour.read_menu([new("Kölsch")] * 2)), np.nan)
    found = replace(found, effects={name: effect}, stars=found.stars + effect)
    told = [[r.text for r in explain.explain(found, row, np.arange(2))] for row in (0, 1)]
    assert told[0][0] == sentence
    assert sentence not in told[1]


def told_of(drinker, menu, sentence):
    """The drinks that have this reason in their favour."""
    rows = nextpour.rank(drinker, nextpour.read_menu(menu), top=None).rows
    return [row.name for row in rows if sentence in row.reasons and sentence not in row.against]


def test_the_least_disliked_of_beers_had_before_is_told_so(invent):
    ratings = {"Awful": 1, "Middling": 3.25, "Dire": 1}
    had = [new("Pilsner", name=name, rating=rating) for name, rating in ratings.items()]
    menu = [new("Pilsner", name=name) for name in ratings]
    sentence = "Your rating of it beats what most here promise"
    assert told_of(nextpour.learn(invent(EVEN) + had), menu, sentence) == ["Middling"]


def test_the_drink_that_escapes_a_dislike_is_told_so():
    menu = [new("Gose", name="One"), new("Kölsch", name="Two"), new("Gose", name="Three")]
    sentence = "It fits what you said better than most here"
    assert told_of(nextpour.learn(dislikes="gose"), menu, sentence) == ["Two"]


def test_the_best_of_a_poor_menu_leads_with_why_and_says_that_nothing_suits(invent):
    drinker = nextpour.learn(
        invent({"Stout": 4.8, "Pilsner": 3.0, "Gose": 1.8}, 8) + invent({"Stout": 4.8}, 9, 2023)
    )
    menu = [new("Gose", name="One"), new("Pilsner", name="Two"), new("Gose", name="Three")]
    answer = nextpour.rank(drinker, nextpour.read_menu(menu))
    best = answer.rows[0]
    assert (best.name, best.reasons[0]) == ("Two", "Its style suits you better than most here")
    assert best.against == best.reasons[1:] != []
    assert "Nothing here suits you well" in str(answer.notes[-1])
    assert not nextpour.rank(drinker, nextpour.read_menu([*menu, new("Stout")])).notes


def test_no_real_first_pick_leads_with_a_reason_against_it(real_data):
    menus = [
        nextpour.read_menu(real_data / "menus" / n) for n in ("taphunter.json", "taplist-io.json")
    ]
    for path in sorted((real_data / "drinkers").glob("*.csv")):
        drinker = nextpour.learn(path)
        for menu in menus:
            best = nextpour.rank(drinker, menu, filters=nextpour.Filters(new_only=True)).rows[0]
            assert best.reasons[0] not in best.against, path.name
