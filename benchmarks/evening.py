"""Wishes, stated tastes, moods, `share` and `plan`."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

import nextpour
from benchmarks.harness import best_of, print_table, real_data
from benchmarks.peers.handoff import real_split
from nextpour.beer import datafile
from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.picks import plan as planning
from nextpour.picks import share as sharing
from nextpour.reading.tables import ReadReport

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parent.parent / "examples"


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
    return {"Plain": dict(found[third:]), "Plain, kept aside": dict(found[:third])}


def misses(wishes: dict[str, set[int]], drinker: nextpour.Drinker) -> Iterator[tuple[str, str]]:
    """The wishes that do not put a fitting drink first, and what they give."""
    menu = nextpour.read_menu(DATA / "wish_menu.csv")
    for phrase, fitting in wishes.items():
        try:
            first = nextpour.rank(drinker.preferring(phrase, tonight=True), menu).rows[0]
        except nextpour.InputError as error:
            yield phrase, str(error)
        else:
            if first.position not in fitting:
                yield phrase, first.name


def strangers_wishes(drinker: nextpour.Drinker, name: str = "stranger_phrases") -> list[bool]:
    """For each wish that was written apart from the code, whether a fitting drink comes first."""
    found = []
    for line in datafile.lines(DATA / f"{name}.txt"):
        menu, option, phrase, rows = line.split(" | ")
        try:
            wishing = drinker.preferring(**{option: phrase}, tonight=True)
            first = nextpour.rank(wishing, nextpour.read_menu(DATA / menu)).rows[0].position
        except nextpour.InputError:
            found.append(False)
        else:
            found.append((str(first) in rows.split()) != rows.startswith("not"))
    return found


def wishes(share: float) -> None:
    drinkers = nextpour.learn(), nextpour.learn(EXAMPLES / "checkins.csv")
    later = {
        label: [strangers_wishes(drinker, name) for drinker in drinkers]
        for label, name in {
            "A stranger's": "stranger_phrases",
            "Free speech": "free_phrases",
        }.items()
    }
    print_table(
        ["Phrases", "Number", "A fitting drink first, no ratings", "With the example's ratings"],
        [
            *(
                (name, len(part), *(len(part) - len(list(misses(part, one))) for one in drinkers))
                for name, part in phrases().items()
            ),
            *((label, len(fits[0]), *map(sum, fits)) for label, fits in later.items()),
        ],
    )


def _menu(drinks: list[Drink]) -> nextpour.Menu:
    return nextpour.Menu(drinks, [], None, ReadReport("The menu"))


def _drinks(rows: pl.DataFrame) -> list[Drink]:
    return [
        Drink(**row) for row in rows.select("name", "brewery", "style", "abv", "ibu").to_dicts()
    ]


class Cut(NamedTuple):
    """A real history, cut in time."""

    before: nextpour.History  # the first rating of each beer
    menu: nextpour.Menu  # the next 100 new beers
    ratings: np.ndarray  # that they were given
    at: datetime


def cuts(shares: tuple[float, ...] = (0.5, 0.7, 0.9), share: float = 1) -> Iterator[Cut]:
    paths = sorted((real_data() / "drinkers").glob("*.csv"))
    for path in paths[: max(round(share * len(paths)), 2)]:
        history = nextpour.read_history(path)
        firsts = history.rows.drop_nulls("rating").unique("beer", keep="first", maintain_order=True)
        for at in (int(part * firsts.height) for part in shares):
            before, after = replace(history, rows=firsts[:at]), firsts[at : at + 100]
            yield Cut(before, _menu(_drinks(after)), after["rating"].to_numpy(), after["time"][0])


def stated_tastes(history: nextpour.History) -> dict[str, list[str]]:
    """The two best and two worst families, of those with five beers or more."""
    styles = map(nextpour.place, history.rows["style"])
    family = pl.Series("family", [style and style.family.name for style in styles], pl.String)
    means = history.rows.with_columns(family).drop_nulls("family").group_by("family")
    means = means.agg(pl.col("rating").mean(), pl.len()).filter(pl.col("len") >= 5)
    names = means.sort("rating", "family")["family"].to_list()
    return {"likes": names[-2:], "dislikes": names[:-2][:2]}


def scores(cut: Cut, picks: pl.DataFrame) -> list[float]:
    """The lift of the order and of the predicted rating, the error, and the intervals' coverage."""
    picks = picks.with_row_index("place").sort("position")
    given, mean = sliding_window_view(cut.ratings, 12), picks["predicted"].to_numpy()

    def lift(first: np.ndarray) -> float:
        top = np.argsort(sliding_window_view(first, 12), kind="stable")[:, :3]
        return np.take_along_axis(given, top, axis=1).mean() - given.mean()

    within = (picks["low"].to_numpy() <= cut.ratings) & (cut.ratings <= picks["high"].to_numpy())
    error = np.sqrt(np.mean((mean - cut.ratings) ** 2))
    return [lift(picks["place"].to_numpy()), lift(-mean), error, within.mean()]


