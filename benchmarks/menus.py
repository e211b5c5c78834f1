"""How well and how quickly menus are read, styles placed and beers matched. See docs/menus.md.

The real drinkers' beers are written out as menus of several shapes and read back.
"""

import time
from collections import Counter
from collections.abc import Callable

import polars as pl

from benchmarks.harness import best_of, print_table, real_data
from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, drinks_of
from nextpour.beer.names import brewery_key, name_key
from nextpour.beer.styles import place
from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload

MENU_LENGTH = 30
MENUS_EACH = 6
SHAPES = {
    "Brewery Name Style 5%": "{brewery} {name} {style} {abv}",
    "1. Brewery - Name - Style - 5% - $7": "{tap}. {brewery} - {name} - {style} - {abv} - $7",
    "Name, Brewery, Style, 5% in tab-separated cells": "{name}\t{brewery}\t{style}\t{abv}",
    "Name by Brewery (Style, 5%)": "{name} by {brewery} ({style}, {abv})",
    "Name, then Brewery · Style · 5%": "{name}\n{brewery} · {style} · {abv}\n$7\n",
    "A line each for name, style, 5%, brewery": "{name}\n{style}\n{abv}\n{brewery}\n16oz $7",
}


def histories() -> list[pl.DataFrame]:
    """Each drinker's distinct beers, in the order first tasted."""
    rows = (read_history(path).rows for path in sorted((real_data() / "drinkers").glob("*.csv")))
    beers = (frame.unique("beer", keep="first", maintain_order=True) for frame in rows)
    return [frame.filter(~pl.col("style").str.starts_with("RTD")) for frame in beers]


def written(shape: str, drinks: list[Drink]) -> Upload:
    lines = (
        shape.format(
            **drink._asdict() | {"tap": tap, "abv": f"{drink.abv:g}%" if drink.abv else ""}
        )
        for tap, drink in enumerate(drinks, 1)
    )
    return Upload("menu.txt", "\n".join(lines).encode())


def recovered(shape: str, drinkers: list[pl.DataFrame]) -> list[str]:
    """Menus of a drinker's next beers, read with the earlier ones known."""
    right: Counter[str] = Counter()
    for beers in drinkers:
        for part in range(1, MENUS_EACH + 1):
            cut = part * (beers.height - MENU_LENGTH) // MENUS_EACH
            known, truth = Matcher(beers[:cut]), drinks_of(beers[cut : cut + MENU_LENGTH])
            read = read_menu(written(shape, truth), known=[known]).records
            right.update(menus=1, counted=len(read) == len(truth))
            if len(read) == len(truth):
                for ours, true in zip(read, truth, strict=True):
                    right.update(agreement(ours, true, known))
    shares = [("counted", "menus"), ("abv", "drinks"), ("style", "drinks")]
    shares += [("known brewery", "known"), ("known name", "known"), ("new brewery", "new")]
    return [f"{right[part] / right[whole]:.1%}" for part, whole in shares]


def agreement(ours: Drink, true: Drink, known: Matcher) -> dict[str, bool]:
    group = "known" if known.known_brewery(true.brewery) else "new"
    return {
        "drinks": True,
        group: True,
        "abv": true.abv is None or ours.abv == true.abv,
        "style": place(ours.style) is place(true.style),
        f"{group} brewery": brewery_key(ours.brewery) == brewery_key(true.brewery),
        f"{group} name": name_key(ours.name) == name_key(true.name),
    }


def matched(drinkers: list[pl.DataFrame], given: Callable[[Drink], Drink]) -> list[object]:
    """Half of the drinkers' beers, looked up by name among the other half's. Ids are the truth."""
    known, asked = (
        pl.concat(drinkers[half::2]).unique("beer", maintain_order=True) for half in (0, 1)
    )
    matcher, drinks = Matcher(known), drinks_of(asked)
    rows = matcher.match([given(drink)._replace(beer=None) for drink in drinks]).tolist()
    found = [matcher[r].beer == d.beer for r, d in zip(rows, drinks, strict=True) if r != NO_MATCH]
    shared = len(set(known["beer"]) & set(asked["beer"]))
    return [f"{sum(found)} of {shared}", f"{found.count(False)} of {len(drinks):,}"]


def speeds(beers: pl.DataFrame) -> list[tuple[str, str]]:
    known = [Matcher(beers[:-330])]
    menus = [drinks_of(beers[-330:][at : at + 30]) for at in range(0, 330, 30)]
    first, *others = (written(SHAPES["Brewery Name Style 5%"], drinks) for drinks in menus)
    read_menu(first, known=known)
    started = time.perf_counter()
    for menu in others:
        read_menu(menu, known=known)
    fresh = (time.perf_counter() - started) / len(others)
    again = best_of(200, lambda: read_menu(first, known=known))
    return [("new", f"{fresh * 1e3:.1f} ms"), ("seen before", f"{again * 1e3:.2f} ms")]


def main() -> None:
    drinkers = histories()
    print_table(["30 lines that are", "Time"], speeds(max(drinkers, key=len)))
    lists = {
        path.stem: path.read_text().splitlines() for path in (real_data() / "styles").iterdir()
    }
    print_table(
        ["Style list", "Placed"],
        (
            [name, f"{sum(map(bool, map(place, s)))} of {len(s)}"]
            for name, s in sorted(lists.items())
        ),
    )
    print_table(
        ["Shape", "Right count", "ABV", "Style", "Known brewery", "Its beer's name", "New brewery"],
        ([name, *recovered(shape, drinkers)] for name, shape in SHAPES.items()),
    )
    givens: dict[str, Callable[[Drink], Drink]] = {
        "Brewery, name, style, ABV": lambda drink: drink,
        "Brewery and name in one": lambda drink: Drink(name=f"{drink.brewery} {drink.name}"),
        "Name, style, ABV": lambda drink: drink._replace(brewery=None),
    }
    print_table(
        ["Given", "Found", "Matched to another id"],
        ([name, *matched(drinkers, given)] for name, given in givens.items()),
    )


if __name__ == "__main__":
    main()
