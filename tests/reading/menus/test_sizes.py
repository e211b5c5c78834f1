import pytest


@pytest.mark.parametrize(
    "text",
    [
        "Draught 330 / 500\nPunk IPA 5.4% 4 / 6\nJaipur 5.9% 5 / 7",
        "Vom Fass\n0.3 / 0.5\nPunk IPA 5.4% 4.00 / 6.00\nJaipur 5.9% 5.00 / 7.00",
        "Punk IPA 5.4% 0,3 4,00 0,5 6,00\nJaipur 5.9% 0,5 7,00",
        "Punk IPA 0,5 / 1,0 6,00 / 11,50\nJaipur 0,5 / 1,0 7,00 / 13,50",
        "Punk IPA 5.4% 330 / 500 4 / 6\nJaipur 5.9% 500 7",
        "Punk IPA 330 / 500 £4 / £6\nJaipur 330 / 500 £5 / £7",
        "Beer,ABV,330,500\nPunk IPA,5.4,4,6\nJaipur,5.9,5,7",
        "Beer,ABV,Remark,330,500\nPunk IPA,5.4,,4,6\nJaipur,5.9,,5,7",
        "Bier;0,3;0,5\nPunk IPA;4,00;6,00\nJaipur;5,00;7,00",
        "Beer,ABV,33 / 50\nPunk IPA,5.4,4 / 6\nJaipur,5.9,5 / 7",
        "Beer,Size,Price\nPunk IPA,330 / 500,4 / 6\nJaipur,0.5,7",
        "Beer,Size (cl),Price\nPunk IPA,50,6\nJaipur,50,7",
        "<table><tr><th>Beer<th>ABV<th>0.3<th>0.5<tr><td>Punk IPA</td><td>5.4%<td>4<td>6"
        "<tr><td>Jaipur<td>5.9%<td>5<td>7</table>",
    ],
)
def test_sizes_without_units_are_no_prices(menu, any_known, text):
    read = menu(text, known=any_known)
    pours = [(drink.name, drink.price, drink.size_ml) for drink in read.records]
    assert pours == [("Punk IPA", 6, 500), ("Jaipur", 7, 500)]
    assert not read.notes


@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("Draught 330 / 500\nPunk IPA 5.4%\nJaipur 5.9%", [None, None]),
        ("Asahi 5% 500\nYebisu 5% 600", [500, 600]),
    ],
)
def test_numbers_that_may_be_either_get_a_note(menu, text, prices):
    read = menu(text)
    assert [drink.price for drink in read.records] == prices
    assert "may be sizes or prices" in read.notes[0].cause


@pytest.mark.parametrize(
    "text", ["Kingfisher 5% 330\nHoegaarden 4.9% 480", "Kingfisher 330ml 330\nCorona 330ml 500"]
)
def test_large_prices_stay_prices(menu, text):
    read = menu(text)
    assert (read.records[0].price, read.notes) == (330, [])


def test_half_a_per_cent_in_a_column_of_strengths_is_no_size(menu):
    drink = menu("Jaipur 5.9 5.00\nLucky Saint 0.5 4.00\nNeck Oil 4.3 5.00").records[1]
    assert (drink.abv, drink.price, drink.size_ml) == (0.5, 4, None)
