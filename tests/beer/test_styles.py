import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.beer.styles import guess_style, place, style_words, styles_in, vocabulary
from nextpour.beer.words import lexicon

STYLES = list(vocabulary().values())


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("NEIPA", "hazy-ipa"),
        ("WCIPA", "west-coast-ipa"),
        ("DIPA", "imperial-ipa"),
        ("DDH NE DIPA", "hazy-imperial-ipa"),
        ("BBA stout", "imperial-stout"),
        ("pils", "pilsner"),
        ("hefe", "hefeweizen"),
        ("witbier", "witbier"),
        ("I.P.A.", "ipa"),
        ("stout, imperial (russian)", "russian-imperial-stout"),
        ("barley wine", "barleywine"),
        ("Koelsch", "kolsch"),
        ("Bavarian Hefewiezen", "hefeweizen"),
        ("Imperal Stuot", "imperial-stout"),
        ("mango habanero IPA", "fruited-ipa"),
        ("pumpkin porter", "porter"),
        ("Tasmanian mountain lager", "lager"),
        ("alcohol free pilsner", "alcohol-free-lager"),
        ("cloudy apple cider", "cider"),
        ("Имперский стаут", "imperial-stout"),
    ],
)
def test_shorthand_typos_and_unseen_styles_are_placed(text, key):
    assert place(text).key == key


@pytest.mark.parametrize("text", [None, "", "Other", "beer", "Tuesday", "12", "🍺"])
def test_text_with_no_style_is_not_placed(text):
    assert place(text) is None


def test_every_style_is_found_by_its_key_name_and_plural():
    for style in STYLES:
        assert place(style.key) is place(style.name) is place(style.plural) is style


def test_the_tree_is_well_formed():
    spellings = [spelling for style in STYLES for spelling in set(style.spellings)]
    assert len(spellings) == len(set(spellings))
    assert set().union(*spellings) <= set(lexicon().weights)
    for style in STYLES:
        assert style.lineage[0].parent is None
        assert style.kind == style.family.kind
        assert 0 <= style.abv <= 20


def test_lineage_runs_from_the_family_down():
    style = place("imperial pastry stout")
    assert [node.key for node in style.lineage] == ["stout", "imperial-stout", style.key]
    assert style.abv > style.family.abv
    assert pickle.loads(pickle.dumps(style)) is style


def test_style_words_are_standard_and_keep_the_unknown():
    assert style_words("DDH Double NEIPA") == {"dry-hopped", "imperial", "hazy", "ipa"}
    assert style_words("Mango Zwoggle Ale") == {"mango", "fruit", "zwoggle"}


@pytest.mark.parametrize(
    ("words", "keys"),
    [
        ("stout", ["stout"]),
        ("Stouts, sours and hazy IPAs", ["stout", "sour", "hazy-ipa"]),
        ("stout porter", ["porter", "stout"]),
        ("black and tan", ["black-and-tan"]),
        ("funky", ["wild-ale", "lambic", "farmhouse-ale"]),
        ("dark lager", ["dark-lager"]),
        ("belgian", ["belgian-ale"]),
        ("spaceships", []),
    ],
)
def test_styles_in_a_list_of_likes(words, keys):
    assert [style.key for style in styles_in(words)] == keys


@given(
    st.sampled_from(STYLES), st.sampled_from([str.upper, str.lower, " {} ".format, "({})".format])
)
def test_case_and_padding_change_nothing(style, change):
    assert place(change(style.name)) is style


@given(st.sampled_from(STYLES), st.text("qxzj", min_size=3, max_size=9))
def test_an_unknown_word_changes_nothing(style, word):
    assert place(f"{word} {style.name}") is style


@given(st.text())
def test_any_text_is_placed_in_the_tree_or_not_at_all(text):
    assert place(text) in [None, *STYLES]
    assert guess_style(text) in [None, *STYLES]
    assert set(styles_in(text)) <= set(STYLES)


def test_the_sites_lists_are_placed(real_data):
    for path in (real_data / "styles").iterdir():
        names = path.read_text(encoding="utf-8").splitlines()
        assert sum(place(name) is not None for name in names) >= 0.97 * len(names)
        for name in names:
            family, dash, _ = name.partition(" - ")
            if dash and family in ("IPA", "Stout", "Porter", "Sour", "Lambic", "Cider", "Mead"):
                assert place(name).family is place(family).family


@pytest.mark.parametrize(
    ("name", "abv", "key"),
    [
        ("Night Ferry Oatmeal Stout", None, "oatmeal-stout"),
        ("Imperial Biscotti Stout", None, "imperial-stout"),
        ("Black Hole IPA", None, "ipa"),
        ("Commodore Perry IPA", None, "ipa"),
        ("Sour Grapes Lager", None, "lager"),
        ("Saison du Moulin", None, "saison"),
        ("Harbour Pale", 4.5, "pale-ale"),
        ("Ledger Old Ale (2019)", 8.0, "old-ale"),
        ("Miller's Best Bitter", None, "best-bitter"),
        ("Imperial Pumpkin Ale", None, "pumpkin-beer"),
        ("Belgian Pale Ale with White Chocolate", None, "belgian-pale-ale"),
        ("Harbour Pils 0.0", None, "alcohol-free-lager"),
        ("Harbour IPA", 0.4, "alcohol-free-ipa"),
        ("Harbour IPA 10.0", None, "ipa"),
    ],
)
def test_a_name_that_states_its_style(name, abv, key):
    assert guess_style(name, abv).key == key


@pytest.mark.parametrize(
    "name",
    [
        *("Old Leghumper", "Old Ledger Ale", "Black Cat", "Red Kite", "Pale Rider", "Mango Tango"),
        *("Highway to Hell", "Bitter End", "Born to Be Wild", "Cherry Tart", "West Coast AF"),
        *("Summer Lightning", "White Rabbit", "Coffee Break", "Scout", "For Goodness Sake", None),
    ],
)
def test_an_everyday_word_in_a_name_is_no_style(name):
    assert guess_style(name) is None


def test_an_adjective_is_not_believed_against_the_strength():
    assert guess_style("Abbot's Blonde", 4.5).key == "blonde-ale"
    assert guess_style("Abbot's Blonde", 8.5) is None
