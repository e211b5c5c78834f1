"""Adding, correcting and removing beers, and what a stranger sees of them."""

from contextlib import suppress

import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError, NotFoundError
from tests.site.conftest import rated

AT = "2025-06-30 19:00"


def shown(site):
    """Every beer that a search, a recommendation or a neighbour list gives."""
    found = {*site.search(top=99)["beer"], *site.similar("0", top=99)["beer"]}
    return found | {pick.beer for pick in site.recommend(likes="stout", top=99).rows}


def test_a_rating_of_an_unknown_id_is_kept_but_makes_no_beer_until_one_is_added(site):
    answer = site.add_ratings({"user": "u0", "beer": "slip", "rating": 5})
    assert "lacks 1 rated beer, such as 'slip'" in str(answer.notes[0])
    site.retrain()
    assert rated(site, "u0")["slip"] == 5
    assert "slip" not in shown(site)
    with pytest.raises(NotFoundError):
        site.beer("slip")
    site.add_beers({"beer": "slip", "name": "Late Arrival"})
    assert site.beer("slip").items() >= {"name": "Late Arrival", "ratings": 1}.items()
    assert "slip" in shown(site)


@pytest.mark.parametrize("by_export", [False, True])
def test_an_id_rated_before_there_was_a_catalogue_makes_no_beer_either(
    open_site, model_file, tmp_path, by_export
):
    open_site().add_ratings({"user": "u0", "beer": 999, "rating": 5})
    site = open_site(model_file)
    if by_export:
        site.export(tmp_path / "ratings.parquet")
        nextpour.train(tmp_path / "ratings.parquet").save(model_file)
        site.reload()
    else:
        site.retrain()
    assert rated(site, "u0")["999"] == 5
    assert "999" not in shown(site)


def test_a_correction_under_an_unknown_id_is_said_to_be_a_new_beer(site):
    answer = site.add_beers([{"beer": "4", "abv": 9}, {"beer": "44o", "abv": 9}])
    assert "1 beer with no name, such as '44o'" in str(answer.notes[0])


def test_where_beers_have_only_ids_a_new_id_is_a_beer(open_site, ratings):
    site = open_site(nextpour.train(ratings.select("user", "beer", "rating"), "offsets"))
    assert site.add_ratings({"user": "u0", "beer": 99, "rating": 5}).notes == []
    site.retrain()
    assert site.beer(99)["ratings"] == 1


@pytest.mark.parametrize("beer", ["4", "added"])
def test_a_removed_beer_shows_nowhere_until_it_is_added_again(site, beer):
    site.add_beers({"beer": "added", "name": "Newcomer", "style": "American Stout"})
    site.add_ratings({"user": "u1", "beer": beer, "rating": 5})
    assert beer in shown(site)
    site.remove_beer(beer)
    for retrained in (False, True):
        if retrained:
            site.import_ratings([{"user": "u2", "beer": beer, "name": "Back", "rating": 3}])
            site.retrain()
        assert beer not in shown(site)
        with pytest.raises(NotFoundError):
            site.remove_beer(beer)
    assert rated(site, "u1")[beer] == 5
    site.add_beers({"beer": beer})
    assert beer in shown(site)


def test_a_correction_to_a_trained_beer_shows_everywhere_at_once(site, tmp_path):
    site.add_beers({"beer": "4", "name": "Midnight Oil", "abv": 12})
    correct = {"beer": "4", "name": "Midnight Oil", "style": "American Stout", "abv": 12}
    site.export(tmp_path / "ratings.parquet")
    frames = [
        site.search("midnight oil"),
        site.similar("0", top=99),
        site.recommend(likes="stout", top=99).frame(),
        site.pick([{"beer": "4"}], user="u0").frame(),
        site.pick([{"name": "Midnight Oil", "brewery": "Synthetic Brewery 4"}]).frame(),
        pl.read_parquet(tmp_path / "ratings.parquet"),
    ]
    for row in [site.beer("4"), *(frame.filter(beer="4").row(0, named=True) for frame in frames)]:
        assert row.items() >= correct.items()
    assert "4" not in [pick.beer for pick in site.recommend(likes="stout", top=99, max_abv=9).rows]


