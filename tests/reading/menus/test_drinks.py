import pytest

from nextpour.beer.matching import NO_MATCH, classics
from nextpour.beer.styles import place


@pytest.mark.parametrize(
    "text",
    [
        "Orval 2019\nPunk IPA",
        "Orval 2019 6.2% £7\nPunk IPA 5.4% £5",
        "Beer,ABV\nOrval 2019,6.2",
        "Brewery,Beer,ABV\nOrval,2019,6.2\nBrewDog,Punk IPA,5.4",
        "<ul><li>Orval 2019 6.2% £7</li><li>Punk IPA 5.4% £5</li></ul>",
    ],
)
def test_a_vintage_alone_is_no_name(menu, any_known, text):
    assert menu(text, known=any_known).records[0].name == "Orval 2019"


@pytest.mark.parametrize(
    "text",
    [
        "On tap\nThornbridge Jaipur\nAlcohol free\nGuinness Draught",
        "Draught\nJaipur £6\n\nLow & No\nGuinness Draught £5",
        "Jaipur 5.9%\n\nAlkoholfreie Biere:\nGuinness Draught - Stout - £5",
        "Beer,Category\nJaipur,Draught\nGuinness Draught,Alcohol free",
        "<h2>On tap</h2><p>Jaipur</p><h2>Non-alcoholic</h2><p>Guinness Draught</p>",
    ],
)
def test_under_an_alcohol_free_heading_a_known_beer_is_that_version(menu, any_known, text):
    jaipur, guinness = menu(text, known=any_known).records
    assert (jaipur.abv, guinness.abv) == (5.9, None)
    assert place(guinness.style).key == "alcohol-free-stout"
    assert all(matcher.find(guinness) == NO_MATCH for matcher in (*any_known, classics()))


@pytest.mark.parametrize(
    "above", ["# Cider & alcohol free", "Alcohol free\nLucky Saint 0.5%\nOrval 2019 6.2%"]
)
def test_a_list_that_is_not_all_alcohol_free_leaves_strengths_alone(menu, any_known, above):
    *others, guinness = menu(f"{above}\nGuinness Draught", known=any_known).records
    assert guinness.abv == 4.2
    assert not any(drink.style and drink.abv > 1 for drink in others)


def test_a_euro_sign_may_stand_for_the_decimal_point(menu):
    read = menu("Leffe Ruby 5% 7€50\nDuvel 8,5% 6€")
    assert [drink.price for drink in read.records] == [7.5, 6]


def test_a_label_before_a_lines_drinks_is_no_brewery(drinks):
    found = drinks("On now: Jaipur 5.9%, Punk IPA 5.4%, Neck Oil 4.3%\nNext week: Duvel 8.5%")
    assert [brewery for brewery, *_ in found] == ["Thornbridge", "BrewDog", "Beavertown"]
