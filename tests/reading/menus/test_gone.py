import pytest

FORMS = {
    "text": "BrewDog Punk IPA 5.4% £5\n{}\nBeavertown Neck Oil 4.3% £5",
    "names": "Punk IPA\n{}\nNeck Oil",
    "table": "Beer,ABV\nPunk IPA,5.4\n{},5.9\nNeck Oil,4.3",
    "page": "<ul><li>Punk IPA 5.4% £5</li><li>{}</li><li>Neck Oil 4.3% £5</li></ul>",
}
LISTS = {
    "text": "Taps\nBrewDog Punk IPA 5.4%\nBeavertown Neck Oil 4.3%\n\n{}\nThornbridge Jaipur 5.9%",
    "names": "Punk IPA\nNeck Oil\n{}\nJaipur",
    "table": "Beer,ABV\nPunk IPA,5.4\nNeck Oil,4.3\n{},\nJaipur,5.9",
    "column": "Beer,Section\nPunk IPA,Now\nNeck Oil,Now\nJaipur,{}",
    "page": "<h2>Taps</h2><p>Punk IPA 5.4%</p><p>Neck Oil 4.3%</p><h2>{}</h2><p>Jaipur 5.9%</p>",
}
OTHERS = ["Punk IPA", "Neck Oil"]


@pytest.fixture
def names(menu, any_known):
    return lambda text: [drink.name for drink in menu(text, known=any_known).records]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "marked",
    [
        *("❌ {}{}", "{}{} ❌", "{} 🚫{}", "✗{}{}", "{}{} (✘)", "~{}~{}", "~{}{}~", "~~{}~~{}"),
        *("{}{} ausverkauft", "{} épuisée{}", "{} AGOTADO{}", "UITVERKOCHT {}{}", "{} 完売{}"),
        *(
            "{} SOLD OUT{}",
            "{}{} - leider ausverkauft!",
            "{}{} (next week)",
            "{} e\u0301puise\u0301{}",
        ),
    ],
)
def test_a_drink_marked_as_gone_is_not_offered(names, form, marked):
    figures = " 5.9% £6" if form in ("text", "page") else ""
    assert names(FORMS[form].format(marked.format("Jaipur", figures))) == OTHERS


@pytest.mark.parametrize(
    "line",
    [
        *("Jaipur 2 x 330ml ~5% £8", "Jaipur 2 ✕ 330ml 5.9%", "Jaipur ~5.9% ~40 IBU"),
        *("Jaipur ~ IPA ~ 5.9%", "Jaipur 5.9% ~£7~ £5", "Jaipur 5.9% Vegan ❌"),
        *("Jaipur 5.9% pint £5, growler ❌", "Jaipur 5.9% - almost sold out"),
        *("Jaipur 5.9% (cans sold out)", "Jaipur 5.9% ❌\n❌ = not vegan"),
        *("Cloudwater x Verdant - Jaipur - 6%", "Cloudwater ✖️ Verdant - Jaipur - 6%"),
        "Jaipur 5.9% £6 - S/O to our neighbours for the hops",
        *("Jaipur 5,9 % 7 $ IBU : s/o", "Jaipur 5,9 % 7 $ IBU S/O"),
    ],
)
def test_other_crosses_and_tildes_leave_a_drink_on_offer(names, line):
    assert names(FORMS["text"].format(line)) == ["Punk IPA", "Jaipur", "Neck Oil"]


