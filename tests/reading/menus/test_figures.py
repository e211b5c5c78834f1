import pytest


@pytest.mark.parametrize(
    ("line", "name", "abv"),
    [
        ("Night Ferry Stout 6.5% - made with 70% dark chocolate", "Night Ferry Stout", 6.5),
        ("Night Ferry Stout 6% - 70% dark chocolate", "Night Ferry Stout", 6),
        ("Night Ferry Stout - made with 70% dark chocolate", "Night Ferry Stout", None),
        ("Rye Smile IPA 6.2% brewed with 20% rye", "Rye Smile IPA", 6.2),
        ("Rye Smile IPA | 15% rye | 6.2%", "Rye Smile IPA", 6.2),
        ("Rye Smile IPA, brewed with 8% rye, 6%", "Rye Smile IPA", 6),
        ("Rye Smile 6% rye IPA", "Rye Smile", 6),
        ("Old Ledger 21% barrel aged stout", "Old Ledger", 21),
        ("10% Luck IPA 6%", "10% Luck IPA", 6),
        ("Rye Smile IPA 6% | 15% rye", "Rye Smile IPA", 6),
        ("Golden 12% Pilsner 5%", "Golden 12% Pilsner", 5),
        ("made in heaven lager 5%", "made in heaven lager", 5),
        ("Lip Service 6%", "Lip Service", 6),
    ],
)
def test_a_share_of_the_recipe_is_no_strength(menu, line, name, abv):
    assert [(d.brewery, d.name, d.abv) for d in menu(line).records] == [(None, name, abv)]


@pytest.mark.parametrize(
    "line",
    [
        "Brewed with 20% rye.",
        "Brewed with 10% rye",
        "Dark and rich, 70% cacao and vanilla.",
        "A 10% service charge is added to all bills",
        "A discretionary 12.5% service charge applies",
        "Service charge: 10%",
        "Prices include 20% VAT",
        "Students get a 10% discount",
    ],
)
def test_a_percentage_makes_no_drink_of_a_note(drinks, line):
    assert drinks(f"Sun Dog IPA 6.8%\nNight Ferry Stout 5.5%\n{line}") == [
        (None, "Sun Dog IPA", "IPA", 6.8),
        (None, "Night Ferry Stout", "Stout", 5.5),
    ]


@pytest.mark.parametrize("abv", [6.8, 6.75, 7])
@pytest.mark.parametrize(
    "figures",
    [
        "IBU 45 ABV {}",
        "IBU: 45 ABV {}",
        "IBU 45 ABV {}%",
        "ABV {} IBU 45",
        "{} ABV 45 IBU",
        "45 IBU {} ABV 7.50",
    ],
)
def test_each_label_keeps_its_own_figure(menu, figures, abv):
    (drink,) = menu(f"Sun Dog Hazy IPA {figures.format(abv)}").records
    assert (drink.name, drink.abv, drink.ibu) == ("Sun Dog Hazy IPA", abv, 45)


def test_a_figure_before_a_label_may_not_be_its_own(menu):
    batch, bare = menu("Batch 45 ABV 6.8\nSun Dog IPA 6.8 IBU 45").records
    assert (batch.name, batch.abv) == ("Batch 45", 6.8)
    assert (bare.name, bare.abv, bare.ibu) == ("Sun Dog IPA", 6.8, 45)