def tastes(share: float) -> None:
    found: dict[str, list[list[float]]] = {}
    for cut in cuts(share=share):
        said, twenty = stated_tastes(cut.before), replace(cut.before, rows=cut.before.rows[-20:])
        for name, drinker in {
            "Nothing": nextpour.learn(),
            "Two likes and two dislikes, as tonight's": nextpour.learn().preferring(
                **said, tonight=True
            ),
            "The same, as lasting tastes": nextpour.learn(**said),
            "20 ratings": nextpour.learn(twenty),
            "20 ratings, and those lasting tastes": nextpour.learn(twenty, **said),
        }.items():
            picks = nextpour.rank(drinker, cut.menu, at=cut.at, top=None, explain=0).frame()
            found.setdefault(name, []).append(scores(cut, picks))
    print_table(
        ["What is known", "Lift", "Lift by the predicted rating alone", "RMSE", "Coverage"],
        ((name, *(f"{x:.3f}" for x in np.mean(rows, axis=0))) for name, rows in found.items()),
    )


def families(share: float) -> None:
    """What the stated families tell, beside the prediction for a drinker who is unknown."""
    tables = []
    for cut in cuts(share=share):
        said, styles = (
            stated_tastes(cut.before),
            (nextpour.place(d.style) for d in cut.menu.records),
        )
        names = [style and style.family.name for style in styles]
        picks = nextpour.rank(nextpour.learn(), cut.menu, at=cut.at, top=None, explain=0).frame()
        mean = picks.sort("position")["predicted"].to_numpy()
        top = np.argsort(-sliding_window_view(mean, 12), kind="stable")[:, :3]
        picked = np.bincount((top + np.arange(len(top))[:, None]).ravel(), minlength=len(mean))
        gap = cut.ratings - cut.ratings.mean()
        columns = {"gap": gap, "beyond": gap - (mean - mean.mean()), "picked": picked}
        columns |= {side: [name in said[side] for name in names] for side in said}
        tables.append(pl.DataFrame(columns))
    beers = pl.concat(tables)

    def row(side: str) -> list[str]:
        own = beers.filter(side)
        shares = own.height / beers.height, own["picked"].sum() / beers["picked"].sum()
        gaps = (f"{own[column].mean():+.2f}" for column in ("gap", "beyond"))
        return [side.capitalize(), *gaps, *(f"{part:.0%}" for part in shares)]

    header = ["Families", "Rated above the drinker's mean", "Of that, not foreseen", "Of the menus"]
    print_table([*header, "Of the picks, with nothing known"], map(row, ("likes", "dislikes")))


def moods(share: float) -> None:
    """Menus of 4 beers that the drinker went on to have, and 12 that others did."""
    every, chance, found = list(cuts((0.7,), share)), random.Random(0), {}
    for cut in every:
        drinker, had = (
            nextpour.learn(cut.before),
            Counter(map(nextpour.place, cut.before.rows["style"])),
        )
        others = [drink for other in every if other is not cut for drink in other.menu.records]
        for first in range(0, len(cut.menu.records) - 3, 4):
            menu = _menu([*cut.menu.records[first : first + 4], *chance.sample(others, 12)])
            for mood in (None, "usual", "adventurous"):
                answer = nextpour.rank(
                    drinker, menu, at=cut.at, filters=nextpour.Filters(mood=mood)
                )
                found.setdefault(mood or "none", []).extend(
                    (
                        row.position <= 4,
                        had[nextpour.place(row.style)] < 3,
                        row.abv or np.nan,
                        row.predicted,
                    )
                    for row in answer.rows
                )
    means = {mood: np.nanmean(rows, axis=0) for mood, rows in found.items()}
    print_table(
        [
            "Mood",
            "Picks that they went on to have",
            "Of a style had under 3 times",
            "% ABV",
            "Predicted",
        ],
        ((m, f"{a:.0%}", f"{b:.0%}", f"{c:.1f}", f"{d:.2f}") for m, (a, b, c, d) in means.items()),
    )


