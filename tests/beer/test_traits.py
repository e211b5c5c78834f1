"""Traits come from the style, and are then moved by figures and words."""

import numpy as np
import pytest

from nextpour.beer import datafile
from nextpour.beer.drink import Drink
from nextpour.beer.styles import place, vocabulary
from nextpour.beer.traits import PLENTY, TRAITS, traits_of


def traits(**fields):
    drink = Drink(**fields)
    return dict(zip(TRAITS, traits_of([drink], [place(drink.style)])[0], strict=True))


def test_every_line_of_the_table_names_a_style():
    lines = datafile.sections(datafile.DATA / "traits.txt")["styles"]
    names = {line.partition(":")[0].lower() for line in lines}
    assert names - {style.name.lower() for style in vocabulary().values()} == {"any"}


@pytest.mark.parametrize(
    ("trait", "style", "other"),
    [
        ("haze", "Hazy Double IPA", "Double IPA"),
        ("sourness", "Sour IPA", "IPA"),
        ("sourness", "Sour Stout", "Stout"),
        ("colour", "Black Saison", "Saison"),
        ("roast", "Schwarzbier", "Munich Dunkel"),
        ("sweetness", "Milk Stout", "Irish Stout"),
    ],
)
def test_a_trait_cuts_across_the_tree(trait, style, other):
    assert traits(style=style)[trait] >= PLENTY > traits(style=other)[trait]


def test_figures_move_the_style():
    assert traits(style="IPA", ibu=15)["bitterness"] < PLENTY < traits(style="IPA")["bitterness"]
    assert traits(style="Stout", abv=12)["body"] > traits(style="Stout", abv=4)["body"] + 1


def test_a_description_counts_unless_it_denies_or_hedges():
    def smoke(description):
        return traits(style="Porter", description=description)["smoke"]

    assert smoke("Smoky and rich") > PLENTY
    assert smoke("Not too smoky") == smoke("A hint of smoke") == smoke(None) == 0


def test_a_colour_in_a_name_counts_only_without_a_style():
    assert traits(name="Black Sheep", style="Bitter")["colour"] == 2
    assert traits(name="Black Sheep")["colour"] == 4
    assert np.isnan(traits(name="Black Sheep")["bitterness"])
