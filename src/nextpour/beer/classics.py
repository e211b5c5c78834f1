"""Breweries and beers so well known that menus give only their names: data/classics.txt."""

from functools import cache

import polars as pl

from nextpour.beer import datafile
from nextpour.beer.drink import Drink
from nextpour.beer.matching import COLUMNS, Matcher


@cache
def classics() -> Matcher:
    parts = datafile.sections(datafile.DATA / "classics.txt")
    drinks = [Drink(brewery=name) for name in datafile.items(",".join(parts["breweries"]))]
    for line in parts["beers"]:
        brewery, names, style, abv = (cell.strip() for cell in line.split("|"))
        drinks += [Drink(None, name, brewery, style, float(abv)) for name in datafile.items(names)]
    return Matcher(pl.DataFrame(dict(zip(COLUMNS, zip(*drinks, strict=True), strict=False))))