def _pairs(test: pl.DataFrame, users: list[str]) -> Iterator[pl.DataFrame]:
    """Both ratings of the test beers that two users share, where those are 8 or more."""
    own = {
        user: rows for (user,), rows in test.filter(pl.col("user").is_in(users)).group_by("user")
    }
    pairs = list(combinations(sorted(own), 2))
    random.Random(0).shuffle(pairs)
    shared = (own[one].join(own[other], "beer").sort("beer") for one, other in pairs)
    return (rows for rows in shared if rows.height >= 8)


def share(part: float) -> None:
    ratings, test = (rows.cast({"user": pl.String}) for rows in real_split("snap-1m"))
    model = nextpour.train(ratings.sample(fraction=part, seed=0))
    test = (
        test.join(ratings, "beer", "semi")
        .select("user", "beer", "rating")
        .unique(["user", "beer"], maintain_order=True)
    )
    busy = test.group_by("user").len().filter(pl.col("len") >= 60)["user"].to_list()
    average = dict(ratings.group_by("user").agg(pl.col("rating").mean()).iter_rows())
    crowd = dict(ratings.group_by("beer").agg(pl.col("rating").mean()).iter_rows())
    found: dict[str, list[tuple[float, float]]] = {}
    for rows in islice(_pairs(test, busy), round(3000 * part)):
        users = [rows["user"][0], rows["user_right"][0]]
        gaps = rows.select("rating", "rating_right").to_numpy() - [average[u] for u in users]
        beers = drinks_of(model.catalogue.beers[model.catalogue.positions(rows["beer"])])
        party = {user: nextpour.learn(model=model, user=user) for user in users}
        shared = sharing.share(party, replace(_menu(beers), site=model.catalogue.site), top=None)
        own = np.array([[one.predicted for one in people] for people in shared.people])
        order = np.array([row.position - 1 for row in shared.rows])
        for name, chosen in {
            "`share`": order[:1],
            "Either one's own pick": order[own.argmax(axis=0)],
            "The crowd's best": np.argmax([[crowd[beer] for beer in rows["beer"]]], axis=1),
            "Any of them": order,
        }.items():
            found.setdefault(name, []).append(
                (gaps[chosen].min(axis=1).mean(), gaps[chosen].mean())
            )
    ours = np.array(found["`share`"])[:, 0]

    def row(name: str) -> list[str]:
        least, both = np.array(found[name]).T
        lead, error = (ours - least).mean(), (ours - least).std() / np.sqrt(len(ours))
        ahead = f"{lead:.3f} ± {error:.3f}" if lead else ""
        return [name, f"{least.mean():+.3f}", ahead, f"{both.mean():+.3f}"]

    header = [
        f"Choice, for {len(ours):,} pairs",
        "The less pleased",
        "Lead of `share`",
        "Mean of the two",
    ]
    print_table(header, map(row, found))


def plan(_: float) -> None:
    """Menus of 500 real beers, with prices that rise with strength."""
    every, chance = list(cuts((0.5,))), random.Random(0)
    beers = [drink for cut in every for drink in cut.menu.records if drink.abv]

    def priced(drink: Drink) -> Drink:
        price = round(4 + drink.abv / 2 + chance.gauss(0, 1), 1)
        return drink._replace(price=max(price, 2), currency="£", size_ml=chance.choice((190, 284)))

    cases = [
        (nextpour.learn(cut.before), [priced(d) for d in chance.sample(beers, 500)])
        for cut in every
    ]

    def row(name: str, limits: planning.Limits) -> list[str]:
        times = [
            1000 * best_of(3, lambda d=drinker, m=menu: planning.plan(d, _menu(m), limits))
            for drinker, menu in cases
        ]
        return [name, f"{np.median(times):.0f}", f"{max(times):.0f}"]

    limits = {
        "None": planning.Limits(12),
        "£70": planning.Limits(12, budget=70),
        "15 units": planning.Limits(12, max_units=15),
        "£70 and 15 units": planning.Limits(12, 70, 15),
        "£55 and 10 units": planning.Limits(12, 55, 10),
    }
    header = ["Limits on 12 drinks of 500", "Median, ms", f"Slowest of {len(cases)} drinkers, ms"]
    print_table(header, (row(*case) for case in limits.items()))


PARTS = wishes, tastes, families, moods, share, plan