@pytest.mark.parametrize(
    "text",
    [
        "Beer,Vegan,Gluten free,Takeaway\nPunk IPA,❌,✗,❌\nNeck Oil,✓,❌,✓",
        "Beer,ABV,Status\nPunk IPA,5.4,\nJaipur,5.9,S/O\nDuvel,8.5,OOS\nNeck Oil,4.3,",
        "Punk IPA\t5.4%\nJaipur\t5.9%\tOOS\nNeck Oil\t4.3%",
        "Bière,IBU,Houblons\nPunk IPA,s/o,Citra\nNeck Oil,20,S/O",
        "Beer,Half,Pint\nPunk IPA,❌,6\nJaipur,❌,❌\nNeck Oil,3,6",
        "Beer,ABV,Notes\nPunk IPA,5.4,\nJaipur,5.9,ausverkauft\nDuvel,8.5,❌\nNeck Oil,4.3,",
        "Beer       ABV   Vegan\nPunk IPA   5.4%  ✗\nNeck Oil   4.3%  ✓",
        "❌ = sold out\nPunk IPA 5.4%\nJaipur 5.9% ❌\nNeck Oil 4.3%",
        "Punk IPA\nIPA 5.4%\n£5\n\nJaipur\nIPA 5.9%\n❌\n\nNeck Oil\nIPA 4.3%\n£5",
        "Punk IPA 5.4%\n~~**Jaipur** 5.9%~~\nNeck Oil 4.3%",
        "<div><h3>Punk IPA</h3><p>5.4%</p></div><div><b>❌</b><h3>Jaipur</h3><p>5.9%</p></div>"
        "<div><h3>Neck Oil</h3><p>4.3%</p></div>",
    ],
)
def test_a_mark_means_what_its_place_says(names, text):
    assert names(text) == OTHERS


def test_a_cross_after_a_diet_denies_it_and_a_struck_price_is_no_price(menu):
    first, second = menu("Punk IPA 5.4% vegan ❌\nJaipur 5.9% ~~£7~~ £5").records
    assert (first.diet, second.price) == (("not-vegan",), 5)


def test_a_cross_takes_one_drink_of_a_line_off(names):
    text = "Hollow Oak Brewing: pale ale ❌, cherry stout\nLow Tide Ales: amber ale, ❌ dry cider"
    assert names(text) == ["cherry stout", "amber ale"]


def test_a_skipped_line_is_quoted_with_its_mark(menu):
    (skipped,) = menu(FORMS["text"].format("Jaipur épuisée 5.9%")).skipped
    assert (skipped.line, skipped.reason) == ("Jaipur épuisée 5.9%", "not on offer")


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize(
    "heading",
    ["Next week on tap", "Coming up next", "Last week's", "Tapping Friday:", "Nächste Woche"],
)
def test_drinks_of_another_time_are_not_offered(names, form, heading):
    assert names(LISTS[form].format(heading)) == OTHERS


@pytest.mark.parametrize("heading", ["New since last week", "Recently tapped", "Now tapping"])
def test_drinks_that_came_lately_are_offered(names, heading):
    assert "Jaipur" in names(LISTS["page"].format(heading))


@pytest.mark.parametrize(
    "line",
    [
        *("Jaipur 5.9% £6 GONE!", "Jaipur 5,9% € 5 (op)", "86'd: Jaipur", "Jaipur 5.9% £6 86'ed"),
        *("Jaipur 5.9% £6 S/O", "Jaipur (s/o) 5.9% £6", "Jaipur S/O", "Jaipur 5.9% £6 OOS"),
    ],
)
def test_a_bars_own_words_take_a_drink_off(names, line):
    assert names(FORMS["text"].format(line)) == OTHERS


@pytest.mark.parametrize(
    "text",
    [
        "Jaipur 5.9% 8oz $4 / 16oz sold out\nNeck Oil 4.3% 8oz $3 / 16oz $5",
        "Jaipur 5.9% 8oz sold out / 16oz $4\nNeck Oil 4.3% 8oz $3 / 16oz $5",
        "Beer,ABV,Half,Pint\nJaipur,5.9,4,sold out\nOrval,6.2,sold out,sold out\nNeck Oil,4.3,3,5",
    ],
)
def test_one_size_that_is_sold_out_leaves_the_other(menu, text):
    assert [(d.name, d.price) for d in menu(text).records] == [("Jaipur", 4), ("Neck Oil", 5)]


@pytest.mark.parametrize(
    "rest",
    [
        *("£3 half / £6 pint SOLD OUT", "£3 half / £6 pint ❌"),
        *("£6 (keg blew)", "£6 (back Friday)", "- ready Friday"),
    ],
)
def test_marks_after_the_last_price(names, rest):
    assert names(FORMS["text"].format(f"Jaipur 5.9% {rest}")) == OTHERS
