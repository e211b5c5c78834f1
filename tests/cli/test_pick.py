"""What the command adds to `pick`: several files, flags in messages, and the cards."""

import json
import os

import pytest

import nextpour
from nextpour.beer.drink import Drink
from nextpour.cli.cards import show
from nextpour.cli.options import as_flag
from nextpour.errors import Option
from nextpour.reading.tables import ReadReport


@pytest.fixture
def write(tmp_path):
    def written(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return written


def picks(done):
    assert done.returncode == 0, done.stderr
    return {pick["name"]: pick for pick in json.loads(done.stdout)["picks"]}


def test_several_menus_and_histories_are_merged(cli, write):
    menus = [write(f"{n}.csv", f"name,style\n{n},Stout\n") for n in ("Zorbo", "Quux")]
    first, second = (write(f"{n}.tsv", f"name\trating\n{n}\t4\n") for n in ("Zorbo", "Quux"))
    done = cli("pick", *menus, "--history", first, "--history", second, "--json")
    assert [pick["had"] for pick in picks(done).values()] == [True, True]
    assert "as one drinker's" in done.stderr
    assert any("as one drinker's" in note for note in json.loads(done.stdout)["notes"])


def test_a_column_reaches_whichever_file_has_it(cli, write):
    menu = write("menu.csv", "Qq,Ww\nZorbo,Stout\nQuux,Gose\n")
    history = write("mine.csv", "name,Zz\nZorbo,4\n")
    named = ["--column", "name=Qq", "--column", "style=Ww", "--column", "rating=Zz"]
    found = picks(cli("pick", menu, "--history", history, *named, "--json"))
    assert (found["Zorbo"]["style"], found["Zorbo"]["had"]) == ("Stout", True)
    typed = write("menu.txt", "Zorbo Stout 6%\nQuux Gose 4%\n")
    assert len(picks(cli("pick", typed, "--history", history, *named[4:], "--json"))) == 2
    assert "Nope" in cli("pick", menu, "--history", history, *named, "--column", "abv=Nope").stderr


def test_an_encoding_reaches_the_menu_and_the_history(cli, write):
    menu = write("menu.csv", "name,style\nŘezané Žluťoučké,Lager\n", "cp1250")
    history = write("mine.csv", "name,rating\nŘezané Žluťoučké,4\n", "cp1250")
    found = picks(cli("pick", menu, "--history", history, "--encoding", "cp1250", "--json"))
    assert found["Řezané Žluťoučké"]["had"]


def test_a_message_names_the_flag(cli, examples):
    assert "--style 'IPA, sour'" in cli("pick", examples / "taplist.txt", "--style", "zz").stderr
    options = [Option("max_abv", 6), Option("text", False), Option("column", {"rating": "My mark"})]
    assert [*map(as_flag, options)] == ["--max-abv 6", "--no-text", "--column 'rating=My mark'"]


def test_a_card_shows_what_counts_against_a_drink(cli, write):
    shown = cli("pick", write("menu.csv", "name,style\nZorbo,Light Lager\n")).stdout
    assert "Against: Most people rate light lagers on the low side" in shown


def test_a_card_shows_the_price_the_marks_and_an_unsure_reading(capsys):
    drink = Drink(name="Night Stout", price=5.5, currency="£", diet=("vegan",), confidence=0.6)
    menu = nextpour.Menu([drink], [], None, ReadReport("The menu"), unsure=True)
    show(nextpour.rank(nextpour.learn(), menu), False, 3)
    shown = capsys.readouterr().out
    for words in ("Unsure reading", "check this line", "probably Stout", "£5.50 · vegan"):
        assert words in shown


def test_stars_survive_a_redirect_under_an_old_code_page(cli_process, examples):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = cli_process("pick", examples / "taplist.txt", env=environment, encoding="utf-8")
    assert "★★★" in done.stdout
