"""Tap lists: taking them in, keeping them, and correcting them."""

import io
import json
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from nextpour.beer.drink import Drink
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from tests.web.conftest import text_of

OTHER = "Quay Brewing - Long Watch - Porter - 5%\nQuay Brewing - Sol - Gose - 4%"


def test_a_second_list_leaves_the_first_to_reopen_and_rate_from(drinker):
    drinker.correct("Pucker Up", name="Pucker Down")
    first = drinker.picks()
    drinker.paste(OTHER, name="The Quay")
    assert set(drinker.picks()) == {"Long Watch", "Sol"}
    places = drinker.get("/menu")
    assert "The Quay 2 drinks, read today" in text_of(places)
    drinker.press(places, "Open", "Tap list 1")
    assert drinker.picks() == first
    assert "You gave Pucker Down 4" in drinker.rate("Pucker Down", 4).text


def test_a_refresh_keeps_corrections_takes_new_prices_and_can_be_undone(phone):
    lines = ["Oak Brewing - Nite Shift - Stout - 6% - $7", *OTHER.splitlines()]
    phone.paste("\n".join(lines), name="The Quay")
    phone.correct("Nite Shift", name="Night Shift")
    phone.correct("Sol", "Remove")
    phone.correct("Add a drink", "Add to the list", name="Guest Keg")
    before = phone.export()
    lines[:2] = lines[0].replace("$7", "$8"), "Elm Brewing - Dawn - Pilsner - 5%"
    page = phone.paste("\n".join(lines), name="the quay")
    assert "The Quay has 1 new drink, and 1 went off" in text_of(page)
    assert "$8" in text_of(page)
    assert set(phone.picks()) == {"Night Shift", "Dawn", "Guest Keg"}
    phone.press(page, "Undo")
    assert phone.export() == before


def test_the_same_list_again_reopens_its_place(drinker, menu):
    drinker.correct("Pucker Up", name="Pucker Down")
    drinker.paste(OTHER)
    assert "already had this list" in drinker.paste(menu).text
    assert "Pucker Down" in drinker.picks()
    assert len(drinker.export()["places"]) == 2


def test_another_page_joins_the_list(drinker, menu):
    drinker.press(drinker.get("/menu?place=1&more=true"), "Pick my three", text=menu + OTHER)
    assert len(drinker.picks()) == 7


def test_a_place_can_be_renamed_and_deleted_by_its_drinker_alone(drinker, menu):
    drinker.rate("Night Shift", 4)
    other = drinker.another()
    other.paste(OTHER)
    for path in ("rename", "open", "delete"):
        other.post(f"/places/{path}", data={"place": 1, "name": "Mine"})
    assert other.post("/menu/lines", data={"place": 1, "name": "Mine"}).status_code == 404
    assert other.post("/rate", data={"line": 1, "rating": 1}).status_code == 422
    assert set(other.picks()) == {"Long Watch", "Sol"}
    page = drinker.press(drinker.get("/menu"), "Rename", "Tap list 1", name="The Anchor")
    assert "No picks yet" not in drinker.get("/picks").text
    drinker.press(page, "Delete", "The Anchor")
    assert "No picks yet" in drinker.get("/picks").text
    assert ("Night Shift", 4) in drinker.ratings()


def test_lines_can_be_corrected_removed_and_added(drinker):
    before = drinker.picks()
    drinker.correct("Pucker Up", style="Imperial Stout", abv="")
    drinker.correct("First Light", "Remove")
    drinker.correct("On tap", "Add to the list", name="On Tap", style="Porter", abv=5)
    after = drinker.picks()
    assert set(after) == set(before) - {"First Light"} | {"On Tap"}
    assert after["Pucker Up"] > before["Pucker Up"] + 1
    assert "Not taken as drinks" not in drinker.get("/menu/lines").text


@pytest.mark.parametrize("way_back", ["Undo", "Put back"])
def test_a_removed_line_comes_back(drinker, way_back):
    before = drinker.picks()
    page = drinker.correct("First Light", "Remove")
    assert "First Light" not in drinker.picks()
    drinker.press(page, way_back)
    assert drinker.picks() == before


def test_a_drink_added_by_hand_is_looked_up(drinker):
    drinker.upload(b"name,brewery,style,abv,rating\nDeep End,Abyss Brewing,Eisbock,41,5\n")
    for name in ("Deep End", "Old Rasputin"):
        drinker.correct("Add a drink", "Add to the list", name=name)
    assert "Abyss Brewing · Eisbock · 41%" in text_of(drinker.get("/picks"))
    assert set(drinker.picks(max_abv=6)) == {"First Light", "Pucker Up", "Black Lane"}


def test_respelling_keeps_the_crowd_score_and_naming_another_beer_drops_it(phone):
    phone.paste("name,brewery,style,crowd rating\nSol,Quai,Gose,4.6\nTar,Elm,Stout,3.5\n")
    best = phone.picks()["Sol"]
    phone.correct("Sol", brewery="Quay Brewing")
    assert phone.picks()["Sol"] == pytest.approx(best, abs=0.02)
    phone.correct("Sol", name="Midnight Ferry")
    assert phone.picks()["Midnight Ferry"] < best - 0.2


