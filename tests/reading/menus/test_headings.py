import pytest


@pytest.mark.parametrize(
    "text",
    [
        "## Dark Side\nGuinness Draught\n## Seasonal\nJaipur\nPunk IPA",
        "# Taps\nGuinness Draught\n## Dark Side\nJaipur\nPunk IPA",
        "Seasonal\n- Guinness Draught\nDark Side\n- Jaipur\n- Punk IPA",
        "ON TAP\nGuinness Draught\nDARK SIDE\nJaipur\nPunk IPA",
        "Guinness Draught 4.2%\n\nDark Side\nThornbridge Jaipur 5.9%\nBrewDog Punk IPA 5.4%",
        "Stout\nGuinness Draught 4.2%\nSeasonal\nThornbridge Jaipur 5.9%\nBrewDog Punk IPA 5.4%",
        "Beer,ABV\nStout,\nGuinness Draught,4.2\nSeasonal,\nJaipur,5.9\nIPA,\nPunk IPA,5.4",
        "<h2>Stout</h2><p>Guinness Draught</p><h2>Dark Side</h2><p>Jaipur</p><p>Punk IPA</p>",
    ],
)
def test_a_heading_is_not_the_beer_of_that_name(menu, any_known, text):
    names = [drink.name for drink in menu(text, known=any_known).records]
    assert names == ["Guinness Draught", "Jaipur", "Punk IPA"]


def test_a_style_heads_a_list_if_another_does(drinks, any_known):
    found = drinks("Lager\nHeineken\nPeroni\nStout\nGuinness Draught", known=any_known)
    assert [name for _, name, *_ in found] == ["Heineken", "Peroni", "Guinness Draught"]
