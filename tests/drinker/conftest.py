import random
from datetime import datetime, timedelta

import pytest

STRENGTHS = {"Stout": 6.5, "Gose": 4.5, "Pilsner": 5.0, "American IPA": 6.5, "Hefeweizen": 5.2}


@pytest.fixture(scope="session")
def menu():
    """One new beer of each style, from new breweries."""
    return [
        {"name": f"Fresh {letter}", "brewery": f"Guest {letter}", "style": style, "abv": abv}
        for letter, (style, abv) in zip("VWXYZ", STRENGTHS.items(), strict=True)
    ]


@pytest.fixture(scope="session")
def invent():
    """A history with `each` beers of each style, rated about as given, over a year."""

    def history(ratings, each=8, year=2024, noise=0.2):
        chance = random.Random(year)
        styles = [style for _ in range(each) for style in ratings]
        return [
            {
                "name": f"Batch {year}{number:04}",
                "brewery": f"Maker {chance.randrange(12)}",
                "style": style,
                "abv": STRENGTHS.get(style),
                "rating": min(5, round(ratings[style] + chance.gauss(0, noise), 2)),
                "time": datetime(year, 1, 1) + timedelta(days=360 * number / len(styles)),
            }
            for number, style in enumerate(styles)
        ]

    return history
