import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.beer.matching import classics
from nextpour.drinker.catalogue import CatalogueFeatures
from nextpour.drinker.features import ModelFeatures
from nextpour.drinker.preferences import read_preferences
from nextpour.picks.filters import Filters

ODD = [
    ("Espresso Milk Stout", "Sweet Stout", 6.0),
    ("Dry Hopped Sour Cherries", None, None),
    ("Smokd Raspbery Black Lager", None, 5.0),
    ("Hazy Daze", "No Such Style", 4.0),
    ("Unfiltered Amber", "Dark Lager", None),
]


@pytest.fixture(scope="module", params=["trained", "loaded", "corrected"])
def model(request, tmp_path_factory):
    known = classics()._known.drop_nulls("name").select("name", "style", "abv")
    beers = pl.concat([known, pl.DataFrame(ODD, known.schema, orient="row")]).with_row_index("beer")
    trained = nextpour.train(beers.with_columns(user=pl.lit("u"), rating=4.0), "mean")
    if request.param == "trained":
        return trained
    trained.save(path := tmp_path_factory.mktemp("model") / "m")
    loaded = nextpour.load(path)
    details = loaded.catalogue.beers.head(3).with_columns(name=pl.lit("Coffee Gose"), style=None)
    return loaded if request.param == "loaded" else loaded.corrected(details.cast({"style": str}))


def test_it_agrees_with_reading_each_beer(model):
    quick, each = model.index(CatalogueFeatures), model.index(ModelFeatures).catalogue
    for name in ("style", "beer", "strength", "profile"):
        np.testing.assert_array_equal(getattr(quick, name), getattr(each, name))
    filters = Filters(style="ale, stout", max_abv=7, beer_only=True, avoid="coffee, daze")
    np.testing.assert_array_equal(filters.allows(quick), filters.allows(each))


@pytest.mark.parametrize(
    "likes", ["stout, hazy IPA", "coffee", "cherry, not too strong", "raspberry", "like Orval"]
)
def test_wishes_fit_the_same_beers(model, likes):
    said = read_preferences(likes, "smoky", model, [model.catalogue.matcher], tonight=True)[0]
    quick = said.fit(model.index(CatalogueFeatures))
    assert quick.applies[0].any()
    np.testing.assert_equal(vars(quick), vars(said.fit(model.index(ModelFeatures).catalogue)))
