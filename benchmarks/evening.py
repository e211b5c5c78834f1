"""Wishes, stated tastes, moods, `share` and `plan`."""

import logging
import random
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import nextpour
from benchmarks.harness import print_table

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parent.parent / "examples"
logging.getLogger("nextpour").setLevel(logging.ERROR)


def phrases() -> dict[str, dict[str, set[int]]]:
    """Each wish with the rows that fit it. A third were kept aside while the code was written."""
    every = set(range(1, pl.read_csv(DATA / "wish_menu.csv").height + 1))
    found = []
    for line in (DATA / "wish_phrases.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            phrase, _, rows = line.partition(" | ")
            numbers = set(map(int, rows.removeprefix("not").split()))
            found.append((phrase, every - numbers if rows.startswith("not") else numbers))
    random.Random(0).shuffle(found)
    third = len(found) // 3
    return {"Used in development": dict(found[third:]), "Kept aside": dict(found[:third])}


def misses(wishes: dict[str, set[int]], drinker: nextpour.Drinker) -> Iterator[tuple[str, str]]:
    """The wishes that do not put a fitting drink first, and what they give."""
    menu = nextpour.read_menu(DATA / "wish_menu.csv")
    for phrase, fitting in wishes.items():
        try:
            first = drinker.pick(menu, likes=phrase, top=1).row(0, named=True)
        except nextpour.InputError as error:
            yield phrase, str(error)
        else:
            if first["position"] not in fitting:
                yield phrase, first["name"]


def wishes(share: float) -> None:
    drinkers = nextpour.learn(), nextpour.learn(EXAMPLES / "checkins.csv")
    print_table(
        ["Phrases", "Number", "A fitting drink first, no ratings", "With the example's ratings"],
        (
            (name, len(part), *(len(part) - len(list(misses(part, one))) for one in drinkers))
            for name, part in phrases().items()
        ),
    )


PARTS = (wishes,)
