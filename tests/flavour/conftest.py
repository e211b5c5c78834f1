import numpy as np
import polars as pl
import pytest

TASTES = {
    "Stout": "roasted coffee chocolate cocoa espresso molasses",
    "IPA": "pine grapefruit resin citrus mango tropical",
    "Gueuze": "sour funky barnyard vinegar tart lemon",
    "Rauchbier": "smoky bacon campfire peat ashy leather",
}
FILLER = "poured from a bottle into my glass and it was nice with some malt"


@pytest.fixture(scope="session")
def plant():
    """Invented reviews: each draws on its style's words, and on `chatter(beer's number)`."""

    def make(tastes=TASTES, each=30, reviews=4, chatter=lambda beer: FILLER):
        random, rows = np.random.default_rng(0), []
        for beer in range(each * len(tastes)):
            style = list(tastes)[beer // each]
            for user in range(reviews):
                words = " ".join(random.choice(tastes[style].split(), 4))
                text = f"{words}. {chatter(beer)}"
                rows.append(
                    (f"u{user}", f"b{beer:03}", f"Number {beer}", style, 3 + user / 4, text)
                )
        return pl.DataFrame(rows, ["user", "beer", "name", "style", "rating", "text"], orient="row")

    return make


@pytest.fixture(scope="session")
def planted(plant):
    return plant()
