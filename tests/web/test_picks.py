"""The picks, rating them, wishes and plans."""

import re

import pytest

from tests.web.conftest import text_of

PRICED = """Oak Brewing - Night Shift - Imperial Stout - 10% - $12
Oak Brewing - Dairy Lane - Milk Stout - 6% - $8
Elm Brewing - First Light - Pilsner - 4.8% - $6 (vegan)
Elm Brewing - Pucker Up - Gose - 4.2% - $7 (vegan)
Elm Brewing - Green Room - American IPA - 6.5% - $8
"""


def test_a_rating_moves_the_next_pick_and_can_be_undone(drinker):
    before = drinker.picks()
    page = drinker.rate("Night Shift", 1)
    assert "Had before" in page.text
    assert drinker.picks()["Night Shift"] < before["Night Shift"] - 0.5
    drinker.press(page, "Undo")
    assert drinker.picks() == before


def test_a_card_stays_to_be_corrected_and_undo_takes_back_one_tap(drinker):
    drinker.wish(new_only=True)
    page = drinker.press(drinker.rate("Night Shift", 4.25), "1")
    assert "You gave Night Shift 1" in page.text
    assert text_of(page).index("Just had") < text_of(page).index("Second")
    assert drinker.ratings()[24:] == [("Night Shift", 1)]
    for _ in range(2):
        drinker.press(page, "Undo")
    assert drinker.ratings()[24:] == [("Night Shift", 4.25)]


def test_a_line_corrected_between_two_taps_has_one_rating_under_its_right_name(drinker):
    page = drinker.rate("Night Shift", 2)
    drinker.correct("Night Shift", name="Day Watch", brewery="Quay")
    assert drinker.ratings()[24:] == [("Day Watch", 2)]
    drinker.press(page, "4", "Night Shift")
    assert drinker.ratings()[24:] == [("Day Watch", 4)]


def test_a_page_drawn_from_an_older_list_rates_the_beer_that_it_showed(drinker):
    page = drinker.get("/picks")
    drinker.paste("Another Brewery - Other - Porter - 5%", place=1)
    drinker.press(page, "4", "Night Shift")
    assert drinker.ratings()[24:] == [("Night Shift", 4)]


def test_a_rating_that_is_sent_again_counts_once_at_its_own_time(drinker):
    tap = {"line": 1, "rating": 2, "once": "a", "waited": 3 * 86_400}
    drinker.post("/rate", data=tap)
    drinker.rate("Night Shift", 5)
    drinker.post("/rate", data=tap | {"waited": 0})
    early, late = drinker.export()["checkins"][24:]
    assert (early["rating"], late["rating"]) == (2, 5)
    assert early["time"][:10] < late["time"][:10]
    assert "another profile" in drinker.post("/rate", data=tap | {"owner": "x", "once": "b"}).text


def test_a_beer_on_draught_and_in_bottles_takes_one_card(drinker, menu):
    drinker.paste(f"{PRICED}Bottles\nOak Brewing - Night Shift - Imperial Stout - 10% - $20")
    page = drinker.get("/picks")
    assert len(set(re.findall("<h2>([^<]*)", page.text)[:3])) == 3
    assert "Also: Bottles, $20" in text_of(page)


@pytest.mark.parametrize("exported", [False, True])
def test_within_one_place_a_plain_name_is_that_beer(phone, history, exported):
    if exported:
        phone.upload(history)
    plain = "Hazy IPA 6.5%\nImperial Stout 10%\nPilsner 5%\nAmber Ale 5%\n"
    phone.paste(plain, name="Here")
    phone.rate("Hazy IPA", 1)
    phone.press(phone.get("/picks"), "I have had this", ": Pilsner")
    assert list(phone.picks())[-1] == "Hazy IPA"
    assert set(phone.picks(new_only=True)) == {"Imperial Stout", "Amber Ale"}
    assert phone.ratings()[-1] == ("Pilsner", None)
    phone.paste(plain, name="There")
    assert len(phone.picks()) == 4


def test_the_picks_say_when_nothing_on_the_list_suits(drinker):
    assert "Nothing here suits" not in drinker.get("/picks").text
    sours = "Oak Brewing - Pucker Up - Gose - 4.2%\nElm Brewing - Salt Marsh - Gose - 4%"
    assert "Nothing here suits" in drinker.paste(sours).text


def test_filters(drinker):
    drinker.rate("Night Shift", 5)
    assert set(drinker.picks(style="stout", max_abv="")) == {"Night Shift", "Black Lane"}
    assert set(drinker.picks(style="", max_abv=5)) == {"First Light", "Pucker Up"}
    assert set(drinker.picks(style="stout", new_only=True)) == {"Black Lane"}
    assert "Clear tonight’s filters" in drinker.wish(max_abv=0).text


