"""Profiles of the app are free to make, so they never bring a beer up to the public floor."""

import polars as pl
import pytest

import nextpour
from nextpour.models.choice.popularity import Counts
from nextpour.site.site import Site

VISITORS = [f"app-{n:016x}" for n in range(4)]
REGULARS = [f"app-user-{n}" for n in range(4)]


def rows_of(users):
    return [{"user": u, "beer": beer, "rating": 3.0} for u in users for beer in ("rare", "b0")]


def trained(others):
    common = [
        {"user": f"u{user}", "beer": f"b{beer}", "rating": 1.0 + (user + beer) % 5}
        for user in range(12)
        for beer in range(6)
    ]
    lone = [{"user": "u0", "beer": "rare", "rating": 5.0}]
    return nextpour.train(pl.DataFrame([*common, *lone, *rows_of(others)]), algorithm="offsets")


@pytest.mark.parametrize(("others", "shown"), [(VISITORS, False), (REGULARS, True)])
def test_visitors_do_not_expose_a_lone_rating(others, shown):
    model = trained(others)
    public, rare = model.public(), model.catalogue.position("rare")
    pairs = [{"user": "nobody", "beer": beer} for beer in ("rare", "unheard of")]
    assert model.predict(pairs)["predicted"].n_unique() == 2
    assert (public.predict(pairs)["predicted"].n_unique() == 2) == shown
    assert public.rater_counts[rare] == public.drinker_counts[rare] == 5 * shown
    assert ("b0" in public.similar("rare", by="together")["beer"]) == shown
    links = model.choice.links
    assert links.graph.dense[links.rank[rare]].any()
    assert links.shared.dense[links.rank[rare]].any() == shown
    counts = Counts.of(model.had, len(model.catalogue), links.head).hiding(5, links.head)
    assert bool(counts.people[rare]) == bool(counts.merit[rare]) == shown


def test_visitors_do_not_expose_the_number_of_ratings(tmp_path):
    with Site(trained(VISITORS[:2]), db=tmp_path / "site.db") as site:
        site.add_ratings(rows_of(VISITORS[2:]))
        assert (site.beer("rare")["ratings"], site.beer("rare", public=True)["ratings"]) == (
            5,
            None,
        )
        site.add_ratings(rows_of(REGULARS))
        assert site.beer("rare", public=True)["ratings"] == 9
