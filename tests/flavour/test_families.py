import json
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest

import nextpour
from nextpour.errors import InputError
from nextpour.flavour.families import find_families, read_reviews
from nextpour.flavour.lexicon import lexicon
from nextpour.flavour.picture import draw_map
from nextpour.flavour.space import learn_space, nearest


def assert_recovered(rows, **options):
    found = nextpour.flavours(rows.drop("style"), **options)
    both = found.join(rows.select("beer", "style").unique(), on="beer")
    styles = rows["style"].n_unique()
    assert both["family"].n_unique() == both.select("family", "style").n_unique() == styles
    return dict(both.select("style", "family_name").iter_rows())


@pytest.mark.parametrize("method", ["leiden", "louvain", "cnm"])
def test_planted_families_are_recovered_and_named(planted, method):
    names = assert_recovered(planted, method=method)
    roast = {"roasted", "coffee", "chocolate", "cocoa", "espresso", "molasses"}
    assert set(names["Stout"].split(", ")) < roast


@pytest.mark.parametrize(("each", "reviews"), [(3, 4), (400, 6), (8, 200)])
def test_at_any_size(plant, each, reviews):
    assert_recovered(plant(each=each, reviews=reviews))


def test_serving_and_language_make_no_family(plant):
    chatter = [
        "On cask at the festival, handpump, thanks to a friend. " * 3,
        "Aus der Flasche getrunken, und es ist nicht schlecht. " * 3,
    ]
    assert_recovered(plant(chatter=lambda beer: chatter[beer % 2]))


def test_names_make_no_family(plant):
    names = ["Cherry Maple Pumpkin", "Ginger Coconut Peach"]
    rows = plant(chatter=lambda beer: f"{names[beer % 2]} again, from Banana Clove")
    number = pl.col("beer").str.slice(1).cast(int)
    rows = rows.with_columns(
        name=(number % 2).replace_strict([0, 1], names), brewery=pl.lit("Banana Clove Brewing")
    )
    space = learn_space(read_reviews(rows))
    assert not {"cherry", "peach", "banana"} & {*np.array(space.notes)[space.mentions.any(axis=0)]}
    assert_recovered(rows)


def test_one_taste_in_two_languages_is_one_family(plant):
    english = {"A": "coffee chocolate roasted", "B": "banana clove yeasty"}
    german = {"A": "Kaffee Schokolade Röstmalz", "B": "Banane Nelke hefig"}
    translated = plant(german).with_columns(pl.col("beer") + "de")
    assert_recovered(pl.concat([plant(english), translated]))


def test_a_language_with_no_listed_word(plant):
    tastes = {"A": "кофе шоколад жжёный дым", "B": "лимон хвоя горечь трава"}
    names = assert_recovered(plant(tastes, chatter=lambda _: "хорошее пиво"))
    assert all(name.startswith("like Number") for name in names.values())


@pytest.mark.parametrize("graph", ["neighbours", "threshold"])
@pytest.mark.parametrize("tastes", [{"A": "coffee", "B": "lime"}, {"A": "кофе", "B": "лайм"}])
def test_nothing_made_from_reviews_names_a_member(plant, tmp_path, graph, tastes):
    rows = plant(tastes, chatter=lambda beer: f"hophead{'xyzw'[beer // 15]}" * (beer % 15 < 4))
    files = {"output": "f.csv", "map": "m.svg", "graphml": "g.graphml"}
    nextpour.flavours(rows, graph, **{key: tmp_path / name for key, name in files.items()})
    nextpour.train(rows, "mean").save(tmp_path / "site.model")
    made = [path.read_bytes() for path in tmp_path.iterdir()]
    made.append(json.dumps(find_families(read_reviews(rows), graph).as_json()).encode())
    assert len(made) == 5 and not any(b"hophead" in content for content in made)


def test_one_seed_gives_one_result_on_any_threads(monkeypatch):
    rows = nextpour.synthesize(3000, beers=900, text=True)
    first = find_families(read_reviews(rows), seed=3)
    monkeypatch.setenv("NEXTPOUR_THREADS", "1")
    second = find_families(read_reviews(rows.reverse()), seed=3)
    assert first.frame().equals(second.frame())
    assert first.as_json() == second.as_json()