def test_wishes_last_the_evening_and_a_diet_until_it_is_changed(drinker, monkeypatch):
    drinker.paste(PRICED)
    plain = drinker.picks()
    assert "Understood: sour" in drinker.wish(want="something sour").text
    drinker.get("/menu/lines")
    assert (next(iter(drinker.picks())), drinker.picks()) == ("Pucker Up", plain)
    assert set(drinker.picks(max_price=7)) == {"First Light", "Pucker Up"}
    assert "Dairy Lane" not in drinker.picks(diet="lactose-free", mood="usual")
    monkeypatch.setattr("nextpour.web.profiles.store.EVENING_SECONDS", -1)
    assert set(drinker.picks(diet="vegan", max_price=6)) == {"First Light", "Pucker Up"}
    assert "word with the bar" in drinker.post("/tonight/clear").text


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"max_abv": 500}, "The strength must be at most 100."),
        ({"max_abv": "strong"}, "The strength must be a number."),
        ({"max_price": -1}, "The price must be at least 0."),
        ({"want": "zzz"}, "Try words such as"),
    ],
)
def test_a_bad_filter_is_explained_on_the_page_of_picks(drinker, typed, said):
    page = drinker.wish(**typed)
    assert (page.status_code, page.url.path) == (422, "/picks")
    assert said in text_of(page)
    assert "Order these three" in page.text


def test_every_drink_of_a_long_list_has_its_reasons(drinker):
    names = [f"Tar {a}{b}x" for a in "BCDFGHKLMNP" for b in "aeiouyrlnm"]
    drinker.paste("name,brewery,style\n" + "".join(f"{name},Oak,Stout\n" for name in names))
    pages = [drinker.get(f"/picks?page={number}").text for number in (1, 2)]
    assert [page.count('class="reasons"') for page in pages] == [100, 10]


def test_a_plan_keeps_to_its_budget_and_the_evenings_filters(drinker):
    drinker.paste(PRICED)
    drinker.wish(diet="lactose-free")
    page = drinker.press(drinker.get("/plan"), "Plan it", drinks=3, budget=22)
    assert "After 3: $21," in text_of(page)
    assert "Dairy Lane" not in page.text
    assert "cannot cost less than $21" in drinker.get("/plan?drinks=3&budget=5").text
    assert "must be at most 24" in drinker.get("/plan?drinks=99").text


def test_any_beer_can_be_rated_by_name(phone):
    phone.press(phone.get("/ratings/add?q=old rasputn"), "4.75")
    page = phone.get("/ratings/add?q=Zyxel Brew")
    phone.press(page, "2", style="Gose")
    rows = [(row["name"], row["style"], row["rating"]) for row in phone.export()["checkins"]]
    assert rows == [("Old Rasputin", "Russian Imperial Stout", 4.75), ("Zyxel Brew", "Gose", 2)]
    for rating in (9, "nan", -1):
        assert phone.press(page, "2", rating=rating).status_code == 422


def test_check_ins_can_be_searched_and_a_removal_undone(drinker):
    page = drinker.get("/ratings?q=biere ccc")
    assert "1 check-in with those words" in text_of(page)
    assert "8 check-ins" in text_of(drinker.get("/ratings?q=gose 2024"))
    page = drinker.press(page, "Remove Bière CCC")
    assert "0 check-ins with those words" in text_of(page)
    assert "1 check-in with" in text_of(drinker.press(page, "Undo"))


def test_when_all_three_are_too_strong_the_best_of_the_usual_strength_follows(drinker):
    stouts = [
        f"Oak Brewing - Tar {name} - Imperial Stout - 12%" for name in ("Pit", "Pot", "Vat", "Keg")
    ]
    drinker.paste("\n".join([*stouts, "Elm Brewing - Dawn - Pilsner - 5.5%"]))
    assert "stronger than you usually drink" in drinker.get("/picks").text
    assert list(drinker.picks())[3] == "Dawn"


def test_a_real_festivals_ciders_do_not_pass_for_beer(phone, real_data):
    phone.post("/menu", files={"file": (real_data / "menus" / "festival-cask.csv").read_bytes()})
    beers = phone.picks(beer_only=True)
    assert "Wychert" in beers
    assert "Black Dragon" not in beers


def test_a_diet_that_leaves_nothing_says_where_to_change_it(drinker):
    page = drinker.post("/tonight", data={"diet": "gluten-free"})
    assert "Nothing to pick" in page.text
    assert "change them, under Filters" in page.text
    assert "Clear tonight’s filters" not in page.text  # which would keep the diet
    page = drinker.post("/tonight", data={"max_abv": 0.1})
    assert "Order these three" in drinker.press(page, "Clear tonight’s filters").text
