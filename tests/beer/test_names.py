import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.beer.words import fold, fold_each


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("  Ægir’s KÖLSCH™ ", "aegirs kolsch"),
        ("Weißbier & Łódź", "weissbier and lodz"),
        ("Ko\u0308lsch", "kolsch"),
        ("ＩＰＡ 🍺", "ipa"),
        ("Жигулёвское", "жигулевское"),
        ("青岛啤酒", "青岛啤酒"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded


@given(st.lists(st.text(), max_size=6))
def test_folding_in_bulk_is_folding_each(texts):
    assert [" ".join(text.split()) for text in fold_each(texts)] == list(map(fold, texts))


def test_keys_drop_what_people_leave_out():
    assert brewery_key("The Hollow Oak Brewing Co., Ltd.") == brewery_key("HOLLOW OAK")
    assert brewery_key("Brasserie Émile") == "emile"
    assert brewery_key("The Beer Company") == "the beer company"
    assert name_key("The Salt & the Sea") == name_key("Salt n' Sea")
    assert name_key("🍺") != name_key("🍋")


def test_generic_names():
    assert all(map(is_generic, ["IPA", "House Lager", "Oktoberfest 2021", "Citra Pale Ale", ""]))
    assert not any(map(is_generic, ["Sun Dog", "Scout", "Night Ferry Stout", "1664"]))