def test_a_blank_name_is_refused(site):
    with pytest.raises(InputError, match="name cannot be blank"):
        site.add_beers({"beer": "4", "name": " "})


def test_an_added_beer_is_recognised_on_a_typed_list(site):
    beer = {"beer": "new", "name": "Long Watch", "brewery": "Quay", "style": "Porter", "abv": 9}
    site.add_beers(beer)
    site.add_ratings({"user": "u0", "beer": "new", "rating": 5})
    picks = site.pick("Quay Long Watch\nOld Mill - Black Lane - Stout - 5%\n", user="u0").frame()
    assert picks.filter(beer="new").row(0, named=True).items() >= (beer | {"had": True}).items()


@pytest.mark.parametrize("algorithm", ["bayes", "offsets", "item-knn"])
def test_a_stranger_is_shown_nothing_of_a_beers_only_rating(open_site, ratings, algorithm):
    """Two such beers, alike but for one person's 1 or 5, get the same answers."""
    alone = ratings.head(2).with_columns(
        beer=pl.Series(["loved", "hated"]),
        name=pl.Series(["Rare Aa", "Rare Bb"]),
        brewery=pl.Series(["Tiny Oak", "Small Elm"]),
        style=pl.lit("Gose"),
        abv=5.0,
        rating=pl.Series([5.0, 1.0]),
        text=pl.Series(["roasted coffee chocolate", "pine grapefruit citrus"]),
    )
    site = open_site(nextpour.train(pl.concat([ratings, alone]), algorithm))
    menu = [{"beer": "loved"}, {"beer": "hated"}]
    history = ratings.filter(user="u0").select("beer", "rating").to_dicts()

    site.add_ratings({"user": "new", "beer": "1", "rating": 4})
    site.pick(menu, user="new")  # what is cached for the operator must not serve a stranger

    def answers(public):
        yield site.pick(menu, at=AT, public=public)
        yield site.pick(menu, history, at=AT, public=public)
        yield site.pick(menu, user="u30", at=AT, public=public)
        yield site.pick(menu, user="new", at=AT, public=public)
        yield site.recommend(likes="sour", among=["loved", "hated"], at=AT, public=public)

    for one, other in (picks.rows for picks in answers(public=True)):
        assert (one.predicted, one.low) == pytest.approx((other.predicted, other.low))
        assert "1 rating" not in " ".join(one.reasons + other.reasons)
    assert any(a.predicted > b.predicted + 0.01 for a, b in (p.rows for p in answers(public=False)))
    unknown = {"ratings": None, "family": None, "notes": []}
    assert site.beer("loved", public=True).items() >= unknown.items()
    assert site.beer("loved")["ratings"] == 1
    assert site.similar("loved", public=True).is_empty()
    assert not {"loved", "hated"} & set(site.similar("0", top=99, public=True)["beer"])


def test_a_beers_only_rating_does_not_show_through_its_small_brewery(open_site, ratings):
    """Each brewery also has one much-rated beer, with just the same ratings as the other's."""
    known, makers = ratings.filter(beer="2"), {"Tiny Oak": 5.0, "Small Elm": 1.0}
    parts = [ratings]
    for maker, rating in makers.items():
        for rows, name in ((known, "Known"), (known[0].with_columns(rating=rating), "Rare")):
            name = pl.lit(f"{name} {maker}")
            parts.append(rows.with_columns(beer=name, name=name, brewery=pl.lit(maker)))
    site = open_site(nextpour.train(pl.concat(parts), preset="quick"))
    for menu in (
        [{"beer": f"Rare {maker}"} for maker in makers],
        [{"name": "Made Up", "brewery": maker, "style": "Gose", "abv": 5} for maker in makers],
    ):
        one, other = site.pick(menu, at=AT, public=True).rows
        assert one.predicted == pytest.approx(other.predicted)


def test_a_strangers_text_is_never_a_path(site, menu, tmp_path):
    (tmp_path / "Gose 4%").write_text(menu)
    assert len(site.pick(str(tmp_path / "Gose 4%"), top=None).rows) == 5
    with suppress(InputError):
        assert len(site.pick(str(tmp_path / "Gose 4%"), top=None, public=True).rows) == 1
