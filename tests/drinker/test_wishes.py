"""Wishes mean what they say, are said back, and are no ratings."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextpour
from benchmarks.evening import DATA, misses, phrases, strangers_wishes
from nextpour.drinker.wish_vocabulary import hints, table
from nextpour.drinker.wishes import read_wishes

AT = "2025-06-01"
STOUT_HATER = [{"name": "Coal", "style": "Stout", "rating": 1}] * 3 + [
    {"name": f"Lager {letter}", "style": "Pilsner", "rating": 4} for letter in "ABCDEFGH"
]


@pytest.fixture(scope="module")
def taps():
    return nextpour.read_menu(DATA / "wish_menu.csv")


def wanting(taps, words, drinker=None, top=3):
    filters = nextpour.Filters(want=words)
    return nextpour.rank(drinker or nextpour.learn(), taps, top=top, filters=filters)


def test_nearly_every_phrase_puts_a_fitting_drink_first():
    every = {phrase: rows for part in phrases().values() for phrase, rows in part.items()}
    assert len(list(misses(every, nextpour.learn()))) <= 0.05 * len(every)


def test_most_of_a_strangers_phrases_put_a_fitting_drink_first():
    assert sum(strangers_wishes(nextpour.learn())) >= 75
    assert sum(strangers_wishes(nextpour.learn(), "free_phrases")) >= 175


@pytest.mark.parametrize(
    ("words", "understood"),
    [
        ("something light, please", "light (up to 5.3%)"),
        ("dark but not too strong", "dark; not too strong"),
        ("stouts and sours", "stouts or sours"),
        ("no stouts, porters or sours", "no stouts; no porters; no sours"),
        ("no IPAs, something dark", "dark; no IPAs"),
        ("I don't like IPAs but I love stouts", "stouts; no IPAs"),
        ("stout or porter under 6%", "stout or porter; under 6%"),
        ("like guiness", "like Guinness (Irish Dry Stout, 4.2%)"),
        ("a stotu without lactose", "stout; lactose-free"),
        ("low IBU", "low IBU"),
        ("IPAs and sours are gross, lager", "lager; no IPAs; no sours"),
        ("I like lager and sours are gross", "lager; no sours"),
        ("IPAs? no thanks", "no IPAs"),
        ("a stout, nothing gross", "stout"),
        ("stouts are too heavy for me", "no stouts; not too heavy"),
        ("a stout that is not too heavy", "stout; not too heavy"),
        ("can't go wrong with a saison", "saison"),
        ("I hate beer that is sweet", "not sweet"),
        ("stouts n porters", "stouts or porters"),
        ("darker the better", "darker"),
        ("pepperoni pizza", "pizza (pilsner, amber lager, American pale ale or amber ale)"),
        ("a lager, it's boiling", "lager; if possible, boiling (refreshing)"),
        (
            "these tacos are spicy, a lager",
            "lager; if possible, tacos (pale lager, pilsner, witbier or Vienna lager)",
        ),
        ("oyster stout", "oyster stout"),
        ("no whisky", "no whisky"),
        (
            "like Duvel but not as strong",
            "like Duvel but less strong (Belgian Strong Golden Ale, 8.5%)",
        ),
        ("not as hoppy as an IPA", "less hoppy than IPA"),
        ("more of an IPA than a lager", "IPA"),
        ("big Coors fan", "like Coors (light lager)"),
        ("I don't hate sours", "sours"),
        ("nothing that isn't dark", "dark"),
        ("no I hate IPAs", "no IPAs"),
        ("I don't want no IPA", "no IPA"),
        ("IPAs aren't great", "no IPAs"),
        ("keep the stouts away from me", "no stouts"),
        ("zero bitterness", "no bitterness"),
        ("my friend likes sours but I want a stout", "stout"),
        ("a LAGERRR while I read a book", "lager"),
        ("funkier", "funkier"),
        ("non alchoholic", "non alcoholic (up to 0.5%)"),
        ("barly wine", "barley wine"),
        ("a step up from a pale ale", "like pale ale but stronger"),
        ("stout, nothing over 5", "stout; not over 5%"),
        ("stout under six and a half percent", "stout; under 6.5 percent"),
    ],
)
def test_what_was_understood_is_said_back(taps, words, understood):
    assert f"Understood: {understood}." in map(str, wanting(taps, words).notes)


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("like Guinness", {"Night Shift"}),
        ("nothing stronger than Guinness, dark", {"Night Shift", "Pit Pony"}),
        ("the weakest", {"Free Wheel"}),
        ("a bitter", {"Tea Interval"}),
        ("a very bitter IPA", {"Ridge Line", "Big Timber"}),
        ("sour IPA", {"Pucker Up"}),
    ],
)
def test_the_first_drink_fits(taps, words, first):
    assert wanting(taps, words).rows[0].name in first


def test_a_dislike_reaches_across_the_tree(taps):
    names = nextpour.pick(taps, likes="IPA", dislikes="hazy IPA, sour", top=None)["name"].to_list()
    assert set(names[:4]) == {"Ridge Line", "Big Timber", "Long Day", "Clear Head"}
    assert min(map(names.index, ["Thick Air", "Cloud Cover", "Pucker Up"])) > 30


def test_the_nearest_follow_those_that_fit_and_are_marked(taps):
    answer = wanting(taps, "alcohol-free")
    assert [row.abv <= 0.5 for row in answer.rows] == [True, True, False]
    assert answer.rows[2].abv == 2.5
    assert "Does not fit “alcohol free”" in answer.rows[2].against
    assert "Only 2 drinks fit." in map(str, answer.notes)


def test_a_wish_that_nothing_fits_says_so(taps):
    answer = wanting(taps, "rhubarb")
    assert "Nothing here fits “rhubarb”." in map(str, answer.notes)
    assert not any(text.startswith("Fits") for row in answer.rows for text in row.reasons)


def test_a_beer_is_found_in_the_drinkers_own_history(taps):
    drinker = nextpour.learn([{"name": "Quiet Mouse", "style": "Gueuze", "rating": 4}])
    assert wanting(taps, "like Quiet Mouse", drinker).rows[0].name == "Cobweb"


def test_a_price_is_no_lasting_taste():
    with pytest.raises(nextpour.InputError, match="max_price"):
        nextpour.learn(likes="something cheap")


def test_cheapness_plays_no_part_without_prices(taps):
    notes = list(map(str, wanting(taps, "a cheap stout").notes))
    assert {"Understood: stout.", "No prices are stated, so “cheap” plays no part."} <= {*notes}


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("the cheapest stout", "Quayside"),
        ("least expensive sour", "Tidepool"),
        ("your priciest", "Vault"),
        ("I'm driving, an IPA with my pizza", "Clear Day"),
        ("a stout for a hot day", "Quayside"),
    ],
)
def test_a_price_or_a_hint_decides_among_what_fits(words, first):
    answer = wanting(nextpour.read_menu(DATA / "taproom_menu.csv"), words, top=None)
    assert answer.rows[0].name == first
    assert "Does not fit " not in [text for row in answer.rows for text in row.against]


@pytest.mark.parametrize(
    ("words", "price"),
    [("a fiver", 5), ("six bucks tops", 6), ("$5-$7", 7), ("nothing over £4.50", 4.5)],
)
def test_a_sum_of_money_is_the_most_to_pay(words, price):
    assert nextpour.learn().preferring(want=words).preferences.max_price == price


@pytest.mark.parametrize("words", ["allergic to shellfish", "shellfish allergy", "shellfish-free"])
def test_an_allergy_is_no_dish(words):
    assert read_wishes(words) == ([], ["no shellfish"], [])


def test_every_hint_stands_for_a_wish_that_is_read_whole():
    for meaning in set(hints().values()):
        reading = read_wishes(meaning)
        assert (len(reading.preferences), reading.unread) == (meaning.count(",") + 1, []), meaning
    for words, meaning in hints().items():
        [preference] = read_wishes(words).preferences
        assert preference.gloss.startswith(meaning.split(",")[0]), words


def test_every_brand_is_a_beer_of_a_known_style():
    for name in table("brands"):
        assert read_wishes(name).preferences[0].words.startswith("like "), name


def test_the_closest_to_a_missing_style_is_no_mere_relative():
    menu = [{"name": style, "style": style} for style in ("Radler", "Smoked Porter")]
    assert nextpour.pick(menu, want="rauchbier")["name"][0] == "Smoked Porter"


def test_a_liked_beer_is_quoted_in_plain_words(taps):
    reasons = nextpour.pick(taps, likes="like Guinness")["reasons"][0]
    assert "You said that you like beers like Guinness" in reasons


def test_a_wish_for_anything_is_no_error(taps):
    answer = wanting(taps, "surprise me")
    assert len(answer.rows) == 3
    assert "asks for nothing in particular" in str(answer.notes[0])


def test_tonights_wish_leaves_every_rating_as_it_is(taps):
    plain = nextpour.pick(taps, STOUT_HATER, at=AT, top=None).sort("position")
    wished = nextpour.pick(taps, STOUT_HATER, at=AT, top=None, want="stout")
    assert "Stout" in wished["style"][0]
    figures = ["predicted", "low", "high"]
    assert wished.sort("position")[figures].equals(plain[figures])


def test_ratings_outweigh_a_like():
    def gain(history):
        menu = [{"name": "Coal", "style": "Stout"}]
        liked, plain = (nextpour.pick(menu, history, at=AT, likes=x) for x in ("stout", None))
        return liked["predicted"][0] - plain["predicted"][0]

    assert gain(None) > 0.1 > 0.05 > gain(STOUT_HATER) > 0


def test_a_lasting_taste_leads_the_order_only_until_ratings_speak():
    menu = [{"name": "A", "style": "Imperial Stout"}, {"name": "B", "style": "Helles"}]
    assert nextpour.learn(likes="lager").pick(menu)["name"][0] == "B"
    assert nextpour.learn(STOUT_HATER, likes="stout").pick(menu)["name"][0] == "B"
    assert nextpour.pick(menu, STOUT_HATER, likes="stout")["name"][0] == "A"


def test_a_drinker_with_wishes_can_be_pickled(taps):
    drinker = nextpour.learn().preferring("like Duvel", "coffee", tonight=True)
    copy = pickle.loads(pickle.dumps(drinker))
    assert copy.pick(taps, at=AT).equals(drinker.pick(taps, at=AT))


def test_every_listed_word_is_understood():
    for section in ("qualities", "comparisons", "allergens"):
        for words in table(section):
            reading = read_wishes(words, section != "allergens", strict=section == "allergens")
            assert reading.preferences, words
            assert not reading.unread, words


WORDS = (
    "not too but and or , no very like than stronger lightest Guinness stout hazy IPA ale sour "
    "bitter a free nut vegan lactose under 5% 4-6% most less more except allergic zzyzx French "
    "are gross 5 $7 curry whisky cheap least hate as used to driving Coors zero fan big"
)


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=7).map(" ".join) | st.text())
def test_any_words_give_an_answer_or_a_clear_error(taps, words):
    for option in ("likes", "dislikes", "want", "avoid"):
        try:
            assert nextpour.pick(taps, **{option: words}).height <= 3
        except nextpour.InputError as error:
            assert error.message.remedy


def test_cheapness_counts_in_a_plan_and_for_one_of_a_table():
    menu = DATA / "taproom_menu.csv"
    plain, cheap = (nextpour.plan(menu, want=words)["cost"].sum() for words in (None, "cheap"))
    assert cheap < plain
    plain, cheap = (
        nextpour.share(menu, people={"Ann": words, "Bo": "IPA"})["price"][0]
        for words in ("IPA", "the cheapest IPA")
    )
    assert cheap < plain