def test_every_beer_with_text_has_a_family(planted):
    odd = pl.DataFrame({"beer": ["x1", "x2", "x3", "x4"], "text": ["Cheers!", "", None, "maple"]})
    found = nextpour.flavours(pl.concat([planted, odd], how="diagonal"))
    assert found.columns == ["beer", "family", "family_name"]
    assert found["family_name"].tail(4).to_list()[:3] == ["no tasting notes", None, None]
    assert found["family"].null_count() == 2


@pytest.mark.parametrize("graph", ["neighbours", "threshold"])
@pytest.mark.parametrize("texts", [["coffee"], ["hm"], ["coffee", "coffee"], ["black", "hm"]])
def test_next_to_nothing(texts, graph):
    rows = pl.DataFrame({"beer": ["a", "b"][: len(texts)], "text": texts})
    found = find_families(read_reviews(rows), graph)
    assert found.frame()["family"].count() == (len(texts) if graph == "neighbours" else 0)
    assert json.dumps(found.as_json(), allow_nan=False)


def test_at_most_sixty_families_with_distinct_names(plant):
    notes = [n for n, section in lexicon().section.items() if section == "taste" and n.isalpha()]
    tastes = {note: note for note in notes[:80]}
    found = find_families(read_reviews(plant(tastes, each=12, reviews=1, chatter=lambda _: "")))
    assert 1 < found.summary["family_name"].n_unique() == found.summary.height <= 60


def test_no_text_is_explained(planted):
    for rows in (planted.drop("text"), planted.with_columns(text=pl.lit(" "))):
        with pytest.raises(InputError, match="text"):
            nextpour.flavours(rows)


def test_the_command_shows_and_writes(planted, cli, tmp_path):
    awkward = "<tap>[red]$x_$ & \x1b[2J苦"
    planted.with_columns(name=pl.lit(awkward)).write_parquet(tmp_path / "in.parquet")
    files = ["-o", tmp_path / "f.csv", "--map", tmp_path / "m.png"]
    done = cli("flavours", tmp_path / "in.parquet", *files, "--graphml", tmp_path / "g.graphml")
    assert "4 families among 120 beers" in done.stdout
    assert "Styles: Gueuze" in done.stdout
    assert "<tap>[red]" in done.stdout and "\x1b" not in done.stdout
    assert pl.read_csv(tmp_path / "f.csv").shape == (120, 3)
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    assert nx.read_graphml(tmp_path / "g.graphml").nodes["n0"]["label"].startswith("<tap>[red]")
    assert "Clauset" in cli("flavours", tmp_path / "in.parquet", "--graph", "threshold").stdout
    assert ".svg" in cli("flavours", tmp_path / "in.parquet", "--map", "m.gif").stderr


@pytest.mark.parametrize("count", [1, 2, 60])
def test_no_two_glasses_on_the_map_overlap(count):
    families = [{"family_name": "a, b", "beers": 1000 // (n + 1)} for n in range(count)]
    ties = [{"a": 1, "b": n, "strength": 1.0} for n in range(2, count // 2)]
    glasses = draw_map({"families": families, "ties": ties}).axes[0].patches
    assert len(glasses) == count
    for one, other in combinations(glasses, 2):
        assert np.linalg.norm(np.subtract(one.center, other.center)) >= one.radius + other.radius


def test_without_igraph_the_extra_is_named():
    code = "import sys; sys.modules['igraph'] = None; import nextpour; nextpour.flavours"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[flavours]"' in done.stderr


@pytest.mark.parametrize(
    ("name", "least_information", "least_same"),
    [("beeradvocate-text", 0.60, 0.55), ("ratebeer-text", 0.35, 0.36)],
)
def test_real_families_agree_with_withheld_styles(real_data, name, least_information, least_same):
    metrics = pytest.importorskip("sklearn.metrics")
    rows = pl.read_parquet(real_data / "reviews" / f"{name}.parquet")
    style = rows.unique("beer").sort("beer")["style"].rank("dense").to_numpy()
    ratings = read_reviews(rows.drop("style"))
    family = nextpour.flavours(ratings)["family"].fill_null(0)
    assert family.max() <= 60
    assert metrics.adjusted_mutual_info_score(style, family) >= least_information
    neighbours, _ = nearest(learn_space(ratings).vectors, 10)
    assert (style[neighbours] == style[:, None]).mean() >= least_same