def test_an_unsure_list_opens_on_the_lines_to_check_and_keeps_what_the_menu_says(
    drinker, monkeypatch
):
    priced = {"price": 7.5, "currency": "$", "size_ml": 473.0, "diet": ("vegan",)}
    drinks = [Drink(name="Black Lane", style="Stout", **priced), Drink(name="Tabl", confidence=0.3)]
    read = Menu(drinks, [], None, ReadReport("The tap list"), unsure=True)
    with monkeypatch.context() as patch:
        patch.setattr("nextpour.site.served.read_menu", lambda *_, **__: read)
        page = drinker.paste("smudged")
    assert page.url.path == "/menu/lines"
    assert page.text.index("Lines to check") < page.text.index("Tabl") < page.text.index("Black L")
    picks = drinker.get("/picks").text
    for said in ("may have been misread", "Check this line", "$7.50 for 473 ml", "Vegan"):
        assert said in picks
    drinker.correct("Black Lane", name="Lane")
    stored = drinker.export()["places"][0]
    assert stored["unsure"]
    assert stored["drinks"][0].items() >= (priced | {"diet": ["vegan"]}).items()
    picks = drinker.press(page, "It is right: see my picks").text
    assert "misread" not in picks
    assert "Check this line" not in picks


def test_an_added_beer_is_recognised_on_a_list_that_was_read_before(api, phone_with_model):
    phone_with_model.paste("Quay - Long Watch - 9%\nOak - Sol - Gose - 4%")
    api.post(
        "/api/beers", json={"beer": "n", "name": "Long Watch", "brewery": "Quay", "style": "Bock"}
    )
    assert list(phone_with_model.picks(style="bock")) == ["Long Watch"]


def test_a_list_without_drinks_comes_back_with_the_cause(phone):
    page = phone.paste("Merlot 13% $7.50\nMojito $9")
    assert (page.status_code, page.request.method) == (422, "GET")
    assert "no drinks" in page.text
    assert "Mojito $9</textarea>" in page.text


def test_a_menu_file(drinker):
    sheet = "Beer;Style;ABV\nNoël;Stout;7,5\n".encode("cp1252")
    drinker.post("/menu", files={"file": ("menu.csv", sheet)})
    assert list(drinker.picks()) == ["Noël"]


def test_a_menus_column_of_beers_is_asked_for(phone):
    sheet = b"xq,style,abv\nNight Shift,Stout,6\nSol,Gose,4\n"
    page = phone.post("/menu", files={"file": ("menu.csv", sheet.replace(b"xq", b"brewery"))})
    assert "Which column names the beer?" in text_of(page)
    phone.press(page, "Read it this way", name_column="brewery")
    assert set(phone.picks()) == {"Night Shift", "Sol"}


def test_ratings_given_as_a_menu_are_offered_to_the_profile(phone, history):
    page = phone.post("/menu", files={"file": ("export.csv", history.write_csv().encode())})
    assert "Are these your own ratings?" in text_of(page)
    phone.press(phone.get(page.url.path.replace("menu/question", "upload")), "Add to my profile")
    assert len(phone.ratings()) == history.height


def test_the_share_target_takes_what_the_manifest_says(phone, menu):
    target = phone.get("/static/app.webmanifest").json()["share_target"]
    asked = phone.post(target["action"], data={target["params"]["text"]: OTHER})
    assert not phone.cookies  # since the browser may have held its own back
    phone.press(asked, "Pick my three")
    assert len(phone.picks()) == 2
    phone.post(target["action"], files={target["params"]["files"][0]["name"]: ("a.txt", menu)})
    assert len(phone.picks()) == 5


def photos_of(phone, page):
    from PIL import Image

    sources = LexborHTMLParser(page.text).css(".photos img")
    return [Image.open(io.BytesIO(phone.get(one.attributes["src"]).content)) for one in sources]


def test_several_photos_one_of_them_heic_open_beside_their_lines(drinker):
    pytest.importorskip("rapidocr", reason="needs the photo extra")
    from PIL import Image, ImageDraw

    board, photo, tags = Image.new("RGB", (900, 200), "black"), io.BytesIO(), Image.Exif()
    ImageDraw.Draw(board).text((30, 20), OTHER, "white", font_size=28, spacing=14)
    tags[0x0112], tags[0x010F] = 6, "A phone's maker"  # held upright
    board.rotate(90, expand=True).save(photo, "JPEG", exif=tags)
    heic = (Path(__file__).parent.parent / "reading" / "menus" / "table.heic").read_bytes()
    files = [("file", ("IMG_1.jpg", photo.getvalue())), ("file", ("IMG_2.HEIC", heic))]
    page = drinker.post("/menu", files=files)
    first, second = photos_of(drinker, page)
    assert (first.size, dict(first.getexif()), second.format) == ((900, 200), {}, "JPEG")
    assert {"Long Watch", "Sol"} < set(drinker.picks())
    other = drinker.another()
    other.paste(OTHER)
    assert other.get("/menu/photo/1").status_code == 404
    drinker.press(page, "It is right: see my picks")
    assert drinker.get("/menu/photo/1").status_code == 404


@pytest.mark.parametrize("name", ["stachels.jpg", "harpandfiddle.pdf"])
def test_a_real_photo_or_pdf_is_read(phone, real_data, name):
    pytest.importorskip("rapidocr", reason="needs the photo extra")
    if not (path := real_data / "real-menus" / name).exists():
        pytest.skip("needs the real menus")
    page = phone.post("/menu", files={"file": (name, path.read_bytes())})
    truth = json.loads(path.with_suffix(".truth.json").read_text("utf-8"))["drinks"]
    assert len(phone.export()["places"][0]["drinks"]) == pytest.approx(len(truth), rel=0.35)
    assert len(photos_of(phone, page)) == name.endswith(".jpg")
